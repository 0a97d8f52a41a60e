"""Rows go to standard output; messages and progress go to standard error."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from overheard.cli.options import Format
from overheard.progress import reporting_to

if TYPE_CHECKING:
    import polars as pl

    from overheard.indexer.ingest import Tally

# Posts can hold escape sequences and direction overrides, which a terminal would obey.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


def say(message: str) -> None:
    """Print one line for the user, apart from the rows."""
    print(_CONTROLS.sub(" ", message), file=sys.stderr)


def print_tallies(tallies: Iterable[Tally]) -> None:
    """Say what became of each file, and name every row that was skipped."""
    for tally in tallies:
        for problem in tally.bad_rows:
            say(f"Skipped: {problem}")
        say(str(tally))


def print_rows(
    rows: pl.DataFrame, format: Format, limit: int | None = None, title: str | None = None
) -> None:
    """Print ``rows``, or the first ``limit`` of them. Only a table shows the title."""
    from overheard.formatting import as_text, write_rows

    if limit is not None:
        rows = rows.head(min(limit, rows.height))
    if format == "table":
        _print_table(as_text(rows), title)
    else:
        sys.stdout.flush()
        write_rows([rows], sys.stdout.buffer, format)


def _print_table(rows: pl.DataFrame, title: str | None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: object) -> Text:
        shown = "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
        return Text(_CONTROLS.sub(" ", shown))

    # In a pipe nothing is wrapped, so that grep sees whole rows.
    console = Console(width=None if sys.stdout.isatty() else 1_000_000)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, dtype in rows.schema.items():
        table.add_column(
            cell(name), justify="right" if dtype.is_numeric() else "left", overflow="fold"
        )
    for row in rows.iter_rows():
        table.add_row(*map(cell, row))
    if title:
        console.print(cell(title), style="bold")
    console.print(table)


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
            tasks[task] = bars.add_task(_CONTROLS.sub(" ", task), total=total)
        bars.update(tasks[task], completed=done, total=total)

    with bars, reporting_to(draw):
        yield
