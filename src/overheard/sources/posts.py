"""Posts, from plain files and from the platforms' own."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

import polars as pl

from overheard.errors import InputError
from overheard.formatting import UNKNOWN_ORIGINAL
from overheard.records import INCOMING_POST, NAMES, PLAIN_SOURCE, Batch
from overheard.sources.fields import (
    PLAYS,
    POSTS,
    check_columns,
    check_ids,
    check_length,
    gather_extra,
    one_spelling,
    plain_artist,
)
from overheard.sources.io.row_log import RowLog, quoted
from overheard.sources.layouts import reddit, x
from overheard.sources.layouts.dialect import PRIVATE, REMOVED, Record
from overheard.sources.options import MAX_NAME_CHARS, ReadOptions, Source
from overheard.sources.plays import play_batches
from overheard.sources.tables.choosing import ROUNDED
from overheard.sources.tables.hits import hit_tables
from overheard.sources.tables.reading import finished, read_tables
from overheard.sources.tables.table import Table
from overheard.sources.tables.times import Clock
from overheard.text.patterns import REPOST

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
        table.withdraw(pl.col("others").str.contains(_NOT_PUBLIC), PRIVATE)
        if not (table.native or "extra" in table.headers):
            table.withdraw(text.is_in(reddit.GONE), REMOVED)
        is_notice = deleted.is_not_null() | pl.col("withdrawn").is_not_null()
        table.leave_out(~text.str.contains(r"\S").fill_null(False) & ~is_notice, "no text")
        check_length(table)
        check_ids(table)
        for label in {"station", "lang"} & table.headers.keys():
            one_spelling(table, label)
        if table.layout.source == x.SOURCE:
            _as_on_x(table)
        clock.place_offsets(table, "created_at")
        clock.read(table, "created_at")
        clock.read(table, "edited_at")
        gather_extra(table)
        named = pl.col("artist")
        if "artist" in table.headers and "extra" not in table.headers:
            named = named.list.eval(plain_artist(pl.element()))
        if artist := (options.artist or "").strip():
            named = pl.when(named.list.len() > 0).then(named).otherwise(pl.lit([artist], NAMES))
        source = pl.col("source").fill_null(options.source or PLAIN_SOURCE)
        if platform := table.layout.source:
            parts = pl.lit(options.source or platform), "source"
            source = pl.concat_str(parts, separator=":", ignore_nulls=True).alias("source")
        context, parent = pl.col("context"), pl.col("parent")
        if not (table.native or "extra" in table.headers):  # as in tables made with PRAW
            has_prefix = pl.col("id").str.contains("^t[13]_")
            parent = pl.when(has_prefix).then(parent).otherwise(parent.str.replace("^t[13]_", ""))
        table.rows = table.rows.with_columns(
            source,
            pl.col("station").fill_null(pl.lit(options.station, pl.String)),
            pl.col("repost_of").replace(UNKNOWN_ORIGINAL, ""),
            named=named,
            deleted=deleted,
            context=pl.when(context.str.contains(r"\S") & ~text.str.starts_with(context)).then(
                context.str.head(MAX_NAME_CHARS)
            ),
            parent=pl.when(parent.ne_missing(pl.col("id")) & (parent != "root")).then(parent),
        )
        batch = table.batch(INCOMING_POST)
        yield replace(batch, former=_former(table, options))


def _former(table: Table, options: ReadOptions) -> pl.DataFrame | None:
    """What else each post's source, id, time, text and author may have been read as."""
    rows = table.rows
    if "extra" in table.headers or (table.native and not table.layout.name) or rows.is_empty():
        return None
    times = rows["created_at"]
    is_other_time = table.headers.get("former_created_at") != table.headers.get("created_at")
    if is_other_time and (rows["former_id"].has_nulls() or rows["id"].has_nulls()):
        times = times.clear(len(times))
        with suppress(InputError):  # in which case the file was refused
            times = Clock(options).instants(table, "former_created_at")["instant"]
    authors = ["other_authors", "former_author"]
    if table.delimited and "author" in table.headers:
        authors.append("missing")  # as R spells it
    former = rows.with_columns(missing=pl.col("author").fill_null("NA")).select(
        source=pl.lit(options.source or PLAIN_SOURCE),
        id="former_id",
        created_at=times,
        text=pl.concat_list("other_texts", pl.coalesce("former_text", "text")),
        author=pl.concat_list(authors),
    )
    same = rows.select(former.columns).with_columns(pl.concat_list(n) for n in ("text", "author"))
    return None if former.equals(same) else former


def _as_on_x(table: Table) -> None:
    """Give a table of X's posts the identities, reposts and languages that its JSON would."""
    id, history = pl.col("id"), pl.col("edit_history")
    edits = table.rows.filter(history.list.contains(id), id.str.contains(r"^\d{1,19}$"))
    pairs = edits.select(id, history.list.first()).filter(id != history).rows()
    times = {own: x.identity(own, first)["edited_at"] for own, first in pairs}
    typed = pl.when(pl.col("text").str.contains(REPOST)).then(pl.lit(""))
    table.rows = table.rows.with_columns(
        id.replace(dict(pairs)),
        pl.col("lang").replace(x.NO_LANGUAGE, None),
        pl.col("repost_of").str.replace(rf"{ROUNDED}|\.0$", "").fill_null(typed),
        edited_at=id.replace_strict(times, default=None, return_dtype=pl.String),
    )
