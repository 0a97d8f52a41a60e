"""Timing, and one way to print a ratio."""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

# A process's peak memory starts from its parent's, so a small one stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_maxrss / 1024, used.ru_utime + used.ru_stime)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    processor_seconds: float


def seconds(work: Callable[[], object], runs: int = 1) -> float:
    """The best wall-clock time of ``runs`` calls."""

    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(runs))


def python(*arguments: object) -> Cost:
    """The time and peak memory of a new Python process, whose output is dropped."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run([sys.executable, "-c", _LAUNCHER, *command], capture_output=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr.decode()}")
    return Cost(*map(float, done.stdout.split()))


def command(*arguments: object) -> Cost:
    """The cost of one ``overheard`` command."""
    return python("-m", "overheard", *arguments)


def compare(what: str, ours: float, theirs: float, rival: str) -> None:
    """Print both times and how many times faster we are."""
    print(f"{what}: {ours:.3g} s, {rival} {theirs:.3g} s: {theirs / ours:.2f} times", flush=True)
