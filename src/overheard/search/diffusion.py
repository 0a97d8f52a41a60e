"""From noisy cosines to similarities in which an artist's neighbours have a say.

Pure functions of arrays. Memory is linear in the number of artists.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from overheard.search.ranking import Ranked, best, rank
from overheard.search.weighting import inverse, scale_rows, shares

Scores = Callable[[NDArray[Any]], NDArray[Any]]
_DENSE_SHARE, _MOST_DENSE_TERMS = 0.08, 2048

#: How many nearest artists each is linked to.
NEIGHBOURS = 30
#: An artist's own weight beside all its neighbours'.
OWN_SHARE = 1 / 3
#: The plain cosine's part in the final score. It orders the artists that the graph does not reach.
_COSINE_SHARE = 0.1


def neighbour_graph(cosines: Scores, count: int) -> sparse.csr_array:
    """Link each artist to its nearest, by how unusual their cosine is for both.

    A link weighs the mean of the cosine's standard scores among each artist's cosines. That
    discounts hubs, the much-discussed artists who are fairly close to everyone.
    """
    mean, square = np.zeros(count), np.zeros(count)

    def measured(rows: NDArray[Any]) -> NDArray[Any]:
        block = cosines(rows)
        mean[rows], square[rows] = block.mean(axis=1), np.vecdot(block, block) / count
        return block

    near = best(measured, np.arange(count), count, NEIGHBOURS, "Linking artists")
    sharpness = inverse(np.sqrt(np.maximum(square - mean**2, 0)))
    ends = np.stack([near.rows, near.columns])
    weights = ((near.scores - mean[ends]) * sharpness[ends]).mean(axis=0)
    links = near._replace(scores=weights).where(weights > 0).matrix(count, count)
    return links.maximum(links.T).tocsr()


def neighbourhoods(graph: sparse.csr_array) -> sparse.csr_array:
    """Each artist as a mixture of itself and its neighbours, of whom the nearest count most."""
    count = graph.shape[0]
    links = graph.tocoo()
    near = rank(links.row, links.col, links.data, NEIGHBOURS)
    weights = near._replace(scores=near.scores * (NEIGHBOURS + 1 - near.ranks)).matrix(count, count)
    return (OWN_SHARE * sparse.eye_array(count) + (1 - OWN_SHARE) * shares(weights)).tocsr()


class Diffusion:
    """Scores from 0 to 1 of how strongly two artists' neighbourhoods are linked."""

    def __init__(self, cosines: Scores, graph: sparse.csr_array) -> None:
        self._cosines = cosines
        # An artist is as close to itself as to its nearest neighbour.
        self._links = (graph + sparse.diags_array(graph.max(axis=1).toarray())).tocsr()
        mixtures = neighbourhoods(graph)
        parts = (mixtures[start : start + 4096] for start in range(0, graph.shape[0], 4096))
        own = np.concatenate([(part @ self._links).multiply(part).sum(axis=1) for part in parts])
        self._mixtures = scale_rows(mixtures, inverse(np.sqrt(own)))
        self._members = self._mixtures.T.tocsr()

    def __call__(self, rows: NDArray[Any]) -> NDArray[Any]:
        """The similarity of ``rows`` to every artist; with itself, an artist scores 0."""
        linked = self._mixtures[rows] @ self._links @ self._members
        linked.data = np.minimum(linked.data, 1) * (1 - _COSINE_SHARE)
        scores = self._cosines(rows)
        scores *= _COSINE_SHARE
        scores += linked.toarray()
        scores[np.arange(len(rows)), rows] = 0
        return scores


class Products:
    """Dot products of a matrix's rows with all its rows, in memory linear in the rows.

    The rows may go on in the dense columns ``beside``.
    """

    def __init__(self, vectors: sparse.csr_array, beside: NDArray[Any] | None = None) -> None:
        df = np.bincount(vectors.indices, minlength=vectors.shape[1])
        commonest = np.argsort(-df, kind="stable")[:_MOST_DENSE_TERMS]
        is_dense = np.zeros(len(df), dtype=bool)
        is_dense[commonest] = df[commonest] > _DENSE_SHARE * vectors.shape[0]
        self._dense = vectors[:, np.flatnonzero(is_dense)].toarray()
        if beside is not None:
            self._dense = np.hstack([self._dense, beside])
        # A term of one row adds only to that row's product with itself.
        self._sparse = vectors[:, np.flatnonzero(~is_dense & (df > 1))]
        self._by_term = self._sparse.T.tocsr()

    def __call__(self, rows: NDArray[Any]) -> NDArray[Any]:
        """The products of ``rows`` with every row; with itself, a row scores 0."""
        products: NDArray[Any] = self._dense[rows] @ self._dense.T
        products += (self._sparse[rows] @ self._by_term).toarray()
        products[np.arange(len(rows)), rows] = 0
        return products


def nearest_among(scores: Scores, rows: NDArray[Any], among: NDArray[np.bool_], k: int) -> Ranked:
    """The ``k`` nearest to each of ``rows``, of the rows that ``among`` marks."""
    return best(lambda block: scores(block) * among, rows, len(among), k, "Comparing artists")
