"""The annotator for the names that a mention gets from outside its post, and for its works."""

import polars as pl

from overheard.catalogue.lookups import digests, summed
from overheard.indexer.annotations.annotate import Annotator
from overheard.indexer.annotations.followed import ORDER, followed_posts
from overheard.indexer.annotations.incremental import extended
from overheard.indexer.annotations.links import LINK_ITEM, LINKS
from overheard.indexer.annotations.mentions import (
    IS_UNCATALOGUED,
    MENTIONS,
    TITLE_KEY,
    having_lookups,
)
from overheard.indexer.changes import Changes
from overheard.indexer.view import View
from overheard.records import MENTION, json_lists, json_rows, value_lists
from overheard.storage.interface import PostFilter

#: An item of ``renamings``: the name of the mention that starts there.
_RENAMING = pl.Struct({"start": pl.Int64, "name": pl.String})
_TITLE = pl.Schema({"key": pl.UInt64(), **dict.fromkeys(["artist", "text", "title"], pl.String())})


class _Works(Annotator):
    """A work that no catalogue has goes by its commonest spelling under its artist.

    A mention of the play that its post is linked to takes its name from that play.
    """

    name, task = "works", "Grouping works"
    fields, reads = ("works", "renamings"), ("mentions", "links")
    needs = (MENTIONS, LINKS)

    def version(self, view: View) -> str:
        return ""

    def digests(self, view: View) -> pl.DataFrame:
        return summed([digests(_titles(view), TITLE_KEY)])

    def touched(self, view: View, changes: Changes) -> list[PostFilter]:
        return [changes.posts, *having_lookups(changes.lookups)]

    def annotate(self, view: View, posts: pl.DataFrame) -> pl.DataFrame:
        from overheard.indexer.annotations.scheduled import named_by_plays

        stored = json_rows(posts["mentions"], MENTION)
        titled = stored.join(
            _titles(view), on=["artist", "text"], how="left", maintain_order="left"
        )
        title = pl.when(IS_UNCATALOGUED).then(pl.coalesce("title", "text"))
        titled = titled.with_columns(pl.coalesce("name", title))
        named = named_by_plays(view, titled, json_rows(posts["links"], LINK_ITEM))
        renamed = named.filter(pl.col("name").ne_missing(stored["name"]))
        return pl.select(
            works=value_lists(titled.filter(label="Work").drop_nulls("name"), "name", posts.height),
            renamings=json_lists(renamed, _RENAMING, posts.height),
        )


WORKS = _Works()


def named_mentions(posts: pl.DataFrame) -> pl.DataFrame:
    """The stored ``mentions`` of some posts, with their ``renamings``. ``post`` is its row."""
    renamings = json_rows(posts["renamings"], _RENAMING)
    return json_rows(posts["mentions"], MENTION).update(renamings, on=["post", "start"])


def _titles(view: View) -> pl.DataFrame:
    """The ``title`` of each ``artist`` and ``text`` that is a rarer spelling of another."""
    from overheard.ner.titles import grouped_titles

    def uncatalogued(posts: pl.DataFrame) -> pl.DataFrame:
        works = json_rows(posts["mentions"], MENTION).filter(IS_UNCATALOGUED)
        return posts.select(ORDER)[works["post"]].hstack(works.select("artist", "text"))

    def group(spelt: pl.DataFrame) -> pl.DataFrame:
        keys = spelt.select("key", "artist").unique()
        return keys.join(grouped_titles(spelt.drop("key")), on="artist")

    def collect() -> pl.DataFrame:
        works = followed_posts(view, "uncatalogued works", MENTIONS, ["mentions"], uncatalogued)
        spelt = works.group_by("artist", "text").len()
        # An artist's titles are grouped again only when their spellings' counts have changed.
        spelt = spelt.with_columns(key=pl.struct(pl.all()).hash().sum().over("artist"))
        return extended(view.cache, "titles", "", [spelt], group, _TITLE).drop("key")

    return view.memo("titles", collect)
