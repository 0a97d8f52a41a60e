"""Plays, the posts about them, and requests."""

from datetime import date
from typing import Literal

import polars as pl
from fastapi import Request, Response

from overheard.collection import Collection
from overheard.web.api import on_air_rows as rows
from overheard.web.api.replies import api_router, page_of_rows
from overheard.web.parameters import Listed, Offset, PlayId, ReportTable, Station, Time, Zone
from overheard.web.schemas import Rows

router = api_router()


@router.get("/plays", response_model=Rows[rows.Play])
def plays(
    request: Request,
    station: Station = None,
    since: Time = None,
    until: Time = None,
    tz: Zone = None,
    n: Listed = 100,
    offset: Offset = 0,
) -> Response:
    """The tracks that were on air, each with its number of posts."""
    return page_of_rows(
        request,
        n,
        offset,
        lambda collection: collection.plays(station=station, since=since, until=until, tz=tz),
    )


@router.get("/links", response_model=Rows[rows.Link])
def links(
    request: Request,
    method: Literal["default", "thesis"] = "default",
    play: PlayId = None,
    station: Station = None,
    n: Listed = 100,
    offset: Offset = 0,
) -> Response:
    """Which play each post is about."""
    return page_of_rows(
        request,
        n,
        offset,
        lambda collection: collection.links(method=method, play=play, station=station),
    )


@router.get("/requests", response_model=Rows[rows.MusicRequest])
def requests(
    request: Request,
    station: Station = None,
    since: Time = None,
    until: Time = None,
    tz: Zone = None,
    n: Listed = 100,
    offset: Offset = 0,
) -> Response:
    """What listeners asked to hear, and whether it was then played."""
    return page_of_rows(
        request,
        n,
        offset,
        lambda collection: collection.requests(station=station, since=since, until=until, tz=tz),
    )


@router.get("/unlinked", response_model=Rows[rows.Unlinked])
def unlinked(
    request: Request,
    station: Station = None,
    since: Time = None,
    until: Time = None,
    tz: Zone = None,
    n: Listed = 100,
    offset: Offset = 0,
) -> Response:
    """The posts that are about no play."""
    return page_of_rows(
        request,
        n,
        offset,
        lambda collection: collection.unlinked(station=station, since=since, until=until, tz=tz),
    )


@router.get("/report", response_model=Rows[rows.AnyRates])
def report(
    request: Request,
    station: Station = None,
    since: Time = None,
    until: Time = None,
    tz: Zone = None,
    table: ReportTable = "tracks",
    n: Listed = 100,
    offset: Offset = 0,
) -> Response:
    """Reactions per play in a station's period, against the usual, with love and hate."""

    def ask(collection: Collection) -> pl.DataFrame:
        return collection.report(station=station, since=since, until=until, tz=tz).table(table)

    return page_of_rows(request, n, offset, ask)


@router.get("/days", response_model=Rows[rows.Day])
def days(request: Request, n: Listed = 100, offset: Offset = 0) -> Response:
    """The days on which each station has plays, by its own clock."""
    return page_of_rows(request, n, offset, lambda collection: collection.days())


@router.get("/reactions", response_model=Rows[rows.Reaction])
def reactions(
    request: Request,
    station: Station = None,
    day: date | None = None,
    n: Listed = 100,
    offset: Offset = 0,
) -> Response:
    """A station's day: a row for each post about a track, or one for a track with none."""
    return page_of_rows(
        request, n, offset, lambda collection: collection.station_day(station, day).rows()
    )
