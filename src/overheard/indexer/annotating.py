"""The one loop that empties the stale queue.

Batches are annotated with no lock held, and each is saved together with the annotator's new
position. So an interrupted run keeps its finished batches, and several may run at once.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import partial

import polars as pl

from overheard.indexer.annotated import (
    Position,
    goal,
    position,
    prepared,
    summary_changes,
    summary_hashes,
)
from overheard.indexer.annotator import Annotate, annotator, annotators_for, columns_given
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.spool import by_text_size
from overheard.indexer.update import Update, updating
from overheard.progress import report
from overheard.records import IDENTITY, STORED_POST
from overheard.storage.interface import Backend, PostFilter
from overheard.threads import LOCAL, Workers

#: The places in the stale queue that one batch covers.
BATCH_POSTS = 10_000

Read = Callable[[], AbstractContextManager[Snapshot]]


class _OvertakenError(Exception):
    """Another process has moved this annotator's position."""


def catch_up(
    read: Read, columns: Iterable[str], wait: bool = True, workers: Workers = LOCAL
) -> None:
    """Store these columns for every post that the collection holds when this is called."""
    names, revision = annotators_for(columns), None
    while True:  # a summary that has changed puts more posts in the queue
        with read() as snapshot:
            behind = [
                name for name in names if position(snapshot.state, name) != goal(snapshot, name)
            ]
        if not behind or revision not in (None, snapshot.state.revision):
            return
        with suppress(_OvertakenError):
            for name in behind:
                _Run(read, name, wait).finish(workers)
            revision = snapshot.state.revision


class _Run:
    """Takes one annotator from its position to the end of the queue, as that is now."""

    def __init__(self, read: Read, name: str, wait: bool) -> None:
        self._read, self._name, self._wait = read, name, wait

    def finish(self, workers: Workers) -> None:
        with self._read() as snapshot:
            self._backend: Backend = snapshot.backend
            self._position, end = position(snapshot.state, self._name), self._end(snapshot)
            is_new = self._position.version != end.version
            stale = [] if is_new else summary_changes(snapshot, self._name)
            hashes = summary_hashes(snapshot, self._name) if is_new or stale else None
            start = 0 if is_new else self._position.done
            annotate = prepared(snapshot, self._name) if start < end.done else None
        if is_new or stale:
            with self._saving(end._replace(done=start)) as update:
                update.mark_stale(self._name, stale)
                if hashes is not None:
                    _save_hashes(update, self._name, hashes)
        if annotate is not None:
            work = partial(_differences, annotate)
            for (done, _), rows in workers.map(work, self._batches(start, end.done)):
                with self._saving(end._replace(done=done)) as update:
                    if not rows.is_empty():
                        update.writer.annotate_posts(rows, as_of=done)
                report(annotator(self._name).task, done - start, end.done - start)
        elif self._position.revision != end.revision:
            with self._saving(end._replace(done=start)):
                pass

    def _end(self, snapshot: Snapshot) -> Position:
        """It goes no further than the annotators whose columns it reads."""
        end = goal(snapshot, self._name)
        for name in set(annotators_for(annotator(self._name).reads)) - {self._name}:
            reached = position(snapshot.state, name)
            done = reached.done if reached.version == goal(snapshot, name).version else 0
            end = end._replace(done=min(end.done, done))
        return end

    def _batches(self, start: int, end: int) -> Iterator[tuple[int, pl.DataFrame]]:
        """The last place of each, and its posts. A long read would hold up an erasure."""
        columns = list(dict.fromkeys([*columns_given(self._name), "text"]))
        for first in range(start, end, BATCH_POSTS):
            last = min(first + BATCH_POSTS, end)
            with self._backend.read() as reader:
                parts = list(reader.posts(PostFilter(changed=range(first + 1, last + 1)), columns))
            if parts or last == end:
                yield last, pl.concat([STORED_POST.to_frame().select(columns), *parts])

    @contextmanager
    def _saving(self, reached: Position) -> Iterator[Update]:
        with updating(self._backend, self._wait) as update:
            if position(update.state, self._name) != self._position:
                raise _OvertakenError
            annotated = {**update.state.annotated, self._name: list(reached)}
            update.state = replace(update.state, annotated=annotated)
            yield update
        self._position = reached


def _differences(annotate: Annotate, batch: tuple[int, pl.DataFrame]) -> pl.DataFrame:
    """The identities and new columns of those posts whose stored answers differ."""
    _, posts = batch
    if posts.is_empty():
        return posts.select(IDENTITY)
    found = pl.concat(map(annotate, by_text_size(posts)))
    differs = pl.any_horizontal(posts[column.name].ne_missing(column) for column in found)
    return posts.select(IDENTITY).hstack(found).filter(differs)


def _save_hashes(update: Update, name: str, hashes: pl.DataFrame) -> None:
    others = update.writer.table("summaries").remove(pl.col("annotator") == name)
    own = hashes.select(annotator=pl.lit(name), group="group", rows="rows").sort("group")
    update.writer.put_table("summaries", pl.concat([others, own]))
