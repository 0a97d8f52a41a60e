"""A large ingest on a cluster, together with any other workers that are loading it.

Each worker prepares shares: first of its own load, and then of those that the others offer. The
first to get the right to write commits all the loads that it knows, and tells their owners how they
fared. Evidence on names is thus weighed once, however the posts were split among the workers.
"""

import json
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from overheard.errors import InputError
from overheard.indexer.attribution import TASKS
from overheard.indexer.ingest import Tally
from overheard.indexer.loads import Load, take_in, version
from overheard.indexer.update import Update
from overheard.indexer.workers.farming import Farm, take_part
from overheard.indexer.workers.preparing import Prepared, Preparer
from overheard.progress import report
from overheard.storage.sharing import (
    PAUSE_SECONDS,
    BusyError,
    Crew,
    GoneError,
    SharedBackend,
    SharedWriter,
)

#: A worker does not wait for a load that is more than so many times its own.
_LARGEST_TAKEN = 4

_MESSAGES = ""


class Worker:
    """Sees one load through. It may be this worker that commits it, or another."""

    def __init__(self, backend: SharedBackend, crew: Crew, load: Load) -> None:
        self._backend, self._crew, self._own = backend, crew, load
        self._preparer = Preparer(backend, crew)
        self._resources = ExitStack()
        self._owners = {load.id: crew.name}  # of each load that has been offered
        self._untaken: list[str] = []
        self._prepared: list[Prepared] = []
        self._has_offered = False
        self._helped: set[str] = set()
        self._tallies: list[Tally] | None = None

    def run(self) -> list[Tally]:
        self._crew.announce(version=version(), load=self._own.id, shares=len(self._own.shares))
        with self._resources:
            self._prepare(self._own)
            while self._outcome() is None:
                is_offer_due = self._exchange()
                if self._untaken:
                    with suppress(GoneError):
                        load = Load.fetch(self._crew, self._untaken.pop())
                        self._prepare(self._resources.enter_context(closing(load)))
                elif is_offer_due or not self._commit():
                    self._help()
        self._crew.finish(self._own.id)
        return self._tallies or []

    def _peers(self) -> dict[str, dict[str, Any]]:
        others = self._crew.others().items()
        return {name: notes for name, notes in others if notes.get("version") == version()}

    def _exchange(self) -> bool:
        """Offer this load if a worker lacks it, note their offers, and say if one is to come."""
        others = {name: its for name, its in self._peers().items() if its["load"] != self._own.id}
        if others and not self._has_offered:
            self._own.offer(self._crew)
            self._crew.announce(has_offered=True)
            self._has_offered = True
        wanted = {
            name: its
            for name, its in others.items()
            if its["shares"] <= _LARGEST_TAKEN * len(self._own.shares)
        }
        for name, its in wanted.items():
            if its.get("has_offered") and its["load"] not in self._owners:
                self._owners[its["load"]] = name
                self._untaken.append(its["load"])
        return any(its["load"] not in self._owners for its in wanted.values())

    def _prepare(self, load: Load) -> None:
        def next_write(_: int) -> pl.DataFrame:
            with self._backend.read() as reader:
                return pl.DataFrame({"write": [reader.state.write + 1]})

        crew, count = self._crew, len(load.shares)
        ((_, write),) = crew.share(load.id, "number", 1, next_write)
        prepared = self._resources.enter_context(closing(Prepared(load, write.item())))
        self._exchange()
        results = crew.share(load.id, "share", count, partial(self._preparer, prepared))
        for done, (share, rows) in enumerate(results, 1):
            prepared.keep(share, rows)
            report("Preparing posts", done, count)
            self._exchange()
            is_own = load is self._own
            if self._outcome() if is_own else crew.has(_MESSAGES, self._owners[load.id]):
                crew.finish(load.id)
                return
        self._prepared.append(prepared)

    def _help(self) -> None:
        report("Waiting for another writer", 0)
        for notes in self._peers().values():
            if (loop := notes.get("loop")) and loop[1] not in self._helped:
                self._helped.add(loop[1])
                self._crew.finish(loop[0])
                take_part(self._crew, loop, TASKS)
        time.sleep(PAUSE_SECONDS)

    def _outcome(self) -> list[Tally] | None:
        if self._tallies is None:
            with suppress(GoneError):
                told = json.loads(self._crew.get(_MESSAGES, self._crew.name).item())
                self._tallies = list(map(_tally, told))
        return self._tallies

    def _commit(self) -> bool:
        """False if another process has the right to write."""
        try:
            with self._backend.write(wait=False) as writer:
                if self._outcome() is None:
                    self._prepared = list(filter(self._is_waiting, self._prepared))
                    self._write(writer)
        except BusyError:
            return False
        except InputError:
            if len(self._prepared) == 1:
                raise
            # Whose fault it is shows when each worker tries its own load alone.
            self._prepared = [each for each in self._prepared if each.load is self._own]
        return True

    def _is_waiting(self, prepared: Prepared) -> bool:
        id, crew = prepared.load.id, self._crew
        is_offered = crew.has(id, "manifest") and not crew.has(_MESSAGES, self._owners[id])
        return prepared.load is self._own or is_offered

    def _write(self, writer: SharedWriter) -> None:
        with closing(Update(writer, Farm(self._crew, self._own.id))) as update:
            ingests = {
                each.load.id: take_in(update, each.steps(writer), each.load.options, each.number)
                for each in self._prepared
            }
            update.commit()
        self._tallies = ingests[self._own.id].tallies
        # They are told before the right to write passes on, so that none commits a load again.
        workers = {name: notes["load"] for name, notes in self._peers().items()}
        for id, ingest in ingests.items():
            self._crew.finish(id)
            self._tell(self._owners[id], ingest.tallies)
            for name in {name for name in workers if workers[name] == id} - {self._owners[id]}:
                self._tell(name, list(map(_as_repeated, ingest.tallies)))

    def _tell(self, worker: str, tallies: list[Tally]) -> None:
        told = json.dumps([vars(tally) for tally in tallies])
        self._crew.put(_MESSAGES, worker, pl.DataFrame({"json": [told]}))


def _tally(told: dict[str, Any]) -> Tally:
    tally = Tally(**told)
    return replace(tally, left_out=Counter(tally.left_out), notes=tuple(tally.notes))


def _as_repeated(tally: Tally) -> Tally:
    """What the same file comes to for a worker that brought it second."""
    repeated = tally.repeated + tally.new + tally.changed
    return replace(tally, new=0, changed=0, deleted=0, no_artist=0, repeated=repeated)
