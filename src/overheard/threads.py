"""Sharing NumPy's work among the cores."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

from overheard.progress import report

Part = TypeVar("Part")
Result = TypeVar("Result")

_THREADS = min(os.cpu_count() or 1, 8)


class _BlasLimit:
    """The limit holds for the whole process, so the last thread to leave is the one to lift it."""

    def __init__(self) -> None:
        self._lock, self._holders, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._limit.enter_context(_pools().limit(limits=1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()


#: BLAS's own threads spin as they wait for each other. Beside any other busy process, that makes
#: a run of small products ten or twenty times slower than on one thread.
one_blas_thread = _BlasLimit()


def in_threads(
    work: Callable[[Part], Result], parts: Sequence[Part], task: str | None = None
) -> Iterator[Result]:
    """The result for each part, in order. NumPy and SciPy let other threads run meanwhile."""
    with one_blas_thread():
        if len(parts) < 2:
            yield from map(work, parts)
            return
        pool = ThreadPoolExecutor(_THREADS)
        try:
            for done, result in enumerate(pool.map(work, parts), 1):
                if task:
                    report(task, done, len(parts))
                yield result
        finally:
            pool.shutdown(cancel_futures=True)


@cache
def _pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
