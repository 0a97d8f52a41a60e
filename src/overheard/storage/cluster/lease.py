"""The right to write, held by renewing the head.

Safety needs no clock: a writer that has lost its lease cannot replace the head, so cannot commit.
"""

import socket
import threading
import time
import uuid
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace

from overheard.errors import UnavailableError
from overheard.progress import report
from overheard.storage.cluster.connection import Connection
from overheard.storage.cluster.head import Head, StoredHead, fetch_head, swap_head
from overheard.storage.cluster.indexes import create_head_index, delete_collection
from overheard.storage.interface import BusyError

#: A process that is silent for this long is taken for dead. A live one beats five times as often.
LEASE_SECONDS = 10.0


class Silence:
    """Times other processes' beats by this one's own clock, so that clocks need not agree."""

    def __init__(self) -> None:
        self._beat: Hashable = None
        self._since = 0.0

    def is_too_long(self, beat: Hashable) -> bool:
        """Note the beat that has just been read, and say whether it has stood for too long."""
        if beat != self._beat:
            self._beat, self._since = beat, time.monotonic()
        return time.monotonic() - self._since > LEASE_SECONDS


class Lease:
    """Making one waits for any other writer. ``head.started`` is then this write's number."""

    def __init__(
        self,
        connection: Connection,
        silence: Silence,
        replicas: int | None = None,
        wait: bool = True,
    ) -> None:
        self._connection = connection
        self._holder = f"{socket.gethostname()} {uuid.uuid4().hex}"
        self._stored = self._acquire(silence, replicas, wait)
        self._is_lost = False
        self._changing = threading.Lock()
        self._ended = threading.Event()
        threading.Thread(target=self._keep_renewing, daemon=True).start()

    @property
    def head(self) -> Head:
        return self._stored.head

    def check(self) -> None:
        """Stop early if the lease is known to be lost."""
        if self._is_lost:
            raise BusyError(
                f"Another writer took over {self._connection.address} while this one was out of "
                "touch. Run the command again."
            )

    def change(self, changed: Callable[[Head], Head]) -> None:
        """Replace the head, unless another writer has taken over. ``changed`` may run twice."""
        with self._changing:
            while self.head.holder == self._holder:
                self.check()
                wanted = changed(self.head)
                if stored := swap_head(self._connection, wanted, self._stored):
                    self._stored = stored
                    return
                # A reply was lost, or the lease is gone.
                latest = fetch_head(self._connection)
                if latest and latest.head == wanted:
                    self._stored = latest
                    return
                if latest and latest.head.holder == self._holder:
                    self._stored = latest
                else:
                    self._is_lost = True

    def release(self, has_written: bool, has_swept: bool) -> None:
        """A first write that failed leaves nothing. A lease that cannot be given back runs out."""

        def released(head: Head) -> Head:
            head = replace(head, needs_sweep=head.needs_sweep and not has_swept)
            return replace(_released(head, has_written), is_dropped=not head.committed)

        with suppress(UnavailableError):
            self._end(released)

    def drop(self) -> None:
        """Delete the collection. If that is cut short, the next writer finishes it."""
        self._end(lambda head: replace(head, holder=None, is_dropped=True))

    def _end(self, last_change: Callable[[Head], Head]) -> None:
        self._ended.set()
        self.change(last_change)
        if self.head.is_dropped:
            delete_collection(self._connection, self.head)

    def _keep_renewing(self) -> None:
        while not self._ended.wait(LEASE_SECONDS / 5):
            with suppress(UnavailableError):
                self.change(lambda head: replace(head, beats=head.beats + 1))

    def _acquire(self, silence: Silence, replicas: int | None, wait: bool) -> StoredHead:
        while True:
            stored = fetch_head(self._connection)
            if stored is None:
                create_head_index(self._connection, replicas)
            elif (head := stored.head).is_dropped:
                delete_collection(self._connection, head)
            elif head.holder == self._holder:  # taken, though the reply was lost
                return stored
            elif head.holder is None or silence.is_too_long((head.holder, head.beats)):
                free = _released(head, has_written=True)
                taken = replace(free, started=free.started + 1, holder=self._holder)
                if stored := swap_head(self._connection, taken, stored):
                    return stored
            elif not wait:
                raise BusyError(f"Another process is writing to {self._connection.address}.")
            else:
                report("Waiting for another writer", 0)
                time.sleep(LEASE_SECONDS / 100)


def _released(head: Head, has_written: bool) -> Head:
    if head.committed == head.started or head.holder is None or not has_written:
        return replace(head, holder=None)
    return replace(head, holder=None, abandoned=[*head.abandoned, head.started], needs_sweep=True)
