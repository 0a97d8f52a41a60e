"""What an artist's listeners call them."""

from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.answers import CachedRanking
from overheard.artists.recipe import Weighting
from overheard.artists.rows import row_of
from overheard.artists.tag_hierarchy import tag_key
from overheard.errors import InputError
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import ARTIST_NAMES
from overheard.records import ALL_TERMS

_CACHED = 20


def tags(
    snapshot: Snapshot,
    artist: str | None,
    method: str,
    term_set: str | None,
    weighting: Weighting | None,
    n: int,
) -> pl.DataFrame:
    """``artist``, ``tag``, ``rank``, ``score``, ``posts`` and ``because``, for one or for all."""
    if method not in ("default", "paper"):
        raise InputError(f"No method {method!r}. Choose default or paper.")
    row = None if artist is None else row_of(snapshot, artist)
    term_set, weights = snapshot.term_set(term_set or ALL_TERMS), weighting or "tfidf"
    if method == "paper" or not snapshot.artists:
        from overheard.artists.tag_rows import by_paper

        return by_paper(snapshot, term_set, weights, row, n)
    if term_set == ARTIST_NAMES:
        raise InputError("Artists' names are not tags. Use another term set, or --method paper.")
    ranking = partial(_ranking, None if term_set == ALL_TERMS else term_set, weights)
    answers = CachedRanking(f"tags {term_set} {weights}", ranking, _CACHED)
    return answers.of_everyone(snapshot, n) if row is None else answers.of(snapshot, row, n)


def _ranking(
    term_set: str | None, weighting: Weighting, snapshot: Snapshot, rows: NDArray[np.int64], n: int
) -> pl.DataFrame:
    from overheard.artists.tag_rows import by_evidence

    return by_evidence(snapshot, term_set, weighting, rows, n)


def with_tag(rows: pl.DataFrame, tag: str) -> pl.DataFrame:
    """The rows that give ``tag``, in any spelling, the likeliest first."""
    given = rows["tag"].unique()
    spellings = given.filter(tag_key(given) == tag_key(pl.Series([tag])).item())
    return rows.filter(pl.col("tag").is_in(spellings.implode())).sort(
        "score", "posts", "artist", descending=[True, True, False]
    )
