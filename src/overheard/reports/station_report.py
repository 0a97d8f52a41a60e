"""A station's period: what listeners loved, hated and asked for."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

import polars as pl
import polars.selectors as cs

from overheard.errors import InputError, NotFoundError
from overheard.indexer.annotations.links import links_to_plays
from overheard.indexer.annotations.requests import collection_requests
from overheard.indexer.snapshot import Snapshot
from overheard.onair.accounts import person
from overheard.reports.clock import StationClock
from overheard.reports.files import spreadsheet_csv, standalone_page, workbook
from overheard.reports.masking import without_contacts
from overheard.reports.plays import aired
from overheard.reports.rates import rates, usual_reactions
from overheard.reports.requests import most_wanted
from overheard.reports.station_day import days
from overheard.reports.stations import UNNAMED, clock_of, find_station, is_of, station_warnings
from overheard.reports.unlinked import unlinked_posts
from overheard.review.status import status
from overheard.storage.interface import Period, PostFilter
from overheard.storage.saving import saving
from overheard.text.names import name_key

TABLES = ("tracks", "artists", "shows", "presenters", "requests", "reactions", "unlinked")

_WEEK = timedelta(days=7)
_HISTORY = timedelta(days=28)  # before the period, to tell what is usual
_PLAY = ["station", "play_id"]
_QUOTED = "^(text|author|because|artist|work|.*_post)$"
_REACTION = ["created_at", "title", "artist", "opinion", "text", "author", "score", "because"]


@dataclass(frozen=True)
class StationReport:
    """``since`` and ``until`` are on the station's clock, as are the times in the ``tables``."""

    station: str | None
    since: datetime
    until: datetime
    plays: int
    tables: dict[str, pl.DataFrame]
    notes: list[str]
    mode: int  # the collection's permissions, which its files do not exceed

    def table(self, name: str) -> pl.DataFrame:
        """One of ``TABLES``. ``shows`` and ``presenters`` are empty if the log names none."""
        if name.lower() not in self.tables:
            raise NotFoundError(f"No table {name!r}. Choose from {', '.join(TABLES)}.")
        return self.tables[name.lower()]

    def write(self, path: str | Path, table: str = "tracks") -> Path:
        """Write a self-contained ``.html`` page, an ``.xlsx`` workbook, or one table as ``.csv``.

        Args:
            path: The file, whose ending says which.
            table: The one that a ``.csv`` holds.

        >>> collection.report(station="Tideway FM").write("week.xlsx").name
        'week.xlsx'
        """
        path = Path(path)
        content = self.content(path.suffix.lstrip("."), table)
        with saving(path, self.mode) as out:
            out.write(content)
        return path

    def content(self, format: str, table: str = "tracks") -> bytes:
        """The bytes of the file that ``write`` makes for this ending."""
        match format.lower():
            case "html" | "htm":
                return standalone_page(self).encode()
            case "xlsx":
                return workbook(self._summary(), self.tables)
            case "csv":
                return spreadsheet_csv(self.table(table))
        raise InputError("A report's file must end in .html, .xlsx or .csv.")

    @property
    def last_day(self) -> date:
        """The day of the period's last moment."""
        return (self.until - timedelta(microseconds=1)).date()

    @property
    def heading(self) -> str:
        """The title of the page and of the workbook."""
        return self.station or "The station’s report"

    @property
    def period(self) -> str:
        """The period in words, with a time of day only where it is not midnight."""
        ends = ((self.since, self.since.date()), (self.until, self.last_day))
        spelt = (
            f"{day.day} {day:%b %Y}" + (f", {time:%H:%M}" if time.hour or time.minute else "")
            for time, day in ends
        )
        return " to ".join(dict.fromkeys(spelt))

    @property
    def totals(self) -> dict[str, int]:
        """The counts at the top of the report, by their labels."""
        return {
            "Plays": self.plays,
            "Reactions": self.tables["reactions"].height,
            "Positive": int(self.tables["tracks"]["positive"].sum()),
            "Negative": int(self.tables["tracks"]["negative"].sum()),
            "Things asked for": self.tables["requests"].height,
            "Linked to nothing": self.tables["unlinked"].height,
        }

    @property
    def extremes(self) -> dict[str, pl.DataFrame]:
        """The five tracks that were most surely ``loved``, and ``hated``, by two people or more.

        Columns: ``title``, ``artist``, how many ``agreed`` of the ``people``, and a ``post``.
        """
        sides = {
            "loved": ("love", "hate", "positive"),
            "hated": ("hate", "love", "negative"),
        }
        return {
            name: self.tables["tracks"]
            .with_columns(agreed=f"{opinion}_people", post=f"{opinion}_post")
            .filter(pl.col(share) > pl.col(opposite), pl.col("agreed") > 1)
            .sort(f"{share}_low", descending=True, maintain_order=True)
            .select("title", "artist", "agreed", "people", "post")
            .head(5)
            for name, (share, opposite, opinion) in sides.items()
        }

    def _summary(self) -> list[list[tuple[object, ...]]]:
        """The top of the page, as blocks of rows for the workbook."""
        asked = self.tables["requests"].select("work", "artist", "people", "played_at", "text")
        return [
            [(self.heading,), (self.period,), *((note,) for note in self.notes)],
            [("In all",), *self.totals.items()],
            *(
                [
                    (
                        f"Most {name}",
                        "Artist",
                        f"People who {name} it",
                        "People who reacted",
                        "Post",
                    ),
                    *tracks.rows(),
                ]
                for name, tracks in self.extremes.items()
            ),
            [("Most asked for", "Artist", "People", "Played", "Post"), *asked.head(5).rows()],
        ]


def station_report(
    snapshot: Snapshot,
    typed: str | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
    tz: str | None = None,
) -> StationReport:
    """By default the last seven days of the log, on the station with the most plays."""
    totals = days(snapshot).group_by("station", maintain_order=True).agg(pl.col("plays").sum())
    names = totals.sort("plays", descending=True, maintain_order=True)["station"].to_list()
    station = find_station(snapshot, typed or next(iter(names), None) or UNNAMED)
    clock = clock_of(snapshot, station)
    first, last = _period(clock, days(snapshot).filter(is_of(station))["day"], since, until, tz)

    links = links_to_plays(snapshot, first - _HISTORY, last).filter(is_of(station))
    plays = _plays(snapshot, station, clock, links, first, last)
    reactions = (
        links.filter(~pl.col("repost"))
        .join(plays.select(*_PLAY, "artist"), on=_PLAY, nulls_equal=True, maintain_order="left")
        .with_columns(person=person("post_id"))
    )
    credited = plays.explode("contributors").with_columns(artist="contributors")
    tables = {
        "tracks": _ranked(plays, reactions, "track", ["title", "artist"]),
        "artists": _ranked(credited, reactions, "artist", ["artist"]),
        "shows": _ranked(plays, reactions, "show", ["show"]),
        "presenters": _ranked(plays, reactions, "presenter", ["presenter"]),
        "requests": most_wanted(collection_requests(snapshot, station, first, last)),
        "reactions": reactions.select(*_REACTION, "post_id", "source", "play_id"),
        "unlinked": unlinked_posts(snapshot, station or UNNAMED, first, last),
    }

    notes = station_warnings(snapshot)
    notes += _corrected_shares(snapshot, PostFilter(None, first, last, station), reactions)
    if not typed and names[1:]:
        others = ", ".join(name or UNNAMED for name in names[1:])
        notes.append(f"This report is for {station or UNNAMED}. Other stations: {others}.")
    if silent := plays.filter(~pl.col("covered"))["day"].n_unique():
        notes.append(
            f"There are no posts at all on {silent} of the days, so those days' plays are left "
            "out of the comparison with what is usual."
        )
    tables = {name: clock.spelt(_masked(rows)) for name, rows in tables.items()}
    return StationReport(
        station,
        clock.local(first),
        clock.local(last),
        plays.height,
        tables,
        notes,
        snapshot.backend.mode,
    )


def _corrected_shares(snapshot: Snapshot, posts: PostFilter, reactions: pl.DataFrame) -> list[str]:
    """A note on the reactions' opinions, once enough of them have been reviewed."""
    if snapshot.table("reviews").is_empty():
        return []
    found = status(
        snapshot, "opinions", posts, reactions.select("source", "post_id", subject="play_id")
    )
    shares = [
        f"{opinion} {raw} as read and {corrected} corrected"
        for opinion, (raw, corrected) in reversed(found.shares.items())
    ]
    return [f"Reactions, checked by {found.basis}: {'; '.join(shares)}."] if shares else []


def _masked(rows: pl.DataFrame) -> pl.DataFrame:
    """A report gets forwarded. In an inbox of text messages, even the author is a phone number."""
    return rows.with_columns(map(without_contacts, rows.select(cs.matches(_QUOTED))))


def _period(
    clock: StationClock,
    logged: pl.Series,
    since: str | date | None,
    until: str | date | None,
    tz: str | None,
) -> tuple[datetime, datetime]:
    last = clock.read(until, tz) if until else clock.midnight(logged[-1] + timedelta(days=1))
    if not since:
        week = clock.local(last).date() - _WEEK
        return clock.midnight(week if until else max(week, logged[0])), last
    first = clock.read(since, tz)
    if until and first >= last:
        raise InputError("The period is empty: it must begin before it ends.")
    return first, last if first < last else first + _WEEK


def _plays(
    snapshot: Snapshot,
    station: str | None,
    clock: StationClock,
    links: pl.DataFrame,
    first: datetime,
    last: datetime,
) -> pl.DataFrame:
    """The period's plays, with the counts that ``rates`` takes and a key for each ``track``."""
    since = first - _HISTORY
    plays = aired(snapshot, is_of(station), since, last, links).rename({"id": "play_id"})
    starts = [clock.local(start) for start in plays["start"]]
    # Hours by the clock's offset, since not every zone's midnight falls on an hour of UTC.
    hours = Period("hour", clock.local(first).isoformat(timespec="seconds")[-6:])
    posted = snapshot.reader.count_posts(
        [hours], PostFilter(since=since, until=last, station=station)
    )
    heard = {clock.local(time).date() for time in posted["period"]}
    plays = plays.with_columns(
        day=pl.Series([start.date() for start in starts], dtype=pl.Date),
        hour=pl.Series([start.hour for start in starts], dtype=pl.Int8),
        artist=pl.col("contributors").list.first(),
    ).with_columns(covered=pl.col("day").is_in(list(heard)) | (pl.col("posts") > 0))
    track = name_key(plays["title"]) + "/" + name_key(plays["artist"].fill_null(""))
    plays = plays.with_columns(usual_reactions(plays), track=track)
    return plays.filter(pl.col("start") >= first)


def _ranked(
    plays: pl.DataFrame, reactions: pl.DataFrame, by: str, shown: list[str]
) -> pl.DataFrame:
    """The rates for each value of ``by``, under its commonest spelling, with sample posts."""
    plays = plays.drop_nulls(by)
    plays = plays.with_columns(key=name_key(plays[by])).unique([*_PLAY, "key"], maintain_order=True)
    names = plays.group_by("key").agg(pl.col(shown).mode().min())
    reactions = reactions.join(plays.select(*_PLAY, "key"), on=_PLAY, nulls_equal=True)
    samples = (
        reactions.sort(
            pl.col("score") * pl.col("sureness"),
            "created_at",
            "post_id",
            descending=[True, False, False],
        )
        .group_by("key")
        .agg(
            pl.col("text").filter(pl.col("opinion") == each).first().alias(f"{each}_post")
            for each in ("positive", "negative", "neutral")
        )
    )
    rows = rates(plays, reactions)
    for more in (names, samples):
        rows = rows.join(more, on="key", how="left", maintain_order="left")
    return rows.select(*shown, pl.exclude("key", *shown))
