"""What a collection's answers and corrections teach the reader.

A refit follows from the stored readings and the answers, so it is held only in memory, and what was
learnt from a post goes when that does.
"""

from typing import TYPE_CHECKING, Literal

import polars as pl

from overheard.indexer.annotated import annotated_posts
from overheard.indexer.reviews import QUESTION, answers_to
from overheard.indexer.snapshot import Snapshot
from overheard.records import IDENTITY, OPINIONS, STORED_POST
from overheard.storage.cache import stamp_of
from overheard.storage.interface import PostFilter

if TYPE_CHECKING:
    from overheard.ner.refitting import Refit

Taught = Literal["opinions", "requests"]

#: A refit has every post judged again, so it waits for this many more answers.
_STEP = 10


def refit_version(snapshot: Snapshot, what: Taught) -> str:
    """Changes with whatever the refit rests on."""
    examples = _examples(snapshot, what)
    return stamp_of(examples) if examples.height else ""


def collection_refit(snapshot: Snapshot, what: Taught) -> "Refit | None":
    """None while the answers are too few, or do not help."""
    if (examples := _examples(snapshot, what)).is_empty():
        return None

    def fitted() -> "Refit | None":
        from overheard.ner.reader import opinions_of, places_of, unpack
        from overheard.ner.refitting import refit

        readings = unpack(examples["reading"])
        if what == "requests":
            return refit(examples, _request_shares(readings.posts), balance=False)
        names = examples.select(pl.concat_list("subject")).to_series()
        places = places_of(readings, examples["text"], names)
        targets = pl.select(post=pl.int_range(examples.height), places=places)
        return refit(examples, opinions_of(readings, targets).select(OPINIONS), balance=True)

    return snapshot.memo(("refit", what), fitted, refit_version(snapshot, what))


def request_scores(snapshot: Snapshot, posts: pl.DataFrame) -> pl.Series:
    """The probability that each post asks for music, as refitted."""
    from overheard.ner.reader import unpack

    shares = _request_shares(unpack(posts["reading"]).posts)
    if refit := collection_refit(snapshot, "requests"):
        shares = refit.applied(posts, shares)
    return shares["yes"].round(3).rename("score")


def _request_shares(readings: pl.DataFrame) -> pl.DataFrame:
    return readings.select(no=(1 - pl.col("request")).clip(0.001), yes="request")


def _examples(snapshot: Snapshot, what: Taught) -> pl.DataFrame:
    """The posts that have an ``answer`` on a ``subject``, and whether that ``is_correction``."""

    def find() -> pl.DataFrame:
        corrections = snapshot.table("corrections").filter(kind=what.removesuffix("s"))
        corrections = corrections.unique(QUESTION, keep="last", maintain_order=True)
        groups = [
            answers_to(snapshot, what),
            corrections.rename({"value": "answer"}).drop_nulls("answer"),
        ]
        rows = pl.concat(
            each.head(each.height // _STEP * _STEP).select(
                *QUESTION, "answer", is_correction=bool(n)
            )
            for n, each in enumerate(groups)
        )
        rows = rows.unique(QUESTION, keep="last").rename({"post_id": "id"})
        if what == "requests":  # anything else says what was asked for
            is_no = pl.col("answer").is_in(["no", "[]"])
            rows = rows.with_columns(
                answer=pl.when(is_no).then(pl.lit("no")).otherwise(pl.lit("yes"))
            )
        posts = [STORED_POST.to_frame().select(*IDENTITY, "text", "reading")]
        if rows.height:
            batches = annotated_posts(
                snapshot, posts[0].columns, PostFilter(ids=rows["id"].to_list())
            )
            posts += (batch.select(posts[0].columns) for batch in batches)
        return rows.join(pl.concat(posts), IDENTITY).sort(*IDENTITY, "subject")

    return snapshot.memo(("examples", what), find)
