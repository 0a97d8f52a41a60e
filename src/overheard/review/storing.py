"""Store answers, and take them back."""

from typing import NamedTuple

import polars as pl

from overheard.errors import NotFoundError
from overheard.indexer.reviews import QUESTION
from overheard.indexer.update import Update
from overheard.records import IDENTITY, REVIEW, conform
from overheard.storage.interface import PostFilter


class Stored(NamedTuple):
    """What became of some answers."""

    number: int | None  # to undo them by; null if none was stored
    stored: int
    repeated: int  # were there already
    gone: int  # are about a post that the collection does not hold
    bad_rows: tuple[str, ...] = ()  # a message for each row that ``skip_bad`` let pass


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
    if (of_artists := changed.filter(what="artists")).height:
        update.attribute_again(of_artists.select("source", id="post_id").unique())
