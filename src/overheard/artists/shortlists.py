"""Nearly the nearest rows of a large matrix, in a third of the time of comparing all pairs in full.

Most of that time goes on the common terms. Here their first principal axes stand in for them while
all pairs are compared, and only a shortlist for each row is then scored in full.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from overheard.artists.neighbours import roughly_nearest
from overheard.artists.products import single
from overheard.artists.ranking import Ranked, rank
from overheard.threads import in_threads, one_blas_thread

#: A term is common if this share of the rows that can be found have it.
_COMMON_SHARE = 0.06
_AXES, _SAMPLE_ROWS = 128, 4_000
#: A shortlist is this many times as long as the answer.
_SPARE = 1.6
_BLOCK = 512


def nearly_nearest(
    vectors: sparse.csr_array, k: int, beside: NDArray[Any] | None, among: int
) -> Ranked:
    """As ``roughly_nearest``, but for about one in fifty, which is mostly among the last."""
    vectors, count = single(vectors), vectors.shape[0]
    df = np.bincount(vectors.indices[: vectors.indptr[among]], minlength=vectors.shape[1])
    is_common = df > _COMMON_SHARE * among
    common, rare = (vectors[:, np.flatnonzero(chosen)] for chosen in (is_common, ~is_common))
    common = common.toarray()
    with one_blas_thread():
        summary = common @ _principal_axes(common[: among : among // _SAMPLE_ROWS + 1].copy())
    dense = summary if beside is None else np.hstack([summary, beside])
    listed = roughly_nearest(rare, round(k * _SPARE), dense, among)
    starts = np.searchsorted(listed.rows, np.arange(count + 1))

    def missed(row: int) -> NDArray[Any]:
        others = listed.columns[starts[row] : starts[row + 1]]
        return np.asarray(common[others] @ common[row] - summary[others] @ summary[row])

    def rescored(first: int) -> Ranked:
        end = min(first + _BLOCK, count)
        rows, columns, scores = (each[starts[first] : starts[end]] for each in listed)
        best = rank(rows, columns, scores + np.concatenate(list(map(missed, range(first, end)))), k)
        return best.where(best.scores > 0)

    return Ranked.joined(list(in_threads(rescored, range(0, count, _BLOCK), "Comparing artists")))


def _principal_axes(rows: NDArray[Any]) -> NDArray[Any]:
    """Orthonormal columns, by two steps of subspace iteration from a fixed start."""
    axes = np.random.default_rng(0).standard_normal((rows.shape[1], _AXES), np.float32)
    for _ in range(2):
        axes = np.linalg.qr(rows.T @ (rows @ axes))[0]
    return axes
