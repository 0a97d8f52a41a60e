"""The one document that says what a collection is, and so makes writes atomic.

Writes are numbered. No document is changed in content: each has a ``key`` that is never reused,
the number of the write that made it (``written``) and, once it is replaced or deleted, the number
of the write that did so (``retired``). Readers see only the effects of committed writes, and a
write commits by replacing the head. What an abandoned write did, or goes on doing, is never seen.

A patch marks documents in the same way, with a negative number and without the lease. It is seen
from the commit of the write that adopts it.
"""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace

from overheard.errors import UnavailableError
from overheard.storage.cluster.connection import Connection, Json
from overheard.storage.cluster.layout import HEAD, alias, head_index, lease_alias, token_in
from overheard.storage.cluster.queries import all_of, any_of, either, within
from overheard.storage.interface import State

ENGINE = "cluster"

_PAIRS = ("patches", "adopted", "backdated")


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
    records: int = 0  # the last to change more than indexes
    in_doubt: bool = False  # the indexes count posts that the server refused

    last_patch: int = 0  # to begin
    patches: list[tuple[int, float]] = field(default_factory=list)  # open ones, and when each ends
    adopted: list[tuple[int, int]] = field(default_factory=list)  # and by which write, until swept
    #: Writes that adopted new posts, each with the earlier number that they have as ``changed``.
    backdated: list[tuple[int, int]] = field(default_factory=list)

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
        lately = any_of("retired", [patch for patch, _ in self.adopted])
        swept = all_of(self._up_to("retired", self.swept), but=[lately])
        return either(any_of("written", self.abandoned), swept)

    @property
    def open_patches(self) -> list[int]:
        return [number for number, _ in self.patches]

    def abandoning(self, patches: Collection[int]) -> "Head":
        """Those of ``patches`` that are open can then never be adopted."""
        ended = [number for number in self.open_patches if number in patches]
        return replace(
            self,
            patches=[patch for patch in self.patches if patch[0] not in patches],
            abandoned=[*self.abandoned, *ended],
            needs_sweep=self.needs_sweep or bool(ended),
        )

    def to_json(self) -> Json:
        return {"head": asdict(self)}

    def _up_to(self, mark: str, last: int) -> Json:
        unseen = any_of(mark, [*self.abandoned, *self.open_patches])
        return all_of(within(mark, self.last_patch, last + 1), but=[unseen])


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
    pairs = {name: list(map(tuple, stored.get(name, ()))) for name in _PAIRS}
    return StoredHead(Head(**stored | pairs, state=state), version_of(reply))


def current_head(connection: Connection, earlier: Head) -> StoredHead:
    """The head as it is now, of a collection that must still be the one that ``earlier`` was."""
    stored = fetch_head(connection)
    if stored is None or stored.head.token != earlier.token or stored.head.is_dropped:
        raise UnavailableError(f"{connection.address} was dropped while this command ran.")
    return stored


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
