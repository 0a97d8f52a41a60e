"""Rows as the documents that writes and patches store."""

import secrets

import polars as pl

from overheard.records import STORED_POST
from overheard.storage.cluster.paging import Wanted
from overheard.storage.fields import KEYED_POST

#: What must be read of a document to mark it, unless it has changed meanwhile.
VERSION = Wanted(
    values={"retired": pl.Int64}, meta={"_seq_no": pl.Int64, "_primary_term": pl.Int64}
)

_KEYS_PER_WRITE = 10**11
_OFTEN_EMPTY = ["works", "opinion", "plays", "stances", "lookups", "columns", "people"]


def first_key(write: int) -> int:
    """Numbers recur once a snapshot is restored, but caches rely on keys that never do."""
    return write * _KEYS_PER_WRITE + secrets.randbelow(_KEYS_PER_WRITE // 2)


def as_documents(posts: pl.DataFrame) -> pl.DataFrame:
    """The fields of keyed posts, but for the marks."""
    return posts.select(*KEYED_POST, "terms", "columns", "people").with_columns(
        # An empty list is left out, as a null is.
        *(pl.when(pl.col(name).list.len() > 0).then(name) for name in _OFTEN_EMPTY),
        created_us=pl.col("created_at").dt.epoch("us"),
    )


def digests(posts: pl.DataFrame) -> pl.Series:
    """Equal for posts that are stored alike, by whichever write."""
    return posts.select(*STORED_POST).drop("changed").hash_rows().rename("digest")
