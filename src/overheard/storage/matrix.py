"""Term frequencies of virtual documents as a sparse matrix with named rows and columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np
import polars as pl
import scipy  # its subpackages load on first use, which most questions never come to
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class TermMatrix:
    """``counts[i, j]`` is how often ``terms[j]`` occurs in the posts about ``artists[i]``.

    Artists and terms are sorted and every term occurs, so equal posts give equal matrices.
    """

    counts: scipy.sparse.csr_array
    artists: list[str]
    terms: pl.Series

    @cached_property
    def df(self) -> NDArray[np.int64]:
        """For each term, the number of artists whose posts hold it."""
        return np.bincount(self.counts.indices, minlength=len(self.terms))

    @classmethod
    def add_up(
        cls, matrices: Sequence[TermMatrix], artists: Sequence[str] | None = None
    ) -> TermMatrix:
        """The sum of ``matrices``, with a row for each of ``artists`` (by default, all of theirs).

        An artist may have several rows in the input, as a document held in parts does, and
        negative counts take away.
        """
        matrices = [matrix for matrix in matrices if matrix.artists]
        if artists is None:
            artists = [artist for matrix in matrices for artist in matrix.artists]
        wanted = sorted(dict.fromkeys(artists))
        if not matrices:
            empty = scipy.sparse.csr_array((len(wanted), 0), dtype=np.int32)
            return cls(empty, wanted, pl.Series("term", [], pl.String))

        terms = matrices[0].terms
        if len(matrices) > 1:
            terms = pl.concat(matrix.terms for matrix in matrices).unique().sort()
        row_of = {artist: row for row, artist in enumerate(wanted)}
        smallest_first = sorted(matrices, key=lambda matrix: matrix.counts.nnz)
        aligned = (_in_rows(each._widened(terms), each.artists, row_of) for each in smallest_first)
        return cls(reduce(add, aligned), wanted, terms).without_unused_terms()

    def without_unused_terms(self) -> TermMatrix:
        """The same counts without the columns that are empty."""
        used = self.df > 0
        if used.all():
            return self
        counts = _columns_moved(self.counts, np.cumsum(used) - 1, int(used.sum()))
        return TermMatrix(counts, self.artists, self.terms.filter(used))

    def without_empty_rows(self) -> TermMatrix:
        """The same counts without the artists that have none."""
        rows = np.flatnonzero(np.diff(self.counts.indptr))
        if len(rows) == len(self.artists):
            return self
        return TermMatrix(self.counts[rows], [self.artists[row] for row in rows], self.terms)

    def _widened(self, terms: pl.Series) -> scipy.sparse.csr_array:
        if len(terms) == len(self.terms):
            return self.counts
        return _columns_moved(self.counts, terms.search_sorted(self.terms).to_numpy(), len(terms))


def _columns_moved(
    counts: scipy.sparse.csr_array, to: NDArray[Any], width: int
) -> scipy.sparse.csr_array:
    columns = to.astype(counts.indices.dtype)[counts.indices]
    return scipy.sparse.csr_array(
        (counts.data, columns, counts.indptr), shape=(counts.shape[0], width)
    )


def _in_rows(
    counts: scipy.sparse.csr_array, labels: list[str], row_of: dict[str, int]
) -> scipy.sparse.csr_array:
    targets = np.array([row_of.get(label, -1) for label in labels], dtype=np.int64)
    is_in_order = targets[0] >= 0 and (np.diff(targets) > 0).all()
    if not is_in_order:
        order = np.argsort(targets, kind="stable")[np.count_nonzero(targets < 0) :]
        counts, targets = counts[order], targets[order]
    # Rows with one label now lie together: dropping the boundaries between them merges them.
    starts = counts.indptr[np.searchsorted(targets, np.arange(len(row_of) + 1))]
    summed = scipy.sparse.csr_array(
        (counts.data, counts.indices, starts), shape=(len(row_of), counts.shape[1])
    )
    if not is_in_order:
        summed.sum_duplicates()
    return summed
