"""Term frequencies of virtual documents as a sparse matrix with named rows and columns."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from overheard.text.numbering import encode


@dataclass(frozen=True, eq=False)
class TermMatrix:
    """``counts[i, j]`` is how often ``terms[j]`` occurs in the posts about ``artists[i]``.

    Artists and terms are sorted and every term occurs, so equal posts give equal matrices.
    """

    counts: sparse.csr_array
    artists: list[str]
    terms: pl.Series

    @cached_property
    def row_of(self) -> dict[str, int]:
        """The row of each artist."""
        return {artist: row for row, artist in enumerate(self.artists)}

    @cached_property
    def df(self) -> NDArray[np.int64]:
        """For each term, the number of artists whose posts hold it."""
        return np.bincount(self.counts.indices, minlength=len(self.terms))

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        """How many uses of terms each row counts."""
        return np.asarray(self.counts.sum(axis=1), np.int64)

    def column(self, term: str) -> tuple[NDArray[Any], NDArray[Any]]:
        """The rows that have ``term``, and how often each does."""
        terms, by_term = self._by_term
        place = bisect_left(terms, term)
        own = slice(*by_term.indptr[[place, place + (terms[place : place + 1] == [term])]])
        return by_term.indices[own], by_term.data[own]

    @cached_property
    def _by_term(self) -> tuple[list[str], sparse.csc_array]:
        return self.terms.to_list(), self.counts.tocsc()

    @classmethod
    def from_triples(cls, triples: pl.DataFrame) -> "TermMatrix":
        """Add up rows of ``artist``, ``term`` and ``tf``."""
        artists, rows = encode(triples["artist"])
        terms, columns = encode(triples["term"])
        counts = sparse.csr_array(
            (triples["tf"].to_numpy().astype(np.int32), (rows, columns)),
            shape=(len(artists), len(terms)),
        )
        return cls(counts, artists.to_list(), terms)

    @classmethod
    def add_up(
        cls, matrices: Sequence["TermMatrix"], artists: Sequence[str] | None = None
    ) -> "TermMatrix":
        """The sum of ``matrices``, with a row for each of ``artists`` (by default, all of theirs).

        An artist may have several rows in the input, as a document held in parts does, and
        negative counts take away.
        """
        matrices = [matrix for matrix in matrices if matrix.artists]
        labels = [artist for matrix in matrices for artist in matrix.artists]
        wanted = sorted(set(labels if artists is None else artists))
        if not matrices:
            empty = sparse.csr_array((len(wanted), 0), dtype=np.int32)
            return cls(empty, wanted, pl.Series("term", [], pl.String))

        terms, counts = matrices[0].terms, matrices[0].counts
        if len(matrices) > 1:
            terms = pl.concat(matrix.terms for matrix in matrices).unique().sort()
            counts = sparse.vstack([matrix._widened(terms) for matrix in matrices], format="csr")
        if labels != wanted:
            counts = _rows_summed(counts, labels, wanted)
        return cls(counts, wanted, terms).without_unused_terms()

    def without_unused_terms(self) -> "TermMatrix":
        """The same counts without the columns that are empty."""
        used = self.df > 0
        if used.all():
            return self
        counts = _columns_moved(self.counts, np.cumsum(used) - 1, int(used.sum()))
        return TermMatrix(counts, self.artists, self.terms.filter(used))

    def without_empty_rows(self) -> "TermMatrix":
        """The same counts without the artists that have none."""
        rows = np.flatnonzero(np.diff(self.counts.indptr))
        if len(rows) == len(self.artists):
            return self
        return TermMatrix(self.counts[rows], [self.artists[row] for row in rows], self.terms)

    def _widened(self, terms: pl.Series) -> sparse.csr_array:
        return _columns_moved(self.counts, terms.search_sorted(self.terms).to_numpy(), len(terms))


def _columns_moved(counts: sparse.csr_array, to: NDArray[Any], width: int) -> sparse.csr_array:
    columns = to.astype(counts.indices.dtype)[counts.indices]
    return sparse.csr_array((counts.data, columns, counts.indptr), shape=(counts.shape[0], width))


def _rows_summed(
    counts: sparse.csr_array, labels: list[str], wanted: list[str]
) -> sparse.csr_array:
    row_of = {artist: row for row, artist in enumerate(wanted)}
    targets = np.array([row_of.get(label, -1) for label in labels], dtype=np.int64)
    order = np.argsort(targets, kind="stable")[np.count_nonzero(targets < 0) :]
    kept = counts[order]
    # Rows with one label now lie together: dropping the boundaries between them merges them.
    starts = kept.indptr[np.searchsorted(targets[order], np.arange(len(wanted) + 1))]
    summed = sparse.csr_array(
        (kept.data, kept.indices, starts), shape=(len(wanted), counts.shape[1])
    )
    summed.sum_duplicates()
    summed.eliminate_zeros()
    return summed
