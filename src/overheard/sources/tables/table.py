"""Rows with one column of text for each field of a kind, and counts of those left out."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import polars as pl

from overheard.records import NAMES, Batch, conform
from overheard.sources.io.row_log import RowLog, quoted
from overheard.sources.layouts.layout import PLAIN, Layout
from overheard.sources.options import MAX_NAME_CHARS
from overheard.sources.tables.cells import json_object, member
from overheard.sources.tables.columns import Kind

_NOT_SHOWN = r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]"
_UNTIDY = r"[^ -~]|^ | $|  |^$"


@dataclass(slots=True)
class Table:
    """A bounded run of a file's rows.

    ``rows`` has a column for each field (text, or a list of text), ``others`` with the remaining
    columns as a JSON object, and ``line``. The tables of one file share their ``row_log``.
    """

    kind: Kind
    rows: pl.DataFrame
    format: str
    row_log: RowLog
    headers: dict[str, str] = field(default_factory=dict)  # of the fields that the file has
    layout: Layout = PLAIN
    native: bool = False  # in a platform's own format, so that its ids are the platform's
    delimited: bool = False  # from CSV, so its numbers may have any decimal mark

    def reject(self, condition: pl.Expr, problem: str, column: str | None = None) -> None:
        """Treat as bad the rows that meet the condition, showing their value in ``column``."""
        bad = self.rows.select(condition.fill_null(False)).to_series()
        if not bad.any():
            return
        for line, value in self.rows.filter(bad).select("line", shown=column or "line").rows():
            self.row_log.bad(line, f"{column} {quoted(value)} {problem}" if column else problem)
        self.rows = self.rows.filter(~bad)
        self.row_log.settle(self.rows.height, column)

    def leave_out(self, condition: pl.Expr, reason: str) -> None:
        """Drop on purpose the rows that meet the condition, and count them."""
        unwanted = self.rows.select(condition.fill_null(False)).to_series()
        if count := int(unwanted.sum()):
            self.row_log.left_out[reason] += count
            self.rows = self.rows.filter(~unwanted)

    def withdraw(self, condition: pl.Expr, reason: str) -> None:
        """Likewise, for rows of which a stored copy must go too. ``batch`` sets them apart."""
        marked = pl.col("withdrawn").fill_null(pl.when(condition).then(pl.lit(reason)))
        self.rows = self.rows.with_columns(marked)

    def keep(self, *names: str) -> None:
        """Add these columns to ``others``."""
        if names:
            others = pl.col("others").str.slice(1).str.strip_suffix("}")
            members = (member(name, pl.col(name)) for name in names)
            self.rows = self.rows.with_columns(others=json_object(others, *members))

    def tidy(self) -> None:
        """Give names one spelling, and refuse any that is too long."""
        for each in self.kind.fields:
            if each.name in self.headers and not each.verbatim:
                values, length = self.rows[each.name], pl.element().str.len_chars()
                self.rows = self.rows.with_columns((_tidy_lists if each.many else tidied)(values))
                column = pl.col(each.name)
                longest = (
                    column.list.eval(length).list.max() if each.many else column.str.len_chars()
                )
                problem = f"its {each.name} is over {MAX_NAME_CHARS:,} characters long"
                self.reject((longest > MAX_NAME_CHARS) & (not each.former), problem)

    def batch(self, schema: pl.Schema) -> Batch:
        """The rows in a schema of ``records``, with what was passed over since the last batch."""
        log, withdrawn = self.row_log, None
        if "withdrawn" in self.rows.columns and self.rows["withdrawn"].count():
            withdrawn = conform(self.rows.drop_nulls("withdrawn"), schema)
            for reason in self.rows["withdrawn"].drop_nulls().unique(maintain_order=True):
                self.leave_out(pl.col("withdrawn") == reason, reason)
        about = log.origin, self.format, *log.drain(), self.native, log.columns
        return Batch(
            conform(self.rows, schema), *about, (*log.notes.values(),), withdrawn=withdrawn
        )


def schema_of(kind: Kind) -> pl.Schema:
    """The columns of a table: its fields, other columns as a JSON object, and the line."""
    fields = {each.name: NAMES if each.many else pl.String() for each in kind.fields}
    return pl.Schema({**fields, "others": pl.String(), "line": pl.Int64()})


def joined(tables: Iterable[Table]) -> Table:
    """Put tables together, under the format and row_log of the last that has rows."""
    parts = list(tables)
    last = next((table for table in reversed(parts) if table.rows.height), parts[-1])
    headers = {name: header for table in parts for name, header in table.headers.items()}
    return replace(last, rows=pl.concat(table.rows for table in parts), headers=headers)


def tidied(names: pl.Series) -> pl.Series:
    """Names with composed accents and single spaces, and null for none."""
    # One long text is quicker to search. In it, a padded or empty name shows as two spaces.
    if not (" " + names.str.join(" ") + " ").str.contains("[^ -~]|  ").item():
        return names
    untidy = names.str.contains(_UNTIDY).arg_true()
    cleaned = (
        names.gather(untidy)
        .str.replace_all(_NOT_SHOWN, "")
        .str.replace_all(r"\s+", " ")
        .str.strip_chars()
        .str.normalize("NFC")
        .replace("", None)
    )
    return names.clone().scatter(untidy, cleaned)


def _tidy_lists(lists: pl.Series) -> pl.Series:
    items = lists.explode(empty_as_null=False)
    tidy = tidied(items)
    if tidy.null_count() == 0 and tidy.equals(items):
        return lists
    if (lists.list.len() == 1).all():
        return pl.select(pl.list(pl.lit(tidy)).list.drop_nulls().alias(lists.name)).to_series()
    each = pl.element().map_batches(tidied, pl.String, is_elementwise=True)
    return lists.list.eval(each).list.drop_nulls()
