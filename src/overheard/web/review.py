"""The page that asks one question at a time, and the two writes that it makes."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import BaseModel, Field

from overheard.collection import Collection
from overheard.collection.review import Slice
from overheard.indexer.slices import parse_where
from overheard.review.questions import COLUMNS, KEYS, choices
from overheard.web.answers import answer
from overheard.web.api.review import Sample, Seed, What
from overheard.web.corrections import check_sender
from overheard.web.parameters import Listed, OnlyArtist, Station, Tests, Time, Zone
from overheard.web.rendering import render

router = APIRouter(include_in_schema=False)


class Answered(BaseModel):
    what: What
    key: Annotated[str, Field(max_length=20_000)]
    answer: Annotated[str, Field(max_length=2_000)]


class Undo(BaseModel):
    what: What
    number: Annotated[int, Field(ge=1, lt=2**63)]


@router.get("/review")
def review_page(
    request: Request,
    what: What = "opinions",
    n: Listed = 30,
    sample: Sample = "doubtful",
    seed: Seed = 0,
    artist: OnlyArtist = None,
    station: Station = None,
    since: Time = None,
    until: Time = None,
    tz: Zone = None,
    where: Tests = [],  # noqa: B006
) -> Response:
    if not request.app.state.edits:
        raise HTTPException(403, "This server is read-only. Start it with: overheard serve --edit")
    values = parse_where(where)
    posts = Slice(artist=artist, station=station, since=since, until=until, tz=tz, where=values)

    def build(collection: Collection) -> Response:
        return render(
            request,
            "review.html",
            what=what,
            kinds=COLUMNS,
            sample=sample,
            tests=[artist, station, since and f"from {since}", until and f"before {until}", *where],
            keys={choice: KEYS[choice] for choice in choices(what)},
            rows=collection.review(what, n, sample=sample, seed=seed, **posts).to_dicts(),
            status=collection.review_status(what, **posts),
        )

    return answer(request, build, list(values))


@router.post("/api/review/answers", dependencies=[Depends(check_sender)])
def store_answer(request: Request, body: Answered) -> dict[str, int | None]:
    row = {"key": body.key, "answer": body.answer}
    return {"number": request.app.state.collection.answer_review(body.what, [row]).number}


@router.post("/api/review/undo", dependencies=[Depends(check_sender)])
def undo_answer(request: Request, body: Undo) -> dict[str, int]:
    return {"undone": request.app.state.collection.undo_review(body.what, body.number)}
