"""The works that posts discuss, and what they think of each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from overheard.indexer.annotations.works import TITLE, stored_works
from overheard.indexer.snapshot import Snapshot
from overheard.records import NAMES, ORDER, STORED_POST
from overheard.storage.interface import EVERY_POST, PostFilter

#: The facets that a row for one work has a value of its own in, and the column that holds it.
_OWN_VALUES = {"artists": "artist", "works": "work", "opinion": "opinion"}


def counted_works(snapshot: Snapshot, where: PostFilter) -> pl.DataFrame:
    """Each ``work`` and ``artist``, with its ``posts`` and how many are for and against it."""

    def count(posts: PostFilter) -> pl.DataFrame:
        keys = ["work", "artist", "opinion"]
        parts = (rows.group_by(keys).len("posts") for rows in _rows(snapshot, posts, []))
        return pl.concat(parts).group_by(keys).sum().cast({"posts": pl.Int64})

    posts = _posts(where)
    counts = snapshot.cached("works", lambda: count(posts)) if posts == EVERY_POST else count(posts)
    number, opinion = pl.col("posts"), pl.col("opinion")
    return (
        _own(counts, where)
        .group_by("work", "artist")
        .agg(
            number.sum(),
            positive=number.filter(opinion == "positive").sum(),
            negative=number.filter(opinion == "negative").sum(),
        )
        .sort("posts", "work", "artist", descending=[True, False, False])
    )


def work_opinions(
    snapshot: Snapshot, where: PostFilter, model: str | Path = "fast"
) -> pl.DataFrame:
    """A row for each post and work, in order of time. Only ``fast`` answers are stored."""
    rows = pl.concat(_rows(snapshot, _posts(where), [*ORDER, "text"])).with_columns(
        score="sureness"
    )
    if model != "fast":
        from overheard.ner.opinion import load_opinion_model
        from overheard.ner.opinion.targets import judge, with_mentions

        said = pl.col("text").str.slice("start", pl.col("end") - pl.col("start"))
        names = pl.concat_list("work", said).list.drop_nulls()
        targets = with_mentions(rows.select("text", names=names, others=pl.lit([], NAMES)))
        rows = rows.with_columns(judge(targets, load_opinion_model(model)))
    is_rejected = pl.col("opinion").is_null() & pl.col("score").is_not_null()
    return (
        _own(rows.remove(is_rejected), where)
        .sort(*ORDER, "work", "artist", nulls_last=True)
        .rename({"id": "post_id"})
        .select("post_id", "source", "work", "artist", "opinion", "score", "text", "created_at")
    )


def _rows(snapshot: Snapshot, where: PostFilter, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
    yield pl.DataFrame(schema={**TITLE.to_schema(), **{c: STORED_POST[c] for c in columns}})
    yield from stored_works(snapshot, where, columns)


def _posts(where: PostFilter) -> PostFilter:
    """A post can name an artist's song without naming them, and like one work but not another."""
    values = {
        name: each for name, each in where.values.items() if name not in ("artists", "opinion")
    }
    return replace(where, artists=None, values=values)


def _own(rows: pl.DataFrame, where: PostFilter) -> pl.DataFrame:
    for field, wanted in where.facets:
        if field in _OWN_VALUES:
            rows = rows.filter(pl.col(_OWN_VALUES[field]).is_in(list(wanted)))
    return rows
