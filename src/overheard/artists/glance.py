"""One artist's neighbours from a single pass over the indexed counts.

A server gives these for an artist that its earlier results lack, until it has caught up.
They are cosines: copies are not taken out, and the neighbours' neighbours have no say.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from overheard.artists.diffusion import neighbour_count
from overheard.artists.evidence import Evidence, count_evidence
from overheard.artists.fusion import Fusion
from overheard.artists.ranking import Ranked, best_in_block
from overheard.artists.support import post_counts, trust
from overheard.storage.matrix import TermMatrix

#: The posts of a neighbour who has more than this are not read for evidence.
_MOST_READ = 500


@dataclass(frozen=True)
class Glance(Fusion):
    """Answers only for the artist in ``row``."""

    row: int = 0

    @property
    def posts(self) -> NDArray[np.int64]:
        return post_counts(self.view)

    @property
    def graph(self) -> sparse.csr_array:
        count = len(self.view.artists)
        return self.reached(np.array([self.row]), neighbour_count(count)).matrix(count, count)

    def counts(self, term_set: str) -> TermMatrix:
        return self.view.matrix(term_set)

    def evidence(self, term_set: str) -> Evidence:
        near = self.graph.indices
        read = [self.view.artists[row] for row in (self.row, *near[self.posts[near] <= _MOST_READ])]
        return Evidence.of(self.view, count_evidence(self.view, term_set, read))

    def reached(self, rows: NDArray[Any], k: int, among: NDArray[np.bool_] | None = None) -> Ranked:
        scores = self._cosines if among is None else self._cosines * among
        return best_in_block(scores[None], rows, k) if len(rows) else Ranked.joined([])

    def nearest(self, rows: NDArray[Any], k: int, among: NDArray[np.bool_] | None = None) -> Ranked:
        return self.reached(rows, k, among)

    @cached_property
    def _cosines(self) -> NDArray[np.float64]:
        sureness = trust(self.posts)
        scores = self.vectors @ self.vectors[[self.row]].toarray().ravel()
        scores[self.row] = 0
        return np.asarray(scores * sureness * sureness[self.row])
