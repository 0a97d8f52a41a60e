"""The default similarity of a collection: several term sets side by side, then diffusion."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from overheard.indexer.term_sets import ALL_TERMS, ARTIST_NAMES, DICTIONARY
from overheard.indexer.view import View
from overheard.search.descriptions import descriptions
from overheard.search.diffusion import Diffusion, Products, neighbour_graph
from overheard.search.weighting import Weighting, unit_rows, weigh

#: What each cosine counts for. Names and musical terms are few, so their cosines run far higher.
_WEIGHTS = {ALL_TERMS: 1.0, ARTIST_NAMES: 0.25, DICTIONARY: 0.15}
_EMBEDDING_WEIGHT = 0.15


@dataclass(frozen=True, slots=True)
class Recipe:
    """What a similarity is made from. Without a term set, it fuses three."""

    term_set: str | None = None
    weighting: Weighting = "tfidf"
    neural: bool = False


@dataclass(frozen=True)
class Fusion:
    """The stages of one recipe on one view, each worked out when it is first needed."""

    view: View
    recipe: Recipe = Recipe()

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
            descriptions(self.view, name).terms.to_frame("term").with_columns(term_set=pl.lit(name))
            for name in self._shares[0]
        )

    @property
    def vectors(self) -> sparse.csr_array:
        """A row for each artist. The product of two is the weighted sum of their cosines."""

        def compute() -> sparse.csr_array:
            parts = [
                unit_rows(weigh(descriptions(self.view, name).counts, self.recipe.weighting))
                * np.sqrt(share)
                for name, share in self._shares[0].items()
            ]
            return sparse.hstack(parts, format="csr")

        return self.view.memo(("fused vectors", self.recipe), compute)

    @property
    def _cosines(self) -> Products:
        def compute() -> Products:
            if not self.recipe.neural:
                return Products(self.vectors)
            from overheard.search.embeddings import artist_embeddings

            return Products(self.vectors, artist_embeddings(self.view) * np.sqrt(self._shares[1]))

        return self.view.memo(("fused cosines", self.recipe), compute)

    @property
    def graph(self) -> sparse.csr_array:
        """The links between each artist and its nearest."""
        count = len(self.view.artists)

        def compute() -> pl.DataFrame:
            links = neighbour_graph(self._cosines, count).tocoo()
            return pl.DataFrame({"row": links.row, "column": links.col, "weight": links.data})

        row, column, weight = self.view.cached(f"graph {self.recipe}", compute).get_columns()
        return sparse.csr_array((weight, (row, column)), shape=(count, count))

    @property
    def scores(self) -> Diffusion:
        """The similarity of any artists to all the others."""
        return self.view.memo(
            ("diffusion", self.recipe), lambda: Diffusion(self._cosines, self.graph)
        )
