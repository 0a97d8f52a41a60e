"""A dry run of an ingest: every file is read and checked, and nothing is stored."""

from functools import partialmethod

import polars as pl

from overheard.indexer.ingest import Tally
from overheard.records import Batch

_FIRST_ROWS = 5


class Preview:
    """Takes batches as ``Ingest`` does. Each tally counts all its rows as ``new``."""

    def __init__(self) -> None:
        self._tallies: dict[tuple[str, str, str], Tally] = {}

    @property
    def tallies(self) -> list[Tally]:
        return list(self._tallies.values())

    def _take(self, kind: str, batch: Batch, *_: object) -> None:
        key = (batch.origin, batch.format, kind)
        tally = self._tallies.setdefault(key, Tally(*key))
        tally.note(batch)
        rows = batch.rows
        if "deleted" in rows.columns:
            tally.deleted += int(rows["deleted"].sum())
            rows = rows.filter(~pl.col("deleted")).drop("deleted").rename({"named": "artist"})
        tally.new += rows.height
        if tally.first_rows is None or tally.first_rows.is_empty():
            tally.first_rows = rows.head(_FIRST_ROWS).drop("line", strict=False)

    posts = partialmethod(_take, "posts")
    plays = partialmethod(_take, "plays")
    artists = partialmethod(_take, "artists")
    tags = partialmethod(_take, "tags")
    catalogue = partialmethod(_take, "catalogue")

    def terms(self, _name: str, batch: Batch) -> None:
        self._take("terms", batch)
