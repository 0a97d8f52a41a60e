"""Products of sparse matrices that come out nearly full, in single precision."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

#: From so many artists, it pays to import scikit-learn for its product, and to make shortlists.
MANY = 10_000
#: Few enough multiplications at a time to stay in the processor's cache.
_STEPS_AT_ONCE = 1_000_000


def single(matrix: sparse.csr_array) -> sparse.csr_array:
    """The same in half the memory, which halves the time of a product."""
    places = (each.astype(np.int32, copy=False) for each in (matrix.indices, matrix.indptr))
    return sparse.csr_array((matrix.data.astype(np.float32, copy=False), *places), matrix.shape)


def dense_product(left: sparse.csr_array, right: sparse.csr_array, is_large: bool) -> NDArray[Any]:
    """``(left @ right).toarray()`` of ``single`` matrices, with no sparse result on the way."""
    if is_large:
        from sklearn.utils.sparsefuncs import sparse_matmul_to_dense

        return np.asarray(sparse_matmul_to_dense(left, right))
    product = np.empty((left.shape[0], right.shape[1]), np.float32)
    work = int(np.diff(right.indptr)[left.indices].sum())
    height = len(product) * _STEPS_AT_ONCE // (work + 1) + 1
    for first in range(0, len(product), height):
        part = product[first : first + height]
        starts = left.indptr[first : first + height + 1]
        steps = right[left.indices[starts[0] : starts[-1]]]
        steps.data *= np.repeat(left.data[starts[0] : starts[-1]], np.diff(steps.indptr))
        layout = (steps.data, steps.indices, steps.indptr[starts - starts[0]])
        sparse.csr_array(layout, part.shape).toarray(out=part)
    return product
