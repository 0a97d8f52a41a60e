"""Posts from an index that someone else keeps, in rounds that each end with a bookmark."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from overheard.errors import UnavailableError
from overheard.indexer.ingest import Tally
from overheard.indexer.loads import Options, Step
from overheard.sources.io.files import is_url
from overheard.sources.options import ReadOptions
from overheard.sources.posts import read_hits
from overheard.sources.tables.hits import family
from overheard.storage.cluster.address import Address
from overheard.storage.cluster.backend import ClusterBackend
from overheard.storage.cluster.connection import Connection, Json
from overheard.storage.cluster.tail import Mark, Shard, Tail
from overheard.storage.interface import Backend

#: An interrupted ingest loses one round at most. Parsed, one takes several times its bytes.
ROUND_HITS = 100_000
_ROUND_BYTES = 64_000_000


class Round(NamedTuple):
    steps: list[Step]
    bookmarks: dict[str, str]


class IndexFeed:
    """``bookmark`` gives what the collection in ``backend`` has stored under a name."""

    has_ended = is_behind = False

    def __init__(
        self,
        backend: Backend,
        bookmark: Callable[[str], str | None],
        options: ReadOptions,
        from_start: bool,
        url: str,
    ) -> None:
        home = backend.address if isinstance(backend, ClusterBackend) else None
        address = Address.of_index(url, home)
        self._connection = Connection(address)
        self._tail = Tail(self._connection)
        self._options, self._bookmark, self._from_start = options, bookmark, from_start
        self._origin = str(address)
        # Other columns make other posts. Removing a source deletes the bookmarks named for it.
        columns = "".join(f" {field}={path}" for field, path in sorted(options.columns))
        self._name = f"{options.source or family(address.name)} at {address}{columns}"

    def ready(self) -> list["IndexFeed"]:
        """Itself, if there is something to read or a fault to tell of."""
        try:
            return [self] if self._tail.gains(self._marks()) else []
        except UnavailableError:
            return [self]

    def rounds(self) -> Iterator[Round]:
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

    def _round(self, hits: list[Json], sample: list[Json], marks: dict[Shard, Mark]) -> Round:
        # A document that has changed is an edit of its post.
        batches = read_hits(hits, self._origin, self._options, sample)
        bookmark = json.dumps(
            {shard.key: mark for shard, mark in marks.items()}, separators=(",", ":")
        )
        steps = [Step("posts", replace(batch, platform=True)) for batch in batches]
        return Round(steps, {self._name: bookmark})


@contextmanager
def feeds_among(
    posts: Any, open_feed: Callable[[str], IndexFeed]
) -> Iterator[tuple[Any, list[IndexFeed]]]:
    """The other sources of posts, and the feeds. Those that are opened for URLs are closed too."""
    if not isinstance(posts, str | list | tuple):
        yield posts, []
        return
    others, feeds = list[Any](), list[IndexFeed]()
    with ExitStack() as stack:
        for each in [posts] if isinstance(posts, str) else posts:
            if is_url(each):
                feeds.append(stack.enter_context(closing(open_feed(each))))
            elif isinstance(each, IndexFeed):
                feeds.append(each)
            else:
                others.append(each)
        yield others, feeds


def take_in_rounds(
    first: Iterator[Step],
    feeds: list[IndexFeed],
    options: Options,
    commit: Callable[[Iterator[Step], Options], list[Tally]],
) -> list[Tally]:
    """Commit each round with its bookmark. The ``first`` steps go with the first round."""
    tallies: dict[tuple[str, str], Tally] = {}
    for steps, bookmarks in chain.from_iterable(feed.rounds() for feed in feeds):
        marked = replace(options, bookmarks={**options.bookmarks, **bookmarks})
        for tally in commit(chain(first, steps), marked):
            if (whole := tallies.setdefault((tally.origin, tally.kind), tally)) is not tally:
                whole.add(tally)
    return [*tallies.values()]
