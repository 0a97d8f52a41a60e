"""A report as files. In each, what users wrote stays text."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any

import polars as pl
import polars.selectors as cs
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from overheard.formatting import write_rows

_MOST_SHEET_ROWS = 1_048_575  # Excel's limit, less the header

_PAGES = Environment(
    loader=ChoiceLoader(
        [PackageLoader("overheard.reports", each) for each in ("templates", "static")]
    ),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def standalone_page(report: object) -> str:
    """The app's page for a ``StationReport``, with its styles inside it and no script."""
    return _PAGES.get_template("standalone.html").render(report=report)


def workbook(
    summary: Sequence[Sequence[Sequence[object]]], tables: Mapping[str, pl.DataFrame]
) -> bytes:
    """An Excel file that opens on a summary, followed by a sheet for each table that has rows.

    The summary is blocks of rows, and the first row of each block is its heading.
    """
    from xlsxwriter import Workbook

    out = BytesIO()
    inert = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with Workbook(out, inert) as book:
        first, line = book.add_worksheet("Summary"), 0
        first.add_write_handler(str, _write_text)
        for column, width in enumerate((36, 28, 18, 20, 80)):
            first.set_column(column, column, width, book.add_format({"align": "left"}))
        for heading, *block in summary:
            first.write_row(line, 0, heading, book.add_format({"bold": True}))
            for at, row in enumerate(block, line + 1):
                first.write_row(at, 0, row)
            line += len(block) + 2
        for name, rows in tables.items():
            if rows.is_empty() and name != "tracks":
                continue
            sheet = book.add_worksheet(name.title())
            sheet.add_write_handler(str, _write_text)
            rows.head(_MOST_SHEET_ROWS).write_excel(
                book,
                sheet,
                column_formats={cs.starts_with("love", "hate"): "0%"},
                column_widths={
                    column: 320 if kind == pl.String else 90 for column, kind in rows.schema.items()
                },
                float_precision=2,
                freeze_panes=(1, 0),
            )
    return out.getvalue()


def _write_text(sheet: Any, *cell: object) -> object:
    """Left to itself, XlsxWriter takes "{=...}" for a formula whatever the options."""
    return sheet.write_string(*cell)


def spreadsheet_csv(rows: pl.DataFrame) -> bytes:
    """CSV with a byte order mark, without which Excel misreads accents."""
    out = BytesIO()
    out.write("\N{BYTE ORDER MARK}".encode())
    write_rows([rows], out, "csv")
    return out.getvalue()
