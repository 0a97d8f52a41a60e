"""What must happen to a collection before it may be read, whoever opens it.

An erasure that was cut off is finished, expired posts are erased, and an index that is damaged or
from another version is rebuilt. A reader who may not write does the last two in a private copy.
"""

import shutil
import tempfile
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from overheard.errors import UnavailableError
from overheard.indexer.copying import copy_records
from overheard.indexer.erasing.retention import apply_retention, has_expired_posts
from overheard.indexer.term_sets import analysis_fingerprint
from overheard.indexer.update import updating
from overheard.progress import report
from overheard.storage.folder.backend import FolderBackend
from overheard.storage.interface import FORMAT, Backend, BusyError, DamagedIndexError, Reader

#: How often a process that stays open looks for an erasure that another has left unfinished.
LOOK_SECONDS = 5.0

#: How long a reader waits for another writer, who is probably doing this same work.
WAIT_SECONDS = 120.0


class Upkeep:
    """Gives reads of one collection. Threads may share it."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._next_look = 0.0
        self._lock = threading.Lock()
        self._copy: tuple[str, Backend] | None = None  # and the revision that it was made from

    @contextmanager
    def read(self) -> Iterator[tuple[Backend, Reader]]:
        """A read that is fit to answer from, and the collection or private copy that it is of."""
        if time.monotonic() >= self._next_look:
            self._backend.finish_erasure(wait=False)
            self._next_look = time.monotonic() + LOOK_SECONDS
        with ExitStack() as stack:
            backend = self._backend
            if reader := _fit_reader(backend, stack):
                self._copy = None
            else:
                with self._lock:
                    backend = self._made_fit()
                reader = stack.enter_context(backend.read())
            yield backend, reader

    def close(self) -> None:
        """Delete the private copy, once its reads have ended."""
        self._copy = None

    def _made_fit(self) -> Backend:
        revision = self._backend.state().revision
        if (copy := self._copy) is None or copy[0] != revision:
            self._copy = None
            with suppress(UnavailableError, OSError):  # read-only, full, or busy for too long
                return _made_fit(self._backend)
            copy = self._copy = revision, _private_copy(self._backend)
        return _made_fit(copy[1])


def _fit_reader(backend: Backend, stack: ExitStack) -> Reader | None:
    with suppress(DamagedIndexError):
        reader = stack.enter_context(backend.read())
        is_current = (reader.state.format, reader.state.analysis) == (
            FORMAT,
            analysis_fingerprint(),
        )
        if is_current and not has_expired_posts(reader):
            return reader
    stack.close()
    return None


def _made_fit(backend: Backend) -> Backend:
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        with ExitStack() as stack:
            if _fit_reader(backend, stack):
                return backend
        try:
            with updating(backend, wait=False) as update:  # which first rebuilds, if it must
                apply_retention(update)
        except BusyError:
            if time.monotonic() > deadline:
                raise
            report("Waiting for another writer", 0)
            time.sleep(0.2)
        else:
            backend.finish_erasure(wait=False)
            return backend


def _private_copy(backend: Backend) -> Backend:
    home = tempfile.mkdtemp(prefix="overheard-")
    copy = FolderBackend(Path(home))
    weakref.finalize(copy, shutil.rmtree, home, ignore_errors=True)
    with backend.records() as records, updating(copy) as update:
        copy_records(records, update)
    return copy
