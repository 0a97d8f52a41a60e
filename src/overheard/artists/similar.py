"""Which artists are written about alike."""

from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from overheard.artists.answers import KeptRanking
from overheard.artists.fusion import Fusion, Recipe
from overheard.artists.neighbours import nearest, nearest_to
from overheard.artists.pairs import shared_terms
from overheard.artists.profile import row_of
from overheard.artists.ranking import Ranked
from overheard.artists.reasons import reasons_for
from overheard.artists.support import post_counts
from overheard.artists.weighting import Weighting, unit_rows, weigh
from overheard.errors import InputError
from overheard.indexer.view import View
from overheard.records import ALL_TERMS

_KEPT = 10


def similar(
    view: View,
    artist: str | None,
    method: str,
    term_set: str | None,
    weighting: Weighting | None,
    n: int,
    reasons: int,
) -> pl.DataFrame:
    """``artist``, ``similar``, ``rank``, ``score``, ``because`` and the similar one's ``posts``."""
    if method not in ("default", "paper", "neural"):
        raise InputError(f"No method {method!r}. Choose default, paper or neural.")
    row = None if artist is None else row_of(view, artist)
    term_set, weighting = term_set and view.term_set(term_set), weighting or "tfidf"
    if method == "paper" or not view.artists:
        return _paper(view, term_set or ALL_TERMS, weighting, row, n, reasons)
    recipe = Recipe(term_set, weighting, neural=method == "neural")
    answers = KeptRanking(f"similar {recipe} {reasons}", recipe, partial(_fused, reasons), _KEPT)
    return answers.of_everyone(view, n) if row is None else answers.of(view, row, n)


def _paper(
    view: View, term_set: str, weighting: Weighting, row: int | None, n: int, reasons: int
) -> pl.DataFrame:
    matrix = view.matrix(term_set)

    def weighed() -> sparse.csr_array:
        return unit_rows(weigh(matrix.counts, weighting))

    if row is None:
        vectors = weighed()
        pairs = nearest(vectors, n)
    else:
        vectors = view.memo(("unit", term_set, weighting), weighed)
        pairs = nearest_to(vectors, row, n)
    shared = shared_terms(vectors, pairs, reasons) if reasons else Ranked.joined([])
    return _frame(view, pairs, shared.listed(matrix.terms, len(pairs.rows)), post_counts(view))


def _fused(reasons: int, fusion: Fusion, rows: NDArray[np.int64], n: int) -> pl.DataFrame:
    pairs = fusion.nearest(rows, n)
    because = reasons_for(fusion, pairs, reasons)
    return _frame(fusion.view, pairs, because, fusion.posts)


def _frame(view: View, pairs: Ranked, because: pl.Series, posts: NDArray[np.int64]) -> pl.DataFrame:
    artists = pl.Series(view.artists, dtype=pl.String)
    return pl.DataFrame(
        {
            "artist": artists.gather(pairs.rows),
            "similar": artists.gather(pairs.columns),
            "rank": pairs.ranks,
            "score": pairs.scores,
            "because": because,
            "posts": posts[pairs.columns],
        }
    )
