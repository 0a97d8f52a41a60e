"""Rankings that are worked out for many artists at once, so that one artist's is a look-up."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.fusion import Fusion, Recipe
from overheard.artists.glance import Glance
from overheard.artists.support import anchors
from overheard.indexer.view import PROVISIONAL, Job, View
from overheard.storage.cache import Result

#: A server that is asked for longer rankings between writes keeps everyone's to this length.
_LONG = 100


@dataclass(frozen=True)
class KeptRanking:
    """``ranking(fusion, rows, n)`` gives ``artist`` and ``rank``, in that order, and anything else.

    Everyone's first ``kept`` are cached under ``name``; a longer ranking is worked out each time.
    The anchors are cached apart, so that a question about one does not wait for a dump's long tail.
    """

    name: str
    recipe: Recipe
    ranking: Callable[[Fusion, NDArray[np.int64], int], pl.DataFrame]
    kept: int

    def of_everyone(self, view: View, n: int) -> pl.DataFrame:
        """The first ``n`` of each artist's ranking."""
        if n > self.kept:
            return self.ranking(Fusion(view, self.recipe), np.arange(len(view.artists)), n)
        groups = [view.recent(self._job(self.kept, anchored)) for anchored in (True, False)]
        first, rest = (group.rows for group in groups)
        if groups[0].revision != groups[1].revision:  # an artist may have changed sides
            rest = rest.join(first, on="artist", how="anti", maintain_order="left")
        rows = first.merge_sorted(rest, "artist").filter(pl.col("rank") <= n)
        return _without_the_gone(view, rows) if view.as_of else rows

    def of(self, view: View, row: int, n: int) -> pl.DataFrame:
        """The first ``n`` of one artist's ranking."""
        rows = np.array([row])
        if n > self.kept and not view.is_behind:
            return self.ranking(Fusion(view, self.recipe), rows, n)
        job = self._job(self.kept if n <= self.kept else max(n, _LONG), bool(anchors(view)[row]))
        if not view.may_lag and (alone := self._alone(view, job, row)) is not None:
            return alone.head(n)
        result = view.at_hand(job)
        if result and (span := _spans(view, job, result).get(view.artists[row])):
            found = result.rows.slice(*span)
            is_current = result.revision == view.state.revision
            return (found if is_current else _without_the_gone(view, found)).head(n)
        view.as_of.add(PROVISIONAL)
        return self.ranking(Glance(view, self.recipe, row), rows, n)

    def _job(self, n: int, anchored: bool) -> Job:
        return Job(f"{self.name} {n} {anchored}", partial(self._group, n, anchored))

    def _group(self, n: int, anchored: bool, view: View) -> pl.DataFrame:
        """An artist with an empty ranking has a row with no rank, unlike one who came later."""
        rows = np.flatnonzero(anchors(view) == anchored)
        asked = pl.Series("artist", view.artists, pl.String)[rows].to_frame()
        found = self.ranking(Fusion(view, self.recipe), rows, n)
        return asked.join(found, on="artist", how="left", maintain_order="left_right")

    def _alone(self, view: View, job: Job, row: int) -> pl.DataFrame | None:
        """After a write, the first artist asked about is ranked alone; a second starts everyone."""

        def first_asked() -> tuple[int, pl.DataFrame] | None:
            saved = view.saved(job)
            if saved is None or saved.revision == view.state.revision:
                return None
            asked = view.cached(f"first of {job.name}", lambda: pl.DataFrame({"row": [row]})).item()
            rank = partial(self.ranking, Fusion(view, self.recipe), np.array([asked]), self.kept)
            return asked, view.cached(f"{job.name} alone", rank)

        first = view.memo(("alone", job.name), first_asked)
        return first[1] if first and first[0] == row else None


def _spans(view: View, job: Job, result: Result) -> dict[str, tuple[int, int]]:
    """Where each artist's rows start, and how many there are."""

    def find() -> dict[str, tuple[int, int]]:
        artists = result.rows.with_row_index().group_by("artist")
        runs = artists.agg(pl.first("index"), pl.count("rank"))
        return {artist: (start, length) for artist, start, length in runs.iter_rows()}

    return view.memo(("spans", job.name, result.revision), find)


def _without_the_gone(view: View, rows: pl.DataFrame) -> pl.DataFrame:
    """An earlier state's rows, but for artists who have since been merged, renamed or rejected."""
    for column in {"artist", "similar"}.intersection(rows.columns):
        if gone := set(rows[column]).difference(view.rows):
            rows = rows.filter(~pl.col(column).is_in(gone))
            rows = rows.with_columns(rank=pl.int_range(1, pl.len() + 1).over("artist"))
    return rows
