"""What each linked post thinks of its play."""

import polars as pl

from overheard.catalogue.credits import Credits
from overheard.indexer.annotations.credited import credited_names, linked_plays
from overheard.indexer.annotations.opinion_corrections import overruled
from overheard.ner.finding import MODEL_VERSION
from overheard.records import NAMES

#: The model's opinion of a play, its probability, and the artists that it is an opinion of too.
JUDGEMENT = pl.Schema({"opinion": pl.String(), "sureness": pl.Float64(), "contributors": NAMES})

# Few who write to a station about a track dislike it, and a false "hated" is the costliest slip.
_PRIOR = (0.2, 0.4, 0.4)
_PLAY = ["station", "play_id"]


def opinions_version() -> str:
    """Changes with the models that opinions rest on."""
    from overheard.ner.opinion import load_opinion_model

    return f"{load_opinion_model().fingerprint} {MODEL_VERSION} {_PRIOR}"


def judgements(
    links: pl.DataFrame, posts: pl.DataFrame, plays: pl.DataFrame, credits: Credits
) -> pl.DataFrame:
    """The ``JUDGEMENT`` of each link, whose ``post`` is a row of ``posts``.

    A play goes by its title and its contributors; the post's other plays are ``others``.
    """
    if links.is_empty():
        return JUDGEMENT.to_frame()
    from overheard.ner.opinion import judge, load_opinion_model
    from overheard.ner.opinion.targets import with_mentions

    plays = linked_plays(plays, links)
    plays = plays.select(*_PLAY, "title", credited_names(credits, plays))
    named = links.select("post", *_PLAY).join(plays, _PLAY, nulls_equal=True, maintain_order="left")
    named = named.with_columns(names=pl.concat_list("title", "contributors"))
    every = named.group_by("post").agg(others=pl.col("names").explode())
    targets = named.join(every, on="post", maintain_order="left").with_columns(
        pl.col("others").list.set_difference("names").list.sort(),
        text=posts["text"].gather(links["post"]),
    )
    targets = with_mentions(targets, posts["spans"].gather(links["post"]))
    judged = judge(targets, load_opinion_model(), _PRIOR)
    return judged.select("opinion", sureness="score", contributors=targets["contributors"])


def with_corrected_opinions(links: pl.DataFrame, corrections: pl.DataFrame) -> pl.DataFrame:
    """Put users' corrections in place of the model's ``JUDGEMENT`` of links."""
    return overruled(links, corrections, pl.concat_list("play_id", "contributors"), "sureness")
