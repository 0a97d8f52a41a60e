"""Ask a platform about the stored posts, and follow its deletions, opt-outs and edits."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Protocol

from overheard.progress import report
from overheard.sources.layouts.dialect import Dialect, Record, deletion
from overheard.sources.options import ReadOptions
from overheard.sources.services.http import Client
from overheard.sources.services.run import Run

_MARK = "recheck"
_READY_ROWS = Dialect("recheck", lambda _: True, lambda row: [row])


class Lookup(Protocol):
    """A platform that can be asked for posts by their ids."""

    source: str
    client: Client
    dialect: Dialect
    lookups_per_call: int

    def address(self, post: Record) -> str | None:
        """What this server knows a stored post by, if it does."""

    def look_up(self, addresses: Sequence[str]) -> dict[str, Record | None]:
        """Each post's record, or None if it is gone. One that is unchanged may be left out."""


def recheck_posts(platform: Lookup, run: Run) -> None:
    """Finish the last pass over the platform's stored posts or, if it is complete, make another."""
    ids_at: dict[str | None, list[str]] = defaultdict(list)
    stored = run.stored_posts(platform.source, ["id", "repost_of", "extra"])
    for post in stored.iter_rows(named=True):
        ids_at[platform.address(post)].append(post["id"])
    if unknown := len(ids_at.pop(None, ())):
        run.collected.notes.append(
            f"{platform.client.host} cannot be asked about {unknown:,} of the stored posts. Name "
            "the server that they came from with --base-url."
        )
    reached = run.marks.get(_MARK, "")
    pending = sorted((each for each in ids_at if each and _place(each) > reached), key=_place)
    task = f"Rechecking with {platform.client.name}"
    for done in range(0, len(pending), platform.lookups_per_call):
        report(task, done, len(pending))
        asked = pending[done : done + platform.lookups_per_call]
        rows = [
            row
            for address, record in platform.look_up(asked).items()
            for row in _changes(platform, ids_at.get(address, []), record)
        ]
        run.add_posts(rows, _READY_ROWS, "recheck", ReadOptions())
        run.collected.rechecked += sum(len(ids_at[address]) for address in asked)
        run.mark(_MARK, _place(asked[-1]))
    if pending or reached:
        run.mark(_MARK, "")
    report(task, len(pending), len(pending))


def _place(address: str) -> str:
    """A sort key to resume by. It is a hash, since the address can name its author."""
    return hashlib.blake2b(address.encode(), digest_size=8).hexdigest()


def _changes(platform: Lookup, ids: list[str], record: Record | None) -> Iterator[Record]:
    """A post that would now be left out, as a private one is, is deleted too."""
    rows = platform.dialect.rows(record) if record else ()
    shown = [row for row in rows if isinstance(row, dict) and "withdrawn" not in row]
    yield from (row for row in shown if row["id"] in ids)
    if not shown:
        yield from (deletion(platform.source, id) for id in ids)
