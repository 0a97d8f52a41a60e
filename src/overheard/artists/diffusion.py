"""From noisy cosines to similarities in which an artist's neighbours have a say.

Pure functions of arrays. Memory is linear in the number of artists.
"""

from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from overheard.artists.products import MANY, dense_product, single
from overheard.artists.ranking import Ranked, best, best_in_rows, floors, in_blocks, reaching
from overheard.artists.weighting import inverse, scale_rows, shares
from overheard.threads import in_threads

_MOST_NEIGHBOURS = 40
#: An artist's own weight beside all its neighbours'.
_OWN_SHARE = 0.33
#: Added to the sum of an artist's evidence, so that one stray word is not all there is to say.
SPARE_EVIDENCE = 2.0
#: Comparing the styles of one chosen pair takes as long as this many pairs in a dense product.
_PAIR_COST = 30


def neighbour_count(artists: int) -> int:
    """How many nearest each artist is linked to: fewer in a small collection, with small scenes."""
    return min(isqrt(4 * artists), _MOST_NEIGHBOURS)


def neighbour_graph(near: Ranked, is_anchor: NDArray[np.bool_]) -> sparse.csr_array:
    """Link each artist to its ``near`` ones, by their cosine over what is usual for the two.

    That discounts hubs, the much-discussed artists who are fairly close to everyone. Only links
    between anchors run both ways.
    """
    count = len(is_anchor)
    usual = np.bincount(near.rows, near.scores, count) / neighbour_count(count)
    weights = near.scores * inverse(np.sqrt(usual[near.rows] * usual[near.columns]))
    links = near._replace(scores=weights).matrix(count, count)
    return links.maximum(scale_rows(links, is_anchor).T).tocsr()


def neighbourhoods(graph: sparse.csr_array, own_share: float = _OWN_SHARE) -> sparse.csr_array:
    """Each artist as a mixture of itself and its neighbours, of whom the nearest count most."""
    count = graph.shape[0]
    k = neighbour_count(count)
    near = best_in_rows(graph, k)
    weights = near._replace(scores=near.scores * (k + 1 - near.ranks)).matrix(count, count)
    return (own_share * sparse.eye_array(count) + (1 - own_share) * shares(weights)).tocsr()


class Diffusion:
    """How strongly two artists' neighbourhoods are linked, where each is linked to itself by 1.

    The score is lowered where the two neighbourhoods talk of different ``styles``, which has a row
    of evidence for each artist, and by the ``trust`` in each artist. Only ``anchors`` are found.
    """

    def __init__(
        self,
        graph: sparse.csr_array,
        styles: sparse.csr_array,
        trust: NDArray[np.float64],
        anchors: NDArray[Any],
    ) -> None:
        self._trust, self._anchors, self._is_large = trust, anchors, len(anchors) >= MANY
        # Any other artist is linked to by itself alone, so all of those can share one last column.
        self._places = np.full(len(trust), len(anchors), np.int32)
        self._places[anchors] = np.arange(len(anchors))
        # An artist is as close to itself as to its nearest neighbour.
        links = graph + sparse.diags_array(graph.max(axis=1).toarray())
        self._links = self._narrowed(links.tocsr())
        self._mixtures = single(neighbourhoods(graph))
        self._styles = shares(styles, SPARE_EVIDENCE).astype(np.float32).toarray()
        self._reach, scale = self._reach_of(anchors)
        self._members = scale_rows(self._narrowed(self._mixtures[anchors]), scale * trust[anchors])
        self._by_member = single(self._members.T.tocsr())
        said = np.sqrt(self._mixtures[anchors] @ self._styles)
        self._usual_styles = said.mean(axis=0)
        self._anchor_styles = self._unusual(said)

    def nearest(self, rows: NDArray[Any], k: int, among: NDArray[np.bool_] | None = None) -> Ranked:
        """The ``k`` others nearest to each of the sorted ``rows``, of those that ``among`` marks.

        Scores are above 0 and at most 1. An artist beyond three links is never found.
        """
        anchors, by_member = self._anchors, self._by_member
        if among is not None:
            by_member = single(scale_rows(self._members, among[anchors]).T.tocsr())
            by_member.eliminate_zeros()

        def search(block: NDArray[Any]) -> Ranked:
            places = self._places[block]
            is_anchor = places < len(anchors)
            if is_anchor.all():
                reach, styles = self._reach[places], self._anchor_styles[places]
            else:
                reach = self._reach_of(block)[0]
                styles = self._unusual(np.sqrt(self._mixtures[block] @ self._styles))
            products = dense_product(reach, by_member, self._is_large)
            products[is_anchor.nonzero()[0], places[is_anchor]] = 0
            top = self._best(products, styles, k)
            own = block[top.rows]
            return Ranked(own, anchors[top.columns], top.scores * self._trust[own])

        blocks = in_blocks(rows, len(anchors))
        return Ranked.joined(list(in_threads(search, blocks, "Following links")))

    def _best(self, products: NDArray[Any], styles: NDArray[Any], k: int) -> Ranked:
        """Styles only lower a score, so a product below some ``k`` scores need not be looked at."""

        def best_over(least: NDArray[Any]) -> Ranked:
            rows, columns = reaching(products, least)
            if len(rows) * _PAIR_COST > products.size:
                accord = (styles @ self._anchor_styles.T)[rows, columns]
            else:
                accord = np.einsum("ij,ij->i", styles[rows], self._anchor_styles[columns])
            scores = products[rows, columns] * np.exp(np.minimum(accord, 1) - 1)
            scores = np.minimum(scores, self._trust[self._anchors[columns]])
            starts = np.searchsorted(rows, np.arange(len(products) + 1))
            return best_in_rows(sparse.csr_array((scores, columns, starts), products.shape), k)

        first, least = best_over(floors(products, k)), np.zeros((len(products), 1))
        last = first.where(first.ranks == k)
        least[last.rows, 0] = last.scores * (1 - 1e-6)
        return best_over(least)

    def _reach_of(self, rows: NDArray[Any]) -> tuple[sparse.csr_array, NDArray[np.float64]]:
        """Where these neighbourhoods' links lead, and the scale that makes each 1 to itself."""
        mixtures, (count, width) = self._mixtures[rows], self._links.shape

        def links(block: NDArray[Any]) -> NDArray[Any]:
            return dense_product(mixtures[block], self._links, self._is_large)

        # Following only a neighbourhood's strongest links loses nothing and is ten times quicker.
        kept = 2 * neighbour_count(count)
        strongest = best(links, np.arange(len(rows)), width, kept, "Following links")
        reach = strongest.matrix(len(rows), width)
        scale = inverse(np.sqrt(reach.multiply(self._narrowed(mixtures)).sum(axis=1)))
        return single(scale_rows(reach, scale)), scale

    def _narrowed(self, links: sparse.csr_array) -> sparse.csr_array:
        layout = (links.data.copy(), self._places[links.indices], links.indptr)
        return single(sparse.csr_array(layout, (links.shape[0], len(self._anchors) + 1)))

    def _unusual(self, said: NDArray[Any]) -> NDArray[np.float32]:
        said -= self._usual_styles
        said *= inverse(np.linalg.norm(said, axis=1, keepdims=True))
        return said
