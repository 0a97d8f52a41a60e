"""Score every artist by the very words of a query. A score of 0 is no match."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from overheard.indexer.view import View
from overheard.records import ALL_TERMS
from overheard.storage.interface import PostFilter, Query

Scores = NDArray[np.float64]

#: The scores of recent phrases stay in memory up to this many numbers, since words recur.
_MOST_SCORES_KEPT = 10_000_000


class Grounds(NamedTuple):
    """Why one artist was found."""

    matched: list[str]  # phrases that its posts hold
    inferred: list[str]  # what stands in for those that they lack


class LiteralRanking:
    """BM25 for the artists that match every clause.

    Clauses are matched one by one, since a large document's parts are separate documents.
    """

    def __init__(self, view: View, query: Query, term_set: str, where: PostFilter) -> None:
        self._count, self._query = len(view.artists), query
        self._score = scorer(view, term_set, where)
        self.phrases = list(dict.fromkeys(chain(*query.clauses)))

    def scores(self) -> Scores:
        total = np.zeros(self._count)
        matches = np.full(self._count, bool(self._query.clauses))
        for scores in map(self._score, self._query.clauses):
            total += scores
            matches &= scores > 0
        if self._query.excluded:
            matches &= self._score(self._query.excluded) == 0
        return np.where(matches, total, 0)

    def grounds(self, rows: NDArray[np.intp]) -> list[Grounds]:
        held = {phrase: self._score([phrase]) for phrase in self.phrases if len(rows)}
        return [Grounds([phrase for phrase in held if held[phrase][row]], []) for row in rows]


def is_sliced(where: PostFilter) -> bool:
    """Whether only some of an artist's posts count, so that its document cannot be used."""
    return bool(where.since or where.until or where.values)


def scorer(view: View, term_set: str, where: PostFilter) -> Callable[[Sequence[str]], Scores]:
    """What scores each artist for holding any of some phrases."""
    if is_sliced(where):
        return partial(_by_posts, view, where)
    return partial(by_documents, view, term_set)


def by_documents(view: View, term_set: str, phrases: Sequence[str]) -> Scores:
    """The sum of the phrases' BM25 scores in each virtual document."""
    if term_set != ALL_TERMS:
        term_of = view.vocabulary.phrase_sets[term_set].term_of
        phrases = sorted({term_of[phrase].replace(" ", "_") for phrase in phrases})
    kept = view.memo(("scores", term_set), dict[str, Scores])
    total = np.zeros(len(view.artists))
    for phrase in phrases:
        if (scores := kept.get(phrase)) is None:
            if len(kept) * max(len(total), 1_000) > _MOST_SCORES_KEPT:
                kept.clear()
            scores = kept[phrase] = in_rows(view, view.reader.match_documents(term_set, phrase))
        total += scores
    return total


def _by_posts(view: View, where: PostFilter, phrases: Sequence[str]) -> Scores:
    """The paper's weight, with an artist's matching posts in the slice as the term frequency."""
    if not phrases or not view.artists:
        return np.zeros(len(view.artists))
    tf = view.reader.count_posts(["artists"], replace(where, artists=None), Query([phrases]))
    idf: float = np.log1p(len(view.artists) / max(len(tf), 1))
    return np.log1p(in_rows(view, dict(tf.iter_rows()))) * idf


def in_rows(view: View, values: Mapping[str, float]) -> Scores:
    scores = np.zeros(len(view.artists) + 1)  # the last place takes the artists with no posts
    rows = np.fromiter(map(view.rows.get, values, repeat(-1)), np.intp, len(values))
    scores[rows] = np.fromiter(values.values(), np.float64, len(values))
    return scores[:-1]
