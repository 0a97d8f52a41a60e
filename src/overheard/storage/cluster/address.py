"""Where a collection is, and the credentials that open it. No message here repeats a secret."""

import os
import re
import ssl
from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import unquote

from overheard.errors import InputError

_HOST = r"(?:[\w.-]+|\[[0-9a-f:.]+\])(?::[0-9]{1,5})?"

# A password may hold any character, so it runs to the last "@".
_URL = re.compile(
    rf"(?P<scheme>https?)://(?:(?P<login>.*)@)?(?P<hosts>{_HOST}(?:,{_HOST})*)"
    r"(?P<prefix>(?:/[\w.~-]+)*)/(?P<name>[a-z0-9][a-z0-9_-]{0,99})/?",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class Address:
    """``https://host:9200/name``, with any number of hosts and perhaps a proxy's path."""

    nodes: list[str]
    name: str
    headers: dict[str, str] = field(repr=False)
    secrets: list[str] = field(repr=False)
    aws_region: str | None = None  # where requests are signed for

    @classmethod
    def parse(cls, url: str) -> "Address":
        """A login in the URL comes before the environment's."""
        parts = _URL.fullmatch(url.strip())
        if parts is None or any(int(n) > 65535 for n in re.findall(r":(\d+)", parts["hosts"])):
            raise InputError(
                "A collection on a cluster is written https://host:9200/name, with up to 100 "
                "letters, digits, '_' and '-' in the name."
            )
        nodes = [
            f"{parts['scheme']}://{host}".lower() + parts["prefix"]
            for host in parts["hosts"].split(",")
        ]
        headers, secrets = _credentials(parts["login"])
        region = None if headers else os.environ.get("OVERHEARD_AWS_REGION", "").strip() or None
        return cls(list(dict.fromkeys(nodes)), parts["name"].lower(), headers, secrets, region)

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
        file = os.environ.get("OVERHEARD_CA_FILE") or None
        try:
            context = ssl.create_default_context(cafile=file)
        except OSError as error:
            raise InputError(
                f"OVERHEARD_CA_FILE is {file}, which is not a readable PEM certificate."
            ) from error
        # Python 3.13 asks for extensions that Elasticsearch's own authority leaves out.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return context


def _credentials(login: str | None) -> tuple[dict[str, str], list[str]]:
    """The headers to send, and the texts to keep out of messages."""
    if login:
        user, _, password = map(unquote, login.partition(":"))
    elif key := os.environ.get("OVERHEARD_API_KEY", "").strip():
        encoded = _base64(key) if ":" in key else key
        if not re.fullmatch(r"[!-~]+", encoded):
            raise InputError("OVERHEARD_API_KEY is not a key. Give its encoded form, or id:key.")
        return {"authorization": f"ApiKey {encoded}"}, [encoded, key.rpartition(":")[2]]
    else:
        user, password = os.environ.get("OVERHEARD_USER", ""), ""
    password = password or os.environ.get("OVERHEARD_PASSWORD", "")
    if not user and not password:
        return {}, []
    if not user or not password:
        raise InputError("Set both OVERHEARD_USER and OVERHEARD_PASSWORD, or neither.")
    encoded = _base64(f"{user}:{password}")
    return {"authorization": f"Basic {encoded}"}, [encoded, password]


def _base64(text: str) -> str:
    return b64encode(text.encode(errors="surrogateescape")).decode()
