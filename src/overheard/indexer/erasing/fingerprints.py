"""The blocklist's keys for single posts, by which a forgotten one is known when it comes again.

It may come under another source, in another time zone or with another numbering. A plain file's
number says nothing by itself, since the next file starts from 1 too.
"""

from collections.abc import Collection

import polars as pl

from overheard.indexer.erasing.authors import TYPED_REPOST, handle
from overheard.indexer.merge import MADE_ID
from overheard.records import PLAIN_SOURCE
from overheard.storage.blocklist import GLOBAL_ID, id_key, joined

_QUARTER_HOUR, _DAY = 900 * 10**6, 86_400 * 10**6

_WORDS = pl.col("text").str.replace_all(r"\s\s+|[^\S ]", " ").str.strip_chars()
_AUTHOR = pl.col("author").fill_null("").str.to_lowercase()
_TIME = pl.col("created_at").dt.epoch("us")
_HAS_MADE_ID = pl.col("id").str.contains(MADE_ID)
_IS_SIGNED = pl.col("author").is_not_null() & _TIME.is_not_null()


def forgotten_keys(posts: pl.DataFrame) -> pl.DataFrame:
    """``row``, ``kind`` and ``key`` for all that is blocked when these stored posts are erased."""
    is_telling = (pl.col("source") != PLAIN_SOURCE) | pl.col("id").str.contains(GLOBAL_ID)
    is_copyable = _HAS_MADE_ID | pl.col("author").is_not_null() | _TIME.is_not_null()
    keys = [
        ("id", pl.when(is_telling).then(id_key())),
        ("text", _numbered("id")),
        ("copy", pl.when(_IS_SIGNED).then(joined(_WORDS, _AUTHOR, _TIME))),
        *(("copy", pl.when(is_copyable).then(_in_any_zone(days))) for days in (-1, 0, 1)),
        ("quote", _quoted(handle(_AUTHOR), pl.col("text"))),
    ]
    return _stacked(posts.with_row_index("row"), keys)


def offered_keys(posts: pl.DataFrame, kinds: Collection[str]) -> pl.DataFrame:
    """The keys of these ``kinds`` under which ``posts``, or what they repeat, would be blocked."""
    exact = pl.when(_IS_SIGNED).then(joined(_WORDS, _AUTHOR, _TIME))
    repeated = pl.col("text").str.extract(rf"{TYPED_REPOST}(?s:(.*))", 2)
    whose = handle(pl.col("text").str.extract(TYPED_REPOST))
    rows = posts.with_row_index("row")
    groups = [
        (rows, [("id", id_key()), ("text", _numbered("id"))]),
        (rows, [("copy", pl.when(_HAS_MADE_ID).then(_in_any_zone(0)).otherwise(exact))]),
        (
            rows.drop_nulls("repost_of"),
            [("id", id_key("repost_of")), ("text", _numbered("repost_of"))],
        ),
        (
            rows.filter(pl.col("text").str.contains(TYPED_REPOST)),
            [("quote", _quoted(whose, repeated)), ("quote", _quoted(pl.lit(""), repeated))],
        ),
    ]
    return pl.concat(
        _stacked(own, [key for key in keys if key[0] in kinds]) for own, keys in groups
    )


def _numbered(id: str) -> pl.Expr:
    return pl.when(~pl.col(id).str.contains(MADE_ID)).then(joined(id, _WORDS))


def _in_any_zone(days: int) -> pl.Expr:
    """Time zones differ by whole quarter hours, which move a time a day at most."""
    time = joined(_TIME % _QUARTER_HOUR, _TIME // _DAY + days)
    return joined(_WORDS, _AUTHOR, time.fill_null(""))


def _quoted(author: pl.Expr, text: pl.Expr) -> pl.Expr:
    """A typed retweet is often cut short, so only its start counts."""
    start = text.str.to_lowercase().str.replace_all(r"\W+", "").str.head(50)
    return pl.when(start != "").then(joined(author, start))


def _stacked(posts: pl.DataFrame, keys: list[tuple[str, pl.Expr]]) -> pl.DataFrame:
    nothing = posts.clear().select("row", kind=pl.col("id"), key=pl.col("id"))
    each = (posts.select("row", kind=pl.lit(kind), key=key) for kind, key in keys)
    return pl.concat([nothing, *each]).drop_nulls("key")
