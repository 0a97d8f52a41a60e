"""The temporary index in which workers keep their claims and results.

It may be deleted at any moment, as it is when posts are forgotten, and is made again when needed.
"""

import time
from collections.abc import Collection
from typing import NamedTuple

from overheard.storage.cluster.connection import Connection, Json, attempts
from overheard.storage.cluster.head import Head, current_head, version_of
from overheard.storage.cluster.indexes import create_index, delete_indexes
from overheard.storage.cluster.layout import HEAD, replication
from overheard.storage.cluster.queries import any_of, either, within

#: How long the work of an interrupted job is kept, at least.
KEPT_SECONDS = 7 * 86_400.0


class Entry(NamedTuple):
    content: Json | None  # none if there is no such entry
    version: Json  # the parameters that make a replacement fail if it has changed since


class Board:
    """Entries by id. A read sees every finished write, with no refresh."""

    def __init__(self, connection: Connection, head: Head) -> None:
        self._connection, self._head = connection, head
        # Unlike a write to an index's own name, one through an alias cannot make the index anew.
        self._alias = f"{_index(head)}.entries"

    def get(self, id: str) -> Entry:
        reply = self._connection.ask("GET", f"{self._alias}/_doc/{id}", expect=[404])
        if not reply.get("found"):
            return Entry(None, {"op_type": "create"})
        return Entry(reply["_source"]["content"], version_of(reply))

    def put(self, id: str, job: str, content: Json, old: Entry | None = None) -> bool:
        """Store an entry, unless it has changed since ``old``."""
        body = {"job": job or None, "until": int(time.time() + KEPT_SECONDS), "content": content}
        for _ in attempts():
            reply = self._connection.send(
                "PUT",
                f"{self._alias}/_doc/{id}",
                body,
                expect=[404, 409],
                require_alias="true",
                **(old.version if old else {}),
            )
            if reply.status != 404:
                return reply.status != 409
            self._create()
        raise self._connection.explain(404, f"{self._alias} keeps being deleted")

    def clear(self, jobs: Collection[str], is_deserted: bool) -> None:
        """Delete the entries of these jobs and of forsaken ones, or all if no others are left."""
        unwanted = either(any_of("job", list(jobs)), within("until", until=int(time.time())))
        self._ask("_refresh")
        if is_deserted:
            kept = {"bool": {"filter": {"exists": {"field": "job"}}, "must_not": unwanted}}
            if not self._ask("_count", {"query": kept}).get("count"):
                delete_board(self._connection, self._head)
                return
        self._ask("_delete_by_query", {"query": unwanted}, conflicts="proceed")

    def _ask(self, action: str, body: Json | None = None, **more: str) -> Json:
        return self._connection.ask("POST", f"{self._alias}/{action}", body, expect=[404], **more)

    def _create(self) -> None:
        head = current_head(self._connection, self._head).head
        fields = {
            "job": {"type": "keyword"},
            "until": {"type": "long"},
            "content": {"type": "object", "enabled": False},
        }
        settings = {"number_of_shards": 1, "refresh_interval": "-1", **replication(head.replicas)}
        definition = {
            "settings": settings,
            "mappings": {"dynamic": "strict", "properties": fields},
            "aliases": {self._alias: {}},
        }
        create_index(self._connection, _index(head), definition)


def delete_board(connection: Connection, head: Head) -> None:
    delete_indexes(connection, [_index(head)])


def _index(head: Head) -> str:
    return f"{head.index(HEAD)}.work"
