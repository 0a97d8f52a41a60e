"""What a load balancer and Prometheus ask: answered in time, whatever the collection does."""

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from overheard.collection import Collection
from overheard.errors import NotFoundError, UnavailableError
from overheard.storage.interface import State

_PATIENCE_SECONDS = 2.5

router = APIRouter(include_in_schema=False)


class HealthCheck:
    """Reads in a thread of its own: requests that wait for a dead cluster may hold all others."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self._thread = collection, ThreadPoolExecutor(1)
        self._reading: Future[tuple[bool, State | None]] | None = None

    async def __call__(self) -> tuple[bool, State | None]:
        """Whether the collection can be read, and its state if there is one yet."""
        if self._reading is None or self._reading.done():
            self._reading = self._thread.submit(self._read)
        done, _ = await asyncio.wait(
            [asyncio.wrap_future(self._reading)], timeout=_PATIENCE_SECONDS
        )
        return done.pop().result() if done else (False, None)

    def _read(self) -> tuple[bool, State | None]:
        with suppress(UnavailableError):
            self._collection.check()
            with suppress(NotFoundError), self._collection.view() as snapshot:
                return True, snapshot.state
            return True, None
        return False, None


@router.get("/metrics")
async def metrics(request: Request) -> Response:
    found = await request.app.state.probe()
    return Response(request.app.state.metrics.text(*found), media_type=CONTENT_TYPE_PLAIN_0_0_4)
