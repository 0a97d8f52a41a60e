"""The options that every ``eval`` command shares, and how its report is printed."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from overheard.cli.options import (
    Format,
)
from overheard.cli.output import print_rows, say

if TYPE_CHECKING:
    from overheard.eval.report import Report

ReportOption = Annotated[
    Path | None,
    typer.Option(
        "--report",
        metavar="FILE.html",
        help="Also write a self-contained page, with SVG, CSV and JSON in FILE_files.",
    ),
]
TableOption = Annotated[
    str | None,
    typer.Option("--table", metavar="NAME", help="Print only this table of the report."),
]


def print_report(
    report: Report,
    format: Format,
    page: Path | None = None,
    table: str | None = None,
    limit: int | None = None,
) -> None:
    """Print ``table``, or else what suits the format, and write the report to ``page`` if given.

    A terminal gets the findings, CSV the main table, and JSON Lines every row of every table, with
    the table's name in the field ``table``.
    """
    import polars as pl

    from overheard.eval.provenance import record_command

    if table is not None:
        tables = {table: report.table(table)}
    elif format == "csv":
        tables = dict(list(report.tables.items())[:1])
    else:
        tables = report.all_tables if format == "jsonl" else report.tables

    record_command(report, sys.argv[1:], outputs=("--report", "--run"))
    # The page comes first, so that a closed pipe cannot cost the user a long evaluation.
    written = report.write(page) if page else None
    for note in report.notes:
        say(note)
    for name, rows in tables.items():
        if format == "jsonl":
            rows = rows.select(pl.repeat(name, pl.len()).alias("table"), pl.all())
        elif format == "table":
            print()
        print_rows(rows, format, limit, title=name)
    if written:
        say(f"Wrote {written}")
