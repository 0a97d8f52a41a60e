"""A station's pages: its day, its report, and their downloads."""

import re
from datetime import date, timedelta
from typing import Annotated, Literal
from urllib.parse import quote

import polars as pl
from fastapi import APIRouter, Query, Request, Response
from pydantic import BeforeValidator

from overheard.collection import Collection
from overheard.records import OPINIONS
from overheard.reports.files import spreadsheet_csv
from overheard.reports.requests import request_desk
from overheard.web import charts
from overheard.web.answers import answer
from overheard.web.parameters import Station, Time
from overheard.web.rendering import render

# A form sends "" for no day. The bounds leave room for the sums that a week's report does.
Day = Annotated[
    Annotated[date, Query(ge=date(100, 1, 1), le=date(9900, 1, 1))] | None,
    BeforeValidator(lambda typed: typed or None),
]

_MEDIA_TYPES = {
    "csv": "text/csv",
    "html": "text/html",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

router = APIRouter(include_in_schema=False)


@router.get("/on-air")
def on_air(request: Request, station: Station = None, day: Day = None) -> Response:
    def build(collection: Collection) -> Response:
        if not (stations := _stations(collection)):
            return render(request, "no_plays.html")
        shown = collection.station_day(station, day)
        unlinked = collection.unlinked(**shown.period).rename({"post_id": "id"}).to_dicts()
        asked = collection.requests(**shown.period)
        return render(
            request,
            "on_air.html",
            requests=request_desk(asked).rename({"post_id": "id"}).to_dicts(),
            asking=set(asked["source", "post_id"].rows()),
            shown=shown,
            stations=stations,
            timeline=charts.timeline(shown),
            unlinked=[
                post | {"created_at": shown.clock.local(post["created_at"])} for post in unlinked
            ],
            warnings=collection.station_warnings(),
            week=(shown.day - timedelta(days=6), shown.day + timedelta(days=1)),
            edits=request.app.state.edits,
            opinions=OPINIONS,
            corrected=collection.corrections()
            .group_by("source", "post_id")
            .agg(pl.col("kind").unique().sort())
            .rows_by_key(["source", "post_id"], unique=True),
        )

    return answer(request, build)


@router.get("/on-air.csv")
def on_air_csv(request: Request, station: Station = None, day: Day = None) -> Response:
    def build(collection: Collection) -> Response:
        shown = collection.station_day(station, day)
        return _download(spreadsheet_csv(shown.rows()), "csv", "on-air", shown.station, shown.day)

    return answer(request, build)


@router.get("/unlinked.csv")
def unlinked_csv(request: Request, station: Station = None, day: Day = None) -> Response:
    def build(collection: Collection) -> Response:
        shown = collection.station_day(station, day)
        rows = shown.clock.spelt(collection.unlinked(**shown.period))
        return _download(spreadsheet_csv(rows), "csv", "unlinked", shown.station, shown.day)

    return answer(request, build)


@router.get("/report")
def report(
    request: Request,
    station: Station = None,
    since: Time = None,
    until: Time = None,
    last: Day = None,
) -> Response:
    def build(collection: Collection) -> Response:
        if not (stations := _stations(collection)):
            return render(request, "no_plays.html")
        end = last + timedelta(days=1) if last else until
        shown = collection.report(station=station, since=since, until=end)
        return render(request, "report.html", report=shown, stations=stations)

    return answer(request, build)


@router.get("/report.{format}")
def report_file(
    request: Request,
    format: Literal["html", "csv", "xlsx"],
    station: Station = None,
    since: Time = None,
    until: Time = None,
    table: Annotated[str, Query(max_length=100)] = "tracks",
) -> Response:
    def build(collection: Collection) -> Response:
        shown = collection.report(station=station, since=since, until=until)
        name = ("report", shown.station, shown.since.date(), shown.last_day)
        return _download(shown.content(format, table), format, *name)

    return answer(request, build)


def _stations(collection: Collection) -> list[tuple[str | None, list[date]]]:
    """Each station with its days."""
    return collection.days().group_by("station", maintain_order=True).agg("day").rows()


def _download(content: bytes, ending: str, *parts: object) -> Response:
    """A file named after ``parts``. Only letters and digits of a station's name are kept."""
    words = re.findall(r"[^\W_]+", " ".join(str(part)[:60] for part in parts if part))
    name = f"{'-'.join(words)}.{ending}"
    plain = name.encode("ascii", "ignore").decode()
    disposition = f'attachment; filename="{plain}"'
    if not name.isascii():
        disposition += f"; filename*=UTF-8''{quote(name)}"
    headers = {"Content-Disposition": disposition}
    return Response(content, media_type=_MEDIA_TYPES[ending], headers=headers)
