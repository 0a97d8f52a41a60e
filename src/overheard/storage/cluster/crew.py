"""Workers that share out steps among themselves, with no one in charge.

A worker takes a share by creating its entry on the board. It beats in the roll of workers, and once
it has been struck off for silence, another replaces that entry at the version that it read.
"""

import threading
import time
import uuid
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from typing import Any

import polars as pl

from overheard.errors import UnavailableError
from overheard.storage.cluster import lease
from overheard.storage.cluster.board import Board
from overheard.storage.cluster.connection import Connection, Json
from overheard.storage.cluster.head import Head, current_head
from overheard.storage.cluster.patches import ClusterPatch, patching
from overheard.storage.cluster.slicing import bounds
from overheard.storage.interface import PostFilter
from overheard.storage.sharing import PAUSE_SECONDS, BusyError, ChangedError, GoneError, Work
from overheard.threads import in_threads

_ROLL = "workers"
_PIECE_BYTES = 600_000  # in Base64, under the 1 MB that nginx takes by default


class ClusterCrew:
    def __init__(self, connection: Connection, head: Head) -> None:
        self.name = uuid.uuid4().hex
        self._connection, self._head = connection, head
        self._board = Board(connection, head)
        self._notes: Json = {"beats": 0}
        self._first_beats: dict[str, int] = {}
        self._finished: set[str] = set()
        self._silence = lease.Silence()
        self._announcing = threading.Lock()
        self._left = threading.Event()
        self.announce()
        threading.Thread(target=self._keep_beating, daemon=True).start()

    def announce(self, **notes: Any) -> None:
        with self._announcing:
            if not self._left.is_set():
                self._notes |= {**notes, "beats": self._notes["beats"] + 1}
                self._change_roll(lambda others: {**others, self.name: self._notes})

    def others(self) -> dict[str, Json]:
        living = self._living(self._board.get(_ROLL).content).items()
        return {name: its for name, its in living if its["beats"] > self._first_beats[name]}

    def is_alone(self) -> bool:
        return not self._living(self._board.get(_ROLL).content)

    def put(self, job: str, key: str, rows: pl.DataFrame) -> None:
        file = rows.write_ipc(None, compression="zstd").getbuffer()
        first, *rest = (
            b64encode(file[start : start + _PIECE_BYTES]).decode()
            for start in range(0, len(file), _PIECE_BYTES)
        )
        # The first piece goes last, and names the others, so that a reader finds all or none.
        ids = [uuid.uuid4().hex for _ in rest]
        for id, piece in zip(ids, rest, strict=True):
            self._board.put(id, job, {"piece": piece})
        self._board.put(f"{job}.{key}", job, {"piece": first, "rest": ids})

    def has(self, job: str, key: str) -> bool:
        return "piece" in (self._board.get(f"{job}.{key}").content or ())

    def get(self, job: str, key: str) -> pl.DataFrame:
        if (rows := self._rows(self._board.get(f"{job}.{key}").content)) is None:
            raise GoneError(key)
        return rows

    def share(
        self, job: str, step: str, count: int, work: Work, wait: bool = True
    ) -> Iterator[tuple[int, pl.DataFrame]]:
        def attempt(number: int) -> pl.DataFrame | None:
            key = f"{step}.{number}"
            entry = self._board.get(f"{job}.{key}")
            if entry.content and "piece" in entry.content:
                if not wait or (rows := self._rows(entry.content)) is not None:
                    return rows if wait else None
            elif entry.content and self._is_another(entry.content["worker"]):
                return None
            if not self._board.put(f"{job}.{key}", job, {"worker": self.name}, entry):
                return None
            try:
                rows = work(number)
            except (BusyError, ChangedError):  # its own claim does not hinder another attempt
                return None
            except GoneError:  # this worker lives on, so it must give the share back
                self._board.put(f"{job}.{key}", job, {})
                raise
            self.put(job, key, rows)
            return rows

        pending = list(range(count))
        while pending:
            tried, pending = pending, []
            for number, rows in zip(tried, in_threads(attempt, tried), strict=True):
                if rows is not None:
                    yield number, rows
                elif wait:
                    pending.append(number)
            if pending == tried:
                time.sleep(PAUSE_SECONDS)

    def finish(self, job: str) -> None:
        self._finished.add(job)

    def patch(self) -> AbstractContextManager[ClusterPatch]:
        return patching(self._connection, self._head)

    def bounds(self, where: PostFilter, size: int) -> pl.DataFrame:
        head = current_head(self._connection, self._head).head
        return bounds(self._connection, head, where, size)

    def close(self) -> None:
        """Leave, and tidy up. A worker that cannot is struck off in time."""
        with self._announcing, suppress(UnavailableError):
            self._left.set()
            others = self._change_roll(lambda others: others)
            self._board.clear(self._finished, is_deserted=not others)

    def _rows(self, first: Json | None) -> pl.DataFrame | None:
        if first is None or "piece" not in first:
            return None
        pieces = [first, *(self._board.get(id).content for id in first["rest"])]
        if None in pieces:
            return None
        return pl.read_ipc(b"".join(b64decode(each["piece"]) for each in pieces if each))

    def _is_another(self, worker: str) -> bool:
        return worker in self._living(self._board.get(_ROLL).content)

    def _living(self, roll: Json | None) -> dict[str, Json]:
        others = {name: notes for name, notes in (roll or {}).items() if name != self.name}
        for name, notes in others.items():
            self._first_beats.setdefault(name, notes["beats"])
        is_dead = self._silence.is_too_long
        return {name: notes for name, notes in others.items() if not is_dead(name, notes["beats"])}

    def _change_roll(self, changed: Callable[[dict[str, Json]], Json]) -> Json:
        while True:
            entry = self._board.get(_ROLL)
            roll = changed(self._living(entry.content))
            if self._board.put(_ROLL, "", roll, entry):
                return roll

    def _keep_beating(self) -> None:
        while not self._left.wait(lease.LEASE_SECONDS / 10):
            with suppress(UnavailableError):
                self.announce()
