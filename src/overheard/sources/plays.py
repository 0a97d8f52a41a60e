"""Plays, from plain logs, from stations' own formats and from now-playing posts."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from overheard.records import INCOMING_PLAY, Batch
from overheard.sources.breaks import is_not_music
from overheard.sources.fields import (
    PLAYS,
    check_columns,
    check_ids,
    gather_extra,
    one_spelling,
    plain_artist,
)
from overheard.sources.layouts.dialect import NOT_MUSIC
from overheard.sources.now_playing import read_announcements
from overheard.sources.options import ReadOptions, Source
from overheard.sources.tables.columns import header_key
from overheard.sources.tables.reading import read_tables
from overheard.sources.tables.spellings import (
    missing,
    numbers,
    seconds,
    time_parts,
    with_thousands_points,
)
from overheard.sources.tables.table import Table, joined
from overheard.sources.tables.times import Clock, checked_zone, zone_name

_DAY = 86_400


def read_plays(source: Source, options: ReadOptions) -> Iterator[Batch]:
    """Yield one batch of ``INCOMING_PLAY`` for each file."""
    check_columns(options)
    return play_batches(read_tables(source, PLAYS, options), options)


def play_batches(tables: Iterable[Table], options: ReadOptions) -> Iterator[Batch]:
    """A log is read whole: its order decides times in the hour that a clock change repeats."""
    parts: list[Table] = []
    for table in tables:
        if parts and table.row_log is not parts[0].row_log:
            yield _plays(joined(parts), options)
            parts = []
        parts.append(table)
    yield _plays(joined(parts), options)


def _plays(table: Table, options: ReadOptions) -> Batch:
    if "text" in table.headers and "title" not in table.headers:
        read_announcements(table)
    table.rows = table.rows.with_columns(
        pl.col("station").fill_null(pl.lit(options.station, pl.String))
    )
    check_ids(table)
    one_spelling(table, "station")
    _read_credits(table, options)
    _read_lengths(table)
    _read_times(table, options)
    _end_at_breaks(table)
    if "show_end" in table.headers:
        ends = pl.col("start") + pl.duration(seconds=_until("show_end", table.rows))
        table.rows = table.rows.with_columns(show_end=ends.dt.to_string("%FT%TZ"))
        table.keep("show_end")
    title, work = pl.col("title"), pl.col("work")
    # Classical logs give the whole piece and the track, which is often just a movement.
    names_work = title.str.to_lowercase().str.contains(work.str.to_lowercase(), literal=True)
    table.rows = table.rows.with_columns(
        title=pl.coalesce(pl.when(~names_work).then(work + ": " + title), title, work),
        performers=pl.col("performers").list.unique(maintain_order=True),
    )
    table.leave_out(title.is_null() & pl.col("withdrawn").is_null(), "no title")
    if table.layout.repeats:
        track = pl.struct("artist", "title")
        table.leave_out((track == track.shift(1)).over("station"), "still playing")
    gather_extra(table)
    return table.batch(INCOMING_PLAY)


def _read_times(table: Table, options: ReadOptions) -> None:
    zone = pl.col("zone")
    names = {name: zone_name(name) for name in table.rows["zone"].drop_nulls().unique()}
    unknown = [name for name, proper in names.items() if proper is None]
    table.reject(zone.is_in(unknown), "is no time zone such as Europe/London", "zone")
    by_end = "start" not in table.headers and "end" in table.headers
    timed, length = "end" if by_end else "start", pl.col("length")
    table.reject(missing(pl.col(timed)), f"has no {timed}")
    if by_end:
        table.reject(length.is_null(), "has an end, but no start or duration")
    clock = Clock(options, plays=True)
    clock.place_offsets(table, "start", "end")
    table.rows = table.rows.with_columns(zone.replace(names), written=timed)
    clock.read(table, timed)
    if by_end:
        table.rows = table.rows.with_columns(
            start=pl.col("end") - pl.duration(milliseconds=length * 1000),
            end=pl.lit(None, pl.String),
        )
    known = pl.coalesce(length, _until("end", table.rows))
    table.rows = table.rows.with_columns(duration=pl.when(known > 0).then(known))
    offset = pl.col("written").str.extract_groups(r"\d:\d\d[\d:.]* ?([+-]\d\d):?(\d\d)?").struct
    as_written = offset.field("1") + ":" + offset.field("2").fill_null("00")
    given = pl.lit(checked_zone(options.tz), pl.String)
    table.rows = table.rows.with_columns(zone=pl.coalesce(zone, given, as_written, pl.lit("UTC")))


def _until(end: str, rows: pl.DataFrame) -> pl.Expr:
    """An end may be only a time of day, perhaps past midnight, so the clocks are compared."""
    if rows[end].null_count() == rows.height:
        return pl.lit(None, pl.Int64)
    starts, ends = time_parts(rows["written"]), time_parts(rows[end])
    by_clock = (ends["clock"] - starts["clock"]).dt.total_seconds()
    by_clock += (starts["offset"] - ends["offset"]).fill_null(0) * 60
    by_epoch = (ends["epoch"] - starts["epoch"]).dt.total_seconds()
    length = pl.lit((by_clock % _DAY).fill_null(by_epoch))
    # Anything longer is an end before its start, as when the clocks go back.
    return pl.when(length < _DAY / 2).then(length)


def _read_credits(table: Table, options: ReadOptions) -> None:
    """A set list names no artist, so the user's is taken."""
    credits = pl.coalesce("artist", "composer", pl.col("performers").list.first())
    given = pl.when(credits.is_null().all()).then(pl.lit(options.artist, pl.String))
    table.rows = table.rows.with_columns(artist=plain_artist(pl.col("artist")).fill_null(given))


def _read_lengths(table: Table) -> None:
    """Put each row's ``duration`` into seconds, as ``length``, and leave out skipped tracks."""
    header = header_key(table.headers.get("duration", ""))
    unit = 0.001 if re.search("^ms|ms$|milli", header) else 1
    unit = 60 if re.search("min(ute)?s?$", header) else unit
    written, length = pl.col("duration"), pl.col("length")
    # No log's usual track lasts eight hours.
    if table.rows.select(numbers(written).replace(0, None).median() > 28_800).item():
        unit = 0.001
    plain = with_thousands_points(written, _DAY / unit) if table.delimited else written
    table.rows = table.rows.with_columns(length=seconds(plain, unit))
    table.reject(
        ~missing(written) & ~length.is_between(0, _DAY).fill_null(False),
        "is not a length of up to a day, such as 215 or 3:35",
        "duration",
    )
    # A player that notes how long it played a track counts it as heard after half a minute.
    is_skipped = pl.col("skipped").str.contains("(?i)^(true|yes|1|s)$")
    is_time_played = bool(re.search("played|playduration|listening", header))
    is_brief = length < 30 if is_time_played else pl.lit(False)
    table.leave_out(is_brief | (is_skipped & (length.is_null() | (not is_time_played))), "skipped")
    # Logs write 0 for a length that they do not know.
    table.rows = table.rows.with_columns(length=pl.when(length > 0).then(length))


def _end_at_breaks(table: Table) -> None:
    """A break is no play, but it tells when the play before it ended."""
    table.withdraw(pl.col("play_type").list.contains("airbreak"), "breaks")
    table.withdraw(is_not_music(), NOT_MUSIC)
    start, is_break = pl.col("start"), pl.col("withdrawn").is_not_null()
    to_break = pl.when(is_break.shift(-1)).then((start.shift(-1) - start).dt.total_seconds())
    ended = to_break.over("station", order_by="start")
    # A jingle may be logged over the first seconds of a song.
    table.rows = table.rows.with_columns(
        duration=pl.coalesce("duration", pl.when(ended.is_between(30, 3600)).then(ended))
    )
