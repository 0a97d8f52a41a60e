"""The records as one head shows them: the reading that readers and writers share."""

from base64 import b64decode
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import TypeVar
from weakref import WeakKeyDictionary

import polars as pl

from overheard.records import IDENTITY, NAMES, PLAY, STORED_POST, TIME, conform
from overheard.storage.cluster.connection import Connection, Json
from overheard.storage.cluster.head import Head
from overheard.storage.cluster.layout import HEAD, PLAYS, POSTS
from overheard.storage.cluster.paging import PAGE_HITS, Page, Wanted, pages, search
from overheard.storage.cluster.queries import all_of, any_of, on_air, post_filter
from overheard.storage.fields import KEYED_POST
from overheard.storage.interface import EVERY_POST, TABLES, PostFilter, in_batches

T = TypeVar("T")

INDEXED_POST = pl.Schema({**KEYED_POST, "terms": pl.String(), "columns": NAMES, "people": NAMES})
KEYED_PLAY = pl.Schema({"key": pl.Int64(), **PLAY})

#: Ordinary posts fill a page of 10,000; a small first page finds out whether these are ordinary.
_FIRST_PAGE = 500

#: The key and rows of each table as this process last had it. A key's document never changes.
_LAST_READ: WeakKeyDictionary[Connection, dict[str, tuple[int, pl.DataFrame]]] = WeakKeyDictionary()


class ClusterStore:
    def __init__(self, connection: Connection, head: Head) -> None:
        self._connection = connection
        self._head = head
        self._tables: dict[str, pl.DataFrame] = {}
        self._table_keys: dict[str, int] = {}
        self._last_read = _LAST_READ.setdefault(connection, {})
        self.state = head.state

    def table(self, name: str) -> pl.DataFrame:
        if name not in self._tables:
            key, rows = self._last_read.get(name, (0, TABLES[name].to_frame()))
            if self._head.tables.get(name) != key:
                key, rows = self._last_read[name] = self._read_table(name)
            self._tables[name], self._table_keys[name] = rows, key
        return self._tables[name]

    def posts(
        self, where: PostFilter = EVERY_POST, columns: Sequence[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        return self._posts(where, columns or STORED_POST.names())

    def find_posts(self, identities: pl.DataFrame) -> pl.DataFrame:
        return self._find_posts(identities, STORED_POST.names())

    def plays(
        self,
        since: datetime | None = None,
        until: datetime | None = None,
        station: str | None = None,
    ) -> pl.DataFrame:
        return self._plays(all_of(*on_air("start_us", since, until, station))).drop("key")

    def _read_table(self, name: str) -> tuple[int, pl.DataFrame]:
        wanted = Wanted({"parquet": pl.String})
        slices = pl.concat(self._pages(HEAD, any_of("table", [name]), wanted, first_size=8))
        if slices.is_empty():
            return 0, TABLES[name].to_frame()
        return slices["key"][0], pl.read_parquet(b"".join(map(b64decode, slices["parquet"])))

    def find_plays(self, ids: pl.Series) -> pl.DataFrame:
        return self._plays(any_of("id", ids.unique().to_list())).drop("key")

    def _plays(self, query: Json) -> pl.DataFrame:
        return pl.concat([KEYED_PLAY.to_frame(), *self._records(PLAYS, query, KEYED_PLAY)])

    def _posts(
        self, where: PostFilter, columns: Sequence[str], *tests: Json
    ) -> Iterator[pl.DataFrame]:
        schema = pl.Schema({name: INDEXED_POST[name] for name in columns})
        return in_batches(self._records(POSTS, all_of(post_filter(where), *tests), schema))

    def _find_posts(self, identities: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        found = (
            posts.join(identities, on=IDENTITY, how="semi")
            for ids in identities.select(pl.col("id").unique().sort()).iter_slices(PAGE_HITS - 1)
            for posts in self._posts(PostFilter(ids=ids["id"].to_list()), columns)
        )
        return pl.concat([INDEXED_POST.to_frame().select(columns), *found])

    def _records(self, kind: str, query: Json, schema: pl.Schema) -> Iterator[pl.DataFrame]:
        times = [name for name, dtype in schema.items() if dtype == TIME]
        source = {name: pl.String if name in times else schema[name] for name in schema}
        source.pop("key", None)
        for rows in self._pages(kind, query, Wanted(source), _FIRST_PAGE):
            parsed = pl.col(times).str.to_datetime("%+", time_unit="us", time_zone="UTC")
            yield conform(rows.with_columns(parsed), schema)

    def _pages(
        self, kind: str, query: Json, wanted: Wanted, first_size: int | None = None
    ) -> Iterator[pl.DataFrame]:
        def fetch(body: Json) -> Page:
            return self._reading(kind, lambda: self._search(kind, body, wanted))

        if kind in self._head.indexes or kind == HEAD:
            yield from pages(query, fetch, first_size)

    def _search(self, kind: str, body: Json, wanted: Wanted) -> Page:
        visible = {"bool": {"must": body["query"], "filter": self._head.visible()}}
        request = {**body, "query": visible}
        return search(self._connection, self._head.index(kind), request, wanted)

    def _reading(self, kind: str, read: Callable[[], T]) -> T:
        """Every read goes through here, so that readers and writers can each make sure of it."""
        return read()
