"""The costly loops of a commit, in which the workers that wait for it take part."""

import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Protocol

import polars as pl

from overheard.progress import report
from overheard.storage.sharing import Crew, GoneError, Work
from overheard.threads import in_threads

#: Takes one part's ``text`` and ``spans``, and then the frames that all parts have in common.
Task = Callable[..., pl.DataFrame]


class Parts(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, number: int, /) -> pl.DataFrame: ...


class Farm:
    """With no ``crew``, all is done in this process. ``job`` says how long inputs are kept."""

    def __init__(self, crew: Crew | None = None, job: str = "") -> None:
        self._crew, self._job = crew, job

    def map(
        self,
        task: Task,
        parts: Parts,
        *common: pl.DataFrame,
        here: Work | None = None,
        title: str | None = None,
    ) -> Iterator[tuple[int, pl.DataFrame]]:
        """Each part's number and result, in any order. ``here`` is this process's faster way."""
        work, count, crew = here or (lambda n: task(parts[n], *common)), len(parts), self._crew
        if crew is None or count < 2 or not crew.others():
            yield from enumerate(in_threads(work, range(count), title))
            return
        step = uuid.uuid4().hex
        for number, frame in enumerate(common):
            crew.put(self._job, f"{step}.common.{number}", frame)
        for number in range(count):
            crew.put(self._job, f"{step}.part.{number}", parts[number].select("text", "spans"))
        crew.announce(loop=[self._job, step, task.__name__, count, len(common)])
        for done, result in enumerate(crew.share(self._job, step, count, work), 1):
            if title:
                report(title, done, count)
            yield result
        crew.announce(loop=None)


def take_part(crew: Crew, loop: list[Any], tasks: Mapping[str, Task]) -> None:
    """Do what nobody has taken of the ``loop`` that another worker has announced."""
    job, step, name, count, in_common = loop
    with suppress(GoneError):
        common = [crew.get(job, f"{step}.common.{number}") for number in range(in_common)]

        def work(number: int) -> pl.DataFrame:
            return tasks[name](crew.get(job, f"{step}.part.{number}"), *common)

        list(crew.share(job, step, count, work, wait=False))
