"""What all endpoints share: their failures, and rows as JSON."""

from collections.abc import Callable, Sequence
from typing import Any

import orjson
import polars as pl
from fastapi import APIRouter, Request, Response

from overheard.collection import Collection
from overheard.web import schemas
from overheard.web.answers import answer
from overheard.web.routing import QueryRoute

_FAILURES = {
    400: "A value cannot be used.",
    401: "The server has a token, and the request does not.",
    404: "No such collection, artist, term set, station or play.",
    422: "A parameter is missing, of the wrong type or out of bounds.",
    503: "The collection cannot be read now.",
}


def api_router() -> APIRouter:
    """A router for endpoints under ``/api``."""
    responses: dict[int | str, dict[str, Any]] = {
        status: {"description": meaning, "model": schemas.Failure}
        for status, meaning in _FAILURES.items()
    }
    return APIRouter(prefix="/api", route_class=QueryRoute, responses=responses)


def json_reply(content: Any) -> Response:
    return Response(orjson.dumps(content, option=orjson.OPT_UTC_Z), media_type="application/json")


def rows_reply(rows: pl.DataFrame, next_offset: int | None = None) -> Response:
    return json_reply({"rows": rows.to_dicts(), "next_offset": next_offset})


def all_rows(request: Request, ask: Callable[[Collection], pl.DataFrame]) -> Response:
    """Reply with every row that ``ask`` gives."""
    return answer(request, lambda collection: rows_reply(ask(collection)))


def page_of_rows(
    request: Request,
    n: int,
    offset: int,
    ask: Callable[[Collection], pl.DataFrame],
    fields: Sequence[str] = (),
) -> Response:
    """Reply with ``n`` of those rows. ``fields`` are the ones that ``ask`` filters by."""

    def build(collection: Collection) -> Response:
        rows = ask(collection)
        return rows_reply(
            rows.slice(offset, n), offset + n if n and rows.height > offset + n else None
        )

    return answer(request, build, fields)
