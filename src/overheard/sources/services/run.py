"""One run of a collector: what it has fetched, how far it has come, and when it saves both."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Protocol

import orjson
import polars as pl

from overheard.errors import InputError, UnavailableError
from overheard.records import POST, Batch
from overheard.sources.fields import POSTS
from overheard.sources.io.row_log import RowLog
from overheard.sources.layouts.dialect import MISSHAPEN, Dialect, Record, translate
from overheard.sources.options import ReadOptions
from overheard.sources.posts import post_batches
from overheard.sources.services.http import Client, RefusedError
from overheard.sources.tables.reading import record_tables
from overheard.text.names import name_key

_SAVE_EVERY = 60  # seconds; the most work that a killed process loses


class Counted(Protocol):
    """What an ingest says of each kind of record."""

    kind: str
    new: int
    changed: int
    deleted: int


class StoredPosts(Protocol):
    """One consistent read of a collection."""

    def posts(self, *, columns: Sequence[str]) -> Iterator[pl.DataFrame]: ...


class Destination(Protocol):
    """The part of a collection that collectors use."""

    def exists(self) -> bool: ...

    def artists(self) -> pl.DataFrame: ...

    def bookmark(self, name: str) -> str | None: ...

    def view(self) -> AbstractContextManager[StoredPosts]: ...

    def ingest(
        self,
        posts: Iterable[Batch],
        *,
        artists: pl.DataFrame | None,
        tags: pl.DataFrame | None,
        bookmarks: Mapping[str, str],
    ) -> Sequence[Counted]: ...


@dataclass
class Collected:
    """What a run brought in. ``notes`` names what could not be found or used."""

    service: str
    fetched: Counter[str] = field(default_factory=Counter)  # by kind of record
    new: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)  # by reason
    notes: list[str] = field(default_factory=list)
    rechecked: int = 0  # stored posts that the service was asked about
    deleted: int = 0  # stored posts that it has withdrawn, with their reposts

    def __str__(self) -> str:
        parts = [
            f"{count:,} {kind} ({self.new[kind]:,} new or changed)"
            for kind, count in self.fetched.items()
            if count
        ]
        if self.rechecked:
            parts.insert(0, f"{self.rechecked:,} rechecked, {self.deleted:,} erased")
        parts += [f"{count:,} left out ({reason})" for reason, count in self.left_out.items()]
        return f"{self.service}: {', '.join(parts) or 'nothing new'}"


class IncompleteError(UnavailableError):
    """A run that stopped early, with what it had fetched."""

    def __init__(self, cause: UnavailableError, collected: Collected, is_stored: bool) -> None:
        fate = f"kept ({collected})" if is_stored else "not all stored yet"
        super().__init__(
            f"{cause} The run is incomplete; what it fetched is {fate}, "
            "and the same command resumes it."
        )
        self.collected = collected
        self.is_passing = not isinstance(cause, RefusedError)


class Run:
    """Gathers records, and stores them in one transaction with the marks that resume after them."""

    def __init__(self, destination: Destination, client: Client) -> None:
        self.collected = Collected(client.name)
        self._destination, self._client = destination, client
        self._bookmark = f"{client.name} at {client.host}"
        self.marks = self._stored_marks()
        self._moved: dict[str, Any] = {}
        self._posts: list[Batch] = []
        self._plays: list[Batch] = []
        self._frames: dict[str, list[pl.DataFrame]] = {"artists": [], "tags": []}
        self._saved_at = time.monotonic()

    def _stored_marks(self) -> dict[str, Any]:
        marks: dict[str, Any] = orjson.loads(self._destination.bookmark(self._bookmark) or "{}")
        return marks

    def known_artists(self) -> pl.DataFrame:
        if self._destination.exists():
            return self._destination.artists()
        return pl.DataFrame(schema={"artist": pl.String, "mbid": pl.String})

    def stored_posts(self, source: str, columns: Sequence[str]) -> pl.DataFrame:
        """Some columns of the collection's posts from one platform."""
        with self._destination.view() as snapshot:
            batches = chain([POST.to_frame()], snapshot.posts(columns=["source", *columns]))
            return pl.concat(rows.filter(source=source).select(columns) for rows in batches)

    def add_posts(
        self, records: Sequence[Record], dialect: Dialect, about: str, options: ReadOptions
    ) -> None:
        """Keep the posts in a service's records. ``about`` names them in a message."""
        if not records:
            return
        row_log = RowLog(self._client.name, True, f"{about}, result")
        rows = translate(enumerate(records, 1), [dialect], row_log)
        for batch in post_batches(record_tables(rows, dialect.name, POSTS, row_log), options):
            self._posts.append(batch)
            self.collected.fetched["posts"] += batch.rows.filter(deleted=False).height
            self.collected.left_out += batch.left_out
            self.collected.notes += batch.bad_rows

    def add_plays(self, batch: Batch) -> None:
        """Keep a batch of ``INCOMING_PLAY``."""
        self._plays.append(batch)
        self.collected.fetched["plays"] += batch.rows.height
        self.collected.left_out += batch.left_out
        self.collected.notes += batch.bad_rows

    def add(self, kind: str, rows: pl.DataFrame) -> None:
        """Keep a frame of ``artists`` or ``tags``."""
        self._frames[kind].append(rows)
        self.collected.fetched[kind] += rows.height

    def mark(self, key: str, value: Any) -> None:
        """Note where to resume after the records that have been added so far."""
        self.marks[key] = self._moved[key] = value
        if time.monotonic() - self._saved_at > _SAVE_EVERY:
            self._save()

    def pending(self, artists: Sequence[str], refresh: bool) -> list[str]:
        """The artists, each once, that the service has yet to answer for."""
        keys = name_key(pl.Series(artists, dtype=pl.String))
        first = dict(zip(keys[::-1], artists[::-1], strict=True))
        unique = [first[key] for key in dict.fromkeys(keys)]
        if refresh:
            self.marks |= (undone := dict.fromkeys(unique, False))
            self._moved |= undone
        return [artist for artist in unique if not self.marks.get(artist)]

    @property
    def _is_unsaved(self) -> bool:
        return bool(self._moved or self._posts or self._plays or any(self._frames.values()))

    def _save(self) -> None:
        if not self._is_unsaved:
            self._stored_marks()  # any read erases the posts that have expired
            return
        posts = self._posts[:1]
        if posts:  # an ingest's cost is mostly per batch
            rows = pl.concat(batch.rows for batch in self._posts).rechunk()
            gone = [each.withdrawn for each in self._posts if each.withdrawn is not None]
            about = posts[0].origin, posts[0].format
            posts = [Batch(rows, *about, platform=True, withdrawn=pl.concat([rows.clear(), *gone]))]
        posts += self._plays
        artists, tags = (pl.concat(each) if each else None for each in self._frames.values())
        # Another run may have moved other marks meanwhile.
        self.marks = self._stored_marks() | self._moved
        marks = {self._bookmark: orjson.dumps(self.marks).decode()}
        for counted in self._destination.ingest(posts, artists=artists, tags=tags, bookmarks=marks):
            self.collected.new[counted.kind] += counted.new + counted.changed
            self.collected.deleted += counted.deleted
        self._moved, self._posts, self._plays = {}, [], []
        self._frames = {"artists": [], "tags": []}
        self._saved_at = time.monotonic()

    @contextmanager
    def saving(self) -> Iterator[Collected]:
        """One round. What it fetched is kept however it ends, if need be by the next round."""
        try:
            try:
                self._save()  # nothing more is fetched while the collection cannot take it
                yield self.collected
            except (InputError, KeyboardInterrupt):
                with suppress(UnavailableError):
                    self._save()
                raise
            except MISSHAPEN:
                raise RefusedError(f"{self._bookmark} sent a reply in an unknown form.") from None
            self._save()
        except UnavailableError as cause:
            with suppress(UnavailableError):
                self._save()
            raise IncompleteError(cause, self.collected, not self._is_unsaved) from None
        finally:
            if not self._is_unsaved:
                self.collected = Collected(self._client.name)
