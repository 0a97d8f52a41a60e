"""JSON Lines, arrays and whole documents, as records with the lines on which they start."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import orjson
import polars as pl

from overheard.errors import InputError
from overheard.records import NAMES
from overheard.sources.io.files import File
from overheard.sources.io.row_log import RowLog, quoted
from overheard.sources.options import BLOCK_BYTES, MAX_JSON_DEPTH, MAX_LINE_BYTES
from overheard.sources.tables.arranging import Arranger
from overheard.sources.tables.cells import Cells
from overheard.sources.tables.columns import Numbered
from overheard.sources.tables.lines import numbered
from overheard.sources.tables.table import Table, joined

_PREAMBLE = r"(?:\s|(?://|#|```)[^\r\n]*+)*+"  # comments, and the fence of a pasted snippet
_JSON = re.compile(_PREAMBLE + r'(?:\{\s*["}]|\[\s*[{"\]]|window\.YTD\.)')
# Arrays that are read item by item: a bare one, an X archive's and a Mastodon outbox's.
_ARRAY = re.compile(
    _PREAMBLE
    + r'(?:window\.YTD\.[\w.]+\s*=\s*|(?P<outbox>\{(?s:.){0,9000}?"orderedItems"\s*:\s*))?\['
)
_BETWEEN_VALUES = re.compile(r"(?:[\s,;]|(?://|```)[^\r\n]*+)*+")
_NOT_A_RECORD = re.compile(rb"\s*(?://|#|```|$)")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_NEEDS_MENDING = re.compile(r"\\u[dD]|[0-9]{19}")
_TOO_DEEP = f"is nested over {MAX_JSON_DEPTH} levels deep"

# Python and pandas write NaN for a missing value, and people type tabs inside strings.
_LENIENT = json.JSONDecoder(parse_constant=lambda _: None, strict=False)

# JSON values that Polars and orjson are sure to read alike.
_UNIT = r"[0-9a-fA-F]"
_STRING = (
    r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]'
    rf"|\\u(?:[0-9a-ce-fA-CE-F]{_UNIT}{{3}}|[dD][0-7]{_UNIT}{{2}}"
    rf'|[dD][89abAB]{_UNIT}{{2}}\\u[dD][c-fC-F]{_UNIT}{{2}}))*"'
)
_SIMPLE: dict[type, tuple[str, pl.DataType | type[pl.DataType]]] = {
    str: (_STRING, pl.String),
    type(None): (_STRING, pl.String),
    int: (r"0|-?[1-9][0-9]{0,17}|[1-8][0-9]{18}", pl.Int64),
    float: (r"-?(?:0|[1-9][0-9]{0,8})\.[0-9]{1,17}", pl.Float64),
    list: (rf"\[(?:{_STRING}(?:, ?{_STRING})*)?\]", NAMES),
    bool: ("true|false", pl.Boolean),
}
_WORTH_A_PATTERN = 500  # lines


def is_json(file: File) -> bool:
    """Whether the text starts as JSON does."""
    return bool(_JSON.match(file.head))


def is_lines(file: File) -> bool:
    """Whether a JSON file has one value on each line. Its first line may be a bad one."""
    if _ARRAY.match(file.head):
        return False
    lines = (found[0] for found in re.finditer(rb"[^\r\n]+", file.first_chunk))
    starts = list(islice((line for line in lines if not _NOT_A_RECORD.match(line)), 3))
    whole = [line.startswith(b"{") and line.rstrip(b", \t").endswith(b"}") for line in starts]
    return any(whole[1:]) or (whole[:1] == [True] and parses(starts[0]))


def parses(line: bytes) -> bool:
    """Whether a line holds a whole JSON value."""
    try:
        _parse(line)
    except (ValueError, RecursionError):
        return False
    return True


def _parse(line: bytes) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        text = line.decode().strip("\ufeff, \t")
        return _mended(_LENIENT.decode(text))


def _mended(value: Any) -> Any:
    """Make a value what orjson would give, less the half emoji left where a text was cut."""
    text = json.dumps(value, ensure_ascii=False)
    return orjson.loads(_LONE_SURROGATE.sub("\ufffd", text))


def first_records(file: File, count: int = 20) -> list[Any]:
    """The first readable records, without using the file up."""
    ignored = RowLog(file.origin, skip_bad=True)
    if is_lines(file):
        lines = (found[0] for found in re.finditer(rb"[^\r\n]+", file.first_chunk))
        found = _parse_lines(enumerate(islice(lines, 5 * count)), ignored)
    else:
        found = _document([file.first_chunk], ignored)
    records = []
    try:
        for _, record in islice(found, count):
            records.append(record)
    except InputError:
        if not records and len(file.first_chunk) < BLOCK_BYTES / 2:  # else more may follow
            raise
    return records


def records(file: File) -> Iterator[Numbered]:
    """Every record of a platform's file, which may be the recording of a stream."""
    if not is_lines(file):
        yield from _document(file.chunks(), file.row_log)
        return
    line = 1
    for block in file.blocks():
        lines = block.splitlines()
        if line + len(lines) > 2 and not block.endswith((b"\n", b"\r")) and not parses(lines[-1]):
            file.row_log.left_out["cut off at the end of the file"] += bool(lines.pop().strip())
        yield from _parse_lines(enumerate(lines, line), file.row_log)
        line += len(lines)
        file.row_log.settle(line - 1 - len(file.row_log.bad_rows))


def _parse_lines(lines: Iterable[tuple[int, bytes]], row_log: RowLog) -> Iterator[Numbered]:
    for number, line in lines:
        if _NOT_A_RECORD.match(line):
            continue
        try:
            value = _parse(line)
        except RecursionError:
            row_log.bad(number, _TOO_DEEP)
        except ValueError as error:
            reason = getattr(error, "msg", "a number is too long")
            row_log.bad(
                number, f"{quoted(line[:99].decode(errors='ignore'))} is not JSON ({reason})"
            )
        else:
            for record in value if isinstance(value, list) else [value]:
                yield number, record


def _document(chunks: Iterable[bytes], row_log: RowLog) -> Iterator[Numbered]:
    """The items of arrays, and any other values, however they are spread over lines."""
    texts = map(bytes.decode, chunks)
    text = next(texts, "")
    opening = _ARRAY.match(text)
    at, counted, line = opening.end() if opening else 0, 0, 1
    in_array, wrapped = bool(opening), bool(opening and opening["outbox"])
    while True:
        at = _BETWEEN_VALUES.match(text, at).end()  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        if text.startswith("]" if in_array else "[", at):
            if wrapped and '"orderedItems"' in text[at:] + next(texts, ""):
                raise InputError(
                    f"{row_log.at(line)}: another outbox follows. Give each as a file."
                )
            if wrapped:
                return
            in_array, at = not in_array, at + 1
            continue
        try:
            value, end = _LENIENT.raw_decode(text, at)
            record = _mended(value) if _NEEDS_MENDING.search(text, at, end) else value
        except RecursionError:
            raise InputError(f"{row_log.at(line)}: {_TOO_DEEP}. Flatten it.") from None
        except ValueError as error:
            if len(text) - at >= MAX_LINE_BYTES:
                raise InputError(
                    f"{row_log.at(line)}: no JSON value ends within {MAX_LINE_BYTES >> 20} MB. "
                    "Write one record on each line."
                ) from None
            if (more := next(texts, None)) is not None:
                text, at, counted = text[at:] + more, 0, 0
                continue
            if at == len(text) and not in_array:
                return
            line += text.count("\n", at, getattr(error, "pos", at))
            reason = getattr(error, "msg", error) if at < len(text) else "it is cut short"
            raise InputError(f"{row_log.at(line)}: not JSON ({reason}). Correct it.") from None
        yield line, record
        at = end


def transposed(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The records of a table as pandas saves one by default: each column's values by row number."""
    rows: dict[str, dict[str, Any]] = {}
    if all(isinstance(column, dict) and "".join(column).isdecimal() for column in value.values()):
        for name, column in value.items():
            for number, cell in column.items():
                rows.setdefault(number, {})[name] = cell
    return [*rows.values()]


def flat_tables(file: File, arranger: Arranger) -> Iterator[Table]:
    """Arrange JSON Lines. Runs of flat records with the same keys never enter Python."""
    for lines, block in numbered(file):
        tables: list[Table] = []
        while lines.height >= _WORTH_A_PATTERN and (
            read := _alike(lines, b"" if tables else block)
        ):
            cells, lines = read
            tables.append(arranger.table(cells))
            if len(cells.lines) < lines.height / 10:
                break
        rest = lines.select("line", pl.col("row").cast(pl.Binary)).iter_rows()
        table = joined([*tables, *arranger.tables(_parse_lines(rest, file.row_log))])
        if not table.rows["line"].is_sorted():
            table.rows = table.rows.sort("line", maintain_order=True)
        yield table


def _alike(lines: pl.DataFrame, block: bytes) -> tuple[Cells, pl.DataFrame] | None:
    """Read the lines that are shaped like the middle one, and return the others beside them."""
    try:
        model = orjson.loads(lines["row"][lines.height // 2])
    except orjson.JSONDecodeError:
        return None
    if not isinstance(model, dict) or not 0 < len(model) <= 60:
        return None
    if not all(
        type(value) in _SIMPLE and re.fullmatch(r"[\w .()-]+", key) for key, value in model.items()
    ):
        return None
    members = (
        f'"{pl.escape_regex(key)}" ?: ?(?:null|{_SIMPLE[type(value)][0]})'
        for key, value in model.items()
    )
    is_alike = pl.col("row").str.contains(rf"^\{{ ?{' ?, ?'.join(members)} ?\}}$")
    matches = lines.lazy().select(is_alike).collect().to_series()  # lazily, it uses every core
    if not matches.any():
        return None
    alike = lines.filter(matches)
    schema = {key: _SIMPLE[type(value)][1] for key, value in model.items()}
    if not (block and matches.all()):
        block = alike["row"].str.join("\n").cast(pl.Binary).item()
    rows = pl.read_ndjson(block, schema=schema)
    return Cells(rows.columns, rows, alike["line"]), lines.filter(~matches)
