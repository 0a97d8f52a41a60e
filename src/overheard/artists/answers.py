"""Rankings that are worked out for many artists at once, so that one artist's is a look-up."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.support import anchors
from overheard.indexer.snapshot import Snapshot
from overheard.storage.cache import Result


@dataclass(frozen=True)
class CachedRanking:
    """``ranking(snapshot, rows, n)`` gives ``artist`` and ``rank``, in that order, and any more.

    Everyone's first ``depth`` are cached under ``name``; a longer ranking is worked out each time.
    The anchors are cached apart, so that a question about one does not wait for a dump's long tail.
    """

    name: str
    ranking: Callable[[Snapshot, NDArray[np.int64], int], pl.DataFrame]
    depth: int

    def of_everyone(self, snapshot: Snapshot, n: int) -> pl.DataFrame:
        """The first ``n`` of each artist's ranking."""
        if n > self.depth:
            return self.ranking(snapshot, np.arange(len(snapshot.artists)), n)
        groups = [self._recent(snapshot, anchored) for anchored in (True, False)]
        first, rest = (group.rows for group in groups)
        if groups[0].revision != groups[1].revision:  # an artist may have changed sides
            rest = rest.join(first, on="artist", how="anti", maintain_order="left")
        rows = first.merge_sorted(rest, "artist").filter(pl.col("rank") <= n)
        return _without_the_gone(snapshot, rows) if snapshot.as_of else rows

    def of(self, snapshot: Snapshot, row: int, n: int) -> pl.DataFrame:
        """The first ``n`` of one artist's ranking."""
        if n <= self.depth:
            anchored = bool(anchors(snapshot)[row])
            result = self._recent(snapshot, anchored)
            key = "spans", self.name, anchored, result.revision
            if span := snapshot.memo(key, lambda: _spans(result.rows)).get(snapshot.artists[row]):
                found = result.rows.slice(*span)
                is_current = result.revision == snapshot.state.revision
                return (found if is_current else _without_the_gone(snapshot, found)).head(n)
        return self.ranking(snapshot, np.array([row]), n)

    def _recent(self, snapshot: Snapshot, anchored: bool) -> Result:
        return snapshot.recent(f"{self.name} {anchored}", partial(self._group, anchored))

    def _group(self, anchored: bool, snapshot: Snapshot) -> pl.DataFrame:
        """An artist with an empty ranking has a row with no rank, unlike one who came later."""
        rows = np.flatnonzero(anchors(snapshot) == anchored)
        asked = pl.Series("artist", snapshot.artists, pl.String)[rows].to_frame()
        found = self.ranking(snapshot, rows, self.depth)
        return asked.join(found, on="artist", how="left", maintain_order="left_right")


def _spans(rows: pl.DataFrame) -> dict[str, tuple[int, int]]:
    """Where each artist's rows start, and how many there are."""
    runs = rows.with_row_index().group_by("artist").agg(pl.first("index"), pl.count("rank"))
    return {artist: (start, length) for artist, start, length in runs.iter_rows()}


def _without_the_gone(snapshot: Snapshot, rows: pl.DataFrame) -> pl.DataFrame:
    """An earlier state's rows, but for artists who have since been merged, renamed or rejected."""
    for column in {"artist", "similar"}.intersection(rows.columns):
        if gone := set(rows[column]).difference(snapshot.rows):
            rows = rows.filter(~pl.col(column).is_in(gone))
            rows = rows.with_columns(rank=pl.int_range(1, pl.len() + 1).over("artist"))
    return rows
