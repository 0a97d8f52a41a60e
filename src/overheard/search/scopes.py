"""What a search for artists can count: in the whole collection, or in a slice of its posts.

Both give an array with a number for each row. A row is an artist or, where a slice is counted by
a field, an artist with one value. So the code that answers a click on a facet also counts it.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.evidence import evidence
from overheard.artists.graph import link_cells
from overheard.artists.postings import Postings, all_posts
from overheard.artists.rows import in_rows
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import DICTIONARY
from overheard.records import ALL_TERMS
from overheard.search.recent import remembered

Scores = NDArray[np.float64]

#: The scores of recent phrases stay in memory up to this many numbers, since words recur.
_MOST_SCORES_KEPT = 10_000_000


class Scope(Protocol):
    """Each method gives a number for each row, which is 0 where nothing is found."""

    @property
    def artists(self) -> NDArray[Any]:
        """The artist of each row, by its row in the snapshot."""

    @property
    def posts(self) -> Scores:
        """How many posts speak for each row."""

    def literal(self, phrases: Sequence[str]) -> Scores:
        """A score for holding any of some phrases, wherever they stand."""

    def said(self, term_set: str, weights: Mapping[str, float]) -> Scores:
        """The weighted number of posts with these terms outside names and titles."""

    def from_neighbours(self, values: Scores) -> Scores:
        """The weighted sum of the values of similar artists."""


class Whole:
    """Answers from the virtual documents and the cached evidence, which are read when needed."""

    def __init__(self, snapshot: Snapshot, term_set: str = ALL_TERMS, neural: bool = False) -> None:
        self._snapshot, self._term_set, self._neural = snapshot, term_set, neural
        self.artists = np.arange(len(snapshot.artists))

    def literal(self, phrases: Sequence[str]) -> Scores:
        """The sum of the phrases' BM25 scores in each virtual document."""
        snapshot, term_set = self._snapshot, self._term_set
        if term_set != ALL_TERMS:
            term_of = snapshot.vocabulary.phrase_sets[term_set].term_of
            phrases = sorted({term_of[phrase].replace(" ", "_") for phrase in phrases})

        def scores(phrase: str) -> Scores:
            return in_rows(snapshot, snapshot.reader.match_documents(term_set, phrase))

        total = np.zeros(len(snapshot.artists))
        most = _MOST_SCORES_KEPT // max(len(total), 1_000)
        for phrase in phrases:
            total += remembered(
                snapshot, ("scores", term_set), phrase, partial(scores, phrase), most
            )
        return total

    def said(self, term_set: str, weights: Mapping[str, float]) -> Scores:
        postings = self._evidence[0][term_set]
        posts = postings.posts(weights)
        # A server that has yet to read a new artist's posts takes their words as they stand.
        if term_set == ALL_TERMS and len(new := postings.newcomers):
            posts[new] = np.sign(self.literal(list(weights)))[new]
        return posts

    @property
    def posts(self) -> Scores:
        return self._evidence[1]

    def from_neighbours(self, values: Scores) -> Scores:
        starts, linked, weights = self._links
        return np.add.reduceat(weights * values.take(linked), starts[:-1])

    def share_of_neighbours(self, row: int, values: Scores) -> float:
        """The weight of those of a row's neighbours that have a value."""
        starts, linked, weights = self._links
        own = slice(starts[row], starts[row + 1])
        return float(weights[own] @ (values[linked[own]] > 0))

    def strongest_neighbour(self, row: int, values: Scores) -> int:
        """The one that adds most to ``from_neighbours`` for a row."""
        starts, linked, weights = self._links
        own = slice(starts[row], starts[row + 1])
        return int(linked[own][np.argmax(weights[own] * values[linked[own]])])

    @cached_property
    def _evidence(self) -> tuple[dict[str, Postings], Scores]:
        snapshot = self._snapshot
        revision, frame = snapshot.recent("search evidence", lambda now: evidence(now, "said"))

        def arrange() -> tuple[dict[str, Postings], Scores]:
            postings = {name: Postings(snapshot, frame, name) for name in (ALL_TERMS, DICTIONARY)}
            return postings, all_posts(snapshot, frame)

        return snapshot.memo(("search evidence", revision), arrange)

    @cached_property
    def _links(self) -> tuple[NDArray[Any], ...]:
        snapshot, neural = self._snapshot, self._neural
        revision, frame = snapshot.recent(f"search links {neural}", partial(_links, neural))

        def arrange() -> tuple[NDArray[Any], ...]:
            # Each artist is also linked to itself by nothing, as ``reduceat`` takes no empty run.
            own = self.artists, self.artists, np.zeros(len(self.artists))
            rows, linked, weights = map(
                np.concatenate, zip(link_cells(snapshot, frame), own, strict=True)
            )
            order = np.argsort(rows, kind="stable")
            return (
                np.searchsorted(rows[order], np.arange(len(self.artists) + 1)),
                linked[order],
                weights[order],
            )

        return snapshot.memo(("search links", neural, revision), arrange)


def _links(neural: bool, snapshot: Snapshot) -> pl.DataFrame:
    from overheard.search.links import search_links

    return search_links(snapshot, neural)
