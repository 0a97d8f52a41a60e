"""Rows go to standard output; messages and progress go to standard error."""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

from overheard.cli.options import Format
from overheard.cli.table import print_table, printable
from overheard.messages import counted
from overheard.progress import reporting_to

if TYPE_CHECKING:
    import polars as pl

    from overheard.indexer.ingest import Tally


#: What a terminal would act on: control characters but tabs and newlines, and direction overrides.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class _Terminal(io.BufferedWriter):
    """Shows control characters as JSON spells them, so that a post cannot command the terminal."""

    def write(self, content: Any, /) -> int:
        text = bytes(content).decode(errors="replace")
        super().write(_CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode())
        self.flush()
        return len(content)


def standard_output() -> IO[bytes]:
    """Where rows go. A file or a pipe gets every text exactly as it is."""
    if not sys.stdout.isatty():
        return sys.stdout.buffer
    return _Terminal(io.FileIO(sys.stdout.fileno(), "w", closefd=False))


def say(message: str) -> None:
    """Print one line for the user, apart from the rows."""
    print(printable(message), file=sys.stderr)


def print_tallies(tallies: Iterable[Tally]) -> None:
    """Say what became of each file, and name every row that was skipped."""
    for tally in tallies:
        for problem in tally.bad_rows:
            say(f"Skipped: {problem}")
        say(str(tally))
        for line in tally.details:
            say(f"  {line}")
        if (rows := tally.first_rows) is not None and rows.height:
            from overheard.formatting import as_text

            filled = [each for each in as_text(rows) if (each.cast(str) != "").any()]
            print_table(as_text(rows).select(filled), None)


def print_rows(
    rows: pl.DataFrame, format: Format, limit: int | None = None, title: str | None = None
) -> None:
    """Print ``rows``, or the first ``limit`` of them. Only a table shows the title."""
    from overheard.formatting import as_text, write_rows

    if limit is not None:
        rows = rows.head(min(limit, rows.height))
    if format == "table":
        print_table(as_text(rows), title)
    else:
        sys.stdout.flush()
        write_rows([rows], standard_output(), format)


@contextmanager
def progress_bars() -> Iterator[None]:
    """Draw the progress of the work inside the block, if someone is watching."""
    if not sys.stderr.isatty():
        yield
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn

    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    tasks: dict[str, TaskID] = {}

    def draw(task: str, done: int, total: int | None) -> None:
        if task not in tasks:
            tasks[task] = bars.add_task(printable(task), total=total)
        bars.update(tasks[task], completed=done, total=total)

    with bars, reporting_to(draw):
        yield


def print_found(artists: list[str]) -> None:
    """Say how many artists were found in the posts, and name the first few."""
    if artists:
        named = ", ".join(artists[:5]) + (", ..." if len(artists) > 5 else ".")
        say(f"Found {counted(len(artists), 'artist')} in the posts: {named}")
