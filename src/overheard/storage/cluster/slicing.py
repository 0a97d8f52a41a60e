"""Cut posts into slices by time and then id, which stay the same when a post is annotated.

A server's own slices go by document, and a post's new version is a new document.
"""

import math

import polars as pl

from overheard.storage.cluster.connection import Connection
from overheard.storage.cluster.head import Head
from overheard.storage.cluster.layout import POSTS
from overheard.storage.cluster.paging import PAGE_HITS, Wanted, search
from overheard.storage.cluster.queries import all_of, post_filter
from overheard.storage.interface import PostFilter

_SAMPLED_PER_SLICE = 50
_BOUND = {"created_us": pl.Int64, "id": pl.String}


def bounds(connection: Connection, head: Head, where: PostFilter, size: int) -> pl.DataFrame:
    """The quantiles of a random sample, in order."""
    index, query = head.index(POSTS), all_of(post_filter(where, head.backdated), head.visible())
    count = math.ceil(connection.ask("POST", f"{index}/_count", {"query": query})["count"] / size)
    if count < 2:
        return pl.DataFrame(schema=_BOUND)
    shuffled = {"function_score": {"query": query, "random_score": {}, "boost_mode": "replace"}}
    body = {"query": shuffled, "size": min(count * _SAMPLED_PER_SLICE, PAGE_HITS)}
    sample = search(connection, index, body, Wanted(values=_BOUND)).rows.select(*_BOUND)
    step = math.ceil(sample.height / count) or 1
    rows = sample.sort(*_BOUND, nulls_last=True).gather_every(step, offset=step)
    # A range of ids is costly, and is needed only where one time fills a slice.
    time = pl.col("created_us")
    needs_id = time.is_duplicated() | time.is_null()
    return rows.with_columns(pl.when(needs_id).then("id").otherwise(pl.lit("")))
