"""Where a collection is, and the credentials that open it. No message here repeats a secret."""

import os
import re
import ssl
from base64 import b64encode
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from overheard.errors import InputError

_HOST = r"(?:[\w.-]+|\[[0-9a-f:.]+\])(?::[0-9]{1,5})?"

# A password may hold any character, so it runs to the last "@".
_SERVER = rf"(?P<scheme>https?)://(?:(?P<login>.*)@)?(?P<hosts>{_HOST}(?:,{_HOST})*)"
_COLLECTION = r"(?P<prefix>(?:/[\w.~-]+)*)/(?P<name>[a-z0-9][a-z0-9_-]{0,99})/?"
_INDEX = r"(?P<prefix>(?:/[\w.~-]+)*?)/(?P<name>(?![_-]|\.+(?:/|$))[^/?#@\s]+)(?:/_search)?/?"

#: What the names of the variables that hold credentials start with.
_OF_COLLECTION = "OVERHEARD"
_OF_SOURCE = "OVERHEARD_SOURCE"


@dataclass(frozen=True)
class Address:
    """``https://host:9200/name``, with any number of hosts and perhaps a proxy's path."""

    nodes: list[str]
    name: str
    headers: dict[str, str] = field(repr=False)
    secrets: list[str] = field(repr=False)
    aws_region: str | None  # where requests are signed for
    variables: str  # where the credentials are looked for
    role: str  # what the user must be allowed

    @classmethod
    def parse(cls, url: str) -> "Address":
        """A login in the URL comes before the environment's."""
        parts = _parts(url, _COLLECTION)
        if parts is None:
            raise InputError(
                "A collection on a cluster is written https://host:9200/name, with up to 100 "
                "letters, digits, '_' and '-' in the name."
            )
        name = parts["name"].lower()
        credentials = _credentials(parts["login"], _OF_COLLECTION)
        role = f"a role for the indexes {name}.*"
        return cls(_nodes(parts), name, *credentials, _OF_COLLECTION, role)

    @classmethod
    def of_index(cls, url: str, collection: "Address | None") -> "Address":
        """An index to read. It gets the collection's credentials only at the collection's hosts."""
        parts = _parts(url, _INDEX)
        if parts is None:
            raise InputError(
                "An index to read is written https://host:9200/name, with an index, an alias or "
                "a pattern such as posts-* as the name. Download a file before you ingest it."
            )
        name, role = unquote(parts["name"]), "monitor, and read and view_index_metadata on it"
        own = cls(_nodes(parts), name, *_credentials(parts["login"], _OF_SOURCE), _OF_SOURCE, role)
        if own.has_credentials or not collection or not set(own.nodes) <= set(collection.nodes):
            return own
        return replace(collection, nodes=own.nodes, name=name, role=role)

    @property
    def has_credentials(self) -> bool:
        return bool(self.headers or self.aws_region)

    def __str__(self) -> str:
        return f"{self.nodes[0]}/{self.name}"

    def redact(self, text: str) -> str:
        """A server's words, fit for one line of a message."""
        for secret in filter(None, self.secrets):
            text = text.replace(secret, "***")
        # Amazon answers a bad signature with the request, its session token included.
        text = re.sub(r"(?i)(x-amz-security-token:)[\w+/=-]+", r"\1***", text)
        return " ".join(text.split())[:300]

    def tls(self) -> ssl.SSLContext | None:
        """Verifies against ``OVERHEARD_CA_FILE`` if it is set, or else the system's authorities."""
        if not self.nodes[0].startswith("https"):
            return None
        own = f"{self.variables}_CA_FILE"
        variable = own if os.environ.get(own) else "OVERHEARD_CA_FILE"
        file = os.environ.get(variable) or None
        try:
            context = ssl.create_default_context(cafile=file)
        except OSError as error:
            raise InputError(
                f"{variable} is {file}, which is not a readable PEM certificate."
            ) from error
        # Python 3.13 asks for extensions that Elasticsearch's own authority leaves out.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return context


def _parts(url: str, path: str) -> re.Match[str] | None:
    parts = re.fullmatch(_SERVER + path, url.strip(), re.IGNORECASE | re.ASCII)
    ports = re.findall(r":(\d+)", parts["hosts"]) if parts else []
    return None if any(int(port) > 65535 for port in ports) else parts


def _nodes(parts: re.Match[str]) -> list[str]:
    hosts = dict.fromkeys(parts["hosts"].lower().split(","))
    return [f"{parts['scheme'].lower()}://{host}{parts['prefix']}" for host in hosts]


def _credentials(login: str | None, variables: str) -> tuple[dict[str, str], list[str], str | None]:
    """The headers to send, the texts to keep out of messages, and the region to sign for."""

    def given(name: str) -> str:
        return os.environ.get(f"{variables}_{name}", "")

    if login:
        user, _, password = map(unquote, login.partition(":"))
    elif key := given("API_KEY").strip():
        encoded = _base64(key) if ":" in key else key
        if not re.fullmatch(r"[!-~]+", encoded):
            raise InputError(f"{variables}_API_KEY is not a key. Give its encoded form, or id:key.")
        return {"authorization": f"ApiKey {encoded}"}, [encoded, key.rpartition(":")[2]], None
    else:
        user, password = given("USER"), ""
    password = password or given("PASSWORD")
    if not user and not password:
        return {}, [], given("AWS_REGION").strip() or None
    if not user or not password:
        raise InputError(f"Set both {variables}_USER and {variables}_PASSWORD, or neither.")
    encoded = _base64(f"{user}:{password}")
    return {"authorization": f"Basic {encoded}"}, [encoded, password], None


def _base64(text: str) -> str:
    return b64encode(text.encode(errors="surrogateescape")).decode()
