"""The application: pages, the API, and what a failure looks like in each."""

import secrets
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from filelock import FileLock
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from overheard._version import __version__
from overheard.collection import Collection
from overheard.errors import NotFoundError, OverheardError
from overheard.web import (
    api,
    corrections,
    monitoring,
    pages,
    reference,
    review,
    search_page,
    station_pages,
)
from overheard.web.answers import Answers
from overheard.web.background import Background
from overheard.web.failures import explained, is_api
from overheard.web.guard import MAX_REQUEST_BYTES, Guard, checked_token
from overheard.web.metrics import Metrics, Observed

_STATIC: list[str | tuple[str, str]] = [
    ("overheard.web", "static"),
    ("overheard.reports", "static"),
]


def create_app(
    collection: Collection,
    *,
    token: str | None = None,
    model: str = "fast",
    edit: bool = False,
    shared: Path | None = None,
) -> ASGIApp:
    """An ASGI application that serves the pages and the API.

    Args:
        collection: What to serve.
        token: What every request must bring. Without one, only localhost is answered.
        model: The tagger that marks entities.
        edit: Let whoever is answered correct links and opinions.
        shared: A folder, new at each start, for the workers of one server. They then have the same
            ETags, and take turns at slow work.

    >>> from starlette.testclient import TestClient
    >>> TestClient(create_app(collection), "http://localhost").get("/api/info").json()["posts"]
    320
    """
    run = f"{zlib.crc32(bytes(shared)):08x}" if shared else secrets.token_hex(4)
    background = Background(collection.view, FileLock(shared / "turn.lock") if shared else None)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(background.close)

    app = FastAPI(
        title="Overheard",
        version=__version__,
        summary="What listeners post about music, as a searchable index.",
        openapi_url="/api/openapi.json",
        docs_url=None,  # these two load scripts from other hosts
        redoc_url=None,
        lifespan=lifespan,
        redirect_slashes=False,
        max_body_size=MAX_REQUEST_BYTES,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.collection = collection
    app.state.answers = Answers(collection, background, run)
    app.state.metrics = Metrics()
    app.state.probe = monitoring.HealthCheck(collection)
    app.state.model = model
    app.state.edits = edit
    for kind in (OverheardError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _failure)
    app.include_router(api.router)
    app.include_router(corrections.router, include_in_schema=edit)
    app.include_router(monitoring.router)
    app.include_router(reference.router)
    app.include_router(pages.router)
    app.include_router(review.router)
    app.include_router(search_page.router)
    app.include_router(station_pages.router)
    app.mount("/static", StaticFiles(packages=_STATIC))
    return Observed(Guard(app, checked_token(token)), app.state.metrics)


def _failure(request: Request, error: Exception) -> Response:
    status, detail = explained(request, error)
    if is_api(request):
        response: Response = JSONResponse({"detail": detail}, status)
    elif isinstance(error, NotFoundError) and not request.app.state.collection.exists():
        response = pages.welcome(request)
    else:
        response = pages.failure(request, status, detail)
    response.headers.update(getattr(error, "headers", None) or {})
    return response
