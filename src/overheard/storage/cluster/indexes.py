"""Make, alias and delete indexes. Only the collection's own are ever touched."""

import uuid
from collections.abc import Collection

from overheard.errors import InputError
from overheard.storage.cluster.connection import Connection, Json, attempts, zones_in
from overheard.storage.cluster.head import Head
from overheard.storage.cluster.layout import (
    HEAD,
    alias,
    head_definition,
    made_by,
    replication,
    token_in,
)

#: A server takes 4 kB in a request's first line, and a name is at most 200 bytes.
_NAMES_IN_A_PATH = 15


class Listing:
    """The indexes and aliases, whoever made them, whose names start with the collection's."""

    def __init__(self, connection: Connection, head: Head) -> None:
        self._connection = connection
        found = connection.ask("GET", f"{head.name}.*/_alias", expand_wildcards="all")
        self._aliases: dict[str, Json] = {index: of["aliases"] for index, of in found.items()}
        writes = {index: made_by(index, head.name, head.token) for index in found}
        #: Each of the collection's indexes, and the write that made it.
        self.own = {index: write for index, write in writes.items() if write is not None}

    def require_free(self, kind: str) -> None:
        """Refuse to take a name that is someone else's index or alias."""
        name = self._connection.address.name
        wanted = alias(name, kind)
        for index in self._aliases.keys() - self.own.keys():
            if wanted in (index, *self._aliases[index]) and not token_in(index, name):
                raise InputError(
                    f"{self._connection.address.nodes[0]} already has an index or alias {wanted} "
                    "that is not this collection's. Choose another name for the collection."
                )

    def point_aliases(self, head: Head) -> None:
        """In one step, have the aliases show what ``head`` has committed, and drop old indexes."""
        actions: list[Json] = [
            {"add": {"index": index, "alias": alias(head.name, kind), "filter": head.visible()}}
            for kind, index in head.indexes.items()
        ]
        # A later write's index is spared, in case this writer has lost its lease unawares.
        actions += [
            {"remove_index": {"index": index}}
            for index, write in self.own.items()
            if index not in head.indexes.values() and write <= head.committed
        ]
        self._connection.send("POST", "_aliases", {"actions": actions}, expect=[404])


def create_index(connection: Connection, index: str, definition: Json) -> None:
    """It may exist already: the request may have been sent twice, or a rival's come first."""
    reply = connection.ask("PUT", index, definition, expect=[400, 500])
    error, settings = reply.get("error"), definition["settings"]
    if (zones := zones_in(error)) and "number_of_replicas" not in settings:
        # The user has left the replicas to us, and the cluster wants a copy in each zone.
        settings = {**settings, **replication(zones - 1)}
        create_index(connection, index, {**definition, "settings": settings})
        return
    if "creates data streams only" in str(error):
        raise InputError(
            f"{connection.address.nodes[0]} keeps names like {index} for data streams. Choose "
            "another name for the collection, such as one with '_' for '-'."
        )
    if "more than one write index" in str(error):
        return
    if error and "resource_already_exists" not in str(error):
        raise connection.explain(reply["status"], error)
    # A write needs only the primary, and whatever comes before the replicas start has one copy.
    # Waiting for green would stall on a cluster that has too few nodes for them.
    connection.send(
        "GET",
        f"_cluster/health/{index}",
        expect=[408],
        wait_for_no_initializing_shards="true",
        wait_for_events="languid",
    )


def create_head_index(connection: Connection, replicas: int | None) -> None:
    head = Head(connection.address.name, uuid.uuid4().hex[:12])
    Listing(connection, head).require_free(HEAD)
    create_index(connection, head.index(HEAD), head_definition(head.name, head.token, replicas))


def delete_collection(connection: Connection, head: Head) -> None:
    """The head goes last, since only it knows which indexes are the collection's."""
    delete_indexes(connection, Listing(connection, head).own)
    delete_indexes(connection, [head.index(HEAD)])


def in_paths(indexes: Collection[str]) -> list[str]:
    """The names, joined in runs that fit in a request's path."""
    names = sorted(indexes)
    starts = range(0, len(names), _NAMES_IN_A_PATH)
    return [",".join(names[start : start + _NAMES_IN_A_PATH]) for start in starts]


def delete_indexes(connection: Connection, indexes: Collection[str]) -> None:
    for path in in_paths(indexes):
        connection.send("DELETE", path, ignore_unavailable="true")


def refresh(connection: Connection, indexes: Collection[str]) -> None:
    """Make every copy of every shard show what has been written."""
    for path in in_paths(indexes):
        for _ in attempts():
            shards = connection.ask("POST", f"{path}/_refresh")["_shards"]
            if not shards["failed"]:
                break
        else:
            raise connection.explain(503, f"{shards['failed']} shards could not refresh")


def replicate(connection: Connection, head: Head) -> None:
    """Give every index the head's number of replicas."""
    for path in in_paths([*head.indexes.values(), head.index(HEAD)]):
        connection.send("PUT", f"{path}/_settings", replication(head.replicas))
