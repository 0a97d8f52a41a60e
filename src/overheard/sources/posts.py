"""Posts, from plain files and from the platforms' own."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

import polars as pl

from overheard.errors import InputError
from overheard.formatting import UNKNOWN_ORIGINAL
from overheard.records import INCOMING_POST, NAMES, PLAIN_SOURCE, Batch, conform
from overheard.sources.fields import (
    PLAYS,
    POSTS,
    check_columns,
    check_ids,
    check_length,
    gather_extra,
    one_spelling,
)
from overheard.sources.io.row_log import RowLog, quoted
from overheard.sources.layouts import reddit, x
from overheard.sources.layouts.dialect import PRIVATE, Record
from overheard.sources.options import ReadOptions, Source
from overheard.sources.plays import play_batches
from overheard.sources.tables.choosing import ROUNDED
from overheard.sources.tables.hits import hit_tables
from overheard.sources.tables.reading import finished, read_tables
from overheard.sources.tables.table import Table
from overheard.sources.tables.times import Clock

# A table made from a platform's posts often keeps this column.
_NOT_PUBLIC = r'(?i)"visibility":"(private|direct)"'


def read_posts(source: Source, options: ReadOptions) -> Iterator[Batch]:
    """Yield a source's posts in bounded batches of ``INCOMING_POST``, at least one for a file."""
    check_columns(options)
    return post_batches(read_tables(source, POSTS, options), options)


def read_posts_or_plays(source: Source, options: ReadOptions) -> Iterator[Batch]:
    """Likewise, but a station's log in a known format gives batches of ``INCOMING_PLAY``."""
    check_columns(options)
    for kind, run in groupby(read_tables(source, POSTS, options, PLAYS), lambda each: each.kind):
        yield from (play_batches if kind is PLAYS else post_batches)(run, options)


def read_hits(
    hits: Sequence[Record], origin: str, options: ReadOptions, sample: Sequence[Record]
) -> Iterator[Batch]:
    """Likewise for the hits of a search. Messages name a document by its ``_id``."""

    class ById(RowLog):
        def at(self, line: int) -> str:
            return f"{origin}, document {quoted(hits[line - 1]['_id'])}"

    check_columns(options)
    tables = hit_tables(hits, POSTS, options, ById(origin, options.skip_bad), sample)
    return post_batches(finished(tables), options)


def post_batches(tables: Iterable[Table], options: ReadOptions) -> Iterator[Batch]:
    """Check tables of posts and give them their types."""
    row_log, clock = None, Clock(options)
    for table in tables:
        if table.row_log is not row_log:
            row_log, clock = table.row_log, Clock(options)
        text, deleted = pl.col("text"), pl.col("deleted") == "true"
        table.leave_out(~text.str.contains(r"\S").fill_null(False) & deleted.is_null(), "no text")
        table.leave_out(pl.col("others").str.contains(_NOT_PUBLIC), PRIVATE)
        if not (table.native or "extra" in table.headers):
            table.leave_out(text.is_in(reddit.GONE), "deleted or removed")
        check_length(table)
        check_ids(table)
        for label in {"station", "lang"} & table.headers.keys():
            one_spelling(table, label)
        if table.layout.source == x.SOURCE:
            _as_on_x(table)
        clock.read(table, "created_at")
        clock.read(table, "edited_at")
        gather_extra(table)
        named = pl.col("artist")
        if artist := (options.artist or "").strip():
            named = pl.when(named.list.len() > 0).then(named).otherwise(pl.lit([artist], NAMES))
        source = pl.col("source").fill_null(options.source or PLAIN_SOURCE)
        if platform := table.layout.source:
            parts = pl.lit(options.source or platform), "source"
            source = pl.concat_str(parts, separator=":", ignore_nulls=True).alias("source")
        table.rows = table.rows.with_columns(
            source,
            pl.col("station").fill_null(pl.lit(options.station, pl.String)),
            pl.col("repost_of").replace(UNKNOWN_ORIGINAL, ""),
            named=named,
            deleted=deleted,
        )
        former = _former(table, options) if "former_text" in table.headers else None
        yield replace(table.batch(INCOMING_POST), former=former)


def _former(table: Table, options: ReadOptions) -> pl.DataFrame:
    """The posts as 0.1.0 read them: a collection may hold them under the ids that this gives."""
    times = table.rows["created_at"]
    is_other_time = table.headers.get("former_created_at") != table.headers.get("created_at")
    if is_other_time and table.rows["former_id"].has_nulls():
        times = times.clear(len(times))
        with suppress(InputError):  # in which case it refused the file
            times = Clock(options).instants(table, "former_created_at")["instant"]
    rows = table.rows.with_columns(
        *(pl.col(f"former_{name}").alias(name) for name in ("id", "text", "author")),
        source=pl.lit(options.source or PLAIN_SOURCE),
        created_at=times,
    )
    return conform(rows, INCOMING_POST)


def _as_on_x(table: Table) -> None:
    """Give a table of X's posts the identities, reposts and languages that its JSON would."""
    id, history = pl.col("id"), pl.col("edit_history")
    edits = table.rows.filter(history.list.contains(id), id.str.contains(r"^\d{1,19}$"))
    pairs = edits.select(id, history.list.first()).filter(id != history).rows()
    times = {own: x.identity(own, first)["edited_at"] for own, first in pairs}
    typed = pl.when(pl.col("text").str.starts_with("RT @")).then(pl.lit(""))
    table.rows = table.rows.with_columns(
        id.replace(dict(pairs)),
        pl.col("lang").replace(x.NO_LANGUAGE, None),
        pl.col("repost_of").str.replace(rf"{ROUNDED}|\.0$", "").fill_null(typed),
        edited_at=id.replace_strict(times, default=None, return_dtype=pl.String),
    )
