"""Score artists by the very words of a query. A score of 0 is no match."""

from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from overheard.search.scopes import Scope, Scores
from overheard.storage.interface import Query


class Reasons(NamedTuple):
    """Why one artist was found."""

    matched: list[str]  # phrases that its posts hold
    inferred: list[str]  # what stands in for those that they lack


class LiteralRanking:
    """BM25 for the artists that match every clause.

    Clauses are matched one by one, since a large document's parts are separate documents.
    """

    def __init__(self, scope: Scope, query: Query) -> None:
        self.scope, self._query = scope, query
        self.phrases = list(dict.fromkeys(chain(*query.clauses)))

    def scores(self) -> Scores:
        count = len(self.scope.artists)
        total, matches = np.zeros(count), np.full(count, bool(self._query.clauses))
        for scores in map(self.scope.literal, self._query.clauses):
            total += scores
            matches &= scores > 0
        if self._query.excluded:
            matches &= self.scope.literal(self._query.excluded) == 0
        return np.where(matches, total, 0)

    def reasons(self, rows: NDArray[np.intp]) -> list[Reasons]:
        held = {phrase: self.scope.literal([phrase]) for phrase in self.phrases}
        return [Reasons([phrase for phrase in held if held[phrase][row]], []) for row in rows]
