"""Read the posts about artists without the reposts and copy-paste spam among them."""

from collections.abc import Iterator

import polars as pl

from overheard.indexer.view import View
from overheard.progress import report
from overheard.records import IDENTITY
from overheard.text.analysis import URL
from overheard.text.patterns import REPOST

_REPOST_MARK = f"^(?:{REPOST[1:]})+"
#: What spam varies from copy to copy: a link, whom it is sent to, or a counter.
_VARIATION = rf"{URL}|@[\w.@-]+|(?-u:\b)[0-9]+(?-u:\b)"


def gist(text: pl.Expr) -> pl.Expr:
    """A hash that copies share, whatever their case, links, handles and numbers."""
    words = _unmarked(text).str.to_lowercase().str.replace_all(_VARIATION, " ")
    return words.str.replace_all(r"[ \n][ \n]+|\n", " ").str.strip_chars(" .,:;!?#()[]-").hash()


def without_repeats(view: View) -> Iterator[pl.DataFrame]:
    """Batches of ``text`` and ``artists``, with those for whom the post is a copy in ``repeats``.

    Of an artist's copies the shortest is kept, so the order of the posts does not matter.
    """
    text, artists = pl.col("text"), pl.col("artists")
    key = pl.col("source").hash(1) ^ pl.col("id").hash(2)

    def batches() -> Iterator[pl.DataFrame]:
        for posts in view.posts(columns=[*IDENTITY, "text", "artists"]):
            if (posts := posts.filter(artists.list.len() > 0)).height:
                yield posts.select(_unmarked(text), artists, key=key)

    def summary(posts: pl.DataFrame) -> pl.DataFrame:
        size = artists.list.len().cast(pl.UInt64) * 2**32 + text.str.len_bytes()
        rows = posts.select("key", artists, gist=gist(text), size=size, text=text.hash())
        return rows.explode("artists").with_columns(artists.cast(pl.Enum(view.artists)))

    if not (summaries := list(map(summary, batches()))):
        return
    copies = pl.concat(summaries).filter(pl.len().over("artists", "gist") > 1)
    copies = copies.sort("size", "text").filter(~pl.struct("artists", "gist").is_first_distinct())
    repeats = copies.group_by("key").agg(repeats=artists.cast(pl.String))
    done = 0
    for posts in batches():
        report("Reading descriptions", done := done + posts.height, view.state.posts)
        yield posts.join(repeats, on="key", how="left").drop("key")


def _unmarked(text: pl.Expr) -> pl.Expr:
    return text.str.replace(_REPOST_MARK, "")
