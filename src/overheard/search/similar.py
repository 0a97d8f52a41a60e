"""Which artists are written about alike."""

import polars as pl
from scipy import sparse

from overheard.errors import InputError
from overheard.indexer.view import View
from overheard.search.neighbours import Ranked, nearest, shared_terms
from overheard.search.profile import row_of
from overheard.search.weighting import Weighting, unit_rows, weigh


def similar(
    view: View,
    artist: str | None,
    method: str,
    term_set: str | None,
    weighting: Weighting | None,
    n: int,
    reasons: int,
) -> pl.DataFrame:
    """``artist``, ``similar``, ``rank``, ``score`` and ``because``, for one artist or for all."""
    if method not in ("default", "paper"):
        raise InputError(f"No method {method!r}. Choose default or paper.")
    row = None if artist is None else row_of(view, artist)
    matrix, weighting = view.matrix(term_set or "all_terms"), weighting or "tfidf"
    vectors = view.memo(
        ("unit", term_set, weighting), lambda: unit_rows(weigh(matrix.counts, weighting))
    )
    pairs = nearest(vectors, n, row)
    artists = pl.Series(matrix.artists, dtype=pl.String)
    return pl.DataFrame(
        {
            "artist": artists.gather(pairs.rows),
            "similar": artists.gather(pairs.columns),
            "rank": pairs.ranks,
            "score": pairs.scores,
            "because": _because(vectors, matrix.terms, pairs, reasons),
        }
    )


def _because(vectors: sparse.csr_array, terms: pl.Series, pairs: Ranked, count: int) -> pl.Series:
    if not count or not len(pairs.rows):
        return pl.Series([[]] * len(pairs.rows), dtype=pl.List(pl.String))
    columns = pl.Series(shared_terms(vectors, pairs, count).ravel()).replace(-1, None)
    return terms.gather(columns).reshape((-1, count)).arr.to_list().list.drop_nulls()
