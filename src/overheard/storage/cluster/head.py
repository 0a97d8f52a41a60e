"""The one document that says what a collection is, and so makes writes atomic.

Writes are numbered. No document is changed in content: each has a ``key`` that is never reused,
the number of the write that made it (``written``) and, once it is replaced or deleted, the number
of the write that did so (``retired``). Readers see only the effects of committed writes, and a
write commits by replacing the head. What an abandoned write did, or goes on doing, is never seen.
"""

from dataclasses import asdict, dataclass, field

from overheard.storage.cluster.connection import Connection, Json
from overheard.storage.cluster.layout import HEAD, alias, head_index, lease_alias, token_in
from overheard.storage.cluster.queries import all_of, any_of, either, within
from overheard.storage.interface import State
from overheard.storage.migrations import migrated_head

ENGINE = "cluster"


@dataclass(frozen=True)
class Head:
    name: str
    token: str
    state: State = field(default_factory=lambda: State(ENGINE))
    indexes: dict[str, str] = field(default_factory=dict)  # by kind, but for the head's own
    #: The first key of each small table, or 0 if it is empty. Any other must be searched for.
    tables: dict[str, int] = field(default_factory=dict)
    shards: int | None = None
    replicas: int | None = None

    started: int = 0  # the last write to begin
    committed: int = 0  # the last to commit
    abandoned: list[int] = field(default_factory=list)
    in_doubt: bool = False  # the indexes count posts that the server refused

    swept: int = 0  # what was retired up to this write may be gone
    to_sweep: int = 0  # and this write's turn is next, at this time
    sweep_after: float = 0
    needs_sweep: bool = False

    holder: str | None = None  # who has the lease
    beats: int = 0  # how often a holder has shown that it is alive
    is_dropped: bool = False  # though its indexes may not all be deleted yet

    def index(self, kind: str) -> str:
        return head_index(self.name, self.token) if kind == HEAD else self.indexes[kind]

    def visible(self) -> Json:
        """The documents that make up this state."""
        return all_of(
            self._up_to("written", self.committed),
            but=[self._up_to("retired", self.committed)],
        )

    def dead(self) -> Json:
        """The documents that no reader is owed, now or later."""
        return either(any_of("written", self.abandoned), self._up_to("retired", self.swept))

    def to_json(self) -> Json:
        return {"head": asdict(self)}

    def _up_to(self, mark: str, last: int) -> Json:
        return all_of(within(mark, until=last + 1), but=[any_of(mark, self.abandoned)])


@dataclass(frozen=True)
class StoredHead:
    """A head, and the parameters that make a replacement fail if it has changed since."""

    head: Head
    version: Json


def version_of(reply: Json) -> Json:
    return {"if_seq_no": reply["_seq_no"], "if_primary_term": reply["_primary_term"]}


def fetch_head(connection: Connection) -> StoredHead | None:
    """The head as it is now, if there is an index for it."""
    name = connection.address.name
    # 400: the name is someone else's alias for several indexes.
    reply = connection.ask("GET", f"{alias(name, HEAD)}/_doc/head", expect=[400, 404])
    token = token_in(reply.get("_index", ""), name)
    if token is None:
        return None
    if not reply["found"]:
        return StoredHead(Head(name, token), {"op_type": "create"})
    stored = reply["_source"]["head"]
    state = State.from_json(stored.pop("state"))
    return StoredHead(Head(**migrated_head(stored), state=state), version_of(reply))


def swap_head(connection: Connection, head: Head, old: StoredHead) -> StoredHead | None:
    """Replace the head, unless it has changed since ``old``."""
    reply = connection.ask(
        "PUT",
        f"{lease_alias(head.name, head.token)}/_doc/head",
        head.to_json(),
        expect=[404, 409],
        require_alias="true",
        **old.version,
    )
    return None if "error" in reply else StoredHead(head, version_of(reply))
