"""How much each artist's neighbours speak for it in a search."""

import numpy as np
import polars as pl

from overheard.artists.diffusion import neighbour_count, neighbourhoods
from overheard.artists.fusion import Fusion
from overheard.artists.graph import named_links
from overheard.artists.recipe import Recipe
from overheard.artists.support import anchors, trust
from overheard.artists.weighting import scale_rows, shares
from overheard.indexer.snapshot import Snapshot

#: What all of an artist's neighbours count for, and the most that any one does.
_ALL_NEIGHBOURS, _MOST_FOR_ONE = 0.85, 0.05


def search_links(snapshot: Snapshot, neural: bool) -> pl.DataFrame:
    """Each artist's links in the graph and, for an anchor, its most similar artists too."""
    fusion, count = Fusion(snapshot, Recipe(neural=neural)), len(snapshot.artists)
    similar = fusion.reached(np.flatnonzero(anchors(snapshot)), neighbour_count(count))
    both = shares(neighbourhoods(fusion.graph, 0) + shares(similar.matrix(count, count) ** 2))
    both.data = np.minimum(_ALL_NEIGHBOURS * both.data, _MOST_FOR_ONE)
    return named_links(snapshot, scale_rows(both, trust(fusion.posts)))
