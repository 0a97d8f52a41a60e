"""Any file of rows, as tables with one column of text for each field of a kind.

WORKS = Kind("works", [Field("composer", "name", required=True), Field("title", "work")])
table = read_table(path, WORKS, options)
table.reject(pl.col("composer").is_null(), "has no composer")
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import polars as pl

from overheard.errors import InputError
from overheard.formatting import as_written
from overheard.sources.frames import in_memory
from overheard.sources.io.files import File, open_files
from overheard.sources.io.row_log import RowLog, WrongKindError, quoted
from overheard.sources.layouts.layout import PLAIN, own_layouts
from overheard.sources.options import BATCH_BYTES, BATCH_ROWS, ReadOptions, Source
from overheard.sources.tables import json_records, lines, workbooks
from overheard.sources.tables.arranging import Arranger
from overheard.sources.tables.cells import Cells, Records
from overheard.sources.tables.columns import Kind, Numbered
from overheard.sources.tables.delimited import Delimited
from overheard.sources.tables.headers import (
    HEADER_ROWS,
    Header,
    find_header,
    fitness,
    is_export,
    known,
)
from overheard.sources.tables.hits import hits_in, saved_tables
from overheard.sources.tables.nesting import find_records
from overheard.sources.tables.table import Table, joined, schema_of

_DOCUMENT = re.compile(r"\s*(?:%PDF-|\{\\rtf|<\?xml|<!doctype|<(\w+)[ >].*?</\1>)", re.I | re.S)


def read_tables(source: Source, kind: Kind, options: ReadOptions, *others: Kind) -> Iterator[Table]:
    """Yield at least one table for each file. A folder's files of other kinds yield empty ones.

    A file in a known format of one of the ``others`` is read as that kind instead.
    """
    is_asked = any(name == kind.fields[0].name for name, _ in options.columns)
    kinds = [kind] if is_asked else [kind, *others]
    if not isinstance(source, str | os.PathLike):
        held = in_memory(source, kind, options)
        if isinstance(held, File):
            yield from finished(_read(held, kinds))
        else:
            row_log = RowLog("the data frame", options.skip_bad, "row")
            yield from finished(_arranged(_typed([held]), "data frame", kinds, options, row_log))
        return
    refusal: InputError | None = InputError(f"{source}: holds no files of {kind.name}.")
    for file in open_files(source, options):
        try:
            yield from finished(_read(file, kinds))
            refusal = None
        except WrongKindError as error:
            if not file.found:
                raise
            refusal = refusal and error
            yield Table(kind, schema_of(kind).to_frame(), "passed over", RowLog(file.origin))
    if refusal:
        raise refusal


def read_table(source: Source, kind: Kind, options: ReadOptions) -> Table:
    """Read a small source whole. Use ``read_tables`` where messages must name a folder's file."""
    tables = list(read_tables(source, kind, options))
    logs = list({id(table.row_log): table.row_log for table in tables}.values())
    whole = joined(tables)
    if len(logs) > 1:
        whole.row_log = RowLog(str(source), options.skip_bad)
        for row_log in logs:
            whole.row_log.left_out += row_log.left_out
            whole.row_log.bad_rows += row_log.bad_rows
    return whole


def record_tables(
    records: Iterable[Numbered], format: str, kind: Kind, row_log: RowLog
) -> Iterator[Table]:
    """Tables of records that a service's reader has put under the kind's field names."""
    return finished(Arranger(kind, ReadOptions(), row_log, format, trusted=True).tables(records))


def _gathered(tables: Iterable[Table]) -> Iterator[Table]:
    """Join a file's blocks into large batches, since an ingest has a fixed cost for each."""
    parts: list[Table] = []
    rows = size = 0.0
    for table in tables:
        if parts and (
            table.row_log is not parts[0].row_log
            or rows + table.rows.height > BATCH_ROWS
            or size > BATCH_BYTES
        ):
            yield joined(parts)
            parts, rows, size = [], 0, 0
        parts.append(table)
        rows, size = rows + table.rows.height, size + table.rows.estimated_size()
    if parts:
        yield joined(parts)


def finished(tables: Iterable[Table]) -> Iterator[Table]:
    """Arranged tables, tidied and in batches of a good size."""
    for whole in _gathered(tables):
        for offset in range(0, whole.rows.height or 1, BATCH_ROWS):
            table = replace(whole, rows=whole.rows.slice(offset, BATCH_ROWS).rechunk())
            table.tidy()
            yield table


def _read(file: File, kinds: Sequence[Kind]) -> Iterator[Table]:
    kind, options, row_log = kinds[0], file.options, file.row_log
    if workbooks.is_parquet(file):
        row_log.unit = "row"
        return _arranged(_typed(workbooks.parquet_frames(file)), "Parquet", kinds, options, row_log)
    if workbooks.is_workbook(file):
        return _workbook(file, kinds)
    if not file.head.strip() and len(file.first_chunk) < 2**20:
        return iter([Table(kind, schema_of(kind).to_frame(), "empty file", row_log)])
    for layout, each in known(kinds, options):
        if layout.line and lines.starts_with(file, layout.line):
            arranger = Arranger(each, options, row_log, file.described(layout.name), layout)
            return iter([arranger.table(lines.matched(file, layout.line))])
    is_json, own = json_records.is_json(file), own_layouts(options.layouts)
    first = json_records.first_records(file) if is_json and own else []
    for each in () if any(layout.fits(layout.sample(first)) for layout in own) else kinds:
        if found := each.recognise(file):
            arranger = Arranger(each, options, row_log, file.described(found[0]), trusted=True)
            return arranger.tables(found[1])
    if is_json:
        return _json(file, kinds)
    if file.head.count("\0", 0, 1000) > min(len(file.head) / 4, 20):
        raise WrongKindError(
            f"{file.origin}: not a text file, a workbook or Parquet. "
            "If it is text, name its encoding with --encoding."
        )
    if _DOCUMENT.match(file.head):
        raise WrongKindError(
            f"{file.origin}: XML, HTML, PDF and RTF cannot be read. Save it as CSV or JSON."
        )
    delimited = Delimited(file, kinds)
    header, frames, format = delimited.header, delimited.frames(), delimited.format
    if kind.listed and lines.is_list(file, delimited, kind):
        header = header._replace(place=-1, names=[kind.fields[0].name])
        frames, format = lines.items(file), "list"
    runs = (_below(header, *frame, kind) for frame in frames)
    tables = _arranged(runs, format, kinds, options, row_log, header)
    return (replace(t, format=file.described(t.format), delimited=True) for t in tables)


def _json(file: File, kinds: Sequence[Kind]) -> Iterator[Table]:
    is_lines = json_records.is_lines(file)
    values = json_records.records(file)
    start = [] if is_lines else list(islice(values, 100))
    first = json_records.first_records(file, 100) if is_lines else [value for _, value in start]
    if len(first) == 1 and isinstance(first[0], dict) and first[0].get("error"):
        raise WrongKindError(f"{file.origin}: holds only a service's error. Fetch it again.")
    first = [value for value in first if isinstance(value, dict)]
    if kinds[0].name == "posts" and any(hits_in(value) is not None for value in first):
        return saved_tables(chain(start, values), kinds[0], file)
    if len(first) == 1 and (rows := json_records.transposed(first[0])):
        first, start, values, is_lines = rows, [(1, row) for row in rows], iter(()), False
    found = find_records(first, kinds, file) if first else None
    layout, kind = found or (PLAIN, kinds[0])
    format = file.described(layout.name or ("JSON Lines" if is_lines else "JSON"))
    arranger = Arranger(kind, file.options, file.row_log, format, layout)
    if first and not found:
        arranger.plan.cover(cells := Records(first))
        raise arranger.plan.refusal(cells, f"no {kind.fields[0].name} column", kind.fields[0].name)
    if is_lines and not layout.records:
        return json_records.flat_tables(file, arranger)
    return arranger.tables(chain(start, values))


def _arranged(
    runs: Iterator[Cells],
    format: str,
    kinds: Sequence[Kind],
    options: ReadOptions,
    row_log: RowLog,
    header: Header | None = None,
) -> Iterator[Table]:
    """Arrange rows that share a header, as the first kind if they fit it, or else as another."""
    first = next(runs)
    possible = known(kinds[:1] if fitness(first, kinds[0], options)[0] else kinds, options)
    stated = header and header.layout
    fitting = (pair for pair in possible if pair[0] == stated or pair[0].fits(first))
    layout, kind = next(fitting, (PLAIN, kinds[0]))
    arranger = Arranger(kind, options, row_log, layout.name or format, layout)
    try:
        yield from map(arranger.table, chain([first], runs))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"{row_log.origin}: a column cannot be read as text ({reason}). Convert or drop it."
        ) from None


def _below(header: Header, rows: pl.DataFrame, numbers: pl.Series, kind: Kind) -> Cells:
    """The cells below a header, without empty rows or repeats of the header."""
    first = pl.first().fill_null("")
    if rows.select((~first.str.contains(r"\S") | (first == header.names[0])).any()).item():
        unwanted = pl.all_horizontal(~pl.all().str.contains(r"\S").fill_null(False))
        if len(header.names) > 1:
            same = (row.fill_null("") == name for row, name in zip(rows, header.names, strict=True))
            unwanted |= pl.all_horizontal(same)
        wanted = rows.select(~unwanted).to_series()
        rows, numbers = rows.filter(wanted), numbers.filter(wanted)
    if is_export(Cells(header.names), kind):
        rows = rows.select(as_written(pl.all()).replace("", None))
    return Cells(header.names, rows, numbers, header.above)


def _workbook(file: File, kinds: Sequence[Kind]) -> Iterator[Table]:
    """Read every sheet that has the kind's columns."""
    kind, options = kinds[0], file.options
    refusal: InputError | None = WrongKindError(f"{file.origin}: the workbook is empty.")
    for number, (name, rows) in enumerate(workbooks.sheets(file)):
        header = find_header(rows.head(HEADER_ROWS).fill_null("").rows(), kinds, options)
        is_bare = not header.score[0] or header.place > 3
        if kind.listed and not number and rows.width == 1 and is_bare:
            header = header._replace(place=-1, names=[kind.fields[0].name])
        numbers = pl.int_range(header.place + 2, rows.height + 1, eager=True)
        cells = _below(header, rows.slice(header.place + 1), numbers, kind)
        row_log = RowLog(file.origin, options.skip_bad, f"sheet {quoted(name)}, row")
        try:
            yield from _arranged(iter([cells]), "Excel", kinds, options, row_log, header)
            refusal = None
        except WrongKindError as error:
            refusal = refusal and (refusal if number else error)
    if refusal:
        raise refusal


def _typed(frames: Iterable[pl.DataFrame]) -> Iterator[Cells]:
    first = 1
    for rows in frames:
        yield Cells(rows.columns, rows, pl.int_range(first, first + rows.height, eager=True))
        first += rows.height
