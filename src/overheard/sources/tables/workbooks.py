"""Excel and OpenDocument sheets, and Parquet files."""

import io
import zipfile
import zlib
from collections.abc import Iterator

import polars as pl

from overheard.errors import InputError
from overheard.sources.io.files import File
from overheard.sources.options import BATCH_ROWS, MAX_EMPTY_CELLS

_LONG_NUMBER = "^[0-9]{17,}$"
_FAR_CELL = """r=["'](?:[T-Zt-z]|[A-Za-z]{2,}|[A-Za-z][0-9]{7})[0-9]"""


def is_workbook(file: File) -> bool:
    """Whether the file starts as .xlsx, .ods or .xls does. Other zips are unpacked by now."""
    return file.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def is_parquet(file: File) -> bool:
    return file.start.startswith(b"PAR1\x15")


def sheets(file: File) -> Iterator[tuple[str, pl.DataFrame]]:
    """Yield each visible sheet's name and cells, as text, from its first row on."""
    import fastexcel

    with file.seekable() as stream:
        content = stream.read()
    try:
        book = fastexcel.read_excel(content)
        _check_extent(content, file.origin)
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible" and sheet.width:
                cells = pl.DataFrame([*map(_as_shown, pl.DataFrame(sheet))])
                if any(column.str.contains(_LONG_NUMBER).any() for column in cells):
                    # Read as true or false, a number has a value and a text has none.
                    kinds = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="boolean")
                    cells = cells.select(map(_without_made_up_digits, pl.DataFrame(kinds)))
                yield name, cells
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error) as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"{file.origin}: not a workbook that can be read ({reason}). Save it again, or as CSV."
        ) from None


def _check_extent(content: bytes, origin: str) -> None:
    """The library allocates every cell up to the last, and a failure there ends the process."""
    if not content.startswith(b"PK"):  # an .xls is at most 65,536 by 256
        return
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        for name in (name for name in book.namelist() if "sheet" in name.lower()):
            xml = pl.Series([book.read(name).decode(errors="ignore")])
            if not xml.str.contains(_FAR_CELL).item():
                continue  # under 20 columns
            tags = xml.str.extract_all(
                r"""[<:]c\s(?:[^<>]*\s)?r=["']\w+["'](?:[^<>]*[^/])?>"""
            ).explode()
            cells = (
                tags.str.extract_groups(r"""\sr=["']([A-Za-z]+)(\d+)""")
                .struct.unnest()
                .drop_nulls()
            )
            column = max(cells["1"].unique(), key=lambda each: (len(each), each), default="")
            width = sum(26**at * (ord(each) % 32) for at, each in enumerate(column[::-1]))
            height = max(cells["2"].cast(pl.Float64).top_k(1), default=0)
            if width * height > MAX_EMPTY_CELLS + 10 * cells.height:
                raise InputError(
                    f"{origin}: a sheet reaches to column {column} and row {height:.0f}, but is "
                    "nearly empty. Delete its stray cells, or save it as CSV."
                )


def _as_shown(cells: pl.Series) -> pl.Series:
    """A workbook keeps a time of day as a moment on its day zero."""
    if not cells.str.starts_with("1899-12-3").any():
        return cells
    return cells.str.replace(r"^1899-12-3[01] (\d\d:)", "$1")


def _without_made_up_digits(numbers: pl.Series) -> pl.Expr:
    """Show a number that is too long for a workbook as a spreadsheet does: 1.39473E+18."""
    cell = pl.col(numbers.name)
    shown = pl.format("{}.{}E+{}", cell.str.head(1), cell.str.slice(1, 5), cell.str.len_chars() - 1)
    is_rounded = cell.str.contains(_LONG_NUMBER) & numbers.is_not_null()
    return pl.when(is_rounded).then(shown).otherwise(cell).alias(numbers.name)


def parquet_frames(file: File) -> Iterator[pl.DataFrame]:
    """Yield a Parquet file's rows in bounded frames; the first may be empty."""
    with file.seekable() as stream:
        try:
            scan = pl.scan_parquet(stream)
            height = scan.select(pl.len()).collect().item()
            for offset in range(0, height or 1, BATCH_ROWS):
                yield scan.slice(offset, BATCH_ROWS).collect()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            reason = str(error).splitlines()[0]
            raise InputError(
                f"{file.origin}: not a Parquet file that can be read ({reason}). Export it again."
            ) from None
