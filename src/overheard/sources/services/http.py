"""The one HTTP layer of every service: time-outs, back-off, rate limits and the care of keys."""

import ipaddress
import logging
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any, Self
from urllib.parse import quote, quote_plus

import httpx
import orjson

from overheard._version import __version__
from overheard.errors import InputError, UnavailableError
from overheard.progress import report

TIMEOUT = 30  # seconds for a connection or a read, and four times that for a whole reply
ATTEMPTS = 5
LONGEST_WAIT = 16 * 60  # X's limits last a quarter of an hour
MAX_REPLY_BYTES = 32 * 2**20
_REDIRECTS = 3


class RefusedError(UnavailableError):
    """The service said no, and asking again would not help."""


@dataclass(frozen=True, slots=True)
class Reply:
    """A service's answer. ``body`` is null unless it is JSON."""

    status: int
    body: Any
    headers: httpx.Headers

    @property
    def fields(self) -> dict[str, Any]:
        return self.body if isinstance(self.body, dict) else {}


def secret(variable: str) -> str | None:
    """Read a key from the environment, the only place that keys come from."""
    value = os.environ.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{variable} holds characters that no key has. Set it again.")
    return value or None


class Client:
    """Calls one service, at one origin. Nothing that it sends goes anywhere else."""

    def __init__(
        self,
        name: str,
        base_url: str,
        pause: float = 0,
        contact: str = "",
        read_timeout: float | None = None,
    ) -> None:
        self.name = name
        self._base = _checked(base_url)
        self.repair: Callable[[bytes], bytes] = bytes  # for a service whose JSON has known faults
        self._pause = pause  # the least time between two calls
        self._read_timeout = read_timeout or TIMEOUT
        self._not_before = 0.0
        self._secrets: list[str] = []
        agent = f"overheard/{__version__}" + (f" ( {contact} )" if contact else "")
        self._http = httpx.Client(
            headers={"User-Agent": agent, "Accept": "application/json"},
            timeout=httpx.Timeout(TIMEOUT, read=self._read_timeout),
            trust_env=not _is_loopback(self._base.host),
        )

    def __enter__(self) -> Self:
        logging.getLogger("httpx").addFilter(self._redact_log)
        return self

    def __exit__(self, *_: object) -> None:
        logging.getLogger("httpx").removeFilter(self._redact_log)
        self._http.close()

    @property
    def host(self) -> str:
        return self._base.netloc.decode()

    def guard(self, key: str) -> str:
        """Take charge of a key: it is kept out of logs and messages, and off open networks."""
        if self._base.scheme != "https" and not _is_loopback(self._base.host):
            raise InputError(f"A key is not sent to {self.host} unencrypted. Use an https:// URL.")
        self._secrets += [key, quote(key, safe=""), quote_plus(key)]
        return key

    def redacted(self, text: str) -> str:
        for key in self._secrets:
            text = text.replace(key, "***")
        return text

    def _redact_log(self, record: logging.LogRecord) -> bool:
        """httpx logs each URL, and last.fm's hold the key."""
        record.msg, record.args = self.redacted(record.getMessage()), ()
        return True

    def call(
        self,
        path: str,
        params: Mapping[str, str | int | list[str] | None] | None = None,
        *,
        token: str | None = None,
        post: Mapping[str, object] | None = None,
        is_passing: Callable[[Reply], bool] = lambda _: False,
    ) -> Reply:
        """Call until the reply is a final one, of any status. A parameter of None is not sent.

        ``is_passing`` spots temporary faults that a service reports in the body.
        """
        given = {name: value for name, value in (params or {}).items() if value is not None}
        url = self._base.copy_with(path=self._base.path.rstrip("/") + path).copy_merge_params(given)
        for attempt in range(ATTEMPTS):
            back_off: float = 2**attempt
            try:
                reply = self._follow(url, token, post)
            except httpx.HTTPError as error:
                fault = f"cannot be reached ({self.redacted(str(error)) or type(error).__name__})"
            else:
                asked = _wait_asked(reply)
                if not (reply.status in (408, 429) or reply.status >= 500 or is_passing(reply)):
                    self._hold(asked or 0)
                    return reply
                fault = f"is busy or down ({self._words(reply)})"
                back_off = back_off if asked is None else asked
            self._hold(back_off)
        raise UnavailableError(f"{self.name} at {self.host} {fault}, after {ATTEMPTS} tries.")

    def refusal(self, reply: Reply, remedy: str = "Check the base URL.") -> RefusedError:
        """The error for a reply that is not what was asked for."""
        return RefusedError(f"{self.name} at {self.host} answered {self._words(reply)}. {remedy}")

    def _words(self, reply: Reply) -> str:
        said = (reply.fields.get(key) for key in ("message", "detail", "error", "title"))
        words = next((each for each in said if isinstance(each, str)), None)
        if words is None:
            return f"{reply.status}" + (" without JSON" if reply.body is None else "")
        return f"{reply.status}: {' '.join(self.redacted(words).split())[:200].rstrip('.')}"

    def _hold(self, seconds: float) -> None:
        self._not_before = time.monotonic() + max(seconds, self._pause)

    def _wait(self) -> None:
        seconds = self._not_before - time.monotonic()
        if seconds > LONGEST_WAIT:
            raise UnavailableError(
                f"{self.name}'s rate limit lasts another {seconds / 60:,.0f} minutes."
            )
        if seconds > 5:
            report(f"Waiting for {self.name}'s rate limit", 0, round(seconds))
        if seconds > 0:
            time.sleep(seconds)
        if seconds > 5:
            report(f"Waiting for {self.name}'s rate limit", round(seconds), round(seconds))

    def _follow(
        self, url: httpx.URL, token: str | None, post: Mapping[str, object] | None
    ) -> Reply:
        self._wait()
        for _ in range(_REDIRECTS + 1):
            reply = self._send(url, token, post)
            if not 300 <= reply.status < 400 or "location" not in reply.headers:
                return reply
            try:
                url = url.join(reply.headers["location"])
            except httpx.InvalidURL:
                break
            if (url.scheme, url.netloc) != (self._base.scheme, self._base.netloc):
                elsewhere = self.redacted(f"{url.scheme}://{url.netloc.decode()}")
                raise self.refusal(
                    reply, f"It points to {elsewhere}; if you trust that, pass it as --base-url."
                )
        raise self.refusal(reply, "Its redirects lead nowhere. Check the base URL.")

    def _send(self, url: httpx.URL, token: str | None, post: Mapping[str, object] | None) -> Reply:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        method = "GET" if post is None else "POST"
        deadline = time.monotonic() + 4 * self._read_timeout
        content = bytearray()
        with self._http.stream(method, url, headers=headers, json=post or None) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("the reply is too slow")
                if len(content) > MAX_REPLY_BYTES:
                    raise RefusedError(
                        f"{self.name} at {self.host} sent over {MAX_REPLY_BYTES >> 20} MB in one "
                        "reply. Check the base URL."
                    )
        try:
            body = orjson.loads(self.repair(bytes(content)))
        except orjson.JSONDecodeError:
            body = None
        return Reply(response.status_code, body, response.headers)


def _checked(base_url: str) -> httpx.URL:
    """The URL is never quoted in a message, since people put passwords in it."""
    try:
        url = httpx.URL(base_url if "://" in base_url else f"https://{base_url}")
        url.host.encode("idna")
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
        raise InputError(
            "--base-url must look like https://host/path, with no password or query. "
            "Keys come from the environment."
        )
    return url


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _wait_asked(reply: Reply) -> float | None:
    """How long the rate-limit headers say to wait. Each service has its own."""
    headers = reply.headers
    # The server's own clock is the one that its reset times are on.
    now = _moment(headers.get("date", "")) or time.time()
    named = [headers.get("retry-after")]
    for prefix in ("x-rate-limit-", "x-ratelimit-", "ratelimit-"):
        if reply.status == 429 or headers.get(f"{prefix}remaining") == "0":
            named += [headers.get(f"{prefix}reset"), headers.get(f"{prefix}reset-in")]
    for value in filter(None, named):
        if (moment := _moment(value)) is not None:
            return max(0, moment - now if moment > 1e9 else moment)
    return None


def _moment(value: str) -> float | None:
    """A number of seconds, or an ISO 8601 or HTTP date as seconds since 1970."""
    for parse in (float, datetime.fromisoformat, parsedate_to_datetime):
        try:
            parsed = parse(value)
            return parsed.timestamp() if isinstance(parsed, datetime) else parsed
        except (ValueError, OverflowError):
            continue
    return None
