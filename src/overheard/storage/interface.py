"""What the rest of Overheard asks of the place where a collection lives.

A backend stores and finds. It analyses no text and decides nothing about artists or merging, which
is why every engine gives the same answers.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import polars as pl

from overheard.errors import UnavailableError
from overheard.records import ARTIST, CATALOGUE, CORRECTION, NAME_COUNT, PHRASE, REVIEW, TAG, TIME
from overheard.storage.blocklist import BLOCKED
from overheard.storage.cache import Result
from overheard.storage.matrix import TermMatrix

#: The version of the stored records. Indexes are not covered: they are rebuilt when outdated.
FORMAT = 4

#: The small tables that users fill. Each is read and written whole, rows in order.
RECORD_TABLES = {
    "artists": ARTIST,
    "tags": TAG,
    "catalogue": CATALOGUE,
    "terms": pl.Schema({"term_set": pl.String(), "term": pl.String()}),
    "forgotten": BLOCKED,
    "corrections": CORRECTION,
    "reviews": REVIEW,
}

#: Those, and the ones that a rebuild makes again.
TABLES = {
    **RECORD_TABLES,
    # A hash of each group of rows in each annotator's summary: see ``indexer/stale.py``.
    "summaries": pl.Schema({"annotator": pl.String(), "group": pl.UInt64(), "rows": pl.UInt64()}),
    # Derived, for finding artists: see ``indexer/attribution.py``.
    "name_counts": NAME_COUNT,
    "phrases": PHRASE,
    # Derived: the artist that each name stands for, and how many posts each artist has.
    "names": pl.Schema(dict.fromkeys(["key", "name", "artist", "origin"], pl.String())),
    "documents": pl.Schema({"artist": pl.String(), "posts": pl.Int64()}),
}

_BATCH_ROWS = 100_000
_BATCH_BYTES = 32_000_000


class DamagedIndexError(UnavailableError):
    """An index cannot be trusted. The records are whole, so a rebuild mends it."""


class BusyError(UnavailableError):
    """Another process has the right to write."""


class ChangedError(UnavailableError):
    """The state that was being read is gone, as it is once posts have been forgotten."""


@dataclass(frozen=True)
class State:
    """What a collection says about itself. Each write ends by storing a new one."""

    engine: str
    format: int = FORMAT
    revision: str = ""  # changes whenever any answer could; empty before the first write
    erasure: str = ""  # changes when posts are forgotten, and with it goes every cache
    has_traces: bool = False  # of deleted posts, which the next commit erases
    analysis: str = ""  # how the indexed terms were made
    posts: int = 0
    plays: int = 0
    term_sets: list[str] = field(default_factory=list)
    bookmarks: dict[str, str] = field(default_factory=dict)
    retention: dict[str, int] = field(default_factory=dict)  # days to keep, by source or for ""
    columns: list[str] = field(default_factory=list)  # the user's own, in posts
    finds_artists: bool | None = None  # as the user has said; if not, unless it ``has_list``
    has_list: bool = False
    write: int = 0  # the number of the last write
    changed: int = 0  # the end of the stale queue: the highest ``changed`` that a post has had
    restarts: dict[str, int] = field(default_factory=dict)  # the last write to restart an annotator
    uncompared: int = 0  # the posts that have come or gone since ``refresh`` compared the artists
    annotated: dict[str, list[Any]] = field(default_factory=dict)  # each annotator's ``Position``

    @property
    def is_finding(self) -> bool:
        """Whether posts may belong to artists that no user has named."""
        return not self.has_list if self.finds_artists is None else self.finds_artists

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "State":
        if stored["format"] > FORMAT:
            raise UnavailableError(
                f"The collection has format {stored['format']}, and this Overheard reads up to "
                f"{FORMAT}. Upgrade Overheard to open it."
            )
        return cls(**stored)


@dataclass(frozen=True)
class PostFilter:
    """Posts that pass every test given. A post with no time passes no test of time."""

    artists: Sequence[str] | None = None  # belongs to any of these
    since: datetime | None = None  # inclusive
    until: datetime | None = None  # exclusive
    station: str | None = None  # has this station, or none
    ids: Sequence[str] | None = None  # in any source
    reposts_of: Sequence[str] | None = None
    parents: Sequence[str] | None = None
    people: Sequence[str] | None = None  # holds any of these; only a cluster tests it
    holding: Sequence[str] | None = None  # any of these phrases; a writer may pass others too
    unnamed: bool = False  # the input named no artist
    changed: range | None = None  # has one of these places in the stale queue
    #: For facets and users' columns, the values of which a post must have one, spelt exactly.
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def facets(self) -> list[tuple[str, Sequence[str]]]:
        """The tests of ``values`` and of ``artists``."""
        return [
            *self.values.items(),
            *([] if self.artists is None else [("artists", self.artists)]),
        ]


EVERY_POST = PostFilter()


@dataclass(frozen=True)
class Query:
    """Holds a phrase from every clause and no excluded one. A phrase is terms joined by spaces."""

    clauses: Sequence[Sequence[str]]
    excluded: Sequence[str] = ()


@dataclass(frozen=True)
class Period:
    """Groups posts by the calendar of a zone or an offset (+05:30). A week starts on Monday."""

    unit: Literal["hour", "day", "week", "month", "year"]
    zone: str = "UTC"

    @property
    def length(self) -> str:
        """As Polars writes it."""
        return "1mo" if self.unit == "month" else f"1{self.unit[0]}"

    def starts(self, times: pl.Series) -> pl.Series:
        """When the period of each time begins."""
        local, shift = self._local(times)
        return local.dt.truncate(self.length).dt.convert_time_zone("UTC") - shift

    def first_days(self, times: pl.Series) -> pl.Series:
        """The day, by this calendar, on which the period of each time begins."""
        return self._local(times)[0].dt.truncate(self.length).dt.date()

    def _local(self, times: pl.Series) -> tuple[pl.Series, timedelta]:
        """Polars knows no zone that is a bare offset, so there the times are shifted instead."""
        if (sign := self.zone[0]) not in "+-":
            return times.dt.convert_time_zone(self.zone), timedelta()
        shift = int(f"{sign}1") * timedelta(hours=int(self.zone[1:3]), minutes=int(self.zone[4:]))
        return times + shift, shift


def count_schema(by: Sequence[str | Period]) -> pl.Schema:
    """The columns of ``Reader.count_posts``. A period is given by its start."""
    groups = (("period", TIME) if isinstance(each, Period) else (each, pl.String()) for each in by)
    return pl.Schema([*groups, ("posts", pl.Int64())])


class Hit(NamedTuple):
    """A post that matches a query, with its BM25 score."""

    id: str
    text: str
    created_at: int | None  # microseconds since 1970
    score: float
    source: str
    artists: Sequence[str]
    author: str | None


@dataclass(frozen=True)
class Documents:
    """Parts of virtual documents in one term set, ready to index. An artist's parts add up.

    ``rows`` has ``artist``, ``part`` (a random number, the same in every term set) and ``terms``,
    to be split at spaces and nowhere else. In ``all_terms``, ``POST_BREAK`` stands between posts
    and is no term. In other sets an underscore stands for the space inside a phrase.
    """

    spell: Callable[[], pl.DataFrame]
    count: Callable[[], TermMatrix]

    @cached_property
    def rows(self) -> pl.DataFrame:
        return self.spell()

    @property
    def counts(self) -> TermMatrix:
        """Counted on first use: an engine that takes ``rows`` first indexes them meanwhile."""
        return self.count()


class Store(Protocol):
    """The reading that both readers and writers do. A writer sees the records it has written."""

    @property
    def state(self) -> State: ...

    def table(self, name: str) -> pl.DataFrame:
        """One of ``TABLES``; empty if it was never written."""

    def posts(
        self, where: PostFilter = EVERY_POST, columns: Sequence[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        """Bounded, non-empty batches of ``STORED_POST`` (or some of its columns), in any order."""

    def find_posts(self, identities: pl.DataFrame) -> pl.DataFrame:
        """The ``STORED_POST`` rows that have these distinct ``source`` and ``id`` pairs."""

    def plays(
        self,
        since: datetime | None = None,
        until: datetime | None = None,
        station: str | None = None,
    ) -> pl.DataFrame:
        """The ``PLAY`` rows that start in this range, on this station or on none, in any order."""

    def find_plays(self, ids: pl.Series) -> pl.DataFrame:
        """The ``PLAY`` rows, of any station, that have these ids."""


class Reader(Store, Protocol):
    """One committed state of a collection."""

    @property
    def shared(self) -> "SharedResults | None":
        """Where machines that have no cache in common leave results for each other."""

    def term_vectors(self, term_set: str) -> TermMatrix:
        """The term frequencies of all documents. An empty document needs no row."""

    def match_documents(self, term_set: str, phrase: str) -> dict[str, float]:
        """Every artist whose document holds ``phrase``, with a BM25 score."""

    def search_posts(self, query: Query, where: PostFilter, limit: int | None) -> list[Hit]:
        """The best ``limit`` hits or more, in any order; ``where`` tests only facets and times.

        Hits that tie with the last are either all returned, or cut as ``best_first`` orders them.
        """

    def search_batch(
        self, queries: Sequence[Query], where: PostFilter, limit: int
    ) -> list[list[Hit]]:
        """``search_posts`` for each query, on every core."""

    def count_posts(
        self, by: Sequence[str | Period], where: PostFilter = EVERY_POST, query: Query | None = None
    ) -> pl.DataFrame:
        """The ``posts`` with each combination of values in these facets or users' columns.

        A post counts once for each of its values, and not at all if it has none in some field.
        Rows come in any order. With nothing to group ``by`` there is one row.
        """


class Writer(Store, Protocol):
    """The one writer of a collection. Leaving without ``commit`` abandons what can be abandoned.

    Posts are given as ``STORED_POST`` with their analysed ``terms``, and with ``columns``: the
    terms of the user's own columns. A cluster also takes the ``people`` whose words they hold.
    """

    @property
    def needs_rebuild(self) -> bool:
        """Whether derived data is in doubt: an index is damaged, or a write was cut short."""

    @property
    def keeps_whole_documents(self) -> bool:
        """Whether it also has one document for each artist, for other programs to read.

        If so, a write gives every part of each artist that it changes, one after another.
        """

    def add_posts(self, posts: pl.DataFrame) -> None:
        """Store and index posts that the collection does not have."""

    def replace_posts(self, posts: pl.DataFrame) -> None:
        """Store and index posts in place of those with the same identities."""

    def annotate_posts(self, rows: pl.DataFrame, as_of: int) -> None:
        """Set some of the ``DEFERRED`` columns, or ``changed``, in posts with these identities.

        A post whose ``changed`` is past ``as_of`` is left as it is.
        """

    def delete_posts(self, identities: pl.DataFrame) -> None: ...

    def clear(self) -> None:
        """Drop the posts, their indexes and the derived tables, for a rebuild to add them again."""

    def put_plays(self, plays: pl.DataFrame) -> None:
        """Store ``PLAY`` rows in place of any with the same ``station`` and ``id``."""

    def delete_plays(self, identities: pl.DataFrame) -> None: ...

    def put_table(self, name: str, rows: pl.DataFrame) -> None: ...

    def delete_documents(self, artists: Sequence[str]) -> None:
        """Drop these artists from every term set, but for what ``add_documents`` then gives."""

    def cut_documents(self, cuts: Mapping[str, Documents]) -> Iterable[pl.DataFrame]:
        """Take posts out of their artists' documents, in each term set as they were counted.

        Gives the ``artist`` and ``terms`` of whatever must go with them, to be added again.
        """

    def take_small_parts(self, artists: Sequence[str]) -> Iterable[pl.DataFrame]:
        """Where one has too many, drop them and give their ``terms`` joined, to be added again."""

    def add_documents(self, term_set: str, documents: Documents) -> None:
        """Append parts, whatever others the artists have."""

    def commit(self, state: State) -> None:
        """Make everything durable and visible. Each of ``state.term_sets`` then has an index."""


class SharedResults(Protocol):
    """Results that any machine has worked out since the last erasure. No failure is raised."""

    def load(self, name: str, revision: str | None) -> Result | None:
        """The last saved under ``name``, if it is of ``revision`` or none is asked for."""

    def save(self, name: str, result: Result) -> None: ...


class Backend(Protocol):
    """A folder or a name on a cluster. Threads may share one."""

    @property
    def cache_home(self) -> Path:
        """The local folder that holds this collection's disposable caches."""

    @property
    def mode(self) -> int:
        """The widest permissions for a file that is made from the collection."""

    def exists(self) -> bool: ...

    def check(self) -> None:
        """Raise ``UnavailableError`` within seconds if a server is down. Reads wait far longer."""

    def prepare_copy(self, mode: int) -> None:
        """Get ready to become the copy of a collection that has this ``mode``."""

    def state(self) -> State:
        """As it was last committed, in whatever format."""

    def records(self) -> AbstractContextManager[Store]:
        """One consistent read that needs no index and changes nothing, so nothing is migrated."""

    def is_intact(self) -> bool:
        """Whether every index file has its checksum. A server checks its own."""

    def finish_erasure(self, wait: bool = True) -> None:
        """Rid the files and caches of what earlier commits have erased, or raise to say why not.

        Without ``wait``, do what can be done at once, and leave the rest for a later call.
        """

    def read(self) -> AbstractContextManager[Reader]:
        """Raises ``NotFoundError`` if there is no collection."""

    def write(self, wait: bool = True) -> AbstractContextManager[Writer]:
        """Become the one writer, and start the collection if there is none.

        It waits its turn for as long as that takes or, without ``wait``, raises at once.
        """

    def drop(self) -> None:
        """Delete the collection and nothing else."""

    def close(self) -> None: ...


def best_first(hit: Hit) -> tuple[float, float, str, str]:
    """The order of hits: by score, then newest first, then by identity."""
    age = float("inf") if hit.created_at is None else -hit.created_at
    return -hit.score, age, hit.source, hit.id


def in_batches(parts: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Join small frames into batches that are bounded in rows and bytes, and never empty."""
    run: list[pl.DataFrame] = []
    rows = size = 0.0
    for part in filter(len, parts):
        run.append(part)
        rows, size = rows + part.height, size + part.estimated_size()
        if rows >= _BATCH_ROWS or size > _BATCH_BYTES:
            yield pl.concat(run, rechunk=True)
            run, rows, size = [], 0, 0
    if run:
        yield pl.concat(run, rechunk=True)
