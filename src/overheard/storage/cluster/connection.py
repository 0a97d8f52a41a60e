"""Requests to a cluster: sent again while a fault may pass, and explained when it does not.

The clients retry at once. Only the waiting, which neither does, is done here.
Every request in this package is safe to send twice.
"""

import json
import random
import re
import ssl
import threading
import time
from collections.abc import Container, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlencode

import orjson

from overheard.errors import UnavailableError
from overheard.storage.cluster.address import Address
from overheard.storage.cluster.clients import (
    NODE_FAULTS,
    Client,
    ElasticsearchClient,
    OpenSearchClient,
    Reply,
)

Json = dict[str, Any]

#: How long a busy cluster, or one that has lost a node, is given to recover.
PATIENCE_SECONDS = 60.0
CHECK_SECONDS = 2.0
_GREETING_SECONDS = 10.0

_JSON = "application/json"
_OLDEST = {"elasticsearch": 8, "opensearch": 2}

# What a server says, under any status, while shards move or a node goes away.
_PASSING = re.compile(
    r"node_(closed|disconnected|not_connected)|connect_transport|no_shard_available|"
    r"unavailable_shards|illegal_index_shard_state|shard_not_found|search_context_missing|"
    r"rejected_execution|process_cluster_event_timeout|(master|manager)_not_discovered"
)

_READ = re.compile(r"(?:GET|POST) ([^/]+)/(?:_search|_doc/head)")


class MissingIndexError(UnavailableError):
    """The server has no such index."""


class Server(NamedTuple):
    product: str  # elasticsearch or opensearch
    major: int
    cluster: str  # the same by whichever URL the cluster is reached


def attempts() -> Iterator[None]:
    """Yields at once, and then after ever longer pauses until patience runs out."""
    yield
    deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.05
    while time.monotonic() < deadline:
        time.sleep(pause * random.uniform(0.5, 1.5))
        pause = min(pause * 2, 3)
        yield


def may_pass(status: int, error: object) -> bool:
    """Whether a request or bulk item that failed like this is worth sending again."""
    if _is_read_only(status, error):
        return False
    return status in (429, *NODE_FAULTS) or _PASSING.search(str(error)) is not None


def zones_in(error: object) -> int | None:
    """The number of zones, if the server wants an index's copies to be a multiple of it."""
    said = re.search(r"multiple of total awareness attributes \[(\d+)\]", str(error))
    return int(said[1]) if said else None


def _is_read_only(status: int, error: object) -> bool:
    # A full disk gives 429, as a busy server does; a block with 503 is a missing master.
    return status in (403, 429) and "cluster_block_exception" in str(error)


class Connection:
    """Threads may share one. Nothing is sent until the first request."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self._client: Client | None = None
        self._server = Server("", 0, "")
        self._lagging: dict[str, bool] = {}
        self._opening = threading.Lock()

    @property
    def server(self) -> Server:
        self._open()
        return self._server

    def send(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        *,
        expect: Container[int] = (),
        **parameters: object,
    ) -> Reply:
        """A successful reply, or one with an ``expect``-ed status. A body of bytes is NDJSON."""
        read = "preference" not in parameters and _READ.fullmatch(f"{method} {path}")
        if read and self._have_lagging_replicas(read[1]):
            parameters["preference"] = "_primary"
        query = urlencode({name: str(value) for name, value in parameters.items()}, safe="*,")
        target = f"/{path}?{query}".removesuffix("?")
        media_type = "application/x-ndjson" if isinstance(body, bytes) else _JSON
        content = json.dumps(body).encode() if isinstance(body, dict) else body
        for _ in attempts():
            try:
                reply = self._open().send(method, target, content, media_type)
            except OSError as error:
                failure = self._unreachable(error)
                if isinstance(error, TimeoutError):  # which has used up all patience already
                    break
                continue
            if reply.status < 300:
                return reply
            fault = _error_of(reply)
            failure = self.explain(reply.status, fault)
            if not may_pass(reply.status, fault):
                if reply.status in expect:
                    return reply
                raise failure
        self._client = None  # so that tidying up does not wait all over again for a dead cluster
        raise failure

    def ask(self, method: str, path: str, body: Json | bytes | None = None, **more: Any) -> Json:
        """The same, parsed."""
        return self.parse(self.send(method, path, body, **more))

    def parse(self, reply: Reply) -> Json:
        try:
            answer: Json = orjson.loads(reply.body)
        except orjson.JSONDecodeError:
            raise self.explain(reply.status, "The reply is not JSON") from None
        return answer

    def check(self, path: str) -> None:
        """Raise ``UnavailableError`` unless the cluster answers for ``path`` very soon."""
        # A thread, since no socket's timeout covers looking up a name or a reply that trickles.
        pool = ThreadPoolExecutor(1)
        asked = pool.submit(lambda: self._prober.send("GET", f"/{path}", None, _JSON))
        pool.shutdown(wait=False)
        try:
            reply = asked.result(CHECK_SECONDS)
        except OSError as error:
            raise self._unreachable(error) from None
        if reply.status not in (200, 404):
            raise self.explain(reply.status, _error_of(reply))

    def explain(self, status: int, error: object) -> UnavailableError:
        """One line for a failed request or bulk item."""
        node, reason = self.address.nodes[0], self.reason(error)
        own = self.address.variables
        if _is_read_only(status, error):
            return UnavailableError(
                f"{self.address} is read-only ({reason}). Free disk space or lift the block."
            )
        if zones := zones_in(error):
            return UnavailableError(
                f"{node} keeps a copy of each index in each of {zones} zones. Give --replicas "
                f"{zones - 1}."
            )
        if status in (401, 403) and self.address.aws_region:
            return UnavailableError(
                f"{node} refused the signed request ({reason}). Check {own}_AWS_REGION, the "
                "AWS credentials, and the domain's access policy and roles."
            )
        if status == 403 and "anonymous is not authorized" in reason:
            return UnavailableError(
                f"{node} takes only signed requests. Set {own}_AWS_REGION to its region."
            )
        if status == 413:
            return UnavailableError(
                f"{node} refuses a request that cannot be made smaller. Let it, or the proxy in "
                "front of it, take 10 MB (in nginx, client_max_body_size)."
            )
        if status == 401:
            what = "refused the credentials" if self.address.headers else "needs credentials"
            return UnavailableError(
                f"{node} {what}. Set {own}_API_KEY, or {own}_USER and {own}_PASSWORD."
            )
        if status == 403:
            return UnavailableError(
                f"This user may not do that on {self.address} ({reason}). Give it "
                f"{self.address.role}"
            )
        kind = MissingIndexError if "index_not_found" in str(error) else UnavailableError
        return kind(f"{node} answered {status} ({reason}). Check the cluster's health and log.")

    def reason(self, error: object) -> str:
        """The server's own words for an error, which is an object or plain text."""
        if isinstance(error, dict):
            cause = (error.get("root_cause") or [error])[0]
            error = cause.get("reason") or cause.get("type")
        return self.address.redact(str(error))

    def close(self) -> None:
        with self._opening:
            for client in filter(None, [self._client, vars(self).pop("_prober", None)]):
                client.close()
            self._client = None

    @cached_property
    def _prober(self) -> Client:
        """Has time to try every node within one check."""
        return OpenSearchClient(self.address, CHECK_SECONDS / len(self.address.nodes))

    def _have_lagging_replicas(self, indexes: str) -> bool:
        """With OpenSearch's segment replication, only primaries show each write at once."""
        if self.server.product != "opensearch":
            return False
        if indexes not in self._lagging:
            reply = self.send(
                "GET", f"{indexes}/_settings/index.replication.type", expect=[403, 404]
            )
            if reply.status == 404:
                return False
            # A user who may not see the setting still gets the right answer.
            self._lagging[indexes] = reply.status == 403 or b'"SEGMENT"' in reply.body.upper()
        return self._lagging[indexes]

    def _open(self) -> Client:
        with self._opening:
            if self._client is None:
                self._server, nodes = self._greet()
                is_open_search = self._server.product == "opensearch"
                kind = OpenSearchClient if is_open_search else ElasticsearchClient
                self._client = kind(replace(self.address, nodes=nodes))
            return self._client

    def _greet(self) -> tuple[Server, list[str]]:
        """What the server is, and the nodes, starting from the one that said so.

        A cluster that is down from the start is reported at once, not waited for.
        """
        with closing(OpenSearchClient(self.address, _GREETING_SECONDS)) as client:
            for _ in attempts():
                try:
                    reply = client.send("GET", "/", None, _JSON)
                except OSError as error:
                    raise self._unreachable(error) from None
                if reply.status != 429:
                    break
            nodes, first = self.address.nodes, client.node
        return self._identify(reply), nodes[first:] + nodes[:first]

    def _identify(self, reply: Reply) -> Server:
        if reply.status in (401, 403, 429) or reply.status >= 500:
            raise self.explain(reply.status, _error_of(reply))
        node = self.address.nodes[0]
        if re.search(rb'"build_flavor" ?: ?"serverless"', reply.body) or ".aoss.amazonaws." in node:
            raise UnavailableError(
                f"{node} is serverless, and so hides the shards that Overheard works with. Keep "
                "the collection in a folder or on a hosted cluster. To read posts from there, "
                "save them with elasticdump and ingest the file."
            )
        try:
            about = orjson.loads(reply.body)
            version = about["version"]
            kind = "opensearch" if version.get("distribution") == "opensearch" else "elasticsearch"
            major = int(version["number"].partition(".")[0])
            if kind == "elasticsearch" and "OpenSearch" in about.get("tagline", ""):
                # Amazon's compatibility mode poses as Elasticsearch 7.10. Lucene 9 is OpenSearch 2.
                lucene = version.get("lucene_version", "9")
                kind, major = "opensearch", int(lucene.partition(".")[0]) - 7
        except (ValueError, LookupError, TypeError, AttributeError):
            raise UnavailableError(
                f"{self.address.nodes[0]} is not Elasticsearch or OpenSearch. Check the URL."
            ) from None
        if major < _OLDEST[kind]:
            raise UnavailableError(
                f"{self.address.nodes[0]} runs version {major}. Overheard needs Elasticsearch 8 "
                "or OpenSearch 2, or later."
            )
        return Server(kind, major, about.get("cluster_uuid") or self.address.nodes[0])

    def _unreachable(self, error: OSError) -> UnavailableError:
        nodes = ", ".join(self.address.nodes)
        if isinstance(error, ssl.SSLCertVerificationError):
            return UnavailableError(
                f"The certificate of {nodes} is not trusted ({error.verify_message}). Set "
                f"{self.address.variables}_CA_FILE to its authority's, and use a host name that "
                "it lists."
            )
        why = error.strerror or str(error) or "timed out"
        return UnavailableError(
            f"Cannot reach {nodes} ({self.reason(why)}). Check that the "
            "cluster is up, and the URL's port and http or https."
        )


def _error_of(reply: Reply) -> object:
    with suppress(ValueError, LookupError, TypeError):
        return orjson.loads(reply.body)["error"]
    return reply.body.decode(errors="replace")
