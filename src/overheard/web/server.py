"""Listen on an address, and never on one that others can reach without a token."""

import os
import socket
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.config import LOGGING_CONFIG
from uvicorn.supervisors import Multiprocess

from overheard.collection import Collection, open
from overheard.collection.base import Location
from overheard.errors import InputError, OverheardError, UnavailableError
from overheard.web.app import create_app
from overheard.web.guard import MAX_REQUEST_BYTES, checked_token, is_loopback
from overheard.web.metrics import ACCESS_LOG, SHARED_FOLDER

#: How often a server that nobody asks reads its collection, which erases what has expired.
_IDLE_SECONDS = 2.0


def serve(
    collection: Collection | Location,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    token: str | None = None,
    model: str = "fast",
    edit: bool = False,
    workers: int = 1,
    access_log: bool = False,
    listening: Callable[[str], None] | None = None,
) -> None:
    """Answer until interrupted. ``listening`` is called with the URL; port 0 picks a free one.

    Several ``workers`` are processes that each open the collection, so give its location.
    ``access_log`` prints a line of JSON for each request.
    """
    host = host.strip("[]")
    if not token and not is_loopback(host):
        raise InputError(
            f"Other machines could read the collection at {host!r}. Set OVERHEARD_TOKEN to a "
            "secret, such as the output of: openssl rand -hex 16"
        )
    if workers < 1 or (workers > 1 and isinstance(collection, Collection)):
        raise InputError("Ask for 1 worker, or for more with the collection's folder or URL.")
    options: dict[str, Any] = {"token": checked_token(token), "model": model, "edit": edit}
    configured = partial(
        uvicorn.Config,
        workers=workers,
        http="h11",  # which, unlike httptools, bounds the headers
        h11_max_incomplete_event_size=MAX_REQUEST_BYTES,
        ws="none",
        log_config=_with_access_log() if access_log else LOGGING_CONFIG,
        log_level="warning",
        access_log=False,  # its own lines hold the query
        server_header=False,
        timeout_graceful_shutdown=5,
        timeout_worker_healthcheck=60,  # a busy machine is no reason to kill one
    )
    with ExitStack() as stack:
        served = collection
        if not isinstance(served, Collection):
            served = stack.enter_context(open(served))
        served.entities(["Bach"], model=model)  # a wrong model fails now, not on every page
        listener = stack.enter_context(_listen(host, port))
        if listening:
            listening(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        if workers == 1 or isinstance(collection, Collection):
            app = _reading_when_idle(
                create_app(served, **options), served, served is not collection
            )
            uvicorn.Server(configured(app)).run([listener])
            return
        served.close()
        shared = stack.enter_context(tempfile.TemporaryDirectory(prefix="overheard-"))
        os.environ[SHARED_FOLDER] = shared
        stack.callback(os.environ.pop, SHARED_FOLDER)
        factory = partial(_worker, collection, shared=Path(shared), **options)
        Multiprocess(configured(factory, factory=True), [listener]).run()


def _worker(location: Location, **options: Any) -> ASGIApp:
    collection = open(location)
    return _reading_when_idle(create_app(collection, **options), collection, closes=True)


def _reading_when_idle(app: ASGIApp, collection: Collection, closes: bool) -> ASGIApp:
    """The same application, with a thread that runs from its start to its shutdown."""
    stopped = threading.Event()

    def keep_reading() -> None:
        while not stopped.is_set():
            with suppress(OverheardError, OSError):  # a request would report it
                collection.revision()
            stopped.wait(_IDLE_SECONDS)

    async def with_thread(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            return await app(scope, receive, send)
        threading.Thread(target=keep_reading, name="expiry", daemon=True).start()
        try:
            await app(scope, receive, send)
        finally:
            stopped.set()
            if closes:  # now, since Uvicorn ends a process that got a signal without unwinding it
                collection.close()

    return with_thread


def _with_access_log() -> dict[str, Any]:
    """As a configuration, it reaches every worker."""
    handler = {"class": "logging.StreamHandler", "stream": "ext://sys.stdout"}
    logger = {"handlers": ["lines"], "level": "INFO", "propagate": False}
    return LOGGING_CONFIG | {
        "handlers": LOGGING_CONFIG["handlers"] | {"lines": handler},
        "loggers": LOGGING_CONFIG["loggers"] | {ACCESS_LOG.name: logger},
    }


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise UnavailableError(
            f"Cannot listen on {host!r}, port {port}: {cause}. Choose another --host or --port."
        ) from None
    # Connections inherit this; without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
