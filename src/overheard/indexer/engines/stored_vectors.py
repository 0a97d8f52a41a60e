"""Term vectors kept in files beside a Tantivy index, which has none of its own."""

import mmap
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from overheard.indexer.matrix import TermMatrix

_ARRAYS = ("data", "indices", "indptr")
_NAMES = "vectors-names.arrow"

# The BM25 settings that Tantivy, Lucene and the clusters all use.
_K1, _B = 1.2, 0.75


class StoredVectors:
    """Maps the files when it is made, and reads them only when asked."""

    def __init__(self, folder: Path) -> None:
        self._arrays = [np.load(folder / f"vectors-{name}.npy", mmap_mode="r") for name in _ARRAYS]
        with (folder / _NAMES).open("rb") as file:
            self._names = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    @cached_property
    def matrix(self) -> TermMatrix:
        names = pl.read_ipc(self._names[:])
        artists, terms = (names[name][0].rename(name) for name in ("artist", "term"))
        arrays = tuple(np.array(array) for array in self._arrays)
        counts = sparse.csr_array(arrays, shape=(len(artists), len(terms)))
        return TermMatrix(counts, artists.to_list(), terms)

    def bm25(self, term: str, artists: list[str]) -> dict[str, float]:
        """The score of ``term`` for ``artists``, which are all those that have it."""
        matrix = self.matrix
        rows = np.array([matrix.row_of[artist] for artist in artists])
        tf = matrix.counts[rows, np.full(len(rows), matrix.terms.search_sorted(term))]
        idf = np.log(1 + (len(matrix.artists) - len(rows) + 0.5) / (len(rows) + 0.5))
        scores = idf * tf * (_K1 + 1) / (tf + _K1 * (1 - _B + _B * self._relative_lengths[rows]))
        return dict(zip(artists, scores.tolist(), strict=True))

    @cached_property
    def _relative_lengths(self) -> NDArray[np.float64]:
        lengths: NDArray[np.float64] = self.matrix.counts.sum(axis=1, dtype=np.float64)
        return lengths / lengths.mean()


def rewrite_vectors(folder: Path, deleted: list[str], added: list[TermMatrix]) -> None:
    """Drop the rows of the ``deleted`` artists, and add new ones."""
    if (folder / _NAMES).exists():
        stored = StoredVectors(folder).matrix
        added = [TermMatrix.add_up([stored], list(set(stored.artists) - set(deleted))), *added]
    matrix = TermMatrix.add_up(added)
    for old in folder.glob("vectors-*"):
        old.unlink()  # a link to the last generation's file, which must not be written through
    for name in _ARRAYS:
        np.save(folder / f"vectors-{name}.npy", getattr(matrix.counts, name))
    artists = pl.Series(matrix.artists, dtype=pl.String)
    names = pl.DataFrame({"artist": artists.implode(), "term": matrix.terms.implode()})
    (folder / _NAMES).write_bytes(names.write_ipc(None).getvalue())
