"""What a backend offers if several workers, on any machines, can share the work of a write.

Only a commit needs the right to write. The costly steps before it are cut into shares, which any
worker may take. A share may be lost or done twice: that costs time, and never changes an answer.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

import polars as pl

from overheard.errors import UnavailableError
from overheard.storage.interface import Backend, PostFilter, Writer

#: For each post in a patch: a hash of it as stored, and the numbers that it has there.
PATCHED = pl.Schema({"digest": pl.UInt64, "patch": pl.Int64, "key": pl.Int64, "changed": pl.Int64})

#: How long a worker that has nothing to do waits before it looks again.
PAUSE_SECONDS = 0.2

#: Does the share with this number.
Work = Callable[[int], pl.DataFrame]


#: A place in the order of posts: a time in microseconds, and an id. Posts with no time come last.
Bound = tuple[int | None, str]


@dataclass(frozen=True)
class Slice(PostFilter):
    """Only the posts from one bound on, and before another."""

    start: Bound | None = None
    end: Bound | None = None


class BusyError(UnavailableError):
    """Another process has the right to write."""


class ChangedError(UnavailableError):
    """The state that was being read is gone, as it is once posts have been forgotten."""


class GoneError(LookupError):
    """The workers have stored nothing under a key, or no longer have it."""


class Patch(Protocol):
    """Posts written without the right to write. Nobody sees them until a write adopts them."""

    number: int

    def add_posts(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Take posts as a ``Writer`` does, and return their ``PATCHED`` rows."""

    def replace_posts(self, posts: pl.DataFrame) -> None:
        """The same for new versions of stored posts, each with the ``key`` that it had."""


class Crew(Protocol):
    """One worker's dealings with the others.

    What they store for a ``job`` is kept for some days, or until it is finished. The job ``""`` is
    for messages, which go with the last worker.
    """

    name: str

    def announce(self, **notes: Any) -> None:
        """Add to what the others know of this worker."""

    def others(self) -> dict[str, dict[str, Any]]:
        """The notes of each other worker that has been heard from since this one joined."""

    def is_alone(self) -> bool:
        """Whether there is no other worker, not even one that may have died just now."""

    def put(self, job: str, key: str, rows: pl.DataFrame) -> None: ...

    def has(self, job: str, key: str) -> bool: ...

    def get(self, job: str, key: str) -> pl.DataFrame:
        """Raises ``GoneError`` if there is none."""

    def share(
        self, job: str, step: str, count: int, work: Work, wait: bool = True
    ) -> Iterator[tuple[int, pl.DataFrame]]:
        """Do the shares of a step that nobody has done or is doing, and save their results.

        Yields every share's number and result, in any order, waiting for those that others have
        taken. Without ``wait``, it yields only its own.
        """

    def finish(self, job: str) -> None:
        """Delete what is stored for a job when this worker leaves."""

    def patch(self) -> AbstractContextManager[Patch]:
        """A patch is whole when the block ends, and abandoned if the block raises."""

    def bounds(self, where: PostFilter, size: int) -> pl.DataFrame:
        """A ``Bound`` in each row, rising, that cut these posts into slices of about ``size``."""


class SharedWriter(Writer, Protocol):
    def offer(self, patched: pl.DataFrame) -> None:
        """Let the next ``add_posts`` adopt those of its posts that these ``PATCHED`` rows hold."""

    def adopt(self, patch: int) -> bool:
        """Make a patch part of this write, unless it has been abandoned."""


class SharedBackend(Backend):
    @abstractmethod
    def crew(self) -> AbstractContextManager[Crew]:
        """Join the workers of a collection that exists."""

    @abstractmethod
    def write(self, wait: bool = True) -> AbstractContextManager[SharedWriter]:
        """Raises ``BusyError`` if another writer keeps the right to write."""
