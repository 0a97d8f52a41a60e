"""Keep what recent queries have needed, since a search is followed by its count and explanation."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from overheard.indexer.snapshot import Snapshot

T = TypeVar("T")


def remembered(
    snapshot: Snapshot, kind: Hashable, key: Hashable, compute: Callable[[], T], most: int = 200
) -> T:
    """Like ``Snapshot.memo`` for endless keys: past ``most`` of a ``kind``, all are dropped."""
    results = snapshot.memo(("remembered", kind), dict[Hashable, T])
    if (result := results.get(key)) is None:
        if len(results) >= most:
            results.clear()
        result = results[key] = compute()
    return result
