"""Prometheus metrics and the access log. Both name a request by its route, never by its URL."""

import logging
import os
import time
from datetime import UTC, datetime

import orjson
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from overheard.storage.interface import State
from overheard.web.answers import AS_OF

ACCESS_LOG = logging.getLogger("overheard.access")
#: Where prometheus-client, if this is set when it is imported, keeps the counts of each process.
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"

_METHODS = frozenset(["GET", "HEAD", "POST"])
_SECONDS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)
_AS_OF = AS_OF.lower().encode()


class Metrics:
    """The counts of one application, which are added to those of the other workers."""

    def __init__(self) -> None:
        self._own = own = CollectorRegistry()
        self.requests = Counter(
            "overheard_http_requests", "Requests.", ["route", "method", "status"], registry=own
        )
        self.seconds = Histogram(
            "overheard_http_request_duration_seconds",
            "Time to answer.",
            ["route"],
            buckets=_SECONDS,
            registry=own,
        )
        self.earlier = Counter(
            "overheard_http_earlier_answers",
            "Answers that rest on an earlier state's neighbours.",
            registry=own,
        )

    def text(self, is_up: bool, state: State | None) -> bytes:
        """The exposition, with what the health check has just found."""
        counts: Collector = self._own
        if SHARED_FOLDER in os.environ:
            counts = MultiProcessCollector(None)  # type: ignore[no-untyped-call]
        found = [GaugeMetricFamily("overheard_up", "1 if the collection can be read.", is_up)]
        if state:
            found.append(GaugeMetricFamily("overheard_posts", "Posts held.", state.posts))
            found.append(GaugeMetricFamily("overheard_plays", "Plays held.", state.plays))
        return generate_latest(_Found([*counts.collect(), *found]))


class _Found:
    def __init__(self, metrics: list[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> list[Metric]:
        return self._metrics


class Observed:
    """Counts and logs each request, refused ones included."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status, size = time.perf_counter(), 500, 0

        async def send_and_note(message: Message) -> None:
            nonlocal status, size
            if message["type"] == "http.response.start":
                status = message["status"]
                if any(name == _AS_OF for name, _ in message["headers"]):
                    self._metrics.earlier.inc()
            size += len(message.get("body", b""))
            await send(message)

        try:
            await self._app(scope, receive, send_and_note)
        finally:
            self._note(scope, status, size, time.perf_counter() - start)

    def _note(self, scope: Scope, status: int, size: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.requests.labels(route, method, status).inc()
        self._metrics.seconds.labels(route).observe(seconds)
        if ACCESS_LOG.isEnabledFor(logging.INFO):
            line = {
                "time": datetime.now(UTC),
                "client": (scope.get("client") or [None])[0],
                "method": method,
                "route": route,
                "status": status,
                "bytes": size,
                "seconds": round(seconds, 4),
            }
            ACCESS_LOG.info(orjson.dumps(line, option=orjson.OPT_UTC_Z).decode())
