"""One consistent read of a collection, on any engine, and the results remembered for it."""

import threading
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypeVar, cast

import polars as pl

from overheard.errors import NotFoundError
from overheard.indexer.tables import Vocabulary, with_formal_names
from overheard.records import POST
from overheard.storage.cache import Cache, Result
from overheard.storage.interface import Backend, PostFilter, Reader, SharedResults, State
from overheard.storage.matrix import TermMatrix

T = TypeVar("T")

#: In ``View.as_of``: a quick answer for one artist stood in for a result that was not at hand.
PROVISIONAL = "provisional"


class Memo:
    """Results held in memory for one revision. Threads that want the same one compute it once."""

    def __init__(self, state: State | None = None, earlier: "Memo | None" = None) -> None:
        self.revision, self._erasure = (state.revision, state.erasure) if state else ("", "")
        #: Results that say what they were made from. They outlast revisions, but no erasure.
        self.lasting: dict[Hashable, Any] = (
            earlier.lasting if earlier and earlier._erasure == self._erasure else {}
        )
        self._results: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._results:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self._results:
                    self._results[key] = compute()
        return cast(T, self._results[key])


class Job(NamedTuple):
    """Slow work on every artist at once. Its rows name artists, so a later state can use them."""

    name: str
    work: Callable[["View"], pl.DataFrame]
    is_shared: bool = True


class View:
    """What search, recognition and evaluation see of a collection."""

    #: Whether ``at_hand`` may give an earlier state's result, as in a server; and whether that
    #: server has seen a write and not yet caught up with it.
    may_lag = is_behind = False

    def __init__(self, backend: Backend, reader: Reader, memo: Memo) -> None:
        self.backend = backend
        self.reader = reader
        self.state = reader.state
        #: The earlier revisions whose results this read has used.
        self.as_of: set[str] = set()
        # Results hold views. In a cycle, an old revision's matrices would outstay it for long.
        self._memo = weakref.ref(memo)

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Keep a result in memory until the collection changes."""
        return memo.get(key, compute) if (memo := self._memo()) else compute()

    @property
    def lasting(self) -> dict[Hashable, Any]:
        """What earlier revisions have left in memory for later ones."""
        return memo.lasting if (memo := self._memo()) else {}

    def kept(self, key: Hashable, stamp: Hashable, compute: Callable[[], T]) -> T:
        """Keep a result in memory for as long as its ``stamp`` stays the same."""

        def renew() -> T:
            if (last := self.lasting.get(key)) is None or last[0] != stamp:
                last = self.lasting[key] = stamp, compute()
            return cast(T, last[1])

        return self.memo(("kept", key, stamp), renew)

    @property
    def cache(self) -> Cache:
        """Frames on disk that outlive revisions: for results keyed by what they were made from."""
        return Cache(self.backend.cache_home, self.state.erasure, self.current_erasure)

    def current_erasure(self) -> str:
        """The collection's, which may have moved on since this read began."""
        with self.backend.read() as latest:
            return latest.state.erasure

    def overall(self, job: Job) -> Result:
        """This state's result, which one machine works out for all."""
        revision, shared = self.state.revision, self._shared(job)

        def fetch_or_work() -> pl.DataFrame:
            if shared and (found := shared.load(job.name, revision)):
                return found.rows
            rows = job.work(self)
            if shared:
                shared.save(job.name, Result(revision, rows))
            return rows

        return Result(revision, self.cached(job.name, fetch_or_work))

    def at_hand(self, job: Job) -> Result | None:
        """The same but, where the view ``may_lag``, an earlier state's or none, with no wait."""
        return self.overall(job)

    def recent(self, job: Job) -> Result:
        """The result at hand, or else this state's."""
        return self.at_hand(job) or self.overall(job)

    def saved(self, job: Job, known: Result | None = None) -> Result | None:
        """The last result saved for a job, in any state since the last erasure; or ``known``."""
        own, shared = self.cache.latest(job.name, known), self._shared(job)
        if shared is None or (own and own.revision == self.state.revision):
            return own
        if found := shared.load(job.name, own and self.state.revision):
            self.cache.save(job.name, found.rows, found.revision)
        return found or own

    def _shared(self, job: Job) -> SharedResults | None:
        return self.reader.shared if job.is_shared else None

    def cached(self, name: str, compute: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        """Keep a frame in memory and on disk until the collection changes."""

        def load_or_compute() -> pl.DataFrame:
            rows = self.cache.load(name, self.state.revision)
            if rows is None:
                rows = compute()
                self.cache.save(name, rows, self.state.revision)
            return rows

        return self.memo(("cached", name), load_or_compute)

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
        return self.reader.plays(since, until, station).sort("start", "station", "id")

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
