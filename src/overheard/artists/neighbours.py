"""Each row's nearest other rows by dot product, exactly, in memory linear in the rows.

All pairs are screened in single precision, a square tile at a time and each pair once. The few
that could be among the nearest are then scored in double precision.
"""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from overheard.artists.pairs import dot_products
from overheard.artists.products import MANY, dense_product, single
from overheard.artists.ranking import (
    Ranked,
    best_in_block,
    best_in_rows,
    floors,
    in_blocks,
    places,
    rank,
)
from overheard.threads import in_threads

#: A term costs df² steps in a sparse product and n² in a dense one, whose steps are some 150
#: times quicker. So terms in more than this share of the rows go into a dense matrix.
_DENSE_SHARE = 0.08
_TILE = 512
#: Among ``MANY`` rows, the sparse product is quicker, and more so in larger tiles.
_LARGE_DENSE_SHARE, _LARGE_TILE = 0.13, 2048
#: Single precision could put scores this close in the wrong order, so some spare ones are kept.
_DOUBT, _SPARE = 1e-5, 6


def nearest(vectors: sparse.csr_array, k: int) -> Ranked:
    """Each row's ``k`` nearest other rows. Rows that share nothing never are."""
    rough = roughly_nearest(vectors, k + _SPARE)
    least = np.zeros(vectors.shape[0])
    last = rough.where(rough.ranks == k)
    least[last.rows] = last.scores * (1 - _DOUBT)
    rows, columns, _ = rough.where(rough.scores > least[rough.rows])
    return rank(rows, columns, dot_products(vectors, rows, columns), k)


def nearest_to(vectors: sparse.csr_array, row: int, k: int) -> Ranked:
    """The same for one row alone."""
    scores = vectors @ vectors[[row]].toarray().ravel()
    scores[row] = 0
    return best_in_block(scores[None], np.array([row]), k)


def best_products(
    left: sparse.csr_array,
    right: sparse.csr_array,
    rows: NDArray[Any],
    k: int,
    others_only: bool = False,
) -> Ranked:
    """The ``k`` best in some sorted ``rows`` of ``left @ right``, perhaps bar the diagonal."""

    def search(block: NDArray[Any]) -> Ranked:
        products = left[block] @ right
        if others_only:
            products.data[products.indices == np.repeat(block, np.diff(products.indptr))] = 0
        top = best_in_rows(products, k)
        return top._replace(rows=block[top.rows])

    blocks = in_blocks(rows, right.shape[1])
    return Ranked.joined(list(in_threads(search, blocks, "Following links")))


def roughly_nearest(
    vectors: sparse.csr_array, k: int, beside: NDArray[Any] | None = None, among: int | None = None
) -> Ranked:
    """``nearest`` to seven digits, of all rows or only of the first ``among``.

    The rows may go on in the dense columns ``beside``.
    """
    count = vectors.shape[0]
    among = count if among is None else among
    if count < 2:
        return Ranked.joined([])
    extra = np.empty((count, 0)) if beside is None else beside
    df = np.bincount(vectors.indices, minlength=vectors.shape[1])
    df_among = np.bincount(vectors.indices[: vectors.indptr[among]], minlength=len(df))
    is_large = among >= MANY
    share, size = (_LARGE_DENSE_SHARE, _LARGE_TILE) if is_large else (_DENSE_SHARE, _TILE)
    is_dense = df * df_among > max(share**2 * count * among, 1)
    # A term of one row adds only to that row's product with itself.
    common, rare = np.flatnonzero(is_dense), np.flatnonzero(~is_dense & (df > 1) & (df_among > 0))
    starts = [*range(0, among, size), *range(among, count, size), count]

    def split(number: int) -> tuple[NDArray[Any], sparse.csr_array]:
        rows = slice(starts[number], starts[number + 1])
        band = single(vectors[rows])
        return np.hstack([band[:, common].toarray(), extra[rows]], dtype=np.float32), band[:, rare]

    bands = list(in_threads(split, range(len(starts) - 1), "Comparing artists"))
    leaders = _Leaders(count, min(k, count - 1))

    def compare_with_later(first: int) -> None:
        dense, by_term = bands[first][0], bands[first][1].T.tocsr()
        for second in range(first, len(bands)):
            tile = bands[second][0] @ dense.T
            if by_term.nnz:
                tile += dense_product(bands[second][1], by_term, is_large)
            if first == second:
                np.fill_diagonal(tile, 0)
            elif starts[second] < among:
                leaders.offer(tile.T, starts[first], starts[second])
            leaders.offer(tile, starts[second], starts[first])

    list(in_threads(compare_with_later, range(starts.index(among)), "Comparing artists"))
    return leaders.ranked()


class _Leaders:
    """Each row's ``k`` best cells so far, worst first. Threads may offer tiles in any order."""

    # Positive floats sort as their bits do, so one integer sorts by score and then by column.
    _CELL = np.dtype([("minus_column", "<i4"), ("score", "<f4")])

    def __init__(self, count: int, k: int) -> None:
        self._cells = np.zeros((count, k), self._CELL)
        self._lock = threading.Lock()

    def ranked(self) -> Ranked:
        cells = self._cells[:, ::-1]
        is_filled = cells["score"] > 0
        kept = cells[is_filled]
        return Ranked(is_filled.nonzero()[0], ~kept["minus_column"], kept["score"].astype(float))

    def offer(self, tile: NDArray[Any], first_row: int, first_column: int) -> None:
        cells = self._cells[first_row : first_row + len(tile)]
        k = cells.shape[1]
        is_better = tile >= np.maximum(cells["score"][:, :1], np.finfo(np.float32).tiny)
        if np.count_nonzero(is_better) > 2 * cells.size:
            is_better &= tile >= floors(tile, k)
        if is_better.flags.c_contiguous:
            found = np.flatnonzero(is_better)
        else:  # a transposed tile is scanned in the order in which it lies in memory
            columns, rows = np.divmod(np.flatnonzero(is_better.T), len(tile))
            found = np.sort(rows * tile.shape[1] + columns)
        rows, columns = np.divmod(found, tile.shape[1])
        place = places(rows)
        merged = np.zeros((len(tile), k + place.max(initial=0) + 1), self._CELL)
        merged["score"][rows, k + place] = tile[rows, columns]
        merged["minus_column"][rows, k + place] = ~(first_column + columns)
        keys = merged.view("<i8")
        with self._lock:
            keys[:, :k] = cells.view("<i8")
            keys.sort(axis=1)
            cells.view("<i8")[:] = keys[:, -k:]
