"""Requests, grouped by what they ask for."""

import polars as pl

from overheard.onair.accounts import person


def most_wanted(requests: pl.DataFrame) -> pl.DataFrame:
    """A row for each thing asked for, with its first post and play, the most wanted first."""
    return (
        _grouped(requests)
        .sort("people", descending=True, maintain_order=True)
        .select("artist", "work", "people", "asked_at", "played_at", "text")
    )


def request_desk(requests: pl.DataFrame) -> pl.DataFrame:
    """The open requests, the most wanted and then the newest first, and after them those played.

    A song that is asked for again after its play is open again.
    """
    return _grouped(requests, "played_at").sort(
        "played_at", "people", "asked_at", descending=True, maintain_order=True
    )


def _grouped(requests: pl.DataFrame, *apart: str) -> pl.DataFrame:
    """Requests that name nothing are grouped by their text."""
    is_named = pl.col("artist").is_not_null() | pl.col("work").is_not_null()
    wish = pl.struct("artist", "work", pl.when(~is_named).then("text"), *apart)
    return requests.group_by(wish.alias("wish"), maintain_order=True).agg(
        pl.col("artist", "work", "text", "source", "post_id").first(),
        pl.col("played_at").min(),
        people=person("post_id").n_unique().cast(pl.Int64),
        asked_at=pl.col("created_at").min(),
    )
