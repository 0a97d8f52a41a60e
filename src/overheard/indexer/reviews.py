"""Answers to ``review``. They are records, so they outlast rebuilds, copies and new models."""

from typing import NamedTuple

import polars as pl

from overheard.errors import NotFoundError
from overheard.indexer.update import Update
from overheard.indexer.view import View
from overheard.records import IDENTITY, REVIEW, conform
from overheard.storage.interface import PostFilter
from overheard.text.names import name_key

#: What tells one question from another of its kind. Join on it with ``nulls_equal``.
QUESTION = ["source", "post_id", "subject"]


class Stored(NamedTuple):
    """What became of some answers."""

    number: int | None  # to undo them by; null if none was stored
    stored: int
    repeated: int  # were there already
    gone: int  # are about a post that the collection does not hold
    bad_rows: tuple[str, ...] = ()  # a message for each row that ``skip_bad`` let pass


def answers_to(view: View, what: str) -> pl.DataFrame:
    """The answer in force for each question, oldest first. A person's wins over a model's."""

    def latest() -> pl.DataFrame:
        rows = every_answer(view, what).with_row_index("row")
        rows = rows.sort(pl.col("model").is_null(), "row").unique(QUESTION, keep="last")
        return rows.sort("row").drop("row")

    return view.memo(("answers", what), latest)


def every_answer(view: View, what: str) -> pl.DataFrame:
    """Overruled ones too. An artist who has been renamed or merged has the name of today."""
    rows = view.table("reviews").filter(what=what)
    if rows.is_empty() or what not in ("artists", "opinions"):
        return rows
    names, subject = view.table("names").unique("key"), rows["subject"]
    now = name_key(subject).replace_strict(names["key"], names["artist"], default=None)
    is_play = subject.is_in(view.plays()["id"].implode())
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


def add_answers(update: Update, rows: pl.DataFrame, number: int | None = None) -> Stored:
    """Store rows of ``REVIEW`` under a new number, or add them to those of this ``number``."""
    rows, earlier = conform(rows, REVIEW), update.writer.table("reviews")
    posts = rows.select("source", id="post_id").unique()
    held = update.find_posts(posts).select(IDENTITY).rename({"id": "post_id"})
    present = rows.join(held, held.columns, "semi", maintain_order="left")
    by_whom = ["what", *QUESTION, "model"]
    new = present.unique(by_whom, keep="last").join(
        earlier.unique(by_whom, keep="last"),
        [*by_whom, "answer", "sample"],
        "anti",
        nulls_equal=True,
    )
    if new.height:
        number = number or max(earlier["number"], default=0) + 1
        new = new.with_columns(number=pl.lit(number, pl.Int64)).sort(by_whom)
        _put(update, pl.concat([earlier, new]), new)
    return Stored(number, new.height, present.height - new.height, rows.height - present.height)


def undo_answers(update: Update, what: str, number: int | None) -> pl.DataFrame:
    """Take back the answers with this number, or else the last ones, and return them."""
    stored = update.writer.table("reviews")
    own = stored.filter(what=what)
    rows = own.filter(pl.col("number") == (pl.max("number") if number is None else number))
    if rows.is_empty():
        which = "to undo" if number is None else f"with the number {number}"
        raise NotFoundError(
            f"There are no answers {which}. List them with: overheard review {what} --list"
        )
    _put(update, stored.remove(number=rows["number"][0]), rows)
    return rows


def _put(update: Update, rows: pl.DataFrame, changed: pl.DataFrame) -> None:
    update.put_table("reviews", rows)
    update.mark_stale("reading", [PostFilter(ids=changed["post_id"].unique().to_list())])
