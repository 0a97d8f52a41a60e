"""The Python API: one object, with a method for each command."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, Self

import polars as pl

from overheard.errors import InputError
from overheard.export import Format as ExportFormat
from overheard.export import export
from overheard.indexer.copying import copy_records
from overheard.indexer.engines.embedded import EmbeddedBackend
from overheard.indexer.engines.interface import Backend, DamagedIndexError, PostFilter
from overheard.indexer.forget import chosen_posts, forget_posts
from overheard.indexer.ingest import Ingest, Tally
from overheard.indexer.term_sets import ALL_TERMS
from overheard.indexer.update import updating
from overheard.indexer.view import Memo, View
from overheard.records import Batch
from overheard.search import find, listings, profile
from overheard.search.profile import Matrix
from overheard.search.weighting import Weighting

if TYPE_CHECKING:
    from overheard.sources import Source
    from overheard.sources.services import Collected

Location = str | os.PathLike[str]
Time = str | date | datetime


def open(
    location: Location = "overheard-data",
    *,
    engine: str | None = None,
    shards: int | None = None,
    replicas: int | None = None,
) -> "Collection":
    """The collection in a folder, or at ``https://host:9200/name``. The first ingest makes it.

    ``engine`` (``tantivy`` or ``lucene``, for a folder), ``shards`` and ``replicas`` (for a
    cluster) apply to what is written from now on.
    """
    if not str(location).lower().startswith(("http://", "https://")):
        if shards is not None or replicas is not None:
            raise InputError("Only a collection on a cluster has shards and replicas.")
        return Collection(EmbeddedBackend(Path(location), engine))
    if engine is not None:
        raise InputError("A cluster is its own engine. Leave out --engine.")
    from overheard.indexer.engines.cluster import ClusterBackend

    return Collection(ClusterBackend(str(location), shards=shards, replicas=replicas))


def exists(location: Location) -> bool:
    """Whether there is a collection at ``location``."""
    with open(location) as collection:
        return collection.exists()


class Collection:
    """Posts, plays and their indexes. Each call sees one committed state; threads may share it."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._memo = Memo("")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of open files and connections."""
        self._memo = Memo("")
        self._backend.close()

    def exists(self) -> bool:
        """Whether anything has been ingested here."""
        return self._backend.exists()

    @contextmanager
    def view(self) -> Iterator[View]:
        """One consistent read. A damaged index is first rebuilt from the records."""
        with ExitStack() as stack:
            try:
                reader = stack.enter_context(self._backend.read())
            except DamagedIndexError:
                with updating(self._backend):
                    pass  # every write mends what it finds damaged
                reader = stack.enter_context(self._backend.read())
            memo = self._memo
            if memo.revision != reader.state.revision:
                memo = self._memo = Memo(reader.state.revision)
            yield View(self._backend, reader, memo)

    @contextmanager
    def snapshot(self) -> Iterator["Collection"]:
        """The collection as it is now, for several questions whose answers must agree."""
        with self.view() as view:
            yield _Snapshot(self._backend, view)

    def revision(self) -> str:
        """A mark that changes whenever any answer could."""
        with self.view() as view:
            return view.state.revision

    # Writing

    def ingest(
        self,
        posts: "Source | Iterable[Source | Batch]" = (),
        *,
        artists: "Source | None" = None,
        tags: "Source | None" = None,
        plays: "Source | Iterable[Source]" = (),
        catalogue: "Source | Iterable[Source]" = (),
        terms: "Mapping[str, Source] | None" = None,
        replace: bool = False,
        bookmarks: Mapping[str, str] | None = None,
        **reading: Any,
    ) -> list[Tally]:
        """Add files or frames, all or nothing, and say what became of each one's records.

        ``reading`` takes the fields of ``ReadOptions``: ``source``, ``station``, ``artist``,
        ``tz``, ``columns``, ``encoding``, ``date_order``, ``programme_start`` and ``skip_bad``.
        """
        from overheard import sources

        options = sources.ReadOptions(**reading)
        with updating(self._backend) as update:
            ingest = Ingest(update, replace, options.skip_bad)
            if artists is not None:
                ingest.artists(sources.read_artists(artists, options))
            if tags is not None:
                ingest.tags(sources.read_tags(tags, options))
            for name, source in (terms or {}).items():
                ingest.terms(name, sources.read_terms(source, options))
            for source in _each(catalogue):
                from overheard.sources.catalogue import read_catalogue

                ingest.catalogue(read_catalogue(source, options))
            for source in _each(plays):
                for batch in sources.read_plays(source, options):
                    ingest.plays(batch)
            for given in _each(posts):
                is_read = isinstance(given, Batch)
                for batch in [given] if is_read else sources.read_posts(given, options):
                    ingest.posts(batch)
            update.bookmark(bookmarks or {})
        return ingest.tallies

    def collect(
        self, service: str, queries: str | Sequence[str] = (), **options: Any
    ) -> "Collected":
        """Fetch from ``mastodon``, ``bluesky``, ``x``, ``lastfm`` or ``musicbrainz``, resuming.

        ``options`` are those of ``overheard.sources.services.collect``.
        """
        from overheard.sources.services import collect

        return collect(self, service, queries, **options)

    def forget(
        self,
        post: str | Sequence[str] | None = None,
        *,
        author: str | None = None,
        before: Time | None = None,
        source: str | None = None,
        tz: str | None = None,
    ) -> int:
        """Erase the posts that pass every test given, with their reposts; return how many."""
        ids = [post] if isinstance(post, str) else post
        if ids is None and author is None and before is None:
            raise InputError("Say what to forget: --post ID, --author NAME or --before TIME.")
        self._require()
        with updating(self._backend) as update:
            chosen = chosen_posts(update.writer, ids, author, _time(before, tz), source)
            if count := forget_posts(update, chosen):
                update.erase()
        return count

    def rebuild(self) -> None:
        """Derive every index from the records again."""
        self._require()
        with updating(self._backend) as update:
            update.rebuild()

    def copy(self, destination: "Collection") -> None:
        """Make ``destination``, which must not exist yet, hold the same records."""
        if destination.exists():
            raise InputError("The destination is already a collection. Drop it, or name another.")
        with self.view() as view, updating(destination._backend) as update:
            copy_records(view.reader, update)

    def drop(self) -> None:
        """Delete the collection, and nothing else in its folder or on its cluster."""
        self._backend.drop()

    def _require(self) -> None:
        if not self.exists():
            self._backend.read().__enter__()  # raises, in the backend's own words

    # Asking

    def info(self) -> pl.DataFrame:
        """One row: ``engine``, ``posts``, ``artists`` (with posts), ``plays``, ``term_sets``."""
        with self.view() as view:
            return listings.info(view)

    def artists(self) -> pl.DataFrame:
        """Every known artist: ``artist``, ``genre``, ``aliases``, ``mbid`` and ``posts``."""
        with self.view() as view:
            return listings.artists(view)

    def bookmark(self, name: str) -> str | None:
        """How far a crawl had come at its last ingest."""
        if not self.exists():
            return None
        with self.view() as view:
            return view.state.bookmarks.get(name)

    def search(
        self,
        query: str,
        within: Literal["artists", "posts"] = "artists",
        *,
        terms: str = ALL_TERMS,
        artist: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
        n: int = 10,
    ) -> pl.DataFrame:
        """Rank by BM25. The query has plain words, ``"phrases"``, ``-word`` and ``a OR b``."""
        if within not in ("artists", "posts"):
            raise InputError(f"Cannot search in {within!r}. Choose artists or posts.")
        finder = find.find_posts if within == "posts" else find.find_artists
        with self.view() as view:
            artists = None if artist is None else [view.artist(artist)]
            where = PostFilter(artists, _time(since, tz), _time(until, tz))
            return finder(view, query, view.term_set(terms), where, _count(n))

    def profile(
        self, artist: str, *, terms: str = ALL_TERMS, weighting: Weighting = "tfidf", n: int = 10
    ) -> pl.DataFrame:
        """The heaviest terms of an artist's virtual document, with ``tf``, ``df``, ``weight``."""
        with self.view() as view:
            return profile.profile(view, artist, terms, weighting, _count(n))

    def similar(
        self,
        artist: str | None = None,
        *,
        method: str = "default",
        terms: str | None = None,
        weighting: Weighting | None = None,
        n: int = 10,
        reasons: int = 5,
    ) -> pl.DataFrame:
        """The artists most like ``artist``, or like each, with ``reasons`` terms in ``because``."""
        from overheard.search.similar import similar

        with self.view() as view:
            return similar(view, artist, method, terms, weighting, _count(n), _count(reasons))

    def tags(
        self,
        artist: str | None = None,
        *,
        method: str = "default",
        terms: str | None = None,
        weighting: Weighting | None = None,
        n: int = 10,
    ) -> pl.DataFrame:
        """What listeners call ``artist``, or each artist."""
        from overheard.search.tags import tags

        with self.view() as view:
            return tags(view, artist, method, terms, weighting, _count(n))

    def matrix(self, terms: str = ALL_TERMS, weighting: Weighting = "tfidf") -> Matrix:
        """A SciPy sparse matrix of artists by terms, with the names of its rows and columns."""
        with self.view() as view:
            return profile.matrix(view, terms, weighting)

    def export(
        self,
        what: Literal["posts", "plays", "matrix"],
        to: Location | IO[bytes],
        format: ExportFormat | None = None,
        *,
        terms: str = ALL_TERMS,
        weighting: Weighting = "tfidf",
        n: int | None = None,
    ) -> None:
        """Write records or a matrix. ``format`` defaults to the file's ending, or JSON Lines."""
        with self.view() as view:
            export(view, what, to, format, terms, weighting, n)


class _Snapshot(Collection):
    def __init__(self, backend: Backend, view: View) -> None:
        super().__init__(backend)
        self._view = view

    @contextmanager
    def view(self) -> Iterator[View]:
        yield self._view


def _each(given: Any) -> Iterable[Any]:
    return [given] if isinstance(given, str | os.PathLike | pl.DataFrame) else given


def _time(value: Time | None, tz: str | None) -> datetime | None:
    if value is None:
        return None
    from overheard.sources import parse_time

    return parse_time(value, tz)


def _count(n: int) -> int:
    if n < 0:
        raise InputError(f"Cannot give {n} rows. Ask for 0 or more.")
    return min(n, 2**31)
