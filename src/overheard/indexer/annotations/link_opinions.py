"""What each linked post thinks of its play."""

import polars as pl

from overheard.catalogue.credits import Credits
from overheard.indexer.annotations.credited import credited_names, linked_plays
from overheard.indexer.annotations.opinion_corrections import overruled
from overheard.ner.refitting import Refit
from overheard.records import IDENTITY, NAMES

#: The model's opinion of a play, its probability, and the artists that it is an opinion of too.
JUDGEMENT = pl.Schema({"opinion": pl.String(), "sureness": pl.Float64(), "contributors": NAMES})

_PLAY = ["station", "play_id"]


def judgements(
    links: pl.DataFrame,
    posts: pl.DataFrame,
    plays: pl.DataFrame,
    credits: Credits,
    refit: Refit | None,
) -> pl.DataFrame:
    """The ``JUDGEMENT`` of each link, whose ``post`` is a row of ``posts``."""
    if links.is_empty():
        return JUDGEMENT.to_frame()
    from overheard.onair.opinions import play_opinions

    plays = linked_plays(plays, links)
    plays = plays.select(*_PLAY, "title", credited_names(credits, plays))
    named = links.select(_PLAY).join(plays, _PLAY, nulls_equal=True, maintain_order="left")
    named = named.hstack(posts.select(*IDENTITY, "text", "reading")[links["post"]])
    return play_opinions(named, refit).with_columns(named["contributors"])


def with_corrected_opinions(links: pl.DataFrame, corrections: pl.DataFrame) -> pl.DataFrame:
    """Put users' corrections in place of the model's ``JUDGEMENT`` of links."""
    return overruled(links, corrections, pl.concat_list("play_id", "contributors"), "sureness")
