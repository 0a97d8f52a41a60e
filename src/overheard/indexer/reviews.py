"""Answers to ``review``. They are records, so they outlast rebuilds, copies and new models."""

import polars as pl

from overheard.indexer.snapshot import Snapshot
from overheard.text.names import name_key

#: What tells one question from another of its kind. Join on it with ``nulls_equal``.
QUESTION = ["source", "post_id", "subject"]


def answers_to(snapshot: Snapshot, what: str) -> pl.DataFrame:
    """The answers that are ``in_force``."""
    return snapshot.memo(("answers", what), lambda: in_force(every_answer(snapshot, what)))


def in_force(answers: pl.DataFrame) -> pl.DataFrame:
    """The last answer to each question, oldest first. A person's wins over a model's."""
    rows = answers.with_row_index("row").sort(pl.col("model").is_null(), "row")
    return rows.unique(QUESTION, keep="last").sort("row").drop("row")


def every_answer(snapshot: Snapshot, what: str) -> pl.DataFrame:
    """Overruled ones too. An artist who has been renamed or merged has the name of today."""
    rows = snapshot.table("reviews").filter(what=what)
    if rows.is_empty() or what not in ("artists", "opinions"):
        return rows
    names, subject = snapshot.table("names").unique("key"), rows["subject"]
    now = name_key(subject).replace_strict(names["key"], names["artist"], default=None)
    is_play = subject.is_in(snapshot.plays()["id"].implode())
    return rows.with_columns(
        subject=pl.when(is_play).then(subject).otherwise(now.fill_null(subject))
    )


def true_subjects(answers: pl.DataFrame) -> pl.DataFrame:
    """A row for each ``name`` that these answers of yes, no or the right value say is there."""
    answer = pl.col("answer")
    names = (
        pl.when(answer == "yes").then(pl.concat_list("subject")).otherwise(answer.str.split("; "))
    )
    return (
        answers.filter(answer != "no").with_columns(name=names).explode("name").drop_nulls("name")
    )


def with_answers(
    found: pl.DataFrame, column: str, posts: pl.DataFrame, answers: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What was ``found`` in each ``post`` and no answer denies, and what answers say was missed."""
    rows = posts.select("source", post_id="id", post=pl.int_range(pl.len()))
    rows, pair = rows.join(answers, ["source", "post_id"]), ["post", column]
    given = true_subjects(rows).select("post", pl.col("name").alias(column)).unique()
    denied = rows.select("post", pl.col("subject").alias(column)).join(given, pair, "anti")
    return found.join(denied, pair, "anti", maintain_order="left"), given.join(found, pair, "anti")
