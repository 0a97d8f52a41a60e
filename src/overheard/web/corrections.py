"""The endpoints that write, which answer only if edits have been switched on."""

from typing import Annotated, Literal

import polars as pl
from fastapi import APIRouter, Depends, HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field

from overheard.web.schemas import Opinion

_Id = Annotated[str, Field(max_length=4_096)]


class Edit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    post: _Id
    source: _Id | None = None


class LinkEdit(Edit):
    plays: list[_Id] = Field(max_length=100)
    station: _Id | None = None


class OpinionEdit(Edit):
    opinion: Opinion | None
    artist: _Id | None = None
    play: _Id | None = None


class RequestEdit(Edit):
    artist: _Id | None = None
    work: _Id | None = None
    reject: bool = False


class Undo(Edit):
    kind: Literal["link", "opinion", "request"]
    subjects: list[_Id] | None = Field(
        None, max_length=100, description="Leave the opinions of other artists and plays."
    )


class Corrected(BaseModel):
    number: int


class Undone(BaseModel):
    numbers: list[int]


def check_sender(request: Request) -> None:
    """Refuse an edit that a page of another site had the user's browser send.

    The browser adds the user's password to such a request, so the token is no defence. It does say
    where the request comes from, and it sends no JSON to another site without asking first.
    """
    if not request.app.state.edits:
        raise HTTPException(403, "This server is read-only. Start it with: overheard serve --edit")
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        is_own = site == "same-origin"
    else:  # sent only over HTTPS and to localhost; a script sends neither header
        is_own = "origin" not in headers or headers["origin"].partition("://")[2] == headers["host"]
    if not is_own:
        raise HTTPException(403, "Edits are taken only from this server's own pages.")
    if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Send the edit as application/json.")


router = APIRouter(prefix="/api/corrections", dependencies=[Depends(check_sender)])


@router.post("/link")
def correct_link(request: Request, body: LinkEdit) -> Corrected:
    """Set the plays that a post is about; none rejects its links."""
    number = request.app.state.collection.correct_link(
        body.post, body.plays, source=body.source, station=body.station
    )
    return Corrected(number=number)


@router.post("/opinion")
def correct_opinion(request: Request, body: OpinionEdit) -> Corrected:
    """Set a post's opinion of an artist or a play, or else of all; null rejects it."""
    number = request.app.state.collection.correct_opinion(
        body.post, body.opinion, artist=body.artist, play=body.play, source=body.source
    )
    return Corrected(number=number)


@router.post("/request")
def correct_request(request: Request, body: RequestEdit) -> Corrected:
    """Make a post a request, for the artist and work given or else those in it, or reject it."""
    number = request.app.state.collection.correct_request(
        body.post, body.artist, body.work, reject=body.reject, source=body.source
    )
    return Corrected(number=number)


@router.post("/undo")
def undo_corrections(request: Request, body: Undo) -> Undone:
    """Take back a post's corrections of one kind, so that it is again as the model finds."""
    collection = request.app.state.collection
    rows = collection.corrections().filter(kind=body.kind, post_id=body.post)
    if body.source is not None:
        rows = rows.filter(source=body.source)
    if body.subjects is not None:
        rows = rows.filter(pl.col("subject").is_in(body.subjects).fill_null(True))
    for number in rows["number"]:
        collection.undo(number)
    return Undone(numbers=rows["number"].to_list())
