"""Counts of terms by artist, as they are cached. Looking a term up needs no SciPy."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.rows import rows_of
from overheard.indexer.snapshot import Snapshot

if TYPE_CHECKING:
    from overheard.storage.matrix import TermMatrix

Count = Literal["used", "said"]

#: A post is this many parts, so that sums of shares are exact and the same in any order.
PARTS = 840
#: The name, as a term and as its term set, under which every post is counted.
EVERY_POST_TERM = "*"
_SCHEMA = pl.Schema(
    {
        "term_set": pl.String(),
        "term": pl.String(),
        "rows": pl.List(pl.Int32),
        "posts": pl.List(pl.Float32),
    }
)


def packed(snapshot: Snapshot, matrices: Mapping[str, "TermMatrix"]) -> pl.DataFrame:
    """A row for each term. Those with no ``term_set`` name the artists that ``rows`` number."""

    def by_term(name: str, matrix: "TermMatrix") -> pl.DataFrame:
        counts = matrix.counts.tocsc()
        cells = pl.DataFrame({"rows": counts.indices, "posts": counts.data / PARTS})
        cells = cells.cast({"rows": pl.Int32, "posts": pl.Float32})
        columns = pl.Series("column", np.repeat(np.arange(len(matrix.terms)), matrix.df))
        lists = cells.group_by(columns.set_sorted(), maintain_order=True).all()
        return lists.select("rows", "posts", term=matrix.terms).with_columns(term_set=pl.lit(name))

    artists = pl.Series("term", snapshot.artists, pl.String).to_frame()
    parts = [by_term(*each) for each in matrices.items()]
    return pl.concat([_SCHEMA.to_frame(), artists, *parts], how="diagonal", rechunk=True)


class Postings:
    """One term set of a ``packed`` frame, perhaps an earlier state's, by this snapshot's rows."""

    def __init__(self, snapshot: Snapshot, frame: pl.DataFrame, term_set: str) -> None:
        self._artists = snapshot.artists
        names = frame["term"].head(frame["term_set"].null_count())
        # The last row stands for the artists that have since gone.
        self._row = rows_of(snapshot, names).fill_null(len(snapshot.artists)).to_numpy()
        #: The rows of the artists that came after the frame was made.
        self.newcomers = np.flatnonzero(
            np.bincount(self._row, minlength=len(snapshot.artists) + 1)[:-1] == 0
        )
        places = (frame["term_set"] == term_set).arg_true()
        self._lists = frame.slice(places[0] if len(places) else 0, len(places))
        self.terms = self._lists["term"]

    def posts(self, weights: Mapping[str, float]) -> NDArray[np.float64]:
        """For each artist, the weighted sum of its posts with these terms."""
        total = np.zeros(len(self._artists) + 1)
        starts, rows, posts = self._cells
        for term, weight in weights.items():
            if (column := self._columns.get(term)) is not None:
                cells = slice(starts[column], starts[column + 1])
                total[self._row[rows[cells]]] += weight * posts[cells]
        return total[:-1]

    @property
    def holders(self) -> pl.Series:
        """For each term, the number of artists that have it."""
        return self._lists["rows"].list.len().cast(pl.Int64)

    def matrix(self) -> "TermMatrix":
        from scipy import sparse

        from overheard.storage.matrix import TermMatrix

        starts, rows, posts = self._cells
        shape = len(self._artists) + 1, len(self.terms)
        counts = sparse.csc_array((posts.astype(float), self._row[rows], starts), shape)
        return TermMatrix(counts.tocsr()[:-1], self._artists, self.terms)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return dict(zip(self.terms.to_list(), range(len(self.terms)), strict=True))

    @cached_property
    def _cells(self) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]:
        starts = np.concatenate([[0], self.holders.cum_sum().to_numpy()])
        rows, posts = (self._lists[name].explode().drop_nulls() for name in ("rows", "posts"))
        return starts, rows.to_numpy(), posts.to_numpy()


def all_posts(snapshot: Snapshot, frame: pl.DataFrame) -> NDArray[np.float64]:
    """Each artist's distinct posts in a ``used`` frame, or its shares of them in a ``said`` one."""
    return Postings(snapshot, frame, EVERY_POST_TERM).posts({EVERY_POST_TERM: 1})
