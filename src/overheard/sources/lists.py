"""The small inputs: artists, their known tags, and term lists."""

import os
from collections import Counter
from collections.abc import Callable

import polars as pl

from overheard.records import ARTIST, TAG, Batch
from overheard.sources.fields import ARTISTS, TAGS, TERMS, check_columns, one_spelling, plain_artist
from overheard.sources.hetrec import HetRec
from overheard.sources.options import ReadOptions, Source
from overheard.sources.tables.columns import Kind, header_key
from overheard.sources.tables.reading import read_tables
from overheard.sources.tables.spellings import missing, numbers, with_thousands_points
from overheard.sources.tables.table import Table

TERM = pl.Schema({"term": pl.String()})


def read_artists(source: Source, options: ReadOptions) -> Batch:
    """Read a table of artists, or a list with a name on each line, as ``ARTIST``."""

    def check(table: Table) -> None:
        table.reject(pl.col("artist").is_null(), "has no artist")
        table.rows = table.rows.with_columns(artist=plain_artist(pl.col("artist")))
        one_spelling(table, "genre")

    return read_whole(source, ARTISTS, options, ARTIST, check)


def read_tags(source: Source, options: ReadOptions) -> Batch:
    """Read artists' known tags as ``TAG``. Only a frame or last.fm may leave out the artist."""
    if hetrec := HetRec.at(source, options):
        return Batch(hetrec.tags(), str(source), "HetRec")

    def check(table: Table) -> None:
        if not (table.native or not isinstance(source, str | os.PathLike)):
            table.reject(pl.col("artist").is_null(), "has no artist")
        tag = pl.col("tag")
        table.rows = table.rows.with_columns(artist=plain_artist(pl.col("artist")))
        table.rows = table.rows.explode("tag", empty_as_null=True)
        if header_key(table.headers.get("tag", "")) == "tags":
            several = tag.str.extract_all(r"[^,;|\s](?:[^,;|]*[^,;|\s])?")
            table.rows = table.rows.with_columns(several).explode("tag", empty_as_null=True)
        table.leave_out(tag.is_null(), "no tag")
        one_spelling(table, "tag")
        written = pl.col("count")
        count = numbers(with_thousands_points(written) if table.delimited else written)
        table.reject(
            ~missing(written) & ~(count >= 0).fill_null(False),
            "is not a number of zero or more",
            "count",
        )
        table.rows = table.rows.with_columns(count=count)

    return read_whole(source, TAGS, options, TAG, check)


def read_terms(source: Source, options: ReadOptions) -> Batch:
    """Read a list with a term on each line, or a table with a ``term`` column."""

    def check(table: Table) -> None:
        table.leave_out(pl.col("term").is_null(), "no term")

    return read_whole(source, TERMS, options, TERM, check)


def read_whole(
    source: Source,
    kind: Kind,
    options: ReadOptions,
    schema: pl.Schema,
    check: Callable[[Table], None],
) -> Batch:
    """Read a small source as one batch, with each of its tables put through ``check``."""
    check_columns(options)
    batches = []
    for table in read_tables(source, kind, options):
        check(table)
        batches.append(table.batch(schema))
    origins = {batch.origin for batch in batches}
    return Batch(
        pl.concat(batch.rows for batch in batches),
        origins.pop() if len(origins) == 1 else str(source),
        max(batches, key=lambda batch: batch.rows.height).format,
        sum((batch.left_out for batch in batches), Counter()),
        tuple(message for batch in batches for message in batch.bad_rows),
        columns=batches[0].columns,
    )
