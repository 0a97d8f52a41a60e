"""Keep what recent queries have needed, since a search is followed by its count and explanation."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from overheard.indexer.view import View

T = TypeVar("T")


def remembered(
    view: View, kind: Hashable, key: Hashable, compute: Callable[[], T], most: int = 200
) -> T:
    """Like ``View.memo`` for endless keys: past ``most`` of a ``kind``, all are dropped."""
    results = view.memo(("remembered", kind), dict[Hashable, T])
    if (result := results.get(key)) is None:
        if len(results) >= most:
            results.clear()
        result = results[key] = compute()
    return result
