"""One numbered write, which readers see whole at its commit or never."""

import io
import secrets
import time
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import polars as pl

from overheard.errors import InputError, UnavailableError
from overheard.records import ALL_TERMS, IDENTITY, PLAY, STORED_POST
from overheard.storage.cluster.bulk import REQUEST_BYTES, Bulk, OnRefusal
from overheard.storage.cluster.connection import Connection, Json, attempts
from overheard.storage.cluster.head import Head
from overheard.storage.cluster.indexes import Listing, delete_indexes, refresh, replicate
from overheard.storage.cluster.layout import (
    HEAD,
    PLAYS,
    POSTS,
    check_keywords,
    definition,
    documents_of,
    index_name,
)
from overheard.storage.cluster.lease import Lease
from overheard.storage.cluster.paging import Wanted
from overheard.storage.cluster.parts import MOST_SMALL_PARTS, SMALL_PART_WORDS, Cuts
from overheard.storage.cluster.queries import all_of, any_of, within
from overheard.storage.cluster.store import INDEXED_POST, ClusterStore
from overheard.storage.cluster.sweeping import sweep, with_sweep_due
from overheard.storage.interface import (
    EVERY_POST,
    RECORD_TABLES,
    TABLES,
    Documents,
    PostFilter,
    State,
)
from overheard.text.phrases import BETWEEN_POSTS

_SLICE_BYTES = 600_000  # in Base64, under the 1 MB that nginx takes by default
_MOST_UNSETTLED_POSTS = 1_000_000
_KEYS_PER_WRITE = 10**11
_TEXTS = documents_of(ALL_TERMS)
_PART_NAME = {"artist": pl.String, "part": pl.Int64}
_PART = Wanted({"terms": pl.String}, _PART_NAME)
#: What must be read of a document to mark it, unless it has changed meanwhile.
_VERSION = Wanted(meta={"_seq_no": pl.Int64, "_primary_term": pl.Int64})


class ClusterWriter(ClusterStore):
    """Reads through the head that it will commit."""

    keeps_whole_documents = False

    def __init__(
        self,
        connection: Connection,
        lease: Lease,
        shards: int | None,
        replicas: int | None,
    ) -> None:
        before = self._before = lease.head
        self._number = before.started
        head = replace(
            before,
            committed=self._number,
            shards=shards or before.shards,
            replicas=before.replicas if replicas is None else replicas,
        )
        super().__init__(connection, head)
        self._lease = lease
        self._listing = Listing(connection, before)
        self._bulk = Bulk(connection, lease.check)
        # Numbers recur once a snapshot is restored, but caches rely on keys that never do.
        self._next_key = self._number * _KEYS_PER_WRITE + secrets.randbelow(_KEYS_PER_WRITE // 2)
        self._new_indexes: list[str] = []
        self._new_tables: set[str] = set()
        self._refused: list[str] = []
        self._is_rebuilding = self.has_written = self.has_swept = False

        # The kinds of index that searches lag behind, and hashes of the posts that they miss.
        self._unsettled: set[str] = set()
        self._unsettled_posts = pl.Series(dtype=pl.UInt64)
        self._has_settled_posts = POSTS in before.indexes and before.state.posts > 0

        lost = {kind for kind, index in before.indexes.items() if index not in self._listing.own}
        for kind in lost & {POSTS, PLAYS}:
            raise UnavailableError(
                f"The index {before.index(kind)}, which holds the {kind}, is gone. Restore it "
                "from a snapshot, or drop the collection."
            )
        is_resharded = bool(before.indexes) and head.shards != before.shards
        self.needs_rebuild = before.in_doubt or is_resharded or bool(lost)

    def posts(
        self, where: PostFilter = EVERY_POST, columns: Sequence[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        self._settle(POSTS)
        # A post that is replaced during the scan gets a later key, and must not be met again.
        earlier = within("key", until=self._next_key)
        return self._posts(where, columns or STORED_POST.names(), earlier)

    def add_posts(self, posts: pl.DataFrame) -> None:
        def refuse(row: int, reason: str) -> None:
            self._refused.append(f"{posts['id'][row]!r:.100} ({reason})")

        # A rebuild must fail whole: the post that it leaves out would be lost.
        self._add_posts(posts, None if self._is_rebuilding else refuse)

    def replace_posts(self, posts: pl.DataFrame) -> None:
        self.delete_posts(posts)
        self._add_posts(posts)

    def annotate_posts(self, rows: pl.DataFrame, as_of: int) -> None:
        stored = self._find_posts(rows, INDEXED_POST.names()).filter(pl.col("changed") <= as_of)
        self._retire_keys(POSTS, stored)
        self._add_posts(stored.update(rows, on=IDENTITY, include_nulls=True))

    def delete_posts(self, identities: pl.DataFrame) -> None:
        self._retire_keys(POSTS, self._find_posts(identities, ["key", *IDENTITY]))
        self._note_change(identities)

    def clear(self) -> None:
        self._settle(POSTS, PLAYS)
        plays = self._plays(all_of())
        self._head = replace(self._head, indexes={})
        self._is_rebuilding = True
        self._add_plays(plays)
        self._tables |= {name: TABLES[name].to_frame() for name in TABLES.keys() - RECORD_TABLES}
        self._new_tables |= TABLES.keys() - RECORD_TABLES

    def put_plays(self, plays: pl.DataFrame) -> None:
        self.delete_plays(plays)
        self._add_plays(self._keyed(plays.select(*PLAY)))

    def delete_plays(self, identities: pl.DataFrame) -> None:
        if not identities.is_empty():
            known = self._plays(any_of("id", identities["id"].to_list()))
            same = known.join(identities, on=["station", "id"], how="semi", nulls_equal=True)
            self._retire_keys(PLAYS, same)

    def put_table(self, name: str, rows: pl.DataFrame) -> None:
        if not rows.equals(self.table(name)):
            self._tables[name] = rows
            self._new_tables.add(name)

    def delete_documents(self, artists: Sequence[str]) -> None:
        if artists:
            earlier = all_of(any_of("artist", artists), within("written", until=self._number))
            self._retire(dict.fromkeys(map(documents_of, self.state.term_sets), earlier))

    def cut_documents(self, cuts: Mapping[str, Documents]) -> Iterator[pl.DataFrame]:
        sought = Cuts(cuts[ALL_TERMS].rows)
        self._settle(*map(documents_of, self.state.term_sets))
        for parts in self._pages(_TEXTS, sought.holders(), _PART, first_size=8):
            cut = sought.apply(parts)
            self._retire_parts(cut["part"])
            if not (rest := cut.drop_nulls()).is_empty():
                yield rest
            if not sought:
                return

    def take_small_parts(self, artists: Sequence[str]) -> Iterator[pl.DataFrame]:
        if not artists:
            return
        self._settle(*map(documents_of, self.state.term_sets))
        small = all_of(any_of("artist", artists), within("length", until=SMALL_PART_WORDS))
        listed = pl.concat(self._pages(_TEXTS, small, Wanted(values=_PART_NAME)))
        crowded = listed.filter(pl.len().over("artist") >= MOST_SMALL_PARTS).sort("artist")
        for some in crowded.iter_slices(20 * MOST_SMALL_PARTS):
            parts = pl.concat(self._pages(_TEXTS, any_of("part", some["part"].to_list()), _PART))
            self._retire_parts(parts["part"])
            yield parts.group_by("artist").agg(pl.col("terms").str.join(BETWEEN_POSTS))

    def add_documents(self, term_set: str, documents: Documents) -> None:
        rows = documents.rows.select("artist", "part", "terms")
        lengths = pl.Series("length", documents.counts.counts.sum(axis=1), pl.Int64)
        self._add(documents_of(term_set), self._keyed(rows.with_columns(lengths)))

    def commit(self, state: State) -> None:
        self._write_tables()
        kinds = [POSTS, *map(documents_of, state.term_sets)]
        kinds += [PLAYS] if PLAYS in self._head.indexes else []
        indexes = {kind: self._made(kind) for kind in kinds}
        self._bulk.drain()
        refresh(self._connection, [self._head.index(kind) for kind in self._unsettled])
        if self._head.replicas != self._before.replicas:
            replicate(self._connection, replace(self._head, indexes=indexes))

        is_erasure = self.state.erasure not in ("", state.erasure)
        finished = partial(self._finished, state, indexes, is_erasure)
        # From here the new indexes may be the collection, so no interruption may delete them.
        self._listing.own.update(dict.fromkeys(self._new_indexes, self._number))
        self._new_indexes = []
        self._lease.change(finished)
        self._listing.point_aliases(head := self._lease.head)
        sweep(self._connection, self._bulk, head)
        self.has_swept = head.needs_sweep
        if self._refused:
            others = f" and {len(self._refused) - 1:,} more" * (len(self._refused) > 1)
            raise InputError(
                f"The cluster refused the post {self._refused[0]}{others}. The others are stored. "
                "Mend the cause and ingest again."
            )

    def close(self) -> None:
        """Abandon any indexes that have not been committed."""
        self._bulk.close()
        with suppress(UnavailableError):
            delete_indexes(self._connection, self._new_indexes)

    def _finished(self, state: State, indexes: dict[str, str], is_erasure: bool, now: Head) -> Head:
        """The head to commit in place of ``now``, which holds the lease's latest beat."""
        if self._refused:  # a crawl must come back for them
            state = replace(state, bookmarks=self.state.bookmarks)
        keys = {**self._before.tables, **self._table_keys}
        head = replace(
            self._head,
            state=state,
            indexes=indexes,
            tables={name: key for name, key in keys.items() if name in TABLES},
            in_doubt=bool(self._refused),
            beats=now.beats,
        )
        return with_sweep_due(head, time.time(), at_once=is_erasure)

    def _write_tables(self) -> None:
        if not self._new_tables:
            return
        if self._before.committed:
            # Also any table that only an earlier version had.
            kept = any_of("table", sorted(TABLES.keys() - self._new_tables))
            self._retire({HEAD: all_of(but=[kept])})
        slices: list[Json] = []
        for name in self._new_tables:
            key = self._table_keys[name] = self._next_key + len(slices)
            self._last_read[name] = key, self._tables[name]
            self._tables[name].write_parquet(file := io.BytesIO(), statistics=False)
            file.seek(0)
            while part := file.read(_SLICE_BYTES):
                slices.append({"table": name, "parquet": b64encode(part).decode()})
        self._add(HEAD, self._keyed(pl.DataFrame(slices)))

    def _add_posts(self, posts: pl.DataFrame, on_refusal: OnRefusal | None = None) -> None:
        self._note_change(posts)
        lists = pl.selectors.list()
        documents = (
            self._keyed(posts)
            .select(*INDEXED_POST)
            .with_columns(
                pl.when(lists.list.len() > 0).then(lists),  # left out if empty, as a null is
                created_us=pl.col("created_at").dt.epoch("us"),
                length=pl.col("terms").str.count_matches("[^ ]+"),
            )
        )
        self._add(POSTS, documents, on_refusal)

    def _note_change(self, posts: pl.DataFrame) -> None:
        if len(self._unsettled_posts) > _MOST_UNSETTLED_POSTS:
            self._settle(POSTS)
        self._unsettled_posts.append(posts.select(IDENTITY).hash_rows())

    def _add_plays(self, plays: pl.DataFrame) -> None:
        self._add(PLAYS, plays.with_columns(start_us=pl.col("start").dt.epoch("us")))

    def _keyed(self, rows: pl.DataFrame) -> pl.DataFrame:
        first, self._next_key = self._next_key, self._next_key + rows.height
        return rows.with_columns(key=pl.int_range(first, self._next_key))

    def _add(self, kind: str, rows: pl.DataFrame, on_refusal: OnRefusal | None = None) -> None:
        if not rows.is_empty():
            check_keywords(rows)
            self.has_written = True
            self._unsettled.add(kind)
            self._bulk.add(self._made(kind), rows.with_columns(written=self._number), on_refusal)
            if rows.estimated_size() > REQUEST_BYTES:
                # Left to the commit, every index would write its segments while all else waits.
                self._bulk.refresh(self._made(kind))

    def _made(self, kind: str) -> str:
        """The index of this kind, which is made when it is first needed."""
        head = self._head
        if kind != HEAD and kind not in head.indexes:
            self._listing.require_free(kind)
            index = index_name(head.name, kind, head.token, self._number, self._is_rebuilding)
            self._new_indexes.append(index)
            self._bulk.create_index(index, definition(kind, head.shards, head.replicas))
            self._head = replace(head, indexes={**head.indexes, kind: index})
        return self._head.index(kind)

    def _retire_parts(self, parts: pl.Series) -> None:
        if not parts.is_empty():
            kinds = map(documents_of, self.state.term_sets)
            self._retire(dict.fromkeys(kinds, any_of("part", parts.to_list())))

    def _retire_keys(self, kind: str, rows: pl.DataFrame) -> None:
        if not rows.is_empty():
            self._retire({kind: any_of("key", rows["key"].to_list())})

    def _retire(self, queries: dict[str, Json]) -> None:
        """Mark what each kind's query finds, and look again for any that changed meanwhile."""
        # Should this writer have lost its lease, it must not overwrite its successor's marks.
        later = within("retired", since=self._number)
        missed: list[int] = []
        for _ in attempts():
            for kind, query in queries.items():
                for found in self._pages(kind, all_of(query, but=[later]), _VERSION):
                    if not found.is_empty():
                        self.has_written = True
                        self._unsettled.add(kind)
                        index = self._head.index(kind)
                        self._bulk.retire(
                            index, found, self._number, lambda row, _: missed.append(row)
                        )
            self._bulk.drain()
            if not missed:
                return
            missed.clear()
            self._settle(*queries)
        raise self._connection.explain(409, "something else keeps changing its documents")

    def _find_posts(self, identities: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        # Waiting for the server only when it matters lets it index one batch during the next.
        hashes = identities.select(IDENTITY).hash_rows()
        if hashes.is_in(self._unsettled_posts.implode()).any():
            self._settle(POSTS)
        return super()._find_posts(
            identities if self._has_settled_posts else identities[:0], columns
        )

    def _plays(self, query: Json) -> pl.DataFrame:
        self._settle(PLAYS)
        return super()._plays(query)

    def _settle(self, *kinds: str) -> None:
        """Let searches see everything that this write has done to these kinds of index."""
        if lagging := self._unsettled.intersection(kinds):
            self._bulk.drain()
            refresh(self._connection, [self._head.index(kind) for kind in lagging])
            self._unsettled -= lagging
            if POSTS in lagging:
                self._unsettled_posts = self._unsettled_posts.clear()
                self._has_settled_posts = True
