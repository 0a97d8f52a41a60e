"""The Python API: one object, with a method for each command.

Each method imports what it needs, so that a search never waits for a tagger's libraries.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec, TypeVar

import polars as pl

from overheard.errors import InputError
from overheard.export import Format, export
from overheard.indexer.engines.embedded import EmbeddedBackend
from overheard.indexer.engines.interface import Backend, PostFilter
from overheard.indexer.term_sets import ALL_TERMS
from overheard.indexer.view import View
from overheard.keeper import Keeper, Time, read_time
from overheard.search import browse, find, listings
from overheard.search.profile import Matrix, matrix, profile
from overheard.search.weighting import Weighting
from overheard.text.highlight import Span

if TYPE_CHECKING:
    from overheard.eval.report import Report
    from overheard.ner.station_day import StationDay
    from overheard.sources import Source
    from overheard.sources.services import Collected

Location = str | os.PathLike[str]
P = ParamSpec("P")
T = TypeVar("T")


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


class Collection(Keeper):
    """Posts, plays and their indexes. ``Keeper`` has the methods that change them."""

    @contextmanager
    def snapshot(self) -> Iterator["Collection"]:
        """The collection as it is now, for several questions whose answers must agree."""
        with self.view() as view:
            yield _Snapshot(self._backend, view)

    def _ask(self, ask: Callable[Concatenate[View, P], T], *args: P.args, **named: P.kwargs) -> T:
        with self.view() as view:
            return ask(view, *args, **named)

    def collect(
        self, service: str, queries: str | Sequence[str] = (), **options: Any
    ) -> "Collected":
        """Fetch from ``mastodon``, ``bluesky``, ``x``, ``lastfm`` or ``musicbrainz``, resuming.

        ``options`` are those of ``overheard.sources.services.collect``.
        """
        from overheard.sources.services import collect

        return collect(self, service, queries, **options)

    def info(self) -> pl.DataFrame:
        """One row: ``engine``, ``posts``, ``artists`` (with posts), ``plays``, ``term_sets``."""
        return self._ask(listings.info)

    def artists(self) -> pl.DataFrame:
        """Every known artist: ``artist``, ``genre``, ``aliases``, ``mbid`` and ``posts``."""
        return self._ask(listings.artists)

    def artist(self, name: str) -> pl.DataFrame:
        """The row of ``artists()`` that ``name`` means, in any spelling or as an alias."""
        return self._ask(browse.artist, name)

    def suggest(self, typed: str, *, n: int = 10) -> pl.DataFrame:
        """The rows of ``artists()`` whose names start like ``typed``, or are spelt like it."""
        return self._ask(browse.suggest, typed, _count(n))

    def posts(self, artist: str, *, n: int = 10, offset: int = 0) -> pl.DataFrame:
        """An artist's newest posts: ``id``, ``text``, ``created_at``, ``author``, ``source``."""
        return self._ask(browse.posts, artist, _count(n), _count(offset))

    def activity(self, artist: str) -> pl.DataFrame:
        """An artist's ``posts`` in each ``period``, whose ``unit`` suits the time they span."""
        return self._ask(browse.activity, artist)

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
            where = PostFilter(artists, read_time(since, tz), read_time(until, tz))
            return finder(view, query, view.term_set(terms), where, _count(n))

    def highlights(
        self, query: str, texts: Sequence[str], *, terms: str = ALL_TERMS
    ) -> list[list[Span]]:
        """Where the words of ``query`` start and end in each of ``texts``."""
        return self._ask(find.highlights, query, texts, terms)

    def profile(
        self, artist: str, *, terms: str = ALL_TERMS, weighting: Weighting = "tfidf", n: int = 10
    ) -> pl.DataFrame:
        """The heaviest terms of an artist's virtual document, with ``tf``, ``df``, ``weight``."""
        return self._ask(profile, artist, terms, weighting, _count(n))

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

        return self._ask(similar, artist, method, terms, weighting, _count(n), _count(reasons))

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

        return self._ask(tags, artist, method, terms, weighting, _count(n))

    def matrix(self, terms: str = ALL_TERMS, weighting: Weighting = "tfidf") -> Matrix:
        """A SciPy sparse matrix of artists by terms, with the names of its rows and columns."""
        return self._ask(matrix, terms, weighting)

    def export(
        self,
        what: Literal["posts", "plays", "matrix"],
        to: Location | IO[bytes],
        format: Format | None = None,
        *,
        terms: str = ALL_TERMS,
        weighting: Weighting = "tfidf",
        n: int | None = None,
    ) -> None:
        """Write records or a matrix. ``format`` defaults to the file's ending, or JSON Lines."""
        self._ask(export, what, to, format, terms, weighting, n)

    def trends(
        self,
        by: Literal["day", "week", "place"] = "day",
        *,
        artist: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
        rising: bool = False,
        top: int | None = None,
    ) -> pl.DataFrame:
        """The most discussed, or fastest ``rising``, artists of each period or place."""
        from overheard.search.trends import trends

        start, end = read_time(since, tz), read_time(until, tz)
        return self._ask(
            trends,
            by,
            artist=artist,
            since=start,
            until=end,
            tz=tz,
            rising=rising,
            top=top,
        )

    def map(self) -> pl.DataFrame:
        """A point for each artist, near similar ones: ``x``, ``y``, ``posts`` and ``group``."""
        from overheard.search.map import artist_map

        return self._ask(artist_map)

    def entities(
        self,
        texts: str | Sequence[str] | pl.DataFrame | None = None,
        model: str | Path = "fast",
        catalogue: "Source | Sequence[Source] | None" = None,
    ) -> pl.DataFrame:
        """The Contributors and Works in the posts, or in ``texts``, which need no collection."""
        from overheard.ner.entities import collection_entities, find_entities

        if texts is not None and not self.exists():
            return find_entities(texts, model, catalogue)
        return self._ask(collection_entities, model, texts, catalogue)

    def plays(
        self,
        *,
        station: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
    ) -> pl.DataFrame:
        """What was on air, with the number of posts about each play."""
        from overheard.ner.plays import list_plays

        return self._ask(list_plays, station, read_time(since, tz), read_time(until, tz))

    def links(
        self,
        *,
        method: str = "default",
        play: str | None = None,
        station: str | None = None,
        window: float | None = None,
        threshold: float | None = None,
    ) -> pl.DataFrame:
        """The play that each post is about, with a ``score`` and ``because``."""
        from overheard.ner.links import collection_links

        return self._ask(
            collection_links, method, play=play, station=station, window=window, threshold=threshold
        )

    def days(self) -> pl.DataFrame:
        """Each ``station`` and ``day`` that has ``plays``, by the station's own clock."""
        from overheard.ner.station_day import days

        return self._ask(days)

    def station_day(self, station: str | None = None, day: date | None = None) -> "StationDay":
        """A day's tracks, each with the posts about it; by default, the latest day."""
        from overheard.ner.station_day import station_day

        return self._ask(station_day, station, day)

    def refresh(self) -> None:
        """Work out now what the default answers need, so that no later question waits for it."""
        for answer in (self.similar, self.tags, self.map, self.links, self.entities):
            answer()

    def evaluate_similarity(
        self,
        genres: "Source | None" = None,
        similar: "Source | None" = None,
        *,
        tags: "Source | None" = None,
        neural: bool = False,
        **reading: Any,
    ) -> "Report":
        """Score the paper's grid and our methods. Genres and tags default to the collection's."""
        from overheard.eval.similarity import evaluate_similarity
        from overheard.sources import ReadOptions

        return self._ask(evaluate_similarity, genres, similar, tags, neural, ReadOptions(**reading))

    def evaluate_tags(self, tags: "Source | None" = None, **reading: Any) -> "Report":
        """Score the paper's labels and our tags against ``tags``, or else the known tags."""
        from overheard.eval.tags import evaluate_tags
        from overheard.sources import ReadOptions

        return self._ask(evaluate_tags, tags, ReadOptions(**reading))

    def evaluate_links(self, labelled: "Source", **options: Any) -> "Report":
        """Score the links against a table of ``post_id``, ``play_id`` and perhaps ``kind``."""
        from overheard.eval.links import evaluate_links

        return self._ask(evaluate_links, labelled, **options)


class _Snapshot(Collection):
    def __init__(self, backend: Backend, view: View) -> None:
        super().__init__(backend)
        self._view = view

    @contextmanager
    def view(self) -> Iterator[View]:
        yield self._view


def _count(n: int) -> int:
    if n < 0:
        raise InputError(f"Cannot give {n} rows. Ask for 0 or more.")
    return min(n, 2**31)
