"""CSV and its relatives. Polars reads regular blocks; the rest go row by row through ``csv``."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import polars as pl

from overheard.sources.io.files import File, byte_count
from overheard.sources.io.row_log import RowLog
from overheard.sources.options import MAX_LINE_BYTES
from overheard.sources.tables.cells import Cells
from overheard.sources.tables.columns import Kind
from overheard.sources.tables.headers import BEYOND_DOUBT, HEADER_ROWS, Header, find_header, fitness

SEPARATORS = {",": "CSV", ";": "CSV", "\t": "TSV", "|": "CSV"}
_NO_SEPARATOR = "\x1f"
_FENCE = re.compile(r"```\w*\s*")


class Delimited:
    """A delimited file whose separator and header have been found."""

    def __init__(self, file: File, kinds: Sequence[Kind]) -> None:
        self._file = file
        lines = list(islice(io.StringIO(file.head, newline=""), 4 * HEADER_ROWS))
        candidates = []
        for separator in SEPARATORS:
            rows = _first_rows(lines, separator)
            header = find_header([row for _, row in rows], kinds, file.options)
            last = rows[header.place][0] if rows and header.place >= 0 else 0
            candidates.append((header, separator, last))
            if header.score >= BEYOND_DOUBT:
                break
        # Of separators that fit equally, the right one parts the header into the most columns.
        self.header: Header
        self.header, self.separator, self.header_line = max(
            candidates, key=lambda found: (found[0].score, len(found[0].names))
        )
        self.format = SEPARATORS[self.separator]
        line = lines[self.header_line - 1] if self.header_line else ""
        self._spaced = self.separator != "\t" and self.separator + " " in line
        self._width = len(self.header.names)
        # R quotes every text, so there a bare NA is a missing value.
        mark = re.escape(self.separator)
        self._missing = None
        if re.fullmatch(rf'"[^"]*"({mark}"[^"]*")*\s*', line):
            bare = rf'("(?:[^"]++|"")*+(?:"|\Z))|(?<![^{mark}\n])NA(?![^{mark}\r\n])'
            self._missing = re.compile(bare.encode())
        later = fitness(Cells(self.header.names[1:]), kinds[0], file.options)[1]
        self._needs_several = bool(later or not self.header_line)
        if self._width == 1:
            self.separator = _NO_SEPARATOR

    def frames(self) -> Iterator[tuple[pl.DataFrame, pl.Series]]:
        """Yield the cells below the header, and the line on which each row starts."""
        blocks = self._file.blocks()
        block, line = next(blocks), self.header_line + 1
        above = re.match(rb"(?:[^\r\n]*(?:\r\n?|\n|\Z)){%d}" % self.header_line, block)
        block = block[above.end() if above else 0 :]
        while True:
            following = next(blocks, None)
            if self._missing and b"NA" in block:
                block = self._missing.sub(rb"\1", block)
            # A block can end inside a quoted cell, whose row then waits for the next one.
            whole = block if following is None else _whole_rows(block)
            if regular := self._regular(whole, line):
                cells, starts, used = regular
                unfinished = block[len(whole) :]
            else:
                lines = list(io.StringIO(block.decode(), newline=""))
                more = following is not None and len(block) < MAX_LINE_BYTES
                cells, starts, used = self._irregular(lines, line, more)
                unfinished = "".join(lines[used:]).encode()
            yield cells, starts
            if following is None:
                return
            block, line = unfinished + following, line + used

    @property
    def _schema(self) -> dict[str, type[pl.String]]:
        return {str(place): pl.String for place in range(self._width)}

    def _regular(self, block: bytes, line: int) -> tuple[pl.DataFrame, pl.Series, int] | None:
        """Read a block in one go if it follows RFC 4180 and every row is whole."""
        if self._spaced or not 1 < self._width < 500 or not block or block.isspace():
            return None
        separator = f"\\x{ord(self.separator):02x}"
        cell = rf'(?:"(?:[^"\r]|""|\r\n)*"|[^"{separator}\r\n]*)'
        row = rf"{cell}(?:{separator}{cell}){{{self._width - 1}}}"
        try:
            text = pl.Series([block], dtype=pl.Binary).cast(pl.String)
            if not text.str.contains(rf"\A{row}(?:\r?\n(?:{row})?)*\z").item():
                return None
            cells = pl.read_csv(
                block, has_header=False, separator=self.separator, schema=self._schema
            )
        except pl.exceptions.PolarsError:
            return None
        starts = pl.int_range(line, line + pl.len(), dtype=pl.Int64)
        used = byte_count(block, b"\n")
        if used + (not block.endswith(b"\n")) != cells.height:
            breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
            starts += breaks.cum_sum() - breaks
        return cells, cells.select(starts).to_series(), used

    def _irregular(
        self, lines: list[str], line: int, more: bool
    ) -> tuple[pl.DataFrame, pl.Series, int]:
        """Read row by row. Also say how many lines were used: a cell may run into what follows."""
        row_log = self._file.row_log
        rows, starts, used = [], [], len(lines)
        for index, row in split_rows(lines, self.separator, self._spaced):
            if row is None and more and len(lines) - index < 10_000:
                used = index
                break
            if row is None:
                row_log.bad(line + index, "has a quoted cell that is never closed, or is too long")
            elif not "".join(row).strip() or _FENCE.fullmatch(lines[index]):
                continue
            elif len(row) == self._width or self._fits(row, line + index, row_log):
                rows.append((row + [""] * self._width)[: self._width])
                starts.append(line + index)
        columns = zip(self._schema, zip(*rows, strict=True), strict=False)
        cells = pl.DataFrame(dict(columns) or None, schema=self._schema)
        return cells, pl.Series(starts, dtype=pl.Int64), used

    def _fits(self, row: list[str], line: int, row_log: RowLog) -> bool:
        """Some programs drop a row's last cells if they are empty, and some add empty ones."""
        if any(cell.strip() for cell in row[self._width :]):
            hint = f"a cell that holds {self.separator!r} must be in quotes"
        elif len(row) == 1 and self._needs_several:
            hint = "a cell that holds a line break must be in quotes"
        else:
            return True
        row_log.bad(line, f"has {len(row)} cells where the header has {self._width}; {hint}")
        return False


def _whole_rows(block: bytes) -> bytes:
    """Drop the last lines of a block if their quotes, by RFC 4180, leave a cell open."""
    end = len(block)
    is_open = byte_count(block, b'"') % 2
    while is_open and end:
        start = block.rfind(b"\n", 0, max(block.rfind(b'"', 0, end), 0)) + 1
        is_open ^= block.count(b'"', start, end) % 2
        end = start
    return block[:end]


def split_rows(
    lines: list[str], separator: str, spaced: bool = False
) -> Iterator[tuple[int, list[str] | None]]:
    """Yield each row with the index of its first line, or None for one that cannot be split."""
    start = 0
    while start < len(lines):
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=spaced, strict=True)
        offset = start
        try:
            for row in reader:
                yield start, row
                start = offset + reader.line_num
        except csv.Error:
            yield start, _as_typed(lines[start].rstrip("\r\n"), separator)
            start += 1


def _as_typed(line: str, separator: str) -> list[str] | None:
    """Split a line whose quotes are part of its text, as in ``"Heroes" again``."""
    if separator in "\t" + _NO_SEPARATOR and line.count('"') % 2:
        return line.split(separator)
    if line.count('"') % 2:
        return None
    mark = re.escape(separator)
    cells = re.finditer(rf'(?:^|{mark})(?: *"((?:[^"]|"")*+)" *(?={mark}|$)|([^{mark}]*))', line)
    return [cell[2] if cell[1] is None else cell[1].replace('""', '"') for cell in cells]


def _first_rows(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """The first rows, each with the number of its last line."""
    rows = islice(split_rows(lines, separator, spaced=separator != "\t"), HEADER_ROWS)
    return [
        (index + 1 + sum(cell.count("\n") for cell in row), row)
        for index, row in rows
        if row and any(row)
    ]
