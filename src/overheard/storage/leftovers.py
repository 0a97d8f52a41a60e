"""Make sure that the folders which an erasure has superseded are gone from this machine."""

import time
from collections.abc import Callable
from pathlib import Path

from overheard.errors import UnavailableError

#: How long another writer may take, after its commit, to delete what it has superseded.
_TIDYING_SECONDS = 1.0


def confirm_deleted(superseded: Callable[[], list[Path]]) -> None:
    """Raise unless ``superseded`` soon lists nothing."""
    deadline = time.monotonic() + _TIDYING_SECONDS
    while left := superseded():
        if time.monotonic() > deadline:
            raise UnavailableError(
                "The posts are gone from every answer, but not erased: their words may still be in "
                f"{', '.join(map(str, left))}, which this user cannot delete. Have its owner do so."
            )
        time.sleep(0.05)
