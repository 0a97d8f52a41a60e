"""The rows of ``similar``, as each method works them out."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from overheard.artists.fans import nearest_by_fans, shared_authors
from overheard.artists.fusion import Fusion
from overheard.artists.neighbours import nearest, nearest_to
from overheard.artists.pairs import shared_terms
from overheard.artists.ranking import Ranked
from overheard.artists.reasons import reasons_for
from overheard.artists.recipe import Recipe, Weighting
from overheard.artists.support import post_counts
from overheard.artists.weighting import unit_rows, weigh
from overheard.indexer.snapshot import Snapshot


def by_paper(
    snapshot: Snapshot, term_set: str, weighting: Weighting, row: int | None, n: int, reasons: int
) -> pl.DataFrame:
    matrix = snapshot.matrix(term_set)

    def weighed() -> sparse.csr_array:
        return unit_rows(weigh(matrix.counts, weighting))

    if row is None:
        vectors = weighed()
        pairs = nearest(vectors, n)
    else:
        vectors = snapshot.memo(("unit", term_set, weighting), weighed)
        pairs = nearest_to(vectors, row, n)
    shared = shared_terms(vectors, pairs, reasons) if reasons else Ranked.joined([])
    return _frame(
        snapshot, pairs, shared.listed(matrix.terms, len(pairs.rows)), post_counts(snapshot)
    )


def by_fans(snapshot: Snapshot, row: int | None, n: int, reasons: int) -> pl.DataFrame:
    rows = np.arange(len(snapshot.artists)) if row is None else np.array([row])
    pairs = nearest_by_fans(snapshot, rows, n)
    return _frame(
        snapshot, pairs, shared_authors(snapshot, pairs).list.head(reasons), post_counts(snapshot)
    )


def by_fusion(
    snapshot: Snapshot, recipe: Recipe, rows: NDArray[np.int64], n: int, reasons: int
) -> pl.DataFrame:
    fusion = Fusion(snapshot, recipe)
    pairs = fusion.nearest(rows, n)
    because = reasons_for(fusion, pairs, reasons)
    return _frame(fusion.snapshot, pairs, because, fusion.posts)


def _frame(
    snapshot: Snapshot, pairs: Ranked, because: pl.Series, posts: NDArray[np.int64]
) -> pl.DataFrame:
    artists = pl.Series(snapshot.artists, dtype=pl.String)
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
