"""What every part of the API stands on: a backend, and consistent reads of it."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime
from typing import Concatenate, ParamSpec, Self, TypeVar

from overheard.errors import InputError, UnavailableError
from overheard.indexer.slices import Where, exact_values, field_named
from overheard.indexer.snapshot import Memo, Snapshot
from overheard.indexer.upkeep import Upkeep
from overheard.storage.fields import DEFERRED
from overheard.storage.interface import Backend, PostFilter

Location = str | os.PathLike[str]
Time = str | date | datetime
P = ParamSpec("P")
T = TypeVar("T")


class BaseCollection:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._upkeep = Upkeep(backend)
        self._memo = Memo()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of open files and connections, as the end of a ``with`` block does.

        >>> collection.close()
        """
        self._memo = Memo()
        self._upkeep.close()
        self._backend.close()

    def exists(self) -> bool:
        """Whether anything has been ingested here.

        >>> overheard.open("elsewhere").exists()
        False
        """
        return self._backend.exists()

    @contextmanager
    def view(self, *annotations: str) -> Iterator[Snapshot]:
        """One consistent read, for Overheard's own parts. Most callers want ``snapshot``.

        This is the one place where a question writes. It does the collection's ``Upkeep``, and
        stores the ``annotations`` that the question will read, unless it would have to wait.

        >>> with collection.view() as snapshot:
        ...     snapshot.state.posts
        320
        """
        if annotations:
            from overheard.indexer.annotating import catch_up

            with suppress(UnavailableError, OSError):  # the read then annotates for itself
                catch_up(self.view, annotations, wait=False)
        with self._upkeep.read() as (backend, reader):
            memo = self._memo
            if memo.revision != reader.state.revision:
                memo = self._memo = Memo(reader.state, memo)
            yield Snapshot(backend, reader, memo)

    @contextmanager
    def view_by(self, fields: Iterable[str], *annotations: str) -> Iterator[Snapshot]:
        """A ``view`` in which the engine can filter and count by ``fields``.

        Those that are annotations are stored first, as are the other ``annotations``.

        >>> with collection.view_by(["opinion"]) as snapshot:
        ...     "opinions" in snapshot.state.annotated
        True
        """
        indexed: list[str] = []
        if typed := list(fields):
            with self.view() as before:
                indexed = sorted(
                    {field_named(before, name) for name in typed}.intersection(DEFERRED)
                )
        with self.view(*indexed, *annotations) as snapshot:
            if indexed and snapshot.state.revision == before.state.revision:
                from overheard.indexer.annotated import require_stored

                require_stored(snapshot, indexed)
            yield snapshot

    @contextmanager
    def _slice(
        self,
        where: Where | None,
        artist: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
        by: Iterable[str] = (),
        annotations: Iterable[str] = (),
    ) -> Iterator[tuple[Snapshot, PostFilter]]:
        """A read that can count ``by`` some fields, and the filter for the posts asked for."""
        with self.view_by([*(where or ()), *by], *annotations) as snapshot:
            artists = None if artist is None else [snapshot.artist(artist)]
            times = read_time(since, tz), read_time(until, tz)
            yield snapshot, PostFilter(artists, *times, values=exact_values(snapshot, where or {}))

    def revision(self) -> str:
        """A mark that changes whenever any answer could.

        >>> before = collection.revision()
        >>> _ = collection.forget("demo-001")
        >>> collection.revision() == before
        False
        """
        with self.view() as snapshot:
            return snapshot.state.revision

    def bookmark(self, name: str) -> str | None:
        """The text that ``ingest`` last stored under this ``name``, such as a crawl's position.

        >>> _ = collection.ingest([{"text": "hello"}], bookmarks={"my crawl": "page 2"})
        >>> collection.bookmark("my crawl")
        'page 2'
        """
        if not self.exists():
            return None
        with self.view() as snapshot:
            return snapshot.state.bookmarks.get(name)

    def _ask(
        self, ask: Callable[Concatenate[Snapshot, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        with self.view() as snapshot:
            return ask(snapshot, *args, **named)

    def _require(self) -> None:
        """Only an ingest may start a collection; a read raises in the backend's own words."""
        if not self.exists():
            self.revision()


def read_time(value: Time | None, tz: str | None) -> datetime | None:
    """A time that a caller gave, in UTC."""
    if value is None:
        return None
    from overheard.sources import parse_time

    return parse_time(value, tz)


def row_count(n: int) -> int:
    """A number of rows that a caller asked for, within what engines take."""
    if n < 0:
        raise InputError(f"Cannot give {n} rows. Ask for 0 or more.")
    return min(n, 2**31)
