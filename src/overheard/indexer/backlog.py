"""Lets a server answer from an earlier state's results while a thread works out the current ones.

Nothing outlives an erasure: a result is used only for states with the erasure that it was made in.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from overheard.errors import OverheardError
from overheard.indexer.view import Job, View
from overheard.progress import reporting_to
from overheard.storage.cache import Result

#: With no more posts than this, everyone's results take well under a second, and are waited for.
QUICK_POSTS = 5_000
#: The thread rests this many times as long as it has worked, so a stream of writes takes a fifth
#: of the time at most.
_REST = 4
#: How often to look for another process's results, and for an erasure during the work.
_LOOK_SECONDS = 0.5


class _Held(NamedTuple):
    erasure: str
    result: Result
    looked: float


class _AbandonedError(Exception):
    """The work is of no more use."""


class Backlog:
    """The latest result of each job, and the jobs that were asked for since. Threads may share it.

    ``read`` opens a view. Processes that are given the same lock as ``turn`` work one at a time.
    """

    def __init__(
        self,
        read: Callable[[], AbstractContextManager[View]],
        turn: AbstractContextManager[object] | None = None,
    ) -> None:
        self._read, self._turn = read, turn or nullcontext()
        self._held: dict[str, _Held] = {}
        self._waiting: dict[str, Job] = {}
        self._first = self._settled = ""
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def view_of(self, view: View) -> View:
        """The same read, in which results may be of an earlier state."""
        self._first = self._first or view.state.revision
        for name, held in self._held.copy().items():
            if held.erasure != view.state.erasure:
                self._held.pop(name, None)
        if view.state.posts <= QUICK_POSTS:
            return view
        return _RecentView(view, self, view.state.revision not in (self._first, self._settled))

    def latest(self, view: View, job: Job) -> Result | None:
        """The newest result that anyone has worked out."""
        held = self._held.get(job.name)
        result = held.result if held and held.erasure == view.state.erasure else None
        if held and result:
            is_current = result.revision == view.state.revision
            if is_current or time.monotonic() - held.looked < _LOOK_SECONDS:
                return result
        result = view.saved(job, result)
        return result and self.hold(view, job, result)

    def hold(self, view: View, job: Job, result: Result) -> Result:
        self._held[job.name] = _Held(view.state.erasure, result, time.monotonic())
        return result

    def schedule(self, job: Job) -> None:
        """Have ``job`` worked out for whatever state the collection is in when its turn comes."""
        with self._lock:
            self._waiting[job.name] = job
            if self._thread is None and not self._closed.is_set():
                self._thread = threading.Thread(target=self._run, name="backlog", daemon=True)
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
                self._catch_up()
                self._closed.wait(_REST * (time.monotonic() - start))

    def _catch_up(self) -> None:
        with self._lock:
            jobs, self._waiting = self._waiting, {}
        # After a failure, the next request for a result schedules it again.
        try:
            with self._read() as view, reporting_to(self._watchman(view)):
                for job in jobs.values():
                    self.hold(view, job, view.overall(job))
                self._settled = view.state.revision
        except (_AbandonedError, OverheardError):
            pass
        except Exception:
            logging.getLogger(__name__).exception("Could not work out %s.", ", ".join(jobs))

    def _watchman(self, view: View) -> Callable[..., None]:
        """Ends the work at an erasure, which a long read would hold up."""
        looked = time.monotonic()

        def watch(*progress: object) -> None:
            nonlocal looked
            if self._closed.is_set():
                raise _AbandonedError
            if time.monotonic() - looked > _LOOK_SECONDS:
                looked = time.monotonic()
                if view.current_erasure() != view.state.erasure:
                    raise _AbandonedError

        watch()
        return watch


class _RecentView(View):
    may_lag = True

    def __init__(self, view: View, backlog: Backlog, is_behind: bool) -> None:
        vars(self).update(vars(view))
        self._exact, self._backlog, self.is_behind = view, backlog, is_behind

    def overall(self, job: Job) -> Result:
        return self._backlog.hold(self, job, self._exact.overall(job))

    def at_hand(self, job: Job) -> Result | None:
        result = self._backlog.latest(self, job)
        if result is None and not self.is_behind:
            return self.overall(job)
        if result is None or result.revision != self.state.revision:
            self._backlog.schedule(job)
        if result and result.revision != self.state.revision:
            self.as_of.add(result.revision)
        return result
