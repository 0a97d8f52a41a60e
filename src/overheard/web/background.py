"""Works out everyone's neighbours and tags in a thread, while the server gives the last ones."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from overheard.errors import OverheardError
from overheard.indexer.snapshot import Snapshot, Work
from overheard.progress import reporting_to

#: The thread rests this many times as long as it has worked, so a stream of writes takes a fifth
#: of the time at most.
_REST = 4
#: How often to look for an erasure during the work.
_LOOK_SECONDS = 0.5


class _AbandonedError(Exception):
    """The work is of no more use."""


class Background:
    """``read`` opens a snapshot. Processes that share the lock ``turn`` work one at a time."""

    def __init__(
        self,
        read: Callable[[], AbstractContextManager[Snapshot]],
        turn: AbstractContextManager[object] | None = None,
    ) -> None:
        self._read, self._turn = read, turn or nullcontext()
        self._waiting: dict[str, tuple[Work, bool]] = {}
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def submit(self, name: str, work: Work, is_shared: bool) -> None:
        """Have a ``Snapshot.recent`` worked out, for the collection as it is at its turn."""
        with self._lock:
            self._waiting[name] = work, is_shared
            if self._thread is None and not self._closed.is_set():
                self._thread = threading.Thread(target=self._run, name="background", daemon=True)
                self._thread.start()

    def close(self) -> None:
        """Give up the work in progress, and wait for the thread to leave it."""
        self._closed.set()
        if thread := self._thread:
            thread.join()

    def _run(self) -> None:
        while True:
            with self._lock:
                if not self._waiting or self._closed.is_set():
                    self._thread = None
                    return
            with self._turn:
                start = time.monotonic()
                self._work()
                self._closed.wait(_REST * (time.monotonic() - start))

    def _work(self) -> None:
        with self._lock:
            jobs, self._waiting = self._waiting, {}
        # After a failure, the next request for a result submits it again.
        try:
            with self._read() as snapshot, reporting_to(self._stopping_at_erasure(snapshot)):
                for name, (work, is_shared) in jobs.items():
                    snapshot.recent(name, work, is_shared)
        except (_AbandonedError, OverheardError):
            pass
        except Exception:
            logging.getLogger(__name__).exception("Could not work out %s.", ", ".join(jobs))

    def _stopping_at_erasure(self, snapshot: Snapshot) -> Callable[..., None]:
        """A listener to progress that ends the work at an erasure, which a long read holds up."""
        looked = time.monotonic()

        def watch(*progress: object) -> None:
            nonlocal looked
            if self._closed.is_set():
                raise _AbandonedError
            if time.monotonic() - looked > _LOOK_SECONDS:
                looked = time.monotonic()
                if snapshot.current_erasure() != snapshot.state.erasure:
                    raise _AbandonedError

        watch()
        return watch
