"""What the models find in posts: entities and opinions."""

from typing import Annotated

from fastapi import Query, Request, Response

from overheard.indexer.slices import parse_where
from overheard.web import schemas
from overheard.web.api.replies import api_router, page_of_rows, rows_reply
from overheard.web.parameters import MAX_TEXT_LENGTH, Listed, Offset, OnlyArtist, Tests, Time, Zone
from overheard.web.schemas import Rows

router = api_router()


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


@router.get("/opinions", response_model=Rows[schemas.PostOpinion])
def opinions(
    request: Request,
    artist: OnlyArtist = None,
    since: Time = None,
    until: Time = None,
    tz: Zone = None,
    where: Tests = [],  # noqa: B006
    n: Listed = 100,
    offset: Offset = 0,
) -> Response:
    """What each post thinks of each of its artists."""
    values = parse_where(where)
    return page_of_rows(
        request,
        n,
        offset,
        lambda collection: collection.opinions(
            artist=artist, since=since, until=until, tz=tz, where=values
        ),
        list(values),
    )
