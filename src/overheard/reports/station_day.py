"""A station's day by its own clock: each track, and what listeners said about it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

import polars as pl

from overheard.indexer.annotations.links import judged_links
from overheard.indexer.snapshot import Snapshot
from overheard.records import NAMES, TIME
from overheard.reports.clock import StationClock
from overheard.reports.plays import aired
from overheard.reports.stations import UNNAMED, clock_of, find_station, is_of, logged
from overheard.sources.tables.times import tzinfo_of

_ROW = pl.Schema(
    {
        "play_id": pl.String(),
        "station": pl.String(),
        "start": TIME,
        "local_start": pl.String(),
        "title": pl.String(),
        "contributors": NAMES,
        "posts": pl.Int64(),
        "post_id": pl.String(),
        "created_at": TIME,
        "author": pl.String(),
        "text": pl.String(),
        "score": pl.Float64(),
        "because": pl.String(),
        "local_created_at": pl.String(),
        "opinion": pl.String(),
    }
)
_AS_LINKED = ("author", "text", "score", "because", "opinion", "source", "links")
_DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Reaction:
    """A post about a track. Its time is on the station's clock.

    ``links`` has the ``station`` and ``play_id`` of every play that it is about.
    """

    id: str
    created_at: datetime
    author: str | None
    text: str
    score: float
    because: str
    opinion: str | None
    source: str
    links: list[dict[str, str | None]]


@dataclass(frozen=True, slots=True)
class AiredTrack:
    """A play, with its reactions in order. ``start`` is on the station's clock.

    ``length`` is how long it is taken to be on air, which only ``has_length`` says was logged.
    """

    id: str
    start: datetime
    length: timedelta
    title: str
    contributors: list[str]
    reactions: list[Reaction]
    has_length: bool
    reposts: int


@dataclass(frozen=True)
class StationDay:
    """The tracks that began on one day. ``earlier`` and ``later`` are the nearest days with any."""

    station: str | None
    day: date
    tracks: list[AiredTrack]
    earlier: date | None
    later: date | None
    clock: StationClock

    @property
    def span(self) -> tuple[datetime, datetime]:
        """When the day began and ended, in UTC."""
        return _span(self.clock, self.day)

    @property
    def period(self) -> dict[str, Any]:
        """The ``station``, ``since`` and ``until`` that ask other methods about this day."""
        since, until = self.span
        return {"station": self.station or UNNAMED, "since": since, "until": until}

    @property
    def zones(self) -> list[str]:
        """The clocks that the day's times are on: two, if a log of offsets crosses a change."""
        return list(dict.fromkeys(str(track.start.tzinfo) for track in self.tracks))

    def most_discussed(self, n: int) -> list[AiredTrack]:
        """Up to ``n`` of the tracks that have reactions, those with the most first."""
        discussed = (track for track in self.tracks if track.reactions)
        return sorted(discussed, key=lambda track: -len(track.reactions))[:n]

    def rows(self) -> pl.DataFrame:
        """A row for each reaction, and one for each track that has none."""
        rows = []
        for track in self.tracks:
            play = (
                *(track.id, self.station, track.start.astimezone(UTC), track.start.isoformat()),
                *(track.title, track.contributors, len(track.reactions)),
            )
            posts: list[tuple[object, ...]] = [
                (
                    *(r.id, r.created_at.astimezone(UTC), r.author, r.text, r.score, r.because),
                    *(r.created_at.isoformat(), r.opinion),
                )
                for r in track.reactions
            ]
            blank = (None,) * (len(_ROW) - len(play))
            rows += [(*play, *post) for post in posts or [blank]]
        return pl.DataFrame(rows, _ROW, orient="row")


def days(snapshot: Snapshot) -> pl.DataFrame:
    """``station``, ``day`` and ``plays``, in order."""

    def compute() -> pl.DataFrame:
        plays = logged(snapshot)
        times = plays.select("start", pl.col("zone").fill_null("UTC")).iter_rows()
        dates = [start.astimezone(tzinfo_of(zone)).date() for start, zone in times]
        return (
            plays.with_columns(day=pl.Series(dates, dtype=pl.Date))
            .group_by("station", "day")
            .agg(plays=pl.len().cast(pl.Int64))
            .sort(pl.col("station").str.to_lowercase(), "day", nulls_last=True)
        )

    return snapshot.cached("days", compute)


def station_day(snapshot: Snapshot, typed: str | None, day: date | None) -> StationDay:
    """By default the latest day, on the first station that has plays on it."""
    calendar = days(snapshot)
    if not typed:
        on_air = calendar.filter(day=day or calendar["day"].max())["station"]
        typed = next(iter([*on_air, *calendar["station"]]), None) or UNNAMED
    station = find_station(snapshot, typed)
    clock, dates = clock_of(snapshot, station), calendar.filter(is_of(station))["day"].to_list()
    day = day or dates[-1]
    tracks = []
    if day in dates:
        since, until = _span(clock, day)
        # Logs in several zones may share a station, so its days have no sharp edges.
        plays = aired(snapshot, is_of(station), since - _DAY / 2, until + _DAY / 2)
        tracks = _tracks(snapshot, plays.filter(_dates(plays, clock) == day), clock)
    return StationDay(
        station,
        day,
        tracks,
        earlier=max((other for other in dates if other < day), default=None),
        later=min((other for other in dates if other > day), default=None),
        clock=clock,
    )


def _span(clock: StationClock, day: date) -> tuple[datetime, datetime]:
    return clock.midnight(day), clock.midnight(day + _DAY)


def _dates(plays: pl.DataFrame, clock: StationClock) -> pl.Series:
    return pl.Series([clock.local(start).date() for start in plays["start"]], dtype=pl.Date)


def _tracks(snapshot: Snapshot, plays: pl.DataFrame, clock: StationClock) -> list[AiredTrack]:
    links = (
        judged_links(snapshot)
        .filter(~pl.col("repost"))
        .with_columns(
            links=pl.struct("station", "play_id").over("source", "post_id", mapping_strategy="join")
        )
        .join(
            plays.select("station", play_id="id"),
            on=["station", "play_id"],
            how="semi",
            nulls_equal=True,
        )
    )
    reactions = defaultdict(list)
    for row in links.sort("created_at", "source", "post_id").to_dicts():
        reactions[row["station"], row["play_id"]].append(
            Reaction(
                row["post_id"],
                clock.local(row["created_at"]),
                *(row[name] for name in _AS_LINKED),
            )
        )
    return [
        AiredTrack(
            play["id"],
            clock.local(play["start"]),
            play["end"] - play["start"],
            play["title"],
            play["contributors"],
            reactions[play["station"], play["id"]],
            has_length=bool(play["duration"]),
            reposts=play["reposts"],
        )
        for play in plays.to_dicts()
    ]
