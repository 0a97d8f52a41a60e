"""The best few of each row's scores, in memory that is linear in the rows."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from overheard.threads import in_threads

_BLOCK_CELLS = 1_000_000


class Ranked(NamedTuple):
    """The best columns of some rows: ordered by row, then best first, then by column."""

    rows: NDArray[Any]
    columns: NDArray[Any]
    scores: NDArray[Any]

    @classmethod
    def joined(cls, parts: Sequence["Ranked"]) -> "Ranked":
        """One ranking from those of successive rows."""
        nothing = (np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    @property
    def ranks(self) -> NDArray[np.int64]:
        """Each entry's place in its row, from 1."""
        return places(self.rows) + 1

    def top(self, k: int) -> "Ranked":
        return self.where(self.ranks <= k)

    def where(self, kept: NDArray[Any]) -> "Ranked":
        return Ranked(self.rows[kept], self.columns[kept], self.scores[kept])

    def matrix(self, height: int, width: int) -> sparse.csr_array:
        return sparse.csr_array((self.scores, (self.rows, self.columns)), shape=(height, width))

    def listed(self, names: pl.Series, height: int) -> pl.Series:
        """For each row up to ``height``, a list of the ``names`` of its columns."""
        cells = pl.DataFrame({"row": self.rows.astype(np.int64), "name": names[self.columns]})
        return (
            pl.DataFrame({"row": np.arange(height)})
            .join(cells.group_by("row").agg("name"), on="row", how="left", maintain_order="left")
            .select(pl.col("name").fill_null(pl.lit([], pl.List(pl.String))))
            .to_series()
        )


def places(rows: NDArray[Any]) -> NDArray[np.int64]:
    """For each of some sorted numbers, how many equal ones come before it."""
    counted = np.arange(len(rows))
    return counted - np.maximum.accumulate(np.where(np.diff(rows, prepend=-1), counted, 0))


def rank(rows: NDArray[Any], columns: NDArray[Any], scores: NDArray[Any], k: int) -> Ranked:
    """Keep each row's ``k`` best entries. Scores that differ only by rounding error tie."""
    # Three plain sorts, which NumPy vectorises, take a quarter of the time of one ``lexsort``.
    levels = np.unique(-scores.astype(float).round(12), return_inverse=True)[1]
    order, count = np.argsort(levels * (int(columns.max(initial=0)) + 1) + columns), len(rows)
    order = order[np.sort(rows[order].astype(np.int64) * count + np.arange(count)) % max(count, 1)]
    order = order[places(rows[order]) < k]
    return Ranked(rows[order], columns[order], scores[order])


def kth_best(block: NDArray[Any], k: int) -> NDArray[Any]:
    """The ``k``-th highest score of each row, as a column; the lowest if there are fewer."""
    cut = max(block.shape[1] - max(k, 1), 0)
    return np.partition(block, cut, axis=1)[:, cut, None]


def floors(block: NDArray[Any], k: int) -> NDArray[Any]:
    """For each row, a score that its ``k`` best reach and few others do, as a column."""
    groups = max(4 * k, 256)
    if depth := block.shape[1] // groups:
        # Of the maxima of some groups of columns, k are k of the row's scores.
        block = block[:, : depth * groups].reshape(len(block), depth, groups).max(axis=1)
    return kth_best(block, k)


def reaching(block: NDArray[Any], floors: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The rows and columns of the positive scores that reach their row's floor."""
    least = np.maximum(floors - 1e-12, np.finfo(block.dtype).tiny).astype(block.dtype)
    rows, columns = np.divmod(np.flatnonzero(block >= least), block.shape[1])
    return rows, columns


def best_in_block(block: NDArray[Any], rows: NDArray[Any], k: int) -> Ranked:
    """The ``k`` best positive scores in each row of a dense block, whose rows are ``rows``."""
    within, columns = reaching(block, floors(block, k))
    return rank(rows[within], columns, block[within, columns], k)


def best_in_rows(scores: sparse.csr_array, k: int) -> Ranked:
    """The ``k`` best positive entries in each row of a sparse matrix."""
    sizes, runs = np.diff(scores.indptr), 2 * max(k, 1)
    least = np.zeros(len(sizes))
    if runs < sizes.max(initial=0):
        # Cut each row into runs: k of their maxima are k of its scores, so no lower one is wanted.
        starts = scores.indptr[:-1, None] + sizes[:, None] * np.arange(runs) // runs
        peaks = np.maximum.reduceat(np.append(scores.data, 0), starts.ravel()).reshape(-1, runs)
        least = np.where(sizes > runs, np.maximum(kth_best(peaks, k)[:, 0] - 1e-12, 0), 0)
    kept = np.flatnonzero(scores.data > np.repeat(least, sizes))
    rows = np.searchsorted(scores.indptr, kept, side="right") - 1
    return rank(rows, scores.indices[kept], scores.data[kept], k)


def best(
    scores: Callable[[NDArray[Any]], NDArray[Any]],
    rows: NDArray[Any],
    width: int,
    k: int,
    task: str,
) -> Ranked:
    """The ``k`` best positive of the ``width`` dense ``scores`` of each of the sorted ``rows``."""
    blocks = in_blocks(rows, width) if width else []
    found = in_threads(lambda block: best_in_block(scores(block), block, k), blocks, task)
    return Ranked.joined(list(found))


def in_blocks(rows: NDArray[Any], width: int) -> list[NDArray[Any]]:
    """``rows`` cut into runs whose ``width`` scores each take little memory."""
    size = max(_BLOCK_CELLS // width, 64)
    return [rows[start : start + size] for start in range(0, len(rows), size)]
