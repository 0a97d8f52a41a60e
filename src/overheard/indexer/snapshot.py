"""One consistent read of a collection, on any engine, and the results remembered for it."""

import threading
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import datetime
from typing import Any, TypeVar, cast

import polars as pl

from overheard.errors import NotFoundError
from overheard.indexer.tables import Vocabulary, with_formal_names
from overheard.records import POST
from overheard.storage.cache import Cache, Result
from overheard.storage.interface import Backend, PostFilter, Reader, State
from overheard.storage.matrix import TermMatrix

T = TypeVar("T")

#: Slow work on every artist at once. Its rows name artists, so a later state can use them.
Work = Callable[["Snapshot"], pl.DataFrame]


class Memo:
    """Results held in memory for one revision. Threads that want the same one compute it once."""

    def __init__(self, state: State | None = None, earlier: "Memo | None" = None) -> None:
        self.revision, self._erasure = (state.revision, state.erasure) if state else ("", "")
        # Results that have a stamp outlast revisions, but no erasure.
        self._stamped: dict[Hashable, tuple[str, Any]] = (
            earlier._stamped if earlier and earlier._erasure == self._erasure else {}
        )
        self._unstamped: dict[Hashable, tuple[str, Any]] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._unstamped

    def get(self, key: Hashable, compute: Callable[[], T], stamp: str) -> T:
        results = self._stamped if stamp else self._unstamped
        if (held := results.get(key)) is None or held[0] != stamp:
            with self._locks.setdefault(key, threading.Lock()):
                if (held := results.get(key)) is None or held[0] != stamp:
                    held = results[key] = stamp, compute()
        return cast(T, held[1])


class Snapshot:
    """What search, recognition and evaluation see of a collection. It never writes to it."""

    #: A server's, to have a result worked out in the background. Others wait for the result.
    later: Callable[[str, Work, bool], None] | None = None

    def __init__(self, backend: Backend, reader: Reader, memo: Memo) -> None:
        self.backend = backend
        self.reader = reader
        self.state = reader.state
        #: The earlier revisions whose results this read has used.
        self.as_of: set[str] = set()
        # Results hold snapshots, and a cycle would keep old matrices in memory for long.
        self._memo = weakref.ref(memo)

    def memo(self, key: Hashable, compute: Callable[[], T], stamp: str = "") -> T:
        """Keep any object in memory until the collection changes or, if given, its ``stamp``."""
        return memo.get(key, compute, stamp) if (memo := self._memo()) else compute()

    def cached(
        self, name: str, compute: Callable[[], pl.DataFrame], stamp: str = ""
    ) -> pl.DataFrame:
        """The same for a frame, which is also kept on disk for other processes."""
        on_disk = stamp or self.state.revision
        return self.memo(("cached", name), lambda: self.cache.get(name, on_disk, compute), stamp)

    def recent(self, name: str, work: Work, is_shared: bool = True) -> Result:
        """Like ``cached``, but a server may give an earlier revision's rows, noted in ``as_of``.

        On a cluster, one machine works out a result that ``is_shared`` for all of them.
        """
        revision, shared = self.state.revision, self.reader.shared if is_shared else None

        def fetch_or_work() -> pl.DataFrame:
            if shared and (found := shared.load(name, revision)):
                return found.rows
            rows = work(self)
            if shared:
                shared.save(name, Result(revision, rows))
            return rows

        def last_finished() -> Result | None:
            return self.cache.latest(name) or (shared.load(name, None) if shared else None)

        is_held = (memo := self._memo()) and ("cached", name) in memo
        if self.later and not is_held and not self.cache.has(name, revision):
            earlier = self.memo(("earlier", name), last_finished)
            if earlier and earlier.revision != revision:
                self.later(name, work, is_shared)
                self.as_of.add(earlier.revision)
                return earlier
        return Result(revision, self.cached(name, fetch_or_work))

    @property
    def cache(self) -> Cache:
        return Cache(self.backend.cache_home, self.state.erasure, self.current_erasure)

    def current_erasure(self) -> str:
        """The collection's, which may have moved on since this read began."""
        with self.backend.read() as latest:
            return latest.state.erasure

    @property
    def vocabulary(self) -> Vocabulary:
        return self.memo("vocabulary", lambda: Vocabulary(self.reader))

    @property
    def artists(self) -> list[str]:
        """The artists that have posts, sorted: the rows of every matrix."""
        return self.memo("artists", lambda: sorted(self.vocabulary.posts_of))

    @property
    def rows(self) -> dict[str, int]:
        """The place of each of ``artists``."""
        return self.memo("rows", lambda: {artist: row for row, artist in enumerate(self.artists)})

    def table(self, name: str) -> pl.DataFrame:
        """One of ``TABLES``. In ``artists`` and ``tags``, artists have their formal names."""
        if name == "tags":
            return self.vocabulary.tags
        rows = self.memo(("table", name), lambda: self.reader.table(name))
        return with_formal_names(rows, self.vocabulary.roster) if name == "artists" else rows

    def posts(
        self,
        *,
        artist: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        station: str | None = None,
        columns: Sequence[str] | None = None,
    ) -> Iterator[pl.DataFrame]:
        """Batches of posts with their ``artists``, in an order that differs between engines."""
        artists = None if artist is None else [artist]
        return self.reader.posts(
            PostFilter(artists, since, until, station), columns or [*POST, "artists"]
        )

    def plays(
        self,
        since: datetime | None = None,
        until: datetime | None = None,
        station: str | None = None,
    ) -> pl.DataFrame:
        """The plays that start in this range, on this station or on none, in order."""

        def read() -> pl.DataFrame:
            return self.reader.plays(since, until, station).sort("start", "station", "id")

        return read() if since or until or station is not None else self.memo("plays", read)

    def matrix(self, term_set: str) -> TermMatrix:
        """The term frequencies of every artist's virtual document."""
        name = self.term_set(term_set)
        return self.memo(
            ("matrix", name),
            lambda: TermMatrix.add_up([self.reader.term_vectors(name)], self.artists),
        )

    def term_set(self, name: str) -> str:
        """The term set that a user means by ``name``."""
        if name.lower() not in self.state.term_sets:
            remedy = " Ingest --tags to add the tag sets." if name.startswith("lastfm") else ""
            raise NotFoundError(
                f"No term set {name!r}. The collection has {', '.join(self.state.term_sets)}."
                + remedy
            )
        return name.lower()

    def artist(self, name: str) -> str:
        """The formal name of the known artist that a user means by ``name``."""
        return self.vocabulary.roster.find(name)
