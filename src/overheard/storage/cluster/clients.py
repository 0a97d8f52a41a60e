"""Each kind of server's official client, behind one call that carries bytes.

The client's transport keeps the connections, retries, and sets aside a node that fails. It leaves
replies unparsed, since Polars and orjson read them several times as fast.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit

import orjson

from overheard.errors import InputError, UnavailableError
from overheard.storage.cluster.address import Address

#: Longer than the minute for which a server holds a request while it replaces a lost shard.
_TIMEOUT_SECONDS = 120
_CONNECTIONS = 16

#: Not 429: the clients retry at once, and a busy server needs a pause.
NODE_FAULTS = (502, 503, 504)


class Reply(NamedTuple):
    status: int  # 200 for any success
    body: bytes


class Client(Protocol):
    def send(self, method: str, target: str, body: bytes | None, media_type: str) -> Reply:
        """Raises ``OSError`` if no node replies."""

    def close(self) -> None: ...


class OpenSearchClient:
    """It does not ask what product answers, so it can also greet any server."""

    def __init__(self, address: Address, timeout: float = _TIMEOUT_SECONDS) -> None:
        with _needs("cluster"):
            import opensearchpy

        class Unparsed(_Unparsed, opensearchpy.JSONSerializer):
            pass

        class First(_First, opensearchpy.ConnectionSelector):
            pass

        class Quiet(opensearchpy.Urllib3HttpConnection):
            def log_request_fail(self, *request: Any, **outcome: Any) -> None:
                """A 404 or 409 is an ordinary answer here, and a real fault is raised."""

        self._client = opensearchpy.OpenSearch(
            [
                {"scheme": scheme, "host": host, "port": port, "url_prefix": prefix}
                for scheme, host, port, prefix in map(_parts, address.nodes)
            ],
            headers=address.headers,
            http_auth=_signer(address.aws_region) if address.aws_region else None,
            ssl_context=address.tls(),
            use_ssl=address.nodes[0].startswith("https"),
            connection_class=Quiet,
            serializer=Unparsed(),
            selector_class=First,
            randomize_hosts=False,
            pool_maxsize=_CONNECTIONS,
            timeout=timeout,
            **_retries(address),
        )

    @property
    def node(self) -> int:
        """The position of the node in use."""
        pool = self._client.transport.connection_pool
        return [node for node, _ in pool.connection_opts].index(pool.get_connection())

    def send(self, method: str, target: str, body: bytes | None, media_type: str) -> Reply:
        import opensearchpy

        try:
            text = self._client.transport.perform_request(
                method, target, body=body, headers={"content-type": media_type}
            )
        except opensearchpy.ConnectionError as error:
            raise _cause(error) from None
        except opensearchpy.TransportError as error:
            said = orjson.dumps(error.info) if error.info else str(error.error).encode()
            return Reply(int(error.status_code), said)
        except opensearchpy.SerializationError:  # a web page, say
            text = ""
        return Reply(200, text.encode())

    def close(self) -> None:
        self._client.close()


class ElasticsearchClient:
    def __init__(self, address: Address) -> None:
        with _needs("cluster"):
            import elastic_transport
            import elasticsearch

        class Unparsed(_Unparsed, elastic_transport.Serializer):
            pass

        class First(_First, elastic_transport.NodeSelector):
            pass

        kinds = ("application/json", "application/x-ndjson", "application/*", "text/*")
        options = {"ssl_context": address.tls(), "connections_per_node": _CONNECTIONS}
        self._client = elasticsearch.Elasticsearch(
            [
                elastic_transport.NodeConfig(*_parts(node)).replace(**options)
                for node in address.nodes
            ],
            headers=address.headers,
            serializers=dict.fromkeys(kinds, Unparsed()),
            node_selector_class=First,
            randomize_nodes_in_pool=False,
            request_timeout=_TIMEOUT_SECONDS,
            **_retries(address),
        )

    def send(self, method: str, target: str, body: bytes | None, media_type: str) -> Reply:
        import elasticsearch

        # In compatibility mode the two headers come together, and must name the same version.
        headers = {"accept": "application/json", **({"content-type": media_type} if body else {})}
        try:
            reply = self._client.perform_request(method, target, headers=headers, body=body)
        except elasticsearch.UnsupportedProductError:
            raise UnavailableError(
                "The cluster's replies lack the header X-Elastic-Product. If there is a proxy in "
                "front of it, let that header through."
            ) from None
        except elasticsearch.ApiError as error:
            return Reply(error.status_code, error.body or b"")
        except elasticsearch.TransportError as error:
            raise _cause(error) from None
        return Reply(200, reply.body or b"")

    def close(self) -> None:
        self._client.close()


class _Unparsed:
    def loads(self, data: Any) -> Any:
        return data

    def dumps(self, data: Any) -> Any:
        return data


class _First:
    """Stays with a node that works. Taking turns, each retry of a dead machine costs a timeout."""

    def select(self, nodes: Sequence[Any]) -> Any:
        return nodes[0]


def _retries(address: Address) -> dict[str, Any]:
    """Each node gets its turn, and a lone one a second try."""
    return {
        "max_retries": max(len(address.nodes) - 1, 1),
        "retry_on_status": NODE_FAULTS,
        "retry_on_timeout": True,
    }


def _signer(region: str) -> object:
    """Signs requests with the credentials that Amazon's own tools would find."""
    with _needs("aws"):
        import botocore.exceptions
        import botocore.session
        from opensearchpy import Urllib3AWSV4SignerAuth

    try:
        credentials = botocore.session.Session().get_credentials()
        if credentials is None:
            raise botocore.exceptions.NoCredentialsError
        credentials.get_frozen_credentials()  # an expired sign-in shows only now
    except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError) as error:
        raise InputError(
            f"Requests are to be signed, but AWS gives no credentials ({error}). Set "
            "AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        ) from None
    return Urllib3AWSV4SignerAuth(credentials, region, "es")


def _parts(node: str) -> tuple[str, str, int, str]:
    url = urlsplit(node)
    port = url.port or (443 if url.scheme == "https" else 80)
    return url.scheme, url.hostname or "", port, url.path


def _cause(error: BaseException) -> OSError:
    """The system's own error, which each client wraps twice over."""
    wrapped: list[object] = [error]
    for each in wrapped:
        if isinstance(each, OSError):
            return each
        if isinstance(each, BaseException):
            wrapped += [*each.args, each.__cause__]
    return ConnectionError("no HTTP reply")


@contextmanager
def _needs(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise UnavailableError(
            f"This cluster needs the {extra} extra: pip install 'overheard[{extra}]'"
        ) from error
