"""A loopback server in front of the real one, which can pose as Elasticsearch and go wrong.

To run the whole suite through the ``elasticsearch`` client, start one and test against its URL:

    python -m tests.cluster.stand_in http://127.0.0.1:9200 9.1.0
"""

import json
import re
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import httpx


class Request(NamedTuple):
    method: str
    target: str
    headers: dict
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def parameters(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def is_bulk_of_posts(self):
        return ".posts." in self.path and self.path.endswith("/_bulk")

    @property
    def changes_something(self):
        return self.method != "GET" and not self.path.endswith("/_search")


def failure(status, kind, reason=""):
    """A reply that carries an error as servers spell one."""
    error = {"type": kind, "reason": reason or kind}
    return httpx.Response(
        status, json={"error": {"root_cause": [error], **error}, "status": status}
    )


class StandIn:
    """Replace ``answer`` to meddle; it hangs up without a reply by raising ``ConnectionError``.

    With ``elasticsearch``, a version, it has that product's greeting and rules for headers.
    """

    def __init__(self, upstream=None, elasticsearch=None, tls=None):
        self.answer = self.forward
        self.requests = []
        self._upstream = upstream
        self._version = elasticsearch
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def forward(self, request):
        """What the real server says."""
        media = {name: request.headers.get(name) for name in ("accept", "content-type")}
        if self._version:
            if refusal := self._refusal(request, media):
                return refusal
            if request.path == "/":
                about = {"version": {"number": self._version}, "cluster_uuid": self.url}
                return httpx.Response(200, json=about)
            media = {
                name: value and re.sub(r"vnd\.elasticsearch\+|;.*", "", value)
                for name, value in media.items()
            }
        headers = {name: value for name, value in media.items() if value}
        return self._upstream.request(
            request.method, request.target, headers=headers, content=request.body
        )

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _refusal(self, request, media):
        """Elasticsearch speaks its own major version and the one before, one at a time."""
        major = int(self._version.partition(".")[0])
        named = [media["accept"], *([media["content-type"]] if request.body else [])]
        versions = {(value or "").partition("compatible-with=")[2] for value in named}
        if len(versions) > 1 or not versions <= {"", str(major), str(major - 1)}:
            return failure(400, "media_type_header_exception", f"Invalid media types {named}")
        return None

    def headers_for(self, request, reply):
        names = ("content-type", "x-elastic-product")
        headers = {name: reply.headers[name] for name in names if name in reply.headers}
        if self._version:
            headers["x-elastic-product"] = "Elasticsearch"
            if "compatible-with" in request.headers.get("accept", ""):
                headers["content-type"] = request.headers["accept"]
        return {**headers, "content-length": len(reply.content)}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def reply(self):
        stand_in = self.server.stand_in
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, self.path, headers, body)
        stand_in.requests.append(request)
        reply = stand_in.answer(request)
        self.send_response_only(reply.status_code)
        for name, value in stand_in.headers_for(request, reply).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.content)

    do_GET = do_PUT = do_POST = do_DELETE = reply  # noqa: N815


def items_of(request):
    """The action and document of each item of a bulk request that creates documents."""
    lines = list(map(json.loads, request.body.splitlines()))
    return list(zip(lines[::2], lines[1::2], strict=True))


if __name__ == "__main__":
    with httpx.Client(base_url=sys.argv[1], timeout=120, trust_env=False) as server:
        print(StandIn(server, sys.argv[2]).url, flush=True)
        threading.Event().wait()
