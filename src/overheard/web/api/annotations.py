"""What the models find in posts: entities, works and opinions."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query, Request, Response
from pydantic import BaseModel

from overheard.indexer.slices import parse_where
from overheard.web import schemas
from overheard.web.api.replies import api_router, page_of_rows, rows_reply
from overheard.web.parameters import MAX_TEXT_LENGTH, Listed, Offset, OnlyArtist, Tests, Time, Zone
from overheard.web.schemas import Rows

router = api_router()


class Work(BaseModel):
    work: str
    artist: str
    posts: int
    positive: int
    negative: int


class PostOpinion(BaseModel):
    """A post in a language beyond the model has no opinion."""

    post_id: str
    source: str
    artist: str
    opinion: schemas.Opinion | None
    score: float | None
    text: str
    created_at: datetime | None


class WorkOpinion(PostOpinion):
    work: str


@router.get("/entities", response_model=Rows[schemas.Entity])
def entities(request: Request, text: Annotated[str, Query(max_length=MAX_TEXT_LENGTH)]) -> Response:
    """The Contributors and Works in a text. Offsets count code points."""
    return rows_reply(request.app.state.collection.entities([text], model=request.app.state.model))


@router.post(
    "/entities",
    response_model=Rows[schemas.Entity],
    responses={413: {"description": "The body is too large.", "model": schemas.Failure}},
)
def entities_of_texts(request: Request, body: schemas.Texts) -> Response:
    """The same for several texts, sent as {"texts": [...]}; post_id numbers them from 1."""
    return rows_reply(
        request.app.state.collection.entities(body.texts, model=request.app.state.model)
    )


@router.get("/works", response_model=Rows[Work])
def works(
    request: Request,
    artist: OnlyArtist = None,
    since: Time = None,
    until: Time = None,
    tz: Zone = None,
    where: Tests = [],  # noqa: B006
    n: Listed = 100,
    offset: Offset = 0,
) -> Response:
    """The songs and albums that posts discuss, the most discussed first."""
    values = parse_where(where)
    return page_of_rows(
        request,
        n,
        offset,
        lambda collection: collection.works(artist, since=since, until=until, tz=tz, where=values),
        list(values),
    )


@router.get("/opinions", response_model=Rows[PostOpinion] | Rows[WorkOpinion])
def opinions(
    request: Request,
    of: Literal["artists", "works"] = "artists",
    artist: OnlyArtist = None,
    since: Time = None,
    until: Time = None,
    tz: Zone = None,
    where: Tests = [],  # noqa: B006
    n: Listed = 100,
    offset: Offset = 0,
) -> Response:
    """What each post thinks of each of its artists, or of its works."""
    values = parse_where(where)
    return page_of_rows(
        request,
        n,
        offset,
        lambda collection: collection.opinions(
            of=of, artist=artist, since=since, until=until, tz=tz, where=values
        ),
        list(values),
    )
