"""Write rows as JSON Lines, or as CSV that is safe to open in a spreadsheet."""

from collections.abc import Iterable
from typing import IO, Literal

import polars as pl
import polars.selectors as cs

# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
# A text that has apostrophes there already gets one more, so that reading can always strip one.
_FORMULA = r"('*(?:\s*[=+\-@＝＋－＠]|[\t\r]))"

#: What CSV, which cannot tell an empty text from none, says for a repost of an unnamed post.
UNKNOWN_ORIGINAL = "unknown"


def as_written(cells: pl.Expr) -> pl.Expr:
    """Take back the apostrophes that ``write_rows`` put in a CSV file."""
    return cells.str.replace("^'" + _FORMULA, "$1")


def with_iso_times(rows: pl.DataFrame) -> pl.DataFrame:
    """Spell times in ISO 8601: in UTC, or with the offset of a column that has its own zone."""
    utc, spelling = cs.datetime(time_zone=["UTC", None]), "%Y-%m-%dT%H:%M:%S%.f"
    local = cs.datetime() - utc
    return rows.with_columns(utc.dt.to_string(f"{spelling}Z"), local.dt.to_string(f"{spelling}%:z"))


def as_text(rows: pl.DataFrame) -> pl.DataFrame:
    """Spell times in ISO 8601 and join lists with semicolons, for formats that have only cells."""
    return with_iso_times(rows).with_columns(cs.list().cast(pl.List(pl.String)).list.join("; "))


def write_rows(
    batches: Iterable[pl.DataFrame], out: IO[bytes], format: Literal["jsonl", "csv"]
) -> None:
    """Write the batches, which share their columns, as one UTF-8 file."""
    for number, rows in enumerate(batches):
        if format == "jsonl":
            text = with_iso_times(rows).write_ndjson()
        else:
            inert = as_text(rows).with_columns(cs.string().str.replace("^" + _FORMULA, "'$1"))
            text = inert.write_csv(include_header=number == 0)
        out.write(text.encode())
