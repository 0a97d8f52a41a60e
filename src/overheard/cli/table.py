"""Rows as a table for people to read."""

from __future__ import annotations

import re
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

# Posts can hold escape sequences and direction overrides, which a terminal would obey.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")

#: Rich fits rows to the terminal, but takes a second for a few thousand of them.
_MOST_ROWS_TO_WRAP = 500
#: One very long cell must not pad every other row.
_WIDEST_COLUMN = 160


def printable(text: str) -> str:
    """``text`` on one line, with nothing that a terminal would act on."""
    return _CONTROLS.sub(" ", text)


def print_table(rows: pl.DataFrame, title: str | None) -> None:
    """In a pipe nothing is wrapped, so that grep sees whole rows."""
    columns = [[printable(column.name), *_cells(column)] for column in rows]
    are_numbers = [dtype.is_numeric() for dtype in rows.dtypes]
    is_wrapped = sys.stdout.isatty() and rows.height <= _MOST_ROWS_TO_WRAP
    (_print_wrapped if is_wrapped else _print_aligned)(columns, are_numbers, printable(title or ""))


def _cells(column: pl.Series) -> list[str]:
    shown = "{:.3f}".format if column.dtype.is_float() else lambda value: printable(str(value))
    return ["" if value is None else shown(value) for value in column.to_list()]


def _print_aligned(columns: list[list[str]], are_numbers: list[bool], title: str) -> None:
    widths = [min(max(map(len, cells)), _WIDEST_COLUMN) for cells in columns]
    layout = "   ".join(
        f"{{:{'>' if is_number else '<'}{width}}}"
        for is_number, width in zip(are_numbers, widths, strict=True)
    )
    header, *lines = (layout.format(*row).rstrip() for row in zip(*columns, strict=True))
    rule = "─" * (sum(widths) + 3 * (len(widths) - 1))
    print("\n".join([*filter(None, [title]), header, rule, *lines]))


def _print_wrapped(columns: list[list[str]], are_numbers: list[bool], title: str) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    header, *lines = zip(*columns, strict=True)
    for name, is_number in zip(header, are_numbers, strict=True):
        table.add_column(Text(name), justify="right" if is_number else "left", overflow="fold")
    for row in lines:
        table.add_row(*map(Text, row))
    console = Console()
    if title:
        console.print(Text(title), style="bold")
    console.print(table)
