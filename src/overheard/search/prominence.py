"""How well known each artist is. Of two that fit a description alike, the better known is first."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.evidence import evidence
from overheard.artists.postings import Postings
from overheard.artists.rows import in_rows, rows_of
from overheard.artists.support import distinct_posts, post_counts
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import ARTIST_NAMES

#: Prominence is an artist's posts plus, this many times over, the artists whose posts name it. It
#: stops paying at about the second figure, so that a star does not answer every query.
_NAMED, _PROMINENT = 4, 300
#: A name such as Yes is in everyone's posts, so no more than this many count for each post.
_MOST_NAMED = 2
#: The gain of an artist for each step of fame in the built-in catalogue.
_FAMOUS = 0.15


def prominence(snapshot: Snapshot) -> NDArray[np.float64]:
    """For each artist. One who came after the last result goes by its number of posts."""
    revision, frame = snapshot.recent("prominence", _work_out)

    def fitted() -> NDArray[np.float64]:
        values = levelled(post_counts(snapshot))
        rows = frame.with_columns(rows_of(snapshot, frame["artist"])).drop_nulls()
        values[rows["row"].to_numpy()] = rows["prominence"].to_numpy()
        return values

    return snapshot.memo(("prominence", revision), fitted)


def levelled(posts: NDArray[np.int64] | NDArray[np.float64]) -> NDArray[np.float64]:
    """From 0 to 1, rising ever more slowly."""
    return np.asarray(np.sqrt(posts / (posts + _PROMINENT)))


def _work_out(snapshot: Snapshot) -> pl.DataFrame:
    from overheard.catalogue.builtin import built_in

    def by_artist(names: pl.Series, values: pl.Series) -> NDArray[np.float64]:
        rows = pl.DataFrame({"artist": snapshot.vocabulary.roster.resolve(names), "value": values})
        return in_rows(snapshot, dict(rows.drop_nulls().group_by("artist").max().iter_rows()))

    names = Postings(snapshot, evidence(snapshot, "used"), ARTIST_NAMES)
    posts, famous = distinct_posts(snapshot), built_in().rows.filter(pl.col("work").is_null())
    named = np.minimum(by_artist(names.terms, names.holders), _MOST_NAMED * posts)
    gain = 1 + _FAMOUS * by_artist(famous["contributor"], famous["fame"])
    artists = pl.Series(snapshot.artists, dtype=pl.String)
    return pl.DataFrame({"artist": artists, "prominence": gain * levelled(posts + _NAMED * named)})
