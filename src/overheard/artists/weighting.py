"""Term weights, as pure functions of counts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from overheard.artists.recipe import Weighting as Weighting
from overheard.errors import InputError


def weigh(
    counts: sparse.csr_array, weighting: Weighting, rarity: NDArray[np.float64] | None = None
) -> sparse.csr_array:
    """Raw ``tf``, or Schedl's ``ln(1 + tf) * ln(1 + n / df)`` with ``n`` the number of rows.

    For some rows of a larger matrix, give its ``idf`` as ``rarity``.
    """
    if weighting == "tf":
        weights = counts.data.astype(np.float64)
    elif weighting == "tfidf":
        weights = (
            np.log1p(counts.data) * (idf(counts) if rarity is None else rarity)[counts.indices]
        )
    else:
        raise InputError(f"No weighting {weighting!r}. Choose tf or tfidf.")
    return sparse.csr_array((weights, counts.indices, counts.indptr), shape=counts.shape)


def idf(counts: sparse.csr_array) -> NDArray[np.float64]:
    """``ln(1 + n / df)`` for each column."""
    df = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.asarray(np.log1p(counts.shape[0] / np.maximum(df, 1)))


def unit_rows(weights: sparse.csr_array) -> sparse.csr_array:
    """Scale each row to length one, so that products are cosines. An empty row stays empty."""
    layout = (weights.indices, weights.indptr)
    squares = sparse.csr_array((weights.data**2, *layout), shape=weights.shape)
    lengths = np.repeat(np.sqrt(squares.sum(axis=1)), np.diff(weights.indptr))
    return sparse.csr_array((weights.data / lengths, *layout), shape=weights.shape)


def scale_rows(weights: sparse.csr_array, factors: NDArray[Any]) -> sparse.csr_array:
    """Multiply each row by its factor."""
    scaled = weights.data * np.repeat(factors, np.diff(weights.indptr))
    return sparse.csr_array((scaled, weights.indices, weights.indptr), shape=weights.shape)


def shares(weights: sparse.csr_array, spare: float = 0) -> sparse.csr_array:
    """Divide each row by its sum plus ``spare``, which keeps a row of little weight small."""
    return scale_rows(weights, inverse(weights.sum(axis=1) + spare))


def inverse(values: NDArray[Any]) -> NDArray[np.float64]:
    """1 / value, or 0 for 0."""
    return np.asarray(np.divide(1, values, out=np.zeros(values.shape), where=values != 0))
