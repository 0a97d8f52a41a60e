"""Just the ids and texts of posts, from any file of posts or from a text file with one a line."""

from dataclasses import replace

import polars as pl

from overheard.sources.fields import POSTS, check_columns, check_length
from overheard.sources.io.files import File
from overheard.sources.layouts import platforms
from overheard.sources.options import ReadOptions, Source
from overheard.sources.tables import json_records
from overheard.sources.tables.columns import Recognised
from overheard.sources.tables.delimited import Delimited
from overheard.sources.tables.reading import read_tables


def read_texts(source: Source, options: ReadOptions) -> pl.DataFrame:
    """The ``id`` and ``text`` of each post. A post without an id goes by its line's number.

    Times are not read, so a file needs no time zone.
    """
    check_columns(options)
    parts = []
    for table in read_tables(source, replace(POSTS, hint="", recognise=_recognise), options):
        check_length(table)
        table.leave_out(pl.col("withdrawn").is_not_null(), "withdrawn")
        parts.append(table.rows.select(pl.coalesce("id", pl.col("line").cast(pl.String)), "text"))
    # Rows with one id and several artists are one post.
    return pl.concat(parts).drop_nulls().unique(maintain_order=True)


def _recognise(file: File) -> Recognised:
    if known := platforms.posts(file):
        return known
    is_table = file.name.endswith((".csv", ".tsv")) or file.options.columns
    if is_table or json_records.is_json(file) or "\0" in file.head:
        return None
    table = Delimited(file, [POSTS])
    if table.header.score[0] and (table.header_line == 1 or table.header.score[1] > 1):
        return None
    lines = (line for block in file.blocks() for line in block.splitlines())
    return "text", ((number, {"text": line.decode()}) for number, line in enumerate(lines, 1))
