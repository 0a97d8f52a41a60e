"""What an artist's listeners call them."""

from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.answers import KeptRanking
from overheard.artists.fusion import Fusion, Recipe
from overheard.artists.glance import Glance
from overheard.artists.profile import heaviest_terms, row_of
from overheard.artists.ranking import Ranked
from overheard.artists.support import post_counts
from overheard.artists.tag_hierarchy import tag_key
from overheard.artists.tagging import TagRanker
from overheard.artists.weighting import Weighting
from overheard.errors import InputError
from overheard.indexer.term_sets import ARTIST_NAMES
from overheard.indexer.view import View
from overheard.records import ALL_TERMS

_KEPT = 20


def tags(
    view: View,
    artist: str | None,
    method: str,
    term_set: str | None,
    weighting: Weighting | None,
    n: int,
) -> pl.DataFrame:
    """``artist``, ``tag``, ``rank``, ``score``, ``posts`` and ``because``, for one or for all."""
    if method not in ("default", "paper"):
        raise InputError(f"No method {method!r}. Choose default or paper.")
    row = None if artist is None else row_of(view, artist)
    term_set, weights = view.term_set(term_set or ALL_TERMS), weighting or "tfidf"
    if method == "paper" or not view.artists:
        top = heaviest_terms(view, term_set, weights, n, row)
        terms = view.matrix(term_set).terms
        each = top._replace(rows=np.arange(len(top.rows)))
        return _frame(view, top, terms, each.listed(terms, len(top.rows)), post_counts(view))
    if term_set == ARTIST_NAMES:
        raise InputError("Artists' names are not tags. Use another term set, or --method paper.")
    ranking = partial(_ranking, None if term_set == ALL_TERMS else term_set)
    answers = KeptRanking(f"tags {term_set} {weights}", Recipe(weighting=weights), ranking, _KEPT)
    return answers.of_everyone(view, n) if row is None else answers.of(view, row, n)


def _ranking(term_set: str | None, fusion: Fusion, rows: NDArray[np.int64], n: int) -> pl.DataFrame:
    view = fusion.view
    make = partial(TagRanker, fusion, view.table("tags"), term_set)
    # A glance's ranker is good for one artist only.
    tagger = make() if isinstance(fusion, Glance) else fusion.memo(f"tagger {term_set}", make)
    top, because = tagger.best_with_reasons(rows, n)
    return _frame(view, top, tagger.tags, because, fusion.posts)


def with_tag(rows: pl.DataFrame, tag: str) -> pl.DataFrame:
    """The rows that give ``tag``, in any spelling, the likeliest first."""
    given = rows["tag"].unique()
    spellings = given.filter(tag_key(given) == tag_key(pl.Series([tag])).item())
    return rows.filter(pl.col("tag").is_in(spellings.implode())).sort(
        "score", "posts", "artist", descending=[True, True, False]
    )


def _frame(
    view: View, top: Ranked, names: pl.Series, because: pl.Series, posts: NDArray[np.int64]
) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "artist": pl.Series(view.artists, dtype=pl.String).gather(top.rows),
            "tag": names.gather(top.columns),
            "rank": top.ranks,
            "score": top.scores,
            "posts": posts[top.rows],
            "because": because,
        }
    )
