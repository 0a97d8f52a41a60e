"""From what a file says to instants in UTC. No zone, or order of day and month, is guessed."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import cache
from itertools import groupby, pairwise
from zoneinfo import ZoneInfo, available_timezones

import polars as pl

from overheard.errors import InputError
from overheard.records import TIME
from overheard.sources.io.row_log import RowLog, quoted
from overheard.sources.options import ReadOptions
from overheard.sources.tables.columns import Kind
from overheard.sources.tables.spellings import missing, seconds, time_parts, usual_instants
from overheard.sources.tables.table import Table

_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", re.IGNORECASE)
_DAY_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001  (a spreadsheet counts days from here)
_OWN_CLOCKS = {"zone", "show_start"}  # fields by which a row says more about its local time
_EXAMPLE = "2024-07-01T20:00:00+01:00"
_MINUTES = r"\d{1,3}(?::\d\d){1,2}(?:\.\d+)?"
_NO_DATE = (
    "has no date. If it counts from the start of a stream or show, say when that was, as in "
    f"--programme-start {_EXAMPLE}"
)


@cache
def _zone_names() -> dict[str, str]:
    names = available_timezones() - {"localtime", "Factory"}
    return {name.lower(): name for name in names}


def zone_name(text: str) -> str | None:
    """The proper name of a zone, "Europe/London" or "+01:00", or None if there is no such zone."""
    text = text.strip()
    if text.upper() in ("UTC", "Z"):
        return "UTC"
    if offset := _OFFSET.fullmatch(text):
        return f"{offset[1]}{int(offset[2]):02}:{offset[3] or '00'}"
    return _zone_names().get(text.lower().replace(" ", "_"))


def checked_zone(tz: str | None) -> str | None:
    """The proper name of the zone that the user gave, if any."""
    if tz is None:
        return None
    if (name := zone_name(tz)) is None:
        raise InputError(
            f"--tz {quoted(tz)} is no time zone. Use one such as Europe/London or UTC."
        )
    return name


def tzinfo_of(zone: str) -> tzinfo:
    """The zone that a name from ``zone_name`` stands for."""
    if zone[0] in "+-":
        return timezone(int(zone[0] + "1") * timedelta(hours=int(zone[1:3]), minutes=int(zone[4:])))
    return ZoneInfo(zone)


class DateOrderError(InputError):
    """Nothing shows whether the day or the month comes first."""


class Clock:
    """Reads one file's times, and remembers whether it puts the day or the month first."""

    def __init__(self, options: ReadOptions, *, plays: bool = False) -> None:
        self._zone = checked_zone(options.tz)
        self._order = options.date_order
        self._plays = plays
        self._zero = options.programme_start
        # A post's bare number is more likely a spreadsheet's day.
        self._from_start = rf"^{_MINUTES}$" + r"|^\d{1,5}(?:\.\d+)?$" * plays

    def place_offsets(self, table: Table, *columns: str) -> None:
        """Spell out the times that count from the user's ``programme_start``."""
        for text in map(pl.col, columns) if self._zero else ():
            zero = parse_time(self._zero or "", self._zone)
            moment = pl.lit(zero) + pl.duration(milliseconds=seconds(text) * 1000)
            spelt = pl.when(~text.str.contains(self._from_start)).then(text)
            table.rows = table.rows.with_columns(spelt.otherwise(moment.dt.to_string("%FT%T%.3fZ")))

    def read(self, table: Table, column: str) -> None:
        """Turn a column of text into instants, and reject the rows in which that fails."""
        if not table.rows[column].count():
            table.rows = table.rows.with_columns(pl.lit(None, TIME).alias(column))
            return
        table.rows = table.rows.with_columns(found := self.instants(table, column))
        for problem in found["problem"].drop_nulls().unique(maintain_order=True):
            table.reject(pl.col("problem") == problem, problem, column)
        table.rows = table.rows.with_columns(pl.col("instant").alias(column))
        table.rows = table.rows.drop("instant", "problem")

    def instants(self, table: Table, column: str) -> pl.DataFrame:
        """Each row's ``instant`` or ``problem``. A ``zone`` column outranks the user's zone."""
        texts = table.rows[column]
        says_utc = re.search("utc|gmt", table.headers.get(column, ""), re.IGNORECASE)
        stated = "UTC" if says_utc else checked_zone(table.layout.zone or None)
        zone, self._order = stated or self._zone, table.layout.date_order or self._order
        is_one_zone = zone and zone[0] not in "+-" and not table.headers.keys() & _OWN_CLOCKS
        times = usual_instants(texts, zone if is_one_zone else None)
        if times.null_count() == texts.null_count():
            return times.to_frame("instant").with_columns(problem=pl.lit(None, pl.String))
        return self._read_spelt(table, column, times, stated)

    def _read_spelt(
        self, table: Table, column: str, known: pl.Series, stated: str | None
    ) -> pl.DataFrame:
        own_zone = pl.col("zone") if "zone" in table.rows.columns else pl.lit(None, pl.String)
        rows = table.rows.with_columns(
            text=column,
            known=known,
            zone=pl.lit(stated) if stated else own_zone.fill_null(pl.lit(self._zone, pl.String)),
            log=pl.col("station") if self._plays else pl.lit(None, pl.String),
        ).select("text", "known", "zone", "log", "line")
        rows = rows.hstack(time_parts(rows["text"].set(known.is_not_null(), None)))
        rows = rows.with_columns(wall=self._wall_times(rows, table.row_log, column))
        if "show_start" in table.headers:
            rows = rows.with_columns(_near_its_show(time_parts(table.rows["show_start"])["clock"]))
        dated = pl.col("clock").is_null() & pl.col("serial").is_null()
        placed = pl.col("wall") - pl.duration(minutes="offset")
        rows = rows.with_columns(
            instant=pl.coalesce("known", "epoch", placed.dt.replace_time_zone("UTC")),
            # A bare date is a day, not a moment: it is kept as the day that it says.
            zone=pl.when(dated).then(pl.col("zone").fill_null("UTC")).otherwise("zone"),
        )
        local = pl.col("instant").is_null() & pl.col("wall").is_not_null()
        for line, text in rows.filter(local, pl.col("zone").is_null())["line", "text"][:1].rows():
            raise InputError(
                f"{table.row_log.at(line)}: {column} {quoted(text)} names no time zone. "
                "Say whose clock it is with --tz, such as --tz Europe/London or --tz UTC."
            )
        rows = _localised(rows.with_columns(local=local), ties_part=self._plays)
        zone = pl.col("zone")
        problem = (
            pl.when(missing(pl.col("text")))
            .then(None)
            .when(pl.lit(self._plays) & dated & pl.col("wall").is_not_null())
            .then(pl.lit("has no time of day"))
            .when(pl.col("instant").is_not_null())
            .then(None)
            .when(pl.col("wall").is_null() & pl.col("text").str.contains(self._from_start))
            .then(pl.lit(_NO_DATE))
            .when(pl.col("wall").is_null())
            .then(pl.lit(f"is not a date and time such as {_EXAMPLE}"))
            .when(pl.col("misnamed"))
            .then("names another zone than " + zone + "; give its offset instead")
            .when(pl.col("early").is_null())
            .then("never happened in " + zone + ", where the clocks went forward")
            .otherwise(
                "happened twice in " + zone + ", where the clocks went back, and the order of "
                "the rows does not tell which is meant; add its offset from UTC"
            )
        )
        return rows.select("instant", problem=problem)

    def _wall_times(self, rows: pl.DataFrame, row_log: RowLog, column: str) -> pl.Series:
        first, second = pl.col("first"), pl.col("second")
        open_rows = rows.filter("open_order", first != second, pl.col("year").is_not_null())
        if self._order is None and open_rows.height:
            day_first, month_first = open_rows.select(
                a=((first > 12) & (second <= 12)).any(), b=((second > 12) & (first <= 12)).any()
            ).row(0)
            if day_first != month_first:
                self._order = "dmy" if day_first else "mdy"
            elif (unsure := open_rows.filter(pl.min_horizontal(first, second) <= 12)).height:
                raise DateOrderError(
                    f"{row_log.at(unsure['line'][0])}: {column} {quoted(unsure['text'][0])}: the "
                    "file does not show whether the day or the month comes first. "
                    "Pass --date-order dmy or --date-order mdy."
                )
        swapped = pl.col("open_order") & (self._order == "dmy")
        month = pl.when(swapped).then(second).otherwise(first)
        day = pl.when(swapped).then(first).otherwise(second)
        year = pl.when(pl.col("year").is_between(1000, 9998)).then("year")
        midnight = pl.format("{}-{}-{}", year, month, day).str.to_date("%Y-%m-%d", strict=False)
        written = midnight.cast(pl.Datetime("us")) + pl.col("clock").fill_null(timedelta(0))
        counted = pl.lit(_DAY_ZERO) + pl.duration(seconds=(pl.col("serial") * 86_400).round())
        return rows.select(pl.coalesce(written, counted)).to_series()


def _near_its_show(on_air: pl.Series) -> pl.Expr:
    """Move a play that is dated by its show, which may run past midnight or start just after it."""
    hours = (pl.col("clock") - pl.lit(on_air)).dt.total_hours()
    days = pl.when(hours < -12).then(1).when(hours > 20).then(-1).otherwise(0)
    return pl.col("wall") + pl.duration(days=days)


def _localised(rows: pl.DataFrame, *, ties_part: bool) -> pl.DataFrame:
    """Fill in the instants of local times, where the zone and the rows' order decide them."""
    early = late = pl.lit(None, TIME)
    for zone in rows.filter("local")["zone"].unique():
        here = pl.col("local") & (pl.col("zone") == zone)
        early = pl.when(here).then(_in_zone(zone, "earliest")).otherwise(early)
        late = pl.when(here).then(_in_zone(zone, "latest")).otherwise(late)
        rows = rows.with_columns(early=early, late=late)
        early, late = pl.col("early"), pl.col("late")
    rows = rows.with_columns(early=early, late=late, misnamed=False).with_row_index()
    early, late = pl.col("early"), pl.col("late")
    lettered = pl.col("letters").is_not_null() & early.is_not_null()
    plain = pl.when((early == late) & ~lettered).then(early)
    rows = rows.with_columns(instant=pl.coalesce("instant", plain))

    decided: dict[int, datetime] = {}
    misnamed = []
    named = rows.filter(lettered).select("index", "zone", "letters", "early", "late")
    for index, zone, letters, *readings in named.iter_rows():
        fitting = {time for time in readings if _is_called(time, zone, letters)}
        if len(fitting) == 1:
            decided[index] = fitting.pop()
        elif not fitting:
            misnamed.append(index)

    twice = (early != late) & ~pl.col("index").is_in([*decided, *misnamed])
    doubtful = (
        rows.filter(pl.col("instant").is_not_null() | twice)
        .with_columns(
            before=pl.col("instant").shift(1).over("log"),
            after=pl.col("instant").shift(-1).over("log"),
            run=pl.col("instant").is_not_null().cum_sum().over("log"),
        )
        .filter(twice)
        .sort("log", maintain_order=True)
    )
    nights = groupby(doubtful.to_dicts(), lambda row: (row["log"], row["run"], row["wall"].date()))
    for _, night in nights:
        run = list(night)
        readings = [(row["early"], row["late"]) for row in run]
        times = _by_order(readings, run[0]["before"], run[-1]["after"], ties_part=ties_part)
        decided.update(zip((row["index"] for row in run), times, strict=False))
    instants = rows["instant"].scatter(list(decided), pl.Series(list(decided.values()), dtype=TIME))
    return rows.with_columns(instants, misnamed=pl.col("index").is_in(misnamed))


def _in_zone(zone: str, ambiguous: str) -> pl.Expr:
    wall = pl.col("wall")
    if zone[0] in "+-":
        return (wall - tzinfo_of(zone).utcoffset(None)).dt.replace_time_zone("UTC")
    local = wall.dt.replace_time_zone(zone, ambiguous=pl.lit(ambiguous), non_existent="null")
    return local.dt.convert_time_zone("UTC")


def _is_called(time: datetime, zone: str, letters: str) -> bool:
    """Whether the zone goes by these letters at that time; ET stands for both EST and EDT."""
    name = (time.astimezone(tzinfo_of(zone)).tzname() or "").lower()
    return letters in (name, name[0] + name[2:])


def _by_order(
    readings: Sequence[tuple[datetime, datetime]],
    before: datetime | None,
    after: datetime | None,
    *,
    ties_part: bool,
) -> list[datetime]:
    """Choose for neighbouring times in a repeated hour, if just one choice keeps the log in order.

    The log may run oldest or newest first. Two plays do not start together, so with ``ties_part``
    a time that comes twice is taken to be an hour apart, unless the clock visibly steps back.
    """
    choices = {tuple(times) for times in _rising(readings, before, after, ties_part)}
    choices |= {tuple(times[::-1]) for times in _rising(readings[::-1], after, before, ties_part)}
    return list(choices.pop()) if len(choices) == 1 else []


def _rising(
    readings: Sequence[tuple[datetime, datetime]],
    before: datetime | None,
    after: datetime | None,
    ties_part: bool,
) -> list[list[datetime]]:
    """The ways to read a run that goes forward in time; two stand for any more."""
    pairs = list(enumerate(pairwise(early for early, _ in readings), 1))
    steps = [place for place, (one, following) in pairs if following < one]
    if not steps and ties_part:
        steps = [place for place, (one, following) in pairs if following == one][:2]
    ways = []
    for change in steps[:2] or [0, len(readings)]:
        times = [reading[place >= change] for place, reading in enumerate(readings)]
        ordered = [time for time in (before, *times, after) if time]
        if ordered == sorted(ordered):
            ways.append(times)
    return ways


def parse_time(value: str | datetime | date, tz: str | None = None) -> datetime:
    """Read a time that a user gave, as UTC. A bare date, month or year starts at its midnight.

    Midnight is that of ``tz``, or else of UTC, in which times are printed. A time of day needs a
    zone, in the value or in ``tz``.
    """
    if isinstance(value, datetime) and value.utcoffset() is not None:
        return value.astimezone(UTC)
    text = value.strip() if isinstance(value, str) else value.isoformat()
    if re.fullmatch(r"\d{4}(-\d\d)?", text):
        text = (text + "-01-01")[:10]
    rows = pl.DataFrame({"time": [text], "line": [1]})
    table = Table(Kind("times", []), rows, "", RowLog("", skip_bad=True))
    try:
        Clock(ReadOptions(tz=tz)).read(table, "time")
    except DateOrderError:
        raise InputError(f"{quoted(text)} is ambiguous. Write the year first.") from None
    except InputError as error:
        raise InputError(str(error).removeprefix(f"{table.row_log.at(1)}: time ")) from None
    if table.row_log.bad_rows:
        raise InputError(
            table.row_log.bad_rows[0].removeprefix(f"{table.row_log.at(1)}: time ") + "."
        )
    time: datetime | None = table.rows["time"][0]
    if time is None:
        raise InputError(f"{quoted(text)} is not a date or time such as {_EXAMPLE}.")
    return time.astimezone(UTC)
