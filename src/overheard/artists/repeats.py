"""Read the posts about artists without the reposts and copy-paste spam among them."""

from collections.abc import Iterator
from contextlib import closing

import polars as pl

from overheard.indexer.snapshot import Snapshot
from overheard.indexer.spool import Spool
from overheard.progress import report
from overheard.records import IDENTITY
from overheard.storage.interface import in_batches
from overheard.text.analysis import URL
from overheard.text.patterns import REPOST

_REPOST_MARK = f"^(?:{REPOST[1:]})+"
#: What spam varies from copy to copy: a link, whom it is sent to, or a counter.
_VARIATION = rf"{URL}|@[\w.@-]+|(?-u:\b)[0-9]+(?-u:\b)"


def gist(text: pl.Expr) -> pl.Expr:
    """A hash that copies share, whatever their case, links, handles and numbers."""
    words = _unmarked(text).str.to_lowercase().str.replace_all(_VARIATION, " ")
    return words.str.replace_all(r"[ \n][ \n]+|\n", " ").str.strip_chars(" .,:;!?#()[]-").hash()


def without_repeats(snapshot: Snapshot) -> Iterator[pl.DataFrame]:
    """Batches of ``text`` and ``artists``, with those for whom the post is a copy in ``repeats``.

    Of an artist's copies the shortest is kept, so the order of the posts does not matter.
    """
    text, artists = pl.col("text"), pl.col("artists")
    size = artists.list.len().cast(pl.UInt64) * 2**32 + text.str.len_bytes()
    with closing(Spool()) as spool:
        summaries = []
        for batch in snapshot.posts(columns=[*IDENTITY, "text", "artists"]):
            posts = batch.filter(artists.list.len() > 0).with_columns(_unmarked(text))
            posts = posts.with_columns(key=posts.select(IDENTITY).hash_rows())
            spool.add(posts)
            rows = posts.select("key", artists, gist=gist(text), size=size, text=text.hash())
            summaries.append(
                rows.explode("artists").with_columns(artists.cast(pl.Enum(snapshot.artists)))
            )
        if not len(spool):
            return
        copies = pl.concat(summaries).filter(pl.col("gist").is_duplicated()).sort("size", "text")
        copies = copies.filter(~pl.struct("artists", "gist").is_first_distinct())
        repeats, done = copies.group_by("key").agg(repeats=artists.cast(pl.String)), 0
        for posts in in_batches(spool):
            report("Reading descriptions", done := done + posts.height, len(spool))
            yield posts.join(repeats, on="key", how="left").select("text", "artists", "repeats")


def _unmarked(text: pl.Expr) -> pl.Expr:
    return text.str.replace(_REPOST_MARK, "")
