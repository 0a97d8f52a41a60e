"""Artists by their row: their place in ``Snapshot.artists``, and so in every matrix and array."""

from collections.abc import Mapping
from itertools import repeat

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.errors import NotFoundError
from overheard.indexer.snapshot import Snapshot


def row_of(snapshot: Snapshot, artist: str) -> int:
    """The row of the artist that a user means."""
    name = snapshot.artist(artist)
    if name not in snapshot.rows:
        raise NotFoundError(f"{name!r} is a known artist, but no post is about them yet.")
    return snapshot.rows[name]


def rows_of(snapshot: Snapshot, artists: pl.Series) -> pl.Series:
    """The row of each of some formal names; null for an artist who has no posts."""
    known = snapshot.memo("artists' series", lambda: pl.Series(snapshot.artists, dtype=pl.String))
    rows = pl.int_range(len(known), dtype=pl.Int32, eager=True)
    return artists.replace_strict(known, rows, default=None, return_dtype=pl.Int32).rename("row")


def in_rows(snapshot: Snapshot, values: Mapping[str, float]) -> NDArray[np.float64]:
    """A value for each row, from those of some artists. The others have 0."""
    scores = np.zeros(len(snapshot.artists) + 1)  # the last place takes the artists with no posts
    rows = np.fromiter(map(snapshot.rows.get, values, repeat(-1)), np.intp, len(values))
    scores[rows] = np.fromiter(values.values(), np.float64, len(values))
    return scores[:-1]
