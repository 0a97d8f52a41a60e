"""Each answer comes from one state of the collection, and is reused while that state lasts."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence

from fastapi import Request, Response

from overheard.collection import Collection
from overheard.web.background import Background

#: Names the earlier revisions whose neighbours, tags or map a response holds.
AS_OF = "Overheard-As-Of"

#: With no more posts than this, everyone's neighbours take under a second, and are waited for.
QUICK_POSTS = 5_000

MAX_KEPT_BYTES = 64_000_000
_BYTES_PER_ENTRY = 1_000  # about what a response takes beyond its body and query


class Answers:
    """The most recently used responses of one revision. Threads may share it.

    ``run`` sets its ETags apart from those before a restart, which may bring another model.
    """

    def __init__(self, collection: Collection, background: Background, run: str) -> None:
        self._collection, self._background, self._run = collection, background, run
        self._lock = threading.Lock()
        self._etag = ""
        self._kept: OrderedDict[Hashable, tuple[Response, int]] = OrderedDict()
        self._bytes = 0

    def get(self, request: Request, build: Callable[[Collection], Response]) -> Response:
        query = request.scope["query_string"]
        key = (request.scope["path"], query)
        held = request.headers.get("if-none-match", "")
        waits = "no-cache" in request.headers.get("cache-control", "").lower()
        with self._collection.snapshot() as pinned, pinned.view() as snapshot:
            if not waits and snapshot.state.posts > QUICK_POSTS:
                snapshot.later = self._background.submit
            etag = f'"{snapshot.state.revision}-{self._run}"'
            # Going back shows whatever a browser has stored, forgotten posts included.
            headers = {"ETag": etag, "Cache-Control": "no-store"}
            if etag in held:
                return Response(status_code=304, headers=headers)
            if response := self._recall(etag, key):
                return response
            request.state.as_of = snapshot.as_of
            response = build(pinned)
        if earlier := sorted(snapshot.as_of):
            # It will change when the background work is done, though the collection does not.
            headers["ETag"] = "-".join([etag[:-1], *earlier]) + '"'
            headers[AS_OF] = ", ".join(earlier)
            if headers["ETag"] in held:
                return Response(status_code=304, headers=headers)
        response.headers.update(headers)
        if not earlier:
            self._keep(etag, key, response, len(response.body) + len(query) + _BYTES_PER_ENTRY)
        return response

    def _recall(self, etag: str, key: Hashable) -> Response | None:
        with self._lock:
            if etag != self._etag:
                self._etag, self._kept, self._bytes = etag, OrderedDict(), 0
            if key not in self._kept:
                return None
            self._kept.move_to_end(key)
            return self._kept[key][0]

    def _keep(self, etag: str, key: Hashable, response: Response, size: int) -> None:
        with self._lock:
            if etag == self._etag and key not in self._kept:
                self._kept[key] = response, size
                self._bytes += size
                while self._bytes > MAX_KEPT_BYTES:
                    self._bytes -= self._kept.popitem(last=False)[1][1]


def answer(
    request: Request, build: Callable[[Collection], Response], fields: Sequence[str] = ()
) -> Response:
    """What ``build`` makes of the collection as it is now. Only the URL may affect it.

    The ``fields`` that it filters or counts by are indexed first, as a snapshot cannot change.
    """
    if fields:
        with request.app.state.collection.view_by(fields):
            pass
    answers: Answers = request.app.state.answers
    return answers.get(request, build)
