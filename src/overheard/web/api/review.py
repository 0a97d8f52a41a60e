"""Rows to review, the answers given, and the counts that those correct."""

from typing import Annotated, Literal

from fastapi import Query, Request, Response
from pydantic import BaseModel, Field

from overheard.indexer.slices import parse_where
from overheard.web.answers import answer
from overheard.web.api.replies import api_router, page_of_rows, rows_reply
from overheard.web.parameters import Listed, Offset, OnlyArtist, Station, Tests, Time, Zone
from overheard.web.schemas import Rows

What = Literal["artists", "works", "opinions", "links", "requests"]
Sample = Literal["doubtful", "random"]
Seed = Annotated[int, Query(ge=0, le=2**32)]

router = api_router()


class Question(BaseModel):
    post_id: str
    source: str
    text: str
    subject: str | None
    guess: str | None
    score: float | None
    answer: None
    question: str
    context: str | None
    key: str = Field(description="Knows the row again when it comes back with an answer.")


class Answer(BaseModel):
    number: int
    source: str
    post_id: str
    subject: str | None
    guess: str | None
    answer: str
    model: str | None
    sample: Sample | None


class CorrectedCount(BaseModel):
    value: str
    found: int
    reviewed: int
    precision: float | None
    estimate: int | None
    low: int | None
    high: int | None
    total: int
    needed: int = Field(description="How many more random answers an estimate takes.")


@router.get("/review", response_model=Rows[Question])
def review(
    request: Request,
    what: What,
    n: Listed = 100,
    sample: Sample = "doubtful",
    seed: Seed = 0,
    artist: OnlyArtist = None,
    station: Station = None,
    since: Time = None,
    until: Time = None,
    tz: Zone = None,
    where: Tests = [],  # noqa: B006
) -> Response:
    """Rows to judge, each with the model's guess."""
    values = parse_where(where)
    return answer(
        request,
        lambda collection: rows_reply(
            collection.review(
                what,
                n,
                sample=sample,
                seed=seed,
                artist=artist,
                station=station,
                since=since,
                until=until,
                tz=tz,
                where=values,
            )
        ),
        list(values),
    )


@router.get("/review/status", response_model=Rows[CorrectedCount])
def review_status(
    request: Request,
    what: What,
    artist: OnlyArtist = None,
    station: Station = None,
    since: Time = None,
    until: Time = None,
    tz: Zone = None,
    where: Tests = [],  # noqa: B006
    n: Listed = 100,
    offset: Offset = 0,
) -> Response:
    """Each value's count and precision, and its corrected count with a 95% interval."""
    values = parse_where(where)
    return page_of_rows(
        request,
        n,
        offset,
        lambda collection: (
            collection.review_status(
                what, artist=artist, station=station, since=since, until=until, tz=tz, where=values
            ).rows
        ),
        list(values),
    )


@router.get("/review/answers", response_model=Rows[Answer])
def review_answers(request: Request, what: What, n: Listed = 100, offset: Offset = 0) -> Response:
    """The answers that have been given, oldest first."""
    return page_of_rows(request, n, offset, lambda collection: collection.reviews(what))
