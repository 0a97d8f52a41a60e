"""The annotator for the names that a mention gets from outside its post, and for its works."""

from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from overheard.indexer.annotated import annotated_posts
from overheard.indexer.annotations.links import LINK_ITEM, tracks
from overheard.indexer.annotator import Annotator
from overheard.indexer.view import View
from overheard.records import MENTION, json_lists, json_rows, value_lists

if TYPE_CHECKING:
    from overheard.onair.tracks import Tracks

#: An item of ``renamings``: the name of the mention that starts there.
_RENAMING = pl.Struct({"start": pl.Int64, "name": pl.String})
_IS_UNCATALOGUED = pl.col("artist").is_not_null() & pl.col("name").is_null()


def _works(
    titles: pl.DataFrame, plays: pl.DataFrame, tracks: "Tracks", posts: pl.DataFrame
) -> pl.DataFrame:
    """A work that no catalogue has goes by its commonest spelling under its artist.

    A mention of the play that its post is linked to takes its name from that play.
    """
    from overheard.indexer.annotations.scheduled import named_by_plays

    stored = json_rows(posts["mentions"], MENTION)
    titled = stored.join(titles, on=["artist", "text"], how="left", maintain_order="left")
    title = pl.when(_IS_UNCATALOGUED).then(pl.coalesce("title", "text"))
    titled = titled.with_columns(pl.coalesce("name", title))
    named = named_by_plays(titled, json_rows(posts["links"], LINK_ITEM), plays, tracks)
    renamed = named.filter(pl.col("name").ne_missing(stored["name"]))
    return pl.select(
        works=value_lists(titled.filter(label="Work").drop_nulls("name"), "name", posts.height),
        renamings=json_lists(renamed, _RENAMING, posts.height),
    )


def _summary(view: View) -> pl.DataFrame:
    every = view.table("documents").select("artist")
    return every.join(_titles(view), on="artist", how="left").rename({"artist": "artists"})


ANNOTATOR = Annotator(
    "Grouping works",
    reads=["mentions", "links"],
    prepare=lambda view: partial(_works, _titles(view), view.plays(), tracks(view)),
    summary=_summary,
)


def named_mentions(posts: pl.DataFrame) -> pl.DataFrame:
    """The stored ``mentions`` of some posts, with their ``renamings``. ``post`` is its row."""
    renamings = json_rows(posts["renamings"], _RENAMING)
    return json_rows(posts["mentions"], MENTION).update(renamings, on=["post", "start"])


def _titles(view: View) -> pl.DataFrame:
    """The ``title`` of each ``artist`` and ``text`` that is a rarer spelling of another."""
    from overheard.ner.titles import grouped_titles

    def collect() -> pl.DataFrame:
        spelt = [pl.DataFrame(schema={"artist": pl.String, "text": pl.String})]
        for posts in annotated_posts(view, ["mentions"]):
            works = json_rows(posts["mentions"], MENTION).filter(_IS_UNCATALOGUED)
            spelt.append(works.select("artist", "text"))
        return grouped_titles(pl.concat(spelt).group_by("artist", "text").len())

    return view.cached("titles", collect)
