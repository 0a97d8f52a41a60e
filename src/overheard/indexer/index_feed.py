"""Posts from an index that someone else keeps, in rounds that each end with a bookmark."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace

from overheard.errors import UnavailableError
from overheard.records import Batch
from overheard.sources.options import ReadOptions
from overheard.sources.posts import read_hits
from overheard.sources.tables.hits import family
from overheard.storage.cluster.address import Address
from overheard.storage.cluster.connection import Connection, Json
from overheard.storage.cluster.tail import Mark, Shard, Tail

#: An interrupted ingest loses one round at most. Parsed, one takes several times its bytes.
ROUND_HITS = 100_000
_ROUND_BYTES = 64_000_000


class IndexFeed:
    """``bookmark`` gives what the collection has stored under a name.

    ``collection`` is the collection's address, if it is on a cluster.
    """

    has_ended = is_behind = False

    def __init__(
        self,
        url: str,
        collection: Address | None,
        options: ReadOptions,
        bookmark: Callable[[str], str | None],
        from_start: bool,
    ) -> None:
        address = Address.of_index(url, collection)
        self._connection = Connection(address)
        self._tail = Tail(self._connection)
        self._options, self._bookmark, self._from_start = options, bookmark, from_start
        self.origin = str(address)
        # Other columns make other posts. Removing a source deletes the bookmarks named for it.
        columns = "".join(f" {field}={path}" for field, path in sorted(options.columns))
        self._name = f"{options.source or family(address.name)} at {address}{columns}"

    def ready(self) -> list["IndexFeed"]:
        """Itself, if there is something to read or a fault to tell of."""
        try:
            return [self] if self._tail.gains(self._marks()) else []
        except UnavailableError:
            return [self]

    def rounds(self) -> Iterator[tuple[list[Batch], dict[str, str]]]:
        """One round or more. Each is to be stored, with its bookmark, before the next is taken."""
        marks = self._marks()
        gains = self._tail.gains(marks)
        sample = self._tail.oldest() if gains else []
        hits, size = list[Json](), 0
        for gain in gains:
            for page, mark, length in self._tail.pages(gain):
                hits, size, marks[gain.shard] = hits + page, size + length, mark
                if len(hits) >= ROUND_HITS or size >= _ROUND_BYTES:
                    yield self._round(hits, sample, marks)
                    hits, size, self._from_start = [], 0, False
        if size or not gains:
            yield self._round(hits, sample, marks)
        self._from_start = False

    def close(self) -> None:
        self._connection.close()

    def _marks(self) -> dict[Shard, Mark]:
        stored = json.loads((not self._from_start and self._bookmark(self._name)) or "{}")
        return {shard: Mark(*stored.get(shard.key, ())) for shard in self._tail.shards()}

    def _round(
        self, hits: list[Json], sample: list[Json], marks: dict[Shard, Mark]
    ) -> tuple[list[Batch], dict[str, str]]:
        # A document that has changed is an edit of its post.
        batches = read_hits(hits, self.origin, self._options, sample)
        bookmark = json.dumps(
            {shard.key: mark for shard, mark in marks.items()}, separators=(",", ":")
        )
        return [replace(batch, platform=True) for batch in batches], {self._name: bookmark}
