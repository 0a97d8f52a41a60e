"""The default similarity of a collection: several term sets side by side, then diffusion."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import starmap
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from overheard.artists.diffusion import Diffusion, neighbour_count, neighbour_graph
from overheard.artists.evidence import evidence_matrix
from overheard.artists.graph import link_cells, named_links
from overheard.artists.neighbours import best_products, roughly_nearest
from overheard.artists.products import MANY
from overheard.artists.ranking import Ranked
from overheard.artists.recipe import Recipe
from overheard.artists.shortlists import nearly_nearest
from overheard.artists.support import anchors, distinct_posts, trust
from overheard.artists.tag_hierarchy import hierarchy, tag_key
from overheard.artists.weighting import scale_rows, unit_rows, weigh
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import ARTIST_NAMES, DICTIONARY
from overheard.records import ALL_TERMS
from overheard.storage.matrix import TermMatrix

T = TypeVar("T")

#: What each cosine counts for. Names and musical terms are few, so their cosines run far higher.
_WEIGHTS = {ALL_TERMS: 1.0, ARTIST_NAMES: 0.25, DICTIONARY: 0.15}
_EMBEDDING_WEIGHT = 0.25
#: An artist with fewer posts than this is close to others by chance, and is linked less readily.
_ENOUGH_POSTS = 20


@dataclass(frozen=True)
class Fusion:
    """The stages of one recipe on one snapshot, each worked out when it is first needed."""

    snapshot: Snapshot
    recipe: Recipe = field(default_factory=Recipe)

    @property
    def posts(self) -> NDArray[np.int64]:
        """How many posts speak for each artist."""
        return distinct_posts(self.snapshot)

    def memo(self, name: str, compute: Callable[[], T]) -> T:
        """Keep something that follows from the counts and the recipe."""
        return self.snapshot.memo((name, self.recipe), compute)

    @cached_property
    def _shares(self) -> tuple[dict[str, float], float]:
        """The part of each term set in the cosine, and that of the embeddings."""
        weights = {self.recipe.term_set: 1.0} if self.recipe.term_set else _WEIGHTS
        embeddings = _EMBEDDING_WEIGHT if self.recipe.neural else 0
        total = sum(weights.values()) + embeddings
        return {name: weight / total for name, weight in weights.items()}, embeddings / total

    @property
    def terms(self) -> pl.DataFrame:
        """The ``term_set`` and ``term`` of each column of ``vectors``."""
        return pl.concat(
            matrix.terms[used].to_frame("term").with_columns(term_set=pl.lit(name))
            for name in self._shares[0]
            for matrix, used in [self._columns(name)]
        )

    @property
    def vectors(self) -> sparse.csr_array:
        """A row for each artist. The product of two is the weighted sum of their cosines."""

        def part(name: str, share: float) -> sparse.csr_array:
            matrix, used = self._columns(name)
            vectors = unit_rows(weigh(matrix.counts[:, used], self.recipe.weighting))
            vectors.data *= np.sqrt(share)
            return vectors

        return self.memo(
            "fused vectors",
            lambda: sparse.hstack(list(starmap(part, self._shares[0].items())), format="csr"),
        )

    def _columns(self, name: str) -> tuple[TermMatrix, NDArray[np.int64]]:
        """A term set's counts, and which of their columns are used."""
        matrix = evidence_matrix(self.snapshot, "used", name)
        if name != ALL_TERMS:
            return matrix, np.arange(len(matrix.terms))
        # Words that nobody else has, and numbers, are mostly typos, handles and counters. Left in,
        # they would make an artist with many of them far from everyone.
        is_number = matrix.terms.str.contains("^[0-9]+$").to_numpy()
        return matrix, np.flatnonzero((matrix.df > 1) & ~is_number)

    @property
    def graph(self) -> sparse.csr_array:
        """The links between each artist and its nearest."""

        def load() -> sparse.csr_array:
            count = len(self.snapshot.artists)
            links = self.snapshot.cached(
                f"links {self.recipe}", lambda: named_links(self.snapshot, self.link())
            )
            return Ranked(*link_cells(self.snapshot, links)).matrix(count, count)

        return self.memo("graph", load)

    def link(self) -> sparse.csr_array:
        """Work out the ``graph``."""
        beside = None
        if self.recipe.neural:
            from overheard.artists.embeddings import artist_embeddings

            beside = artist_embeddings(self.snapshot) * np.sqrt(self._shares[1])
        is_anchor = anchors(self.snapshot)
        order = np.argsort(~is_anchor, kind="stable")
        scale = np.minimum(self.posts / _ENOUGH_POSTS, 1) ** 0.25
        among = int(is_anchor.sum())
        near = (nearly_nearest if among >= MANY else roughly_nearest)(
            scale_rows(self.vectors, scale)[order],
            neighbour_count(len(order)),
            None if beside is None else (beside * scale[:, None])[order],
            among,
        )
        return neighbour_graph(
            Ranked(order[near.rows], order[near.columns], near.scores), is_anchor
        )

    def reached(self, rows: NDArray[Any], k: int, among: NDArray[np.bool_] | None = None) -> Ranked:
        """Like ``nearest``, but only those that the graph reaches."""

        def diffusion() -> Diffusion:
            found = np.flatnonzero(anchors(self.snapshot))
            return Diffusion(self.graph, self.styles(), trust(self.posts), found)

        if not len(rows):
            return Ranked.joined([])
        return self.memo("diffusion", diffusion).nearest(rows, k, among)

    def styles(self) -> sparse.csr_array:
        """How much each artist's posts speak of each style, or of a narrower or kindred one."""
        if self.recipe.term_set:
            return sparse.csr_array((len(self.snapshot.artists), 0))
        said = evidence_matrix(self.snapshot, "used", DICTIONARY)
        terms = tag_key(said.terms).to_frame("key").with_row_index("row")
        implied = terms.join(hierarchy().implied, on="key").sort("row", "tag")
        styles, columns = np.unique(implied["tag"].to_numpy(), return_inverse=True)
        meanings = sparse.csr_array(
            (implied["weight"], (implied["row"], columns)), shape=(terms.height, len(styles))
        )
        return sparse.csr_array(said.counts.log1p() @ meanings)

    def nearest(self, rows: NDArray[Any], k: int, among: NDArray[np.bool_] | None = None) -> Ranked:
        """The ``k`` most similar to each of the sorted ``rows``, of those that ``among`` marks.

        Where the graph reaches too few, the rest follow in the order of their cosines.
        """
        count = len(self.snapshot.artists)
        found = self.reached(rows, k, among)
        short = rows[np.bincount(found.rows, minlength=count)[rows] < min(k, count - 1)]
        if not len(short):
            return found
        trusted = scale_rows(self.vectors, trust(self.posts))
        others = trusted if among is None else scale_rows(trusted, among)
        rest = best_products(trusted, others.T.tocsr(), short, k, others_only=True)
        rest = rest.where(~np.isin(*(r.rows * count + r.columns for r in (rest, found))))
        lowest = np.ones(count)
        np.minimum.at(lowest, found.rows, found.scores)
        both = Ranked.joined([found, rest._replace(scores=rest.scores * lowest[rest.rows] / 2)])
        return both.where(np.argsort(both.rows, kind="stable")).top(k)
