"""One committed state of a collection, whatever writers do meanwhile."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
import polars as pl

from overheard.records import NAMES
from overheard.storage.bm25 import bm25
from overheard.storage.cache import Cache
from overheard.storage.cluster.connection import Connection, Json, MissingIndexError
from overheard.storage.cluster.counts import count_by
from overheard.storage.cluster.head import Head, fetch_head
from overheard.storage.cluster.layout import POSTS, documents_of
from overheard.storage.cluster.paging import PAGE_HITS, Wanted, pages
from overheard.storage.cluster.queries import all_of, holding, matching, post_filter, within
from overheard.storage.cluster.results import ClusterResults
from overheard.storage.cluster.scoring import document_frequencies, scored
from overheard.storage.cluster.store import ClusterStore
from overheard.storage.cluster.vectors import term_vectors
from overheard.storage.interface import (
    EVERY_POST,
    ChangedError,
    DamagedIndexError,
    Hit,
    Period,
    PostFilter,
    Query,
)
from overheard.storage.matrix import TermMatrix
from overheard.threads import in_threads

T = TypeVar("T")

_DOCUMENT = {"artist": pl.String, "length": pl.Int64}
_SCORE = {"_score": pl.Float64}
_HIT = Wanted(
    {
        **dict.fromkeys(["id", "text", "source", "author"], pl.String),
        "created_us": pl.Int64,
        "artists": NAMES,
    },
    meta=_SCORE,
)
_BEST_FIRST = ["_score", {"created_us": "desc"}, "source", "id"]


class ClusterReader(ClusterStore):
    def __init__(self, connection: Connection, head: Head, cache: Cache) -> None:
        super().__init__(connection, head)
        self._cache = cache
        self.shared = ClusterResults(connection, head)
        self._lengths: dict[str, dict[str, int]] = {}

    def term_vectors(self, term_set: str) -> TermMatrix:
        kind = documents_of(term_set)

        def read() -> TermMatrix:
            documents = self._documents(kind, within("length", since=1), Wanted(values=_DOCUMENT))
            return term_vectors(
                self._connection, self._head.index(kind), term_set, documents, self._cache
            )

        return self._reading(kind, read)

    def match_documents(self, term_set: str, phrase: str) -> dict[str, float]:
        kind, wanted = documents_of(term_set), Wanted(values=_DOCUMENT, meta=_SCORE)
        parts = self._reading(kind, lambda: self._documents(kind, holding(phrase), wanted))
        if parts.is_empty():
            return {}
        # The server adds a phrase's frequency once for each of its words.
        artists, tf = parts.group_by("artist").agg(pl.col("_score").sum() / len(phrase.split(" ")))
        lengths = self._lengths_in(kind)
        relative = np.array([lengths[artist] for artist in artists]) * len(lengths)
        scores = bm25(tf.to_numpy(), relative / sum(lengths.values()), len(lengths))
        return dict(zip(artists, scores.tolist(), strict=True))

    def search_posts(self, query: Query, where: PostFilter, limit: int | None) -> list[Hit]:
        holders = self._reading(POSTS, lambda: document_frequencies(query, self._aggregate))
        ranked = scored(query, holders, self.state.posts, self._mean_length())
        wanted: Json = {"bool": {"must": ranked, "filter": post_filter(where)}}
        if limit is not None and limit <= PAGE_HITS:
            body = {"query": wanted, "size": limit, "sort": _BEST_FIRST}
            rows = self._reading(POSTS, lambda: self._search(POSTS, body, _HIT)).rows
        else:
            rows = pl.concat(self._pages(POSTS, wanted, _HIT))
        artists = pl.col("artists").fill_null(pl.lit([], NAMES))
        hits = rows.select("id", "text", "created_us", "_score", "source", artists, "author")
        return list(map(Hit._make, hits.iter_rows()))

    def search_batch(
        self, queries: Sequence[Query], where: PostFilter, limit: int
    ) -> list[list[Hit]]:
        return list(in_threads(lambda query: self.search_posts(query, where, limit), queries))

    def count_posts(
        self, by: Sequence[str | Period], where: PostFilter = EVERY_POST, query: Query | None = None
    ) -> pl.DataFrame:
        wanted = all_of(post_filter(where), *([matching(query)] if query else []))
        return self._reading(POSTS, lambda: count_by(by, partial(self._aggregate, wanted)))

    def _aggregate(self, query: Json, more: Json) -> Json:
        body = {"query": all_of(query, self._head.visible()), "size": 0, **more}
        path = f"{self._head.index(POSTS)}/_search"
        return self._connection.ask("POST", path, body, allow_partial_search_results="false")

    def _mean_length(self) -> float:
        def measure() -> pl.DataFrame:
            mean = {"aggs": {"length": {"avg": {"field": "length"}}}}
            reply = self._reading(POSTS, lambda: self._aggregate(all_of(), mean))
            return pl.DataFrame({"mean": [reply["aggregations"]["length"]["value"] or 1.0]})

        return float(self._cache.get("mean length", self.state.revision, measure).item())

    def _documents(self, kind: str, query: Json, wanted: Wanted) -> pl.DataFrame:
        return pl.concat(pages(query, partial(self._search, kind, wanted=wanted)))

    def _lengths_in(self, kind: str) -> dict[str, int]:
        if kind not in self._lengths:
            wanted = Wanted(values=_DOCUMENT)
            parts = self._reading(kind, lambda: self._documents(kind, {"match_all": {}}, wanted))
            self._lengths[kind] = dict(parts.group_by("artist").agg(pl.sum("length")).iter_rows())
        return self._lengths[kind]

    def _reading(self, kind: str, read: Callable[[], T]) -> T:
        """An answer stands if, once it has come, none of this state has been cleared away."""
        try:
            answer = read()
        except MissingIndexError:
            self._require_whole()
            raise DamagedIndexError(
                f"The index {self._head.index(kind)} is missing or incomplete. Run: "
                "overheard rebuild"
            ) from None
        self._require_whole()
        return answer

    def _require_whole(self) -> None:
        stored, mine = fetch_head(self._connection), self._head
        if stored and stored.head.token == mine.token and not stored.head.is_dropped:
            latest = stored.head
            if latest.swept <= mine.committed and mine.indexes.items() <= latest.indexes.items():
                return
        raise ChangedError(
            f"{self._connection.address} changed while it was being read. Run the command again."
        )
