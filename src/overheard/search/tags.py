"""What an artist's listeners call them."""

import polars as pl

from overheard.errors import InputError
from overheard.indexer.view import View
from overheard.search.profile import heaviest_terms, row_of
from overheard.search.weighting import Weighting


def tags(
    view: View,
    artist: str | None,
    method: str,
    term_set: str | None,
    weighting: Weighting | None,
    n: int,
) -> pl.DataFrame:
    """``artist``, ``tag``, ``rank`` and ``score``, for one artist or for all."""
    if method not in ("default", "paper"):
        raise InputError(f"No method {method!r}. Choose default or paper.")
    row = None if artist is None else row_of(view, artist)
    term_set = term_set or "all_terms"
    matrix = view.matrix(term_set)
    top = heaviest_terms(view, term_set, weighting or "tfidf", n, row)
    return pl.DataFrame(
        {
            "artist": pl.Series(matrix.artists, dtype=pl.String).gather(top.rows),
            "tag": matrix.terms.gather(top.columns),
            "rank": top.ranks,
            "score": top.scores,
        }
    )
