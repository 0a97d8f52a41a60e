"""The weighted terms of virtual documents."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from overheard.artists.ranking import Ranked, best_in_rows, rank
from overheard.artists.rows import row_of
from overheard.artists.weighting import Weighting, idf, weigh
from overheard.indexer.snapshot import Snapshot


class Matrix(NamedTuple):
    """``values[i, j]`` is the weight of ``terms[j]`` for ``artists[i]``."""

    values: sparse.csr_array
    artists: list[str]
    terms: list[str]


def matrix(snapshot: Snapshot, term_set: str, weighting: Weighting) -> Matrix:
    """A copy of a term set's weights that the caller may change."""
    counts = snapshot.matrix(term_set)
    return Matrix(weigh(counts.counts.copy(), weighting), [*counts.artists], counts.terms.to_list())


def heaviest_terms(
    snapshot: Snapshot, term_set: str, weighting: Weighting, n: int, row: int | None = None
) -> Ranked:
    """The ``n`` heaviest terms of one row, or of every row. Ties go in alphabetical order."""
    counts = snapshot.matrix(term_set).counts
    if row is None:
        return best_in_rows(weigh(counts, weighting), n)
    rarity = snapshot.memo(("idf", term_set), lambda: idf(counts))
    cells = weigh(counts[[row]], weighting, rarity).tocoo()
    return rank(cells.row + row, cells.col, cells.data, n)


def profile(
    snapshot: Snapshot, artist: str, term_set: str, weighting: Weighting, n: int
) -> pl.DataFrame:
    """An artist's heaviest terms: ``term``, ``tf``, ``df`` and ``weight``."""
    matrix, row = snapshot.matrix(term_set), row_of(snapshot, artist)
    top = heaviest_terms(snapshot, term_set, weighting, n, row)
    return pl.DataFrame(
        {
            "term": matrix.terms.gather(top.columns),
            "tf": matrix.counts[[row]].toarray()[0, top.columns].astype(np.int64),
            "df": matrix.df[top.columns],
            "weight": top.scores,
        }
    )
