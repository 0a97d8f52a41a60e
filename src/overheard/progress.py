"""How long work reports its progress. The library never prints; the command line draws bars."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

#: Called with what is being done, how many items are done, and their total if it is known.
Listener = Callable[[str, int, int | None], None]

_listener: ContextVar[Listener | None] = ContextVar("progress", default=None)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    """Send the progress of everything done inside the block to ``listener``.

    It is called with the task, the number of items done, and their total or ``None``.

    >>> with reporting_to(print):
    ...     report("Tagging", 10, 40)
    Tagging 10 40
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(task: str, done: int, total: int | None = None) -> None:
    """Tell the listener, if there is one, how far ``task`` has come."""
    if listener := _listener.get():
        listener(task, done, total)
