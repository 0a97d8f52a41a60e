"""A collection that lives wholly on a cluster, so that another machine needs only its URL."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path

from overheard.errors import InputError, NotFoundError, UnavailableError
from overheard.storage.cache import Cache, clear_caches, other_caches
from overheard.storage.cluster.address import Address
from overheard.storage.cluster.bulk import Bulk
from overheard.storage.cluster.connection import Connection
from overheard.storage.cluster.head import Head, fetch_head
from overheard.storage.cluster.layout import HEAD, alias
from overheard.storage.cluster.lease import Lease, Silence
from overheard.storage.cluster.reader import ClusterReader
from overheard.storage.cluster.sweeping import sweep
from overheard.storage.cluster.writer import ClusterWriter
from overheard.storage.interface import DamagedIndexError, State, Store
from overheard.storage.leftovers import confirm_deleted


class ClusterBackend:
    """``shards`` and ``replicas`` default to what the collection has."""

    def __init__(self, url: str, shards: int | None = None, replicas: int | None = None) -> None:
        if (shards is not None and shards < 1) or (replicas is not None and replicas < 0):
            raise InputError("An index has 1 shard or more, and 0 replicas or more.")
        self.address = Address.parse(url)
        self._connection = Connection(self.address)
        self._shards = shards
        self._replicas = replicas
        self._erasure: str | None = None
        self._silence = Silence()

    @property
    def cache_home(self) -> Path:
        usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "overheard"
        cluster = hashlib.blake2b(self._connection.server.cluster.encode(), digest_size=8)
        root = Path(os.environ.get("OVERHEARD_CACHE") or usual)
        return root / "clusters" / f"{self.address.name}-{cluster.hexdigest()}"

    @property
    def mode(self) -> int:
        return 0o600 if self.address.has_credentials else 0o666

    def exists(self) -> bool:
        return self._committed_head() is not None

    def check(self) -> None:
        self._connection.check(f"{alias(self._connection.address.name, HEAD)}/_doc/head")

    def prepare_copy(self, mode: int) -> None:
        """The cluster's own roles say who may read it."""

    def state(self) -> State:
        return self._required_head().state

    @contextmanager
    def records(self) -> Iterator[Store]:
        yield self._reader(self._required_head())

    def is_intact(self) -> bool:
        return True

    def finish_erasure(self, wait: bool = True) -> None:
        head = self._committed_head()
        # Only an erasure has everything swept at once.
        if head and head.needs_sweep and head.swept == head.committed:
            bulk = Bulk(self._connection, check=lambda: None)
            with closing(bulk), nullcontext() if wait else suppress(UnavailableError):
                sweep(self._connection, bulk, head)
        if wait:
            confirm_deleted(self._superseded)

    @contextmanager
    def read(self) -> Iterator[ClusterReader]:
        head = self._required_head()
        if head.in_doubt:
            raise DamagedIndexError(
                f"The indexes of {self.address} count posts that the cluster refused. Run: "
                "overheard rebuild"
            )
        yield self._reader(head)

    @contextmanager
    def write(self, wait: bool = True) -> Iterator[ClusterWriter]:
        lease, writer = Lease(self._connection, self._silence, self._replicas, wait), None
        try:
            writer = ClusterWriter(self._connection, lease, self._shards, self._replicas)
            with closing(writer):
                yield writer
        finally:
            lease.release(bool(writer and writer.has_written), bool(writer and writer.has_swept))
            self._note_erasure(lease.head.state.erasure)

    def drop(self) -> None:
        if fetch_head(self._connection) is None:
            raise self._missing()
        Lease(self._connection, self._silence).drop()
        self._note_erasure("")
        confirm_deleted(self._superseded)

    def close(self) -> None:
        self._connection.close()

    def _reader(self, head: Head) -> ClusterReader:
        def current_erasure() -> str:
            latest = self._committed_head()
            return latest.state.erasure if latest else ""

        cache = Cache(self.cache_home, head.state.erasure, current_erasure)
        return ClusterReader(self._connection, head, cache)

    def _superseded(self) -> list[Path]:
        head = self._committed_head()
        return other_caches(self.cache_home, head.state.erasure if head else None)

    def _required_head(self) -> Head:
        if (head := self._committed_head()) is None:
            raise self._missing()
        return head

    def _committed_head(self) -> Head | None:
        stored = fetch_head(self._connection)
        if stored is None or stored.head.is_dropped or not stored.head.committed:
            self._note_erasure("")
            return None
        self._note_erasure(stored.head.state.erasure)
        return stored.head

    def _note_erasure(self, erasure: str) -> None:
        """Posts may have been forgotten from any machine; this one's caches go when it learns."""
        if erasure != self._erasure:
            clear_caches(self.cache_home, keep=erasure)
            self._erasure = erasure

    def _missing(self) -> NotFoundError:
        return NotFoundError(
            f"No collection at {self.address}. Make one with: overheard ingest POSTS (or name "
            "another with -c)."
        )
