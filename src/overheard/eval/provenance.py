"""How a report was made: the call, and checksums of what went into it."""

import hashlib
import os
import shlex
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import polars as pl

from overheard.eval.report import Report
from overheard.indexer.snapshot import Snapshot
from overheard.messages import without_login
from overheard.records import ALL_TERMS


def record(
    snapshot: Snapshot, report: Report, method: str, arguments: Mapping[str, object]
) -> Report:
    """Note in ``report`` that this method of a collection made it."""
    given = {name: value for name, value in arguments.items() if value is not None}
    shown = ", ".join(f"{name}={_shown(value)}" for name, value in given.items())
    report.command = f"collection.{method}({shown})"
    report.inputs = {"the artists' documents": _documents_checksum(snapshot), **checksums(given)}
    report.mode = snapshot.backend.mode
    return report


def record_command(report: Report, arguments: Sequence[str], outputs: Sequence[str]) -> None:
    """Note a command line without its passwords, and the checksums of the files that it names.

    The values of the options in ``outputs`` are not inputs, even if such files exist.
    """
    words = list(map(without_login, arguments))
    report.command = shlex.join(["overheard", *words]).encode(errors="replace").decode()
    split = [
        part for word in words for part in (word.split("=", 1) if word[:2] == "--" else [word])
    ]
    given = (word for option, word in pairwise(split) if option not in outputs)
    report.inputs |= checksums({word: word for word in given if os.path.isfile(word)})  # noqa: PTH113


def _shown(value: object) -> str:
    plain = os.fspath(value) if isinstance(value, os.PathLike) else value
    return repr(plain) if isinstance(plain, str | int) else f"<{type(value).__name__}>"


def checksums(sources: Mapping[str, object]) -> dict[str, str]:
    """The SHA-256 of each file by its path, and of each Polars frame by its key."""
    sums = {}
    for name, source in sources.items():
        if isinstance(source, pl.DataFrame):
            sums[name] = hashlib.sha256(source.write_ndjson().encode()).hexdigest()
        elif isinstance(source, Mapping):
            sums |= checksums(source)
        elif isinstance(source, str | os.PathLike):
            path = Path(source)
            for each in filter(Path.is_file, sorted(path.iterdir()) if path.is_dir() else [path]):
                with each.open("rb") as file:
                    sums[str(each)] = hashlib.file_digest(file, "sha256").hexdigest()
    return sums


def _documents_checksum(snapshot: Snapshot) -> str:
    """The SHA-256 of every artist's term counts, which is the same on every engine."""
    matrix = snapshot.matrix(ALL_TERMS)
    counts = matrix.counts.sorted_indices()
    digest = hashlib.sha256("\n".join([*matrix.artists, "", *matrix.terms]).encode())
    for array in (counts.indptr, counts.indices, counts.data):
        digest.update(array.astype("<i8").tobytes())
    return digest.hexdigest()
