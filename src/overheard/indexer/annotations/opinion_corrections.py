"""Opinions that a user has set or rejected."""

from contextlib import suppress

import polars as pl

from overheard.errors import InputError, NotFoundError
from overheard.indexer.reviews import QUESTION, answers_to
from overheard.indexer.snapshot import Snapshot

KIND = "opinion"


def opinion_corrections(snapshot: Snapshot) -> pl.DataFrame:
    """Each with the name that its subject has ``now``. Answers to ``review`` come before them."""
    rows = snapshot.table("corrections").filter(kind=KIND)
    now = {name: _artist_now(snapshot, name) for name in rows["subject"].drop_nulls().unique()}
    answers = answers_to(snapshot, "opinions").select(
        *QUESTION, number=pl.int_range(pl.len()) - pl.len(), value="answer", now="subject"
    )
    return pl.concat(
        [rows.with_columns(now=pl.col("subject").replace(now)), answers], how="diagonal"
    )


def overruled(
    rows: pl.DataFrame, corrections: pl.DataFrame, subjects: pl.Expr, score: str = "score"
) -> pl.DataFrame:
    """Give ``rows`` the corrected ``opinion``, with a ``score`` of 1; a rejected one is null.

    ``subjects`` lists the artists and plays that each row answers to, so that an opinion of a
    track and of its artist are mended together. A correction with no subject is of the whole post.
    """
    if corrections.is_empty():
        return rows
    subject = pl.col("subject")
    is_meant = pl.col("subjects").list.contains
    latest = (
        rows.select("source", "post_id", subjects=subjects)
        .with_row_index("row")
        .join(corrections, on=["source", "post_id"])
        .filter(subject.is_null() | is_meant(subject) | is_meant(pl.col("now")))
        .sort("number")
        .unique("row", keep="last")
        .select("row", pl.lit(1.0).alias(score), opinion="value")
    )
    return rows.with_row_index("row").update(latest, on="row", include_nulls=True).drop("row")


def _artist_now(snapshot: Snapshot, subject: str) -> str:
    """The artist may have been renamed or merged since."""
    with suppress(NotFoundError, InputError):
        return snapshot.artist(subject)
    return subject
