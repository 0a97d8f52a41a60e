"""Which artists are written about alike, or by the same people."""

from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.answers import CachedRanking
from overheard.artists.recipe import Recipe, Weighting
from overheard.artists.rows import row_of
from overheard.errors import InputError
from overheard.indexer.snapshot import Snapshot
from overheard.records import ALL_TERMS

_CACHED = 10


def similar(
    snapshot: Snapshot,
    artist: str | None,
    method: str,
    term_set: str | None,
    weighting: Weighting | None,
    n: int,
    reasons: int,
) -> pl.DataFrame:
    """``artist``, ``similar``, ``rank``, ``score``, ``because`` and the similar one's ``posts``.

    Most answers are cached, so the code that works them out is imported only when it is needed.
    """
    if method not in ("default", "paper", "neural", "fans"):
        raise InputError(f"No method {method!r}. Choose default, paper or neural, or else fans.")
    if method == "fans" and term_set:
        raise InputError("The fans method goes by authors, and takes no term set.")
    row = None if artist is None else row_of(snapshot, artist)
    term_set, weighting = term_set and snapshot.term_set(term_set), weighting or "tfidf"
    if method in ("paper", "fans") or not snapshot.artists:
        from overheard.artists.similar_rows import by_fans, by_paper

        if method == "fans":
            return by_fans(snapshot, row, n, reasons)
        return by_paper(snapshot, term_set or ALL_TERMS, weighting, row, n, reasons)
    recipe = Recipe(term_set, weighting, neural=method == "neural")
    answers = CachedRanking(
        f"similar {recipe} {reasons}", partial(_fused, recipe, reasons), _CACHED
    )
    return answers.of_everyone(snapshot, n) if row is None else answers.of(snapshot, row, n)


def _fused(
    recipe: Recipe, reasons: int, snapshot: Snapshot, rows: NDArray[np.int64], n: int
) -> pl.DataFrame:
    from overheard.artists.similar_rows import by_fusion

    return by_fusion(snapshot, recipe, rows, n, reasons)
