"""Map work over batches, on this machine's cores or on any other ``Executor``."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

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


class Workers(NamedTuple):
    """Makes an executor, and says how many batches that works on at once."""

    executor: Callable[[], Executor]
    size: int

    def map(
        self, work: Callable[[Part], Result], parts: Iterable[Part]
    ) -> Iterator[tuple[Part, Result]]:
        """Each part with its result, in order. Unlike ``Executor.map``, it reads little ahead."""
        running: deque[tuple[Part, Future[Result]]] = deque()
        with one_blas_thread(), self.executor() as executor:
            try:
                for part in parts:
                    running.append((part, executor.submit(work, part)))
                    if len(running) > self.size:
                        part, future = running.popleft()
                        yield part, future.result()
                while running:
                    part, future = running.popleft()
                    yield part, future.result()
            finally:
                for _, future in running:
                    future.cancel()


#: Threads will do, since NumPy, SciPy and Polars let other threads run meanwhile.
LOCAL = Workers(partial(ThreadPoolExecutor, _THREADS), _THREADS)


def in_threads(
    work: Callable[[Part], Result], parts: Sequence[Part], task: str | None = None
) -> Iterator[Result]:
    """The result for each part, in order."""
    if len(parts) < 2:
        with one_blas_thread():
            yield from map(work, parts)
        return
    for done, (_, result) in enumerate(LOCAL.map(work, parts), 1):
        if task:
            report(task, done, len(parts))
        yield result


@cache
def _pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
