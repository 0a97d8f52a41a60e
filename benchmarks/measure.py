"""Timing, and one way to print a ratio."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def seconds(work: Callable[[], object], runs: int = 1) -> float:
    """The best wall-clock time of ``runs`` calls."""

    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(runs))


def python(*arguments: object) -> Cost:
    """The wall-clock time and peak memory of a new Python process, whose output is dropped."""
    command = [sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert process.stderr
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed:\n{errors.decode()}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def command(*arguments: object) -> Cost:
    """The cost of one ``overheard`` command."""
    return python("-m", "overheard", *arguments)


def compare(what: str, ours: float, theirs: float, rival: str) -> None:
    """Print both times and how many times faster we are."""
    print(f"{what}: {ours:.3g} s, {rival} {theirs:.3g} s: {theirs / ours:.2f} times", flush=True)
