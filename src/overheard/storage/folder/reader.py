"""One committed state of a collection in a folder."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from overheard.records import STORED_POST
from overheard.storage.fields import DEFERRED
from overheard.storage.folder.counts import columns_for, count_by
from overheard.storage.folder.index import IndexReader
from overheard.storage.folder.sqlite import Parsed, SqliteStore
from overheard.storage.folder.term_vectors import TermVectors
from overheard.storage.interface import (
    EVERY_POST,
    Hit,
    Period,
    PostFilter,
    Query,
    State,
)
from overheard.storage.matrix import TermMatrix
from overheard.threads import in_threads

_ANY = Query([])
_QUERIES_A_TURN = 25
_MOST_KEYS = 200_000


@dataclass(frozen=True)
class Opened:
    """The indexes that go with one stored state."""

    stored: str
    state: State
    indexes: IndexReader
    vectors: TermVectors


class FolderReader(SqliteStore):
    shared = None  # whoever reads the folder sees its cache

    def __init__(self, database: sqlite3.Connection, opened: Opened, parsed: Parsed) -> None:
        super().__init__(database, parsed)
        self.state = opened.state
        self._indexes, self._vectors = opened.indexes, opened.vectors

    def posts(
        self, where: PostFilter = EVERY_POST, columns: Sequence[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        return self.select_posts(where, columns or STORED_POST.names(), self._keys_of(where))

    def term_vectors(self, term_set: str) -> TermMatrix:
        return self._vectors.matrix(term_set)

    def match_documents(self, term_set: str, phrase: str) -> dict[str, float]:
        scorer = self._vectors.scorer(term_set, lambda: self.table("documents").height)
        if " " not in phrase:
            return scorer.of_term(phrase.replace("_", " "))
        return scorer.of_counts(self.sums_by_artist(self._indexes.frequencies(phrase)))

    def search_posts(self, query: Query, where: PostFilter, limit: int | None) -> list[Hit]:
        return self.hits([self._search(query, where, limit, self._annotated_as(where))])[0]

    def search_batch(
        self, queries: Sequence[Query], where: PostFilter, limit: int
    ) -> list[list[Hit]]:
        among = self._annotated_as(where)

        def search(first: int) -> list[dict[int, float]]:
            run = queries[first : first + _QUERIES_A_TURN]
            return [self._search(query, where, limit, among) for query in run]

        found = in_threads(search, range(0, len(queries), _QUERIES_A_TURN))
        return self.hits([scores for run in found for scores in run])

    def count_posts(
        self, by: Sequence[str | Period], where: PostFilter = EVERY_POST, query: Query | None = None
    ) -> pl.DataFrame:
        if query is None:
            return count_by(by, self.posts(where, columns_for(by)))
        indexed, annotated = _split(where)
        if not by and annotated == EVERY_POST:
            return pl.DataFrame({"posts": [self._indexes.count_posts(query, indexed)]})
        keys = list(self._indexes.search_posts(query, indexed, None))
        return count_by(by, self.select_posts(annotated, columns_for(by), keys))

    def _search(
        self, query: Query, where: PostFilter, limit: int | None, among: set[int] | None
    ) -> dict[int, float]:
        """Scores by key. ``among`` is what ``_annotated_as`` gives for ``where``."""
        if among is None:
            return self._indexes.search_posts(query, where, limit)
        scores = self._indexes.search_posts(query, _split(where)[0], None)
        scores = {key: score for key, score in scores.items() if key in among}
        lowest = min(sorted(scores.values(), reverse=True)[:limit], default=0)
        return {key: score for key, score in scores.items() if score >= lowest}

    def _annotated_as(self, where: PostFilter) -> set[int] | None:
        """The keys of the posts that pass its tests of annotations, if it has any."""
        if (annotated := _split(where)[1]) == EVERY_POST:
            return None
        return {key for posts in self.select_posts(annotated, ["key"]) for key in posts["key"]}

    def _keys_of(self, where: PostFilter) -> list[int] | None:
        """What the index finds by facets and times, unless SQLite would find the posts sooner."""
        indexed, _ = _split(where)
        if where.holding is not None:
            query = Query([where.holding])
            return list(self._indexes.search_posts(query, indexed, None)) if where.holding else []
        keyed = (where.changed, where.ids, where.reposts_of, where.parents)
        if any(test is not None for test in keyed) or not (
            indexed.values or where.since or where.until
        ):
            return None
        if self._indexes.count_posts(_ANY, indexed) > min(_MOST_KEYS, self.state.posts // 2):
            return None
        return list(self._indexes.search_posts(_ANY, indexed, None))


def _split(where: PostFilter) -> tuple[PostFilter, PostFilter]:
    """The tests that the search index can make, and those of annotations, which only SQLite has."""
    indexed = {field: values for field, values in where.values.items() if field not in DEFERRED}
    annotated = {field: values for field, values in where.values.items() if field in DEFERRED}
    return replace(where, values=indexed), PostFilter(values=annotated)
