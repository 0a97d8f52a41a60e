"""Delete the documents that writes have retired or abandoned."""

from dataclasses import replace
from functools import partial

import polars as pl

from overheard.storage.cluster.bulk import Bulk
from overheard.storage.cluster.connection import Connection
from overheard.storage.cluster.head import Head
from overheard.storage.cluster.indexes import in_paths, refresh
from overheard.storage.cluster.layout import HEAD
from overheard.storage.cluster.paging import Wanted, pages, search
from overheard.storage.cluster.results import erase_results

#: How long, at least, readers may go on using the documents that a write has retired.
GRACE_SECONDS = 600.0


def with_sweep_due(head: Head, now: float, at_once: bool) -> Head:
    """Decide what a commit lets go. A wrong clock can only shorten or lengthen the grace."""
    if not at_once and now < head.sweep_after:
        return head
    swept = head.committed if at_once else head.to_sweep
    return replace(
        head,
        swept=swept,
        to_sweep=head.committed,
        sweep_after=now + GRACE_SECONDS,
        needs_sweep=True,
    )


def sweep(connection: Connection, bulk: Bulk, head: Head) -> None:
    """Safe at any time after ``head`` is committed, with the lease or without."""
    if not head.needs_sweep or not (head.swept or head.abandoned):
        return
    indexes, changed = [*head.indexes.values(), head.index(HEAD)], set()
    refresh(connection, indexes)  # what was abandoned may never have been searchable
    for path in in_paths(indexes):
        fetch = partial(search, connection, path, wanted=Wanted(meta={"_index": pl.String}))
        for found in pages(head.dead(), fetch):
            for (index,), own in found.group_by("_index"):
                bulk.delete(str(index), own)
                changed.add(str(index))
    bulk.drain()
    refresh(connection, changed)
    erase_results(connection, head)
