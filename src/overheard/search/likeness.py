"""The artists that "like X" starts from."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.answers import CachedRanking
from overheard.artists.recipe import Recipe
from overheard.artists.rows import in_rows
from overheard.indexer.view import View

_NEIGHBOURS = 100


def likeness(view: View, artists: Sequence[str], neural: bool) -> NDArray[np.float64]:
    """For each artist, its summed similarity to ``artists``, if it is among their nearest."""
    recipe, rows = Recipe(neural=neural), sorted({view.rows[artist] for artist in artists})
    answers = CachedRanking(f"reached {recipe}", partial(_reached, recipe), _NEIGHBOURS)
    total = np.zeros(len(view.artists))
    for row in rows:
        near = answers.of(view, row, _NEIGHBOURS)
        total += in_rows(view, dict(near.select("similar", "score").iter_rows()))
    total[rows] = 0
    return total


def _reached(recipe: Recipe, view: View, rows: NDArray[np.int64], n: int) -> pl.DataFrame:
    from overheard.artists.fusion import Fusion

    near, artists = Fusion(view, recipe).reached(rows, n), pl.Series(view.artists, dtype=pl.String)
    names = {"artist": artists[near.rows], "similar": artists[near.columns]}
    return pl.DataFrame({**names, "rank": near.ranks, "score": near.scores})
