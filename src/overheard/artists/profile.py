"""The weighted terms of virtual documents."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from overheard.artists.ranking import Ranked, best_in_rows, rank
from overheard.artists.rows import row_of
from overheard.artists.weighting import Weighting, idf, weigh
from overheard.indexer.view import View


class Matrix(NamedTuple):
    """``values[i, j]`` is the weight of ``terms[j]`` for ``artists[i]``."""

    values: sparse.csr_array
    artists: list[str]
    terms: list[str]


def matrix(view: View, term_set: str, weighting: Weighting) -> Matrix:
    """A copy of a term set's weights that the caller may change."""
    counts = view.matrix(term_set)
    return Matrix(weigh(counts.counts.copy(), weighting), [*counts.artists], counts.terms.to_list())


def heaviest_terms(
    view: View, term_set: str, weighting: Weighting, n: int, row: int | None = None
) -> Ranked:
    """The ``n`` heaviest terms of one row, or of every row. Ties go in alphabetical order."""
    counts = view.matrix(term_set).counts
    if row is None:
        return best_in_rows(weigh(counts, weighting), n)
    rarity = view.memo(("idf", term_set), lambda: idf(counts))
    cells = weigh(counts[[row]], weighting, rarity).tocoo()
    return rank(cells.row + row, cells.col, cells.data, n)


def profile(view: View, artist: str, term_set: str, weighting: Weighting, n: int) -> pl.DataFrame:
    """An artist's heaviest terms: ``term``, ``tf``, ``df`` and ``weight``."""
    matrix, row = view.matrix(term_set), row_of(view, artist)
    top = heaviest_terms(view, term_set, weighting, n, row)
    return pl.DataFrame(
        {
            "term": matrix.terms.gather(top.columns),
            "tf": matrix.counts[[row]].toarray()[0, top.columns].astype(np.int64),
            "df": matrix.df[top.columns],
            "weight": top.scores,
        }
    )
