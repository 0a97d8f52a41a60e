"""The artists that "like X" starts from."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.answers import CachedRanking
from overheard.artists.recipe import Recipe
from overheard.artists.rows import in_rows
from overheard.indexer.snapshot import Snapshot

_NEIGHBOURS = 100


def likeness(snapshot: Snapshot, artists: Sequence[str], neural: bool) -> NDArray[np.float64]:
    """For each artist, its summed similarity to ``artists``, if it is among their nearest."""
    recipe, rows = Recipe(neural=neural), sorted({snapshot.rows[artist] for artist in artists})
    answers = CachedRanking(f"reached {recipe}", partial(_reached, recipe), _NEIGHBOURS)
    total = np.zeros(len(snapshot.artists))
    for row in rows:
        near = answers.of(snapshot, row, _NEIGHBOURS)
        total += in_rows(snapshot, dict(near.select("similar", "score").iter_rows()))
    total[rows] = 0
    return total


def _reached(recipe: Recipe, snapshot: Snapshot, rows: NDArray[np.int64], n: int) -> pl.DataFrame:
    from overheard.artists.fusion import Fusion

    near, artists = (
        Fusion(snapshot, recipe).reached(rows, n),
        pl.Series(snapshot.artists, dtype=pl.String),
    )
    names = {"artist": artists[near.rows], "similar": artists[near.columns]}
    return pl.DataFrame({**names, "rank": near.ranks, "score": near.scores})
