"""A Mastodon server's public hashtag timelines. Only a closed server needs a token."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from urllib.parse import parse_qs, quote, urlsplit

import orjson

from overheard.errors import UnavailableError
from overheard.sources.layouts import mastodon
from overheard.sources.layouts.dialect import Record, Rows, part
from overheard.sources.services.crawl import BadQueryError, Page
from overheard.sources.services.http import Client, RefusedError, secret

_NEEDS_ACCESS = "Name an open server with --base-url, or set MASTODON_ACCESS_TOKEN too."


class Mastodon:
    source = mastodon.SOURCE
    lookups_per_call = 1

    def __init__(self, base_url: str | None) -> None:
        self.client = Client("Mastodon", base_url or "https://mastodon.social")
        self.dialect = replace(mastodon.STATUSES, rows=self._rows)
        # A token belongs to one server, so it goes only to one that the user named.
        token = secret("MASTODON_ACCESS_TOKEN") if base_url else None
        self._token = token and self.client.guard(token)

    def _rows(self, status: Record) -> Rows:
        """Each server has an id of its own for a status, and answers only to that."""
        return [mastodon.status(status) | {"fetched_from": f"{self.client.host}/{status['id']}"}]

    def query_for(self, artist: str) -> str:
        tag = re.sub(r"\W+", "", artist.replace("&", "and"))
        return f"#{tag}" if tag and not tag.isdigit() else ""

    def page(self, query: str, size: int, cursor: str | None, since: str | None) -> Page:
        tag = query.removeprefix("#")
        if re.search(r"[\s#./]", tag) or not tag:
            raise BadQueryError("is not a hashtag, and Mastodon has no public search for words.")
        # With since_id alone there could be a gap; paging down to it by max_id leaves none.
        reply = self.client.call(
            f"/api/v1/timelines/tag/{quote(tag, safe='')}",
            {"limit": min(size, 40), "max_id": cursor, "since_id": since},
            token=self._token,
        )
        if reply.status == 404 and "error" in reply.fields:  # a tag that nobody has used yet
            return Page()
        if reply.status in (401, 403, 422):
            raise self.client.refusal(reply, _NEEDS_ACCESS)
        if reply.status != 200 or not isinstance(reply.body, list):
            raise self.client.refusal(reply)
        if not reply.body:
            if cursor is None and self._are_feeds_closed():
                raise RefusedError(
                    f"Mastodon at {self.client.host} says that its hashtag feeds are disabled or "
                    f"for members only. {_NEEDS_ACCESS}"
                )
            return Page()
        # Only the id is taken from the link, which could name any host.
        link = re.search(r'<([^<>]*)>\s*;\s*rel="?next', reply.headers.get("link", ""))
        older = parse_qs(urlsplit(link[1]).query).get("max_id") if link else None
        return Page(reply.body, older[0] if older else None, str(reply.body[0]["id"]))

    @cached_property
    def _about(self) -> Record:
        """The server's description of itself, if it gives one."""
        with suppress(UnavailableError):
            if (reply := self.client.call("/api/v2/instance", token=self._token)).status == 200:
                return reply.fields
        return {}

    def _are_feeds_closed(self) -> bool:
        """A closed feed looks empty. From Mastodon 4.5 the server's description tells."""
        feeds = part(part(part(self._about, "configuration"), "timelines_access"), "hashtag_feeds")
        closed = ("disabled",) if self._token else ("disabled", "authenticated")
        return all(feeds.get(feed) in closed for feed in ("local", "remote"))

    def address(self, post: Record) -> str | None:
        host = re.escape(self.client.host)
        fetched_from = str(orjson.loads(post["extra"] or "{}").get("fetched_from"))
        known = re.fullmatch(rf"{host}/(\w+)", fetched_from) or re.match(
            rf"https?://{host}/.*/statuses/(\w+)", post["id"]
        )
        return known[1] if known else None

    def look_up(self, addresses: Sequence[str]) -> dict[str, Record | None]:
        (id,) = addresses
        reply = self.client.call(f"/api/v1/statuses/{id}", token=self._token)
        # Under a wrong URL every post would seem to be gone.
        if reply.status in (404, 410) and "error" in reply.fields and self._about:
            return {id: None}
        if reply.status in (401, 403, 422):
            raise self.client.refusal(reply, _NEEDS_ACCESS)
        if reply.status != 200 or "content" not in reply.fields:
            raise self.client.refusal(reply)
        return {id: reply.fields}
