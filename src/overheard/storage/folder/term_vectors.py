"""The term frequencies of virtual documents, as layers of signed counts that add up.

A write adds one layer: the terms of the posts that came, less those of the posts that went. Small
layers are merged as they gather, so their number grows with the logarithm of the collection.
"""

from __future__ import annotations

import threading
import uuid
import weakref
import zipfile
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import scipy  # its subpackages load on first use, which most questions never come to
from numpy.typing import NDArray

from overheard.storage.bm25 import bm25
from overheard.storage.interface import DamagedIndexError
from overheard.storage.matrix import TermMatrix

#: The folder of the layers. No term set can have this name.
VECTORS = "_vectors"

_ARRAYS = ("data", "indices", "indptr")
_FEWEST_TO_MERGE = 4


class _Counts(NamedTuple):
    """A layer's matrix in one term set, as the arrays of a compressed sparse row matrix."""

    artists: list[str]
    terms: pl.Series
    data: NDArray[Any]
    indices: NDArray[Any]
    indptr: NDArray[Any]

    def column(self, term: str) -> tuple[NDArray[Any], NDArray[Any]]:
        """The rows that have ``term``, and how often each does."""
        place = self.terms.search_sorted(term)
        is_held = self.terms[place : place + 1].to_list() == [term]
        cells = np.flatnonzero(self.indices == place) if is_held else np.empty(0, np.intp)
        return np.searchsorted(self.indptr, cells, side="right") - 1, self.data[cells]

    @property
    def lengths(self) -> NDArray[np.int64]:
        """How many uses of terms each row counts. No row is empty."""
        return np.add.reduceat(self.data, self.indptr[:-1], dtype=np.int64)


class _Layer:
    """One file with a matrix for each term set. It is opened at once, and read when asked."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        self._counts: dict[str, _Counts] = {}
        self._file = np.load(path)

    def matrix(self, term_set: str) -> TermMatrix:
        artists, terms, *arrays = self.counts(term_set)
        layout = tuple(each.astype(np.promote_types(each.dtype, np.int32)) for each in arrays)
        return TermMatrix(
            scipy.sparse.csr_array(layout, (len(artists), len(terms))), artists, terms
        )

    def counts(self, term_set: str) -> _Counts:
        with self._lock:
            if term_set not in self._counts:
                try:
                    self._counts[term_set] = self._read(term_set)
                except zipfile.BadZipFile as error:
                    raise DamagedIndexError(
                        "The term vectors are damaged. Run: overheard rebuild"
                    ) from error
            return self._counts[term_set]

    def _read(self, term_set: str) -> _Counts:
        if f"{term_set}.names" not in self._file:
            nothing = np.empty(0, np.int32)
            return _Counts(
                [], pl.Series("term", [], pl.String), nothing, nothing, np.zeros(1, np.int32)
            )
        artists, terms = pl.read_ipc(self._file[f"{term_set}.names"].tobytes())["names"]
        arrays = (self._file[f"{term_set}.{part}"] for part in _ARRAYS)
        return _Counts(artists.to_list(), terms.rename("term"), *arrays)


#: A layer outlives its generation, so a process that stays open reads it once. No name recurs.
_open_layers = weakref.WeakValueDictionary[str, _Layer]()


def _opened(path: Path) -> _Layer:
    return _open_layers.get(path.name) or _open_layers.setdefault(path.name, _Layer(path))


def _paths(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted((folder / VECTORS).iterdir())


class TermVectors:
    """The layers of one generation. Threads share it."""

    def __init__(self, folder: Path) -> None:
        self._layers = list(map(_opened, _paths(folder)))
        self._scorers: dict[str, Scorer] = {}

    def matrix(self, term_set: str) -> TermMatrix:
        return TermMatrix.add_up([layer.matrix(term_set) for layer in self._layers])

    def scorer(self, term_set: str, artists: Callable[[], int]) -> Scorer:
        """``artists`` counts those that have posts, whether or not they hold any term."""
        if term_set not in self._scorers:
            counts = [layer.counts(term_set) for layer in self._layers]
            self._scorers[term_set] = Scorer(counts, artists())
        return self._scorers[term_set]


class Scorer:
    """BM25 in one term set, without adding up its layers."""

    def __init__(self, layers: Sequence[_Counts], documents: int) -> None:
        self._layers, self._documents = layers, documents
        self._row_of: dict[str, int] = {}
        self._rows = []
        for layer in layers:
            rows = [self._row_of.setdefault(name, len(self._row_of)) for name in layer.artists]
            self._rows.append(np.array(rows, np.intp))
        self._artists = np.array(list(self._row_of), object)

    def of_term(self, term: str) -> dict[str, float]:
        """The score of each artist that has ``term``."""
        tf = np.zeros(len(self._artists), np.int64)
        for layer, rows in zip(self._layers, self._rows, strict=True):
            own, counts = layer.column(term)
            tf[rows[own]] += counts
        rows = np.flatnonzero(tf)
        return self._scored(rows, tf[rows])

    def of_counts(self, tf: Mapping[str, int]) -> dict[str, float]:
        """The score of a phrase, from how often each artist that has it does."""
        rows = np.array([self._row_of[artist] for artist in tf], np.intp)
        return self._scored(rows, np.array(list(tf.values())))

    def _scored(self, rows: NDArray[np.intp], tf: NDArray[Any]) -> dict[str, float]:
        if not len(rows):
            return {}
        scores = bm25(tf, self._relative_lengths[rows], self._documents)
        return dict(zip(self._artists[rows].tolist(), scores.tolist(), strict=True))

    @cached_property
    def _relative_lengths(self) -> NDArray[np.float64]:
        lengths = np.zeros(len(self._artists))
        for layer, rows in zip(self._layers, self._rows, strict=True):
            lengths[rows] += layer.lengths
        return np.asarray(lengths * self._documents / lengths.sum())


class VectorWriter:
    """Gathers one write's changes. It adds and deletes files, and alters none."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._added: dict[str, list[TermMatrix]] = {}
        self._deleted: set[str] = set()

    def add(self, term_set: str, counts: TermMatrix) -> None:
        self._added.setdefault(term_set, []).append(counts)

    def subtract(self, term_set: str, counts: TermMatrix) -> None:
        self.add(term_set, TermMatrix(-counts.counts, counts.artists, counts.terms))

    def delete(self, artists: Collection[str]) -> None:
        """Drop what earlier writes gave these artists."""
        self._deleted.update(artists)

    def commit(self, term_sets: Sequence[str], flatten: bool) -> None:
        """With ``flatten`` one layer is left, which names no term or artist that has gone."""
        (self._folder / VECTORS).mkdir(exist_ok=True)
        paths = _paths(self._folder)
        merged = paths if flatten or self._deleted else _due(paths)
        if paths and not merged and not self._added:
            return
        layers, arrays = list(map(_opened, merged)), dict[str, Any]()
        for name in term_sets:
            kept = [_without(layer.matrix(name), self._deleted) for layer in layers]
            total = TermMatrix.add_up([*kept, *self._added.pop(name, [])])
            arrays |= _packed(name, total.without_empty_rows())
        number = int(paths[-1].name.partition("-")[0]) + 1 if paths else 0
        np.savez(self._folder / VECTORS / f"{number:012}-{uuid.uuid4().hex}.npz", **arrays)
        for path in merged:
            path.unlink()


def _due(paths: list[Path]) -> list[Path]:
    """The last layers, from the oldest that is no larger than all those after it."""
    sizes = [path.stat().st_size for path in paths]
    for first in range(len(paths) - _FEWEST_TO_MERGE + 1):
        if sizes[first] <= sum(sizes[first + 1 :]):
            return paths[first:]
    return []


def _without(matrix: TermMatrix, artists: set[str]) -> TermMatrix:
    return TermMatrix.add_up([matrix], list({*matrix.artists} - artists)) if artists else matrix


def _packed(term_set: str, matrix: TermMatrix) -> dict[str, Any]:
    if not matrix.artists:
        return {}
    names = pl.Series("names", [pl.Series(matrix.artists), matrix.terms]).to_frame()
    arrays = {"names": np.frombuffer(names.write_ipc(None).getbuffer(), np.uint8)}
    for part in _ARRAYS:
        values = getattr(matrix.counts, part)
        largest = max(int(values.max()), -int(values.min()))
        arrays[part] = values.astype(np.min_scalar_type(-1 - largest))
    return {f"{term_set}.{part}": values for part, values in arrays.items()}
