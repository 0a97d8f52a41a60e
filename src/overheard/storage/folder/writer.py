"""One write to a collection in a folder: a SQLite transaction and a draft of the indexes."""

import json
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from overheard.records import IDENTITY, STORED_POST
from overheard.storage.cache import clear_caches
from overheard.storage.fields import INDEXED_FACETS
from overheard.storage.folder.engines import DEFAULT_ENGINE, index_classes
from overheard.storage.folder.generations import Generation
from overheard.storage.folder.index import DocumentWriter, IndexReader, IndexWriter
from overheard.storage.folder.sqlite import Parsed, SqliteStore
from overheard.storage.folder.state import stored_generation, stored_state
from overheard.storage.folder.term_vectors import VectorWriter
from overheard.storage.interface import (
    EVERY_POST,
    Documents,
    PostFilter,
    Query,
    State,
)
from overheard.storage.migrations import FORMAT_1_TABLES

#: Posts go to SQLite and the index by turns, so that the index's own thread is never idle.
_TURN = 5_000

_INDEXED = ["text", "created_at", "extra", *INDEXED_FACETS]


@dataclass(frozen=True)
class _Draft:
    """The next generation of indexes, which no reader sees yet."""

    generation: Generation
    indexes: IndexWriter
    vectors: VectorWriter

    def finish(self, before: State, state: State) -> Generation:
        gone = {*before.term_sets} - {*state.term_sets}
        is_erasure = state.erasure != before.erasure
        with ThreadPoolExecutor(1) as pool:
            indexing = pool.submit(self.indexes.commit, state.term_sets, is_erasure)
            self.vectors.commit(state.term_sets, flatten=is_erasure or bool(gone))
            indexing.result()
        for term_set in gone:
            shutil.rmtree(self.generation.folder / term_set, ignore_errors=True)
        return self.generation.seal()


class FolderWriter(SqliteStore):
    def __init__(
        self, database: sqlite3.Connection, home: Path, engine: str | None, parsed: Parsed
    ) -> None:
        super().__init__(database, parsed)
        if stored := stored_state(self):
            state = State.from_json(json.loads(stored))
        else:
            state = State(engine or DEFAULT_ENGINE)
        self.complete_schema()
        if state.format == 1:
            self.pack_tables(FORMAT_1_TABLES)
        self.state = replace(state, engine=engine or state.engine)
        self._classes = index_classes(self.state.engine)
        self._committed = stored_generation(home, self)
        self._committed.delete_others()
        self.needs_rebuild = state != self.state or not self._committed.is_intact()
        self.keeps_whole_documents = issubclass(self._classes[1], DocumentWriter)
        self._draft: _Draft | None = None
        self._first_key = self._next_key = self.last_key() + 1

    def posts(
        self, where: PostFilter = EVERY_POST, columns: Sequence[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        keys = None
        if where.holding is not None:
            keys = [*range(self._first_key, self._next_key)]  # no index has these yet
            if where.holding and self._first_key > 1:
                query = Query([where.holding])
                keys += self._committed_indexes.search_posts(query, EVERY_POST, None)
        return self.select_posts(where, columns or STORED_POST.names(), keys)

    def add_posts(self, posts: pl.DataFrame) -> None:
        posts = posts.with_columns(key=pl.int_range(pl.len()) + self._next_key)
        self._next_key += posts.height
        for turn in posts.iter_slices(_TURN):
            self._drafted().indexes.add_posts(turn)
            self.insert_posts(turn)
        self.insert_memberships(posts)

    def replace_posts(self, posts: pl.DataFrame) -> None:
        old = self.find_keyed_posts(posts)
        new = old.select(*IDENTITY, "key").join(posts, on=IDENTITY, maintain_order="left")
        self.update_posts(old, new)
        differs = (old[name].ne_missing(new[name]) for name in _INDEXED)
        new = new.filter(pl.any_horizontal(differs))
        if not new.is_empty():
            self._drafted().indexes.delete_posts(new["key"].to_list())
            self._drafted().indexes.add_posts(new)

    def delete_posts(self, identities: pl.DataFrame) -> None:
        old = self.find_keyed_posts(identities)
        self.remove_posts(old)
        self._drafted().indexes.delete_posts(old["key"].to_list())

    def clear(self) -> None:
        self.close()
        self._drafted(empty=True)
        self.drop_posts_and_derived_tables()
        self._first_key = self._next_key = 1

    def delete_documents(self, artists: Sequence[str]) -> None:
        draft = self._drafted()
        draft.vectors.delete(artists)
        if isinstance(draft.indexes, DocumentWriter):
            for term_set in self.state.term_sets:
                draft.indexes.delete_documents(term_set, artists)

    def cut_documents(self, cuts: Mapping[str, Documents]) -> Iterable[pl.DataFrame]:
        for term_set, documents in cuts.items():
            self._drafted().vectors.subtract(term_set, documents.counts)
        return ()

    def take_small_parts(self, artists: Sequence[str]) -> Iterable[pl.DataFrame]:
        return ()  # layers are merged by their size, whosever counts they hold

    def add_documents(self, term_set: str, documents: Documents) -> None:
        draft = self._drafted()
        draft.indexes.flush()  # the posts are all in, and counting keeps only one core busy
        if isinstance(draft.indexes, DocumentWriter):
            draft.indexes.add_documents(term_set, documents)
        draft.vectors.add(term_set, documents.counts)

    def commit(self, state: State) -> None:
        generation = self._committed
        is_erasure = state.erasure != self.state.erasure
        if self._draft or is_erasure or state.term_sets != self.state.term_sets:
            generation = self._drafted().finish(self.state, state)
            self.put_meta("indexes", json.dumps([generation.number, generation.files]))
        self.put_meta("state", json.dumps(state.to_json()))
        if not self.state.revision:
            self.put_meta("scrubbed", state.erasure)
        # From here the draft may be the collection, so no interruption may delete it.
        self._draft = None
        self._database.commit()
        generation.publish()
        clear_caches(generation.home, keep=state.erasure)

    def close(self) -> None:
        """Abandon any indexes that have not been committed."""
        if self._draft:
            draft, self._draft = self._draft, None
            draft.indexes.abandon()
            shutil.rmtree(draft.generation.folder, ignore_errors=True)

    def _drafted(self, empty: bool = False) -> _Draft:
        if self._draft is None:
            generation = self._committed.branch(empty or self.needs_rebuild)
            folder = generation.folder
            self._draft = _Draft(generation, self._classes[1](folder), VectorWriter(folder))
        return self._draft

    @cached_property
    def _committed_indexes(self) -> IndexReader:
        return self._classes[0](self._committed.folder)
