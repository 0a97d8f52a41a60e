"""Users' corrections. They are records, so they outlast rebuilds, copies and new models."""

from typing import Any

import polars as pl

from overheard.errors import InputError, NotFoundError
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.update import Update
from overheard.records import CORRECTION, conform
from overheard.storage.interface import PostFilter


def add_correction(update: Update, kind: str, **fields: str | None) -> int:
    """Store a row of ``CORRECTION`` and return its number. A later one overrules an earlier."""
    stored = update.writer.table("corrections")
    number = max(stored["number"], default=0) + 1
    row = conform(pl.DataFrame([{"number": number, "kind": kind, **fields}]), CORRECTION)
    if stored.tail(1).drop("number").equals(row.drop("number")):
        return int(stored["number"][-1])  # a command that was cut off may be run again
    _put(update, pl.concat([stored, row]), row)
    return int(number)


def find_post(
    snapshot: Snapshot, post_id: str, source: str | None, columns: list[str]
) -> dict[str, Any]:
    """The ``source`` and some ``columns`` of the one post that a user means."""
    batches = snapshot.reader.posts(PostFilter(ids=[post_id]), ["source", *columns])
    found = [row for rows in batches for row in rows.to_dicts() if source in (None, row["source"])]
    if not found:
        raise NotFoundError(f"No post has the id {post_id!r}.")
    if found[1:]:
        sources = ", ".join(sorted(row["source"] for row in found))
        raise InputError(f"Several posts have the id {post_id!r}. Give --source: {sources}.")
    return found[0]


def undo_correction(update: Update, number: int | None) -> pl.DataFrame:
    """Take back the correction with this number, or else the last, and return it."""
    stored = update.writer.table("corrections")
    row = stored.tail(1) if number is None else stored.filter(pl.col("number") == number)
    if row.is_empty():
        which = "to undo" if number is None else number
        raise NotFoundError(
            f"There is no correction {which}. List them with: overheard correct list"
        )
    _put(update, stored.join(row, on="number", how="anti", maintain_order="left"), row)
    return row


def _put(update: Update, rows: pl.DataFrame, changed: pl.DataFrame) -> None:
    update.put_table("corrections", rows)
    update.mark_stale("reading", [PostFilter(ids=changed["post_id"].drop_nulls().to_list())])
