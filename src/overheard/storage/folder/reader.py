"""One committed state of a collection in a folder."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from overheard.records import STORED_POST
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
        return self.hits([self._indexes.search_posts(query, where, limit)])[0]

    def search_batch(
        self, queries: Sequence[Query], where: PostFilter, limit: int
    ) -> list[list[Hit]]:
        def search(first: int) -> list[dict[int, float]]:
            run = queries[first : first + _QUERIES_A_TURN]
            return [self._indexes.search_posts(query, where, limit) for query in run]

        found = in_threads(search, range(0, len(queries), _QUERIES_A_TURN))
        return self.hits([scores for run in found for scores in run])

    def count_posts(
        self, by: Sequence[str | Period], where: PostFilter = EVERY_POST, query: Query | None = None
    ) -> pl.DataFrame:
        if query is None:
            return count_by(by, self.posts(where, columns_for(by)))
        if not by:
            return pl.DataFrame({"posts": [self._indexes.count_posts(query, where)]})
        keys = list(self._indexes.search_posts(query, where, None))
        return count_by(by, self.select_posts(EVERY_POST, columns_for(by), keys))

    def _keys_of(self, where: PostFilter) -> list[int] | None:
        """What the index finds by facets and times, unless SQLite would find the posts sooner."""
        is_keyed = where.changed_since or where.ids is not None or where.reposts_of is not None
        if is_keyed or not (where.values or where.since or where.until):
            return None
        if self._indexes.count_posts(_ANY, where) > min(_MOST_KEYS, self.state.posts // 2):
            return None
        return list(self._indexes.search_posts(_ANY, where, None))
