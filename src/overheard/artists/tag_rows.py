"""The rows of ``tags``, as each method works them out."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.fusion import Fusion
from overheard.artists.profile import heaviest_terms
from overheard.artists.ranking import Ranked
from overheard.artists.recipe import Recipe, Weighting
from overheard.artists.support import post_counts
from overheard.artists.tagging import TagRanker
from overheard.indexer.snapshot import Snapshot


def by_paper(
    snapshot: Snapshot, term_set: str, weighting: Weighting, row: int | None, n: int
) -> pl.DataFrame:
    top = heaviest_terms(snapshot, term_set, weighting, n, row)
    terms = snapshot.matrix(term_set).terms
    each = top._replace(rows=np.arange(len(top.rows)))
    return _frame(snapshot, top, terms, each.listed(terms, len(top.rows)), post_counts(snapshot))


def by_evidence(
    snapshot: Snapshot, term_set: str | None, weighting: Weighting, rows: NDArray[np.int64], n: int
) -> pl.DataFrame:
    fusion = Fusion(snapshot, Recipe(weighting=weighting))
    ranker = fusion.memo(
        f"tag ranker {term_set}", lambda: TagRanker(fusion, snapshot.table("tags"), term_set)
    )
    top, because = ranker.best_with_reasons(rows, n)
    return _frame(snapshot, top, ranker.tags, because, fusion.posts)


def _frame(
    snapshot: Snapshot, top: Ranked, names: pl.Series, because: pl.Series, posts: NDArray[np.int64]
) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "artist": pl.Series(snapshot.artists, dtype=pl.String).gather(top.rows),
            "tag": names.gather(top.columns),
            "rank": top.ranks,
            "score": top.scores,
            "posts": posts[top.rows],
            "because": because,
        }
    )
