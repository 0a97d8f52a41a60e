"""Nearest neighbours by dot product, a block of rows at a time."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from threadpoolctl import threadpool_limits

from overheard.progress import report

#: A term costs df² in a sparse product and n² in a dense one, whose steps are some 150 times
#: quicker. So terms in more than this share of the rows go into a dense matrix.
_DENSE_SHARE = 0.08
_MOST_DENSE_TERMS = 2_048
_BLOCK_CELLS = 2_000_000
_THREADS = min(os.cpu_count() or 1, 8)

#: From some rows' numbers to a new dense array of their scores.
Scores = Callable[[NDArray[Any]], NDArray[Any]]


class Ranked(NamedTuple):
    """The best columns of some rows: ordered by row, then best first, then by column."""

    rows: NDArray[Any]
    columns: NDArray[Any]
    scores: NDArray[Any]

    @property
    def ranks(self) -> NDArray[np.int64]:
        """Each entry's place in its row, from 1."""
        return np.arange(1, len(self.rows) + 1) - np.searchsorted(self.rows, self.rows)

    def top(self, k: int) -> "Ranked":
        return self.where(self.ranks <= k)

    def where(self, kept: NDArray[Any]) -> "Ranked":
        return Ranked(self.rows[kept], self.columns[kept], self.scores[kept])

    def matrix(self, height: int, width: int) -> sparse.csr_array:
        return sparse.csr_array((self.scores, (self.rows, self.columns)), shape=(height, width))


def rank(rows: NDArray[Any], columns: NDArray[Any], scores: NDArray[Any], k: int) -> Ranked:
    """Keep each row's ``k`` best entries. Scores that differ only by rounding error tie."""
    order = np.lexsort((columns, -scores.round(12), rows))
    return Ranked(rows[order], columns[order], scores[order]).top(k)


def best_in_block(block: NDArray[Any], rows: NDArray[Any], k: int) -> Ranked:
    """The ``k`` best positive scores in each row of a dense block, whose rows are ``rows``."""
    cut = max(block.shape[1] - max(k, 1), 0)
    floor = np.partition(block, cut, axis=1)[:, cut, None] - 1e-12
    within, columns = np.nonzero(block > np.maximum(floor, 0))
    return rank(rows[within], columns, block[within, columns], k)


class Products:
    """Dot products of a matrix's rows with all its rows, in memory linear in the rows.

    The rows may go on in the dense columns ``beside``.
    """

    def __init__(self, vectors: sparse.csr_array, beside: NDArray[Any] | None = None) -> None:
        df = np.bincount(vectors.indices, minlength=vectors.shape[1])
        commonest = np.argsort(-df, kind="stable")[:_MOST_DENSE_TERMS]
        is_dense = np.zeros(len(df), dtype=bool)
        is_dense[commonest] = df[commonest] > _DENSE_SHARE * vectors.shape[0]
        self._dense = vectors[:, np.flatnonzero(is_dense)].toarray()
        if beside is not None:
            self._dense = np.hstack([self._dense, beside])
        # A term of one row adds only to that row's product with itself.
        self._sparse = vectors[:, np.flatnonzero(~is_dense & (df > 1))]
        self._by_term = self._sparse.T.tocsr()

    def __call__(self, rows: NDArray[Any]) -> NDArray[Any]:
        """The products of ``rows`` with every row; with itself, a row scores 0."""
        products: NDArray[Any] = self._dense[rows] @ self._dense.T
        products += (self._sparse[rows] @ self._by_term).toarray()
        products[np.arange(len(rows)), rows] = 0
        return products


def best(scores: Scores, rows: NDArray[Any], width: int, k: int, task: str) -> Ranked:
    """The ``k`` best positive of the ``width`` scores of each of ``rows``, which are sorted."""
    if not len(rows) or not width:
        return Ranked(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))

    def search(block: NDArray[Any]) -> Ranked:
        return best_in_block(scores(block), block, k)

    step = max(_BLOCK_CELLS // width, 64)
    if len(rows) <= step:
        return search(rows)
    found = []
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(_THREADS) as pool:
        for ranked in pool.map(search, np.split(rows, range(step, len(rows), step))):
            found.append(ranked)
            report(task, min(len(found) * step, len(rows)), len(rows))
    return Ranked(*map(np.concatenate, zip(*found, strict=True)))


def nearest(vectors: sparse.csr_array, k: int, row: int | None = None) -> Ranked:
    """Each row's ``k`` nearest other rows, or one ``row``'s. Rows that share nothing never are."""
    count = vectors.shape[0]
    if row is None:
        return best(Products(vectors), np.arange(count), count, k, "Comparing artists")
    scores = vectors @ vectors[[row]].toarray().ravel()
    scores[row] = 0
    return best_in_block(scores[None], np.array([row]), k)


def nearest_among(scores: Scores, rows: NDArray[Any], among: NDArray[np.bool_], k: int) -> Ranked:
    """The ``k`` nearest to each of ``rows``, of the rows that ``among`` marks."""
    return best(lambda block: scores(block) * among, rows, len(among), k, "Comparing artists")


def shared_terms(vectors: sparse.csr_array, pairs: Ranked, count: int) -> NDArray[np.int64]:
    """For each pair, the columns that add most to its product, heaviest first; -1 where none."""

    def heaviest(start: int) -> NDArray[np.int64]:
        rows, columns = pairs.rows[start : start + step], pairs.columns[start : start + step]
        shared = vectors[rows].multiply(vectors[columns])
        terms = np.full((len(rows), count), -1)
        filled = np.flatnonzero(np.diff(shared.indptr))
        starts, sizes = shared.indptr[filled], np.diff(shared.indptr)[filled]
        for place in range(count if len(filled) else 0):
            peaks = np.maximum.reduceat(shared.data, starts)
            at_peak = np.flatnonzero(shared.data == np.repeat(peaks, sizes))
            first = at_peak[np.searchsorted(at_peak, starts)]
            terms[filled, place] = np.where(peaks > 0, shared.indices[first], -1)
            shared.data[first] = 0
        return terms

    step = 500
    with ThreadPoolExecutor(_THREADS) as pool:
        found = pool.map(heaviest, range(0, len(pairs.rows), step))
        return np.concatenate([np.empty((0, count), np.int64), *found])
