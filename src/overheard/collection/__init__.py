"""The Python API: one object, with a method for each command.

Each method imports what it needs, so that a search never waits for a tagger's libraries.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from overheard.collection.artists import ArtistMethods
from overheard.collection.base import Location
from overheard.collection.corrections import CorrectionMethods
from overheard.collection.entities import EntityMethods
from overheard.collection.erasing import ErasingMethods
from overheard.collection.evaluation import EvaluationMethods
from overheard.collection.following import FollowingMethods
from overheard.collection.on_air import OnAirMethods
from overheard.collection.opinions import OpinionMethods
from overheard.collection.review import ReviewMethods
from overheard.collection.search import SearchMethods
from overheard.errors import InputError
from overheard.indexer.erasing.retention import apply_retention, due
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.update import updating
from overheard.records import ANNOTATIONS
from overheard.storage.folder.backend import FolderBackend

if TYPE_CHECKING:
    from overheard.sources.services import Collected

#: With no more posts than this, ``refresh`` compares the artists after any change.
_FEWEST_POSTS_TO_WAIT = 5_000


def open(
    location: Location = "overheard-data",
    *,
    engine: str | None = None,
    shards: int | None = None,
    replicas: int | None = None,
) -> "Collection":
    """The collection at a location. Nothing is made until the first ingest.

    Args:
        location: A folder, or ``https://host:9200/name`` on a cluster.
        engine: ``tantivy`` or ``lucene``, for a folder. It applies to what is written from now on.
        shards: For each index on a cluster.
        replicas: Likewise.

    >>> with overheard.open("overheard-demo") as collection:
    ...     collection.info()["posts"].item()
    320
    """
    if not str(location).strip():
        raise InputError("The collection's name is empty. Name a folder, or . for this one.")
    if not str(location).lower().startswith(("http://", "https://")):
        if shards is not None or replicas is not None:
            raise InputError("Only a collection on a cluster has shards and replicas.")
        return Collection(FolderBackend(Path(location), engine))
    if engine is not None:
        raise InputError("A cluster is its own engine. Leave out --engine.")
    from overheard.storage.cluster import ClusterBackend

    return Collection(ClusterBackend(str(location), shards=shards, replicas=replicas))


def exists(location: Location) -> bool:
    """Whether there is a collection at ``location``.

    >>> overheard.exists("overheard-demo"), overheard.exists("elsewhere")
    (True, False)
    """
    with open(location) as collection:
        return collection.exists()


class Collection(
    FollowingMethods,
    CorrectionMethods,
    ErasingMethods,
    SearchMethods,
    ArtistMethods,
    EntityMethods,
    OpinionMethods,
    OnAirMethods,
    ReviewMethods,
    EvaluationMethods,
):
    """Posts, plays and their indexes. Each call sees one committed state; threads may share it.

    Answers are Polars frames. A *source* is a path, a Polars, pandas or Arrow frame, or a list of
    dicts. A time is a ``datetime``, a ``date`` or ISO 8601 text. In the methods' examples,
    ``collection`` is the one that ``overheard demo`` makes.
    """

    @contextmanager
    def snapshot(self) -> Iterator["Collection"]:
        """The collection as it is now, for several questions whose answers must agree.

        >>> with collection.snapshot() as now:
        ...     _ = collection.ingest([{"artist": "Can", "text": "Spoon"}])
        ...     now.info()["posts"].item(), collection.info()["posts"].item()
        (320, 321)
        """
        with self.view() as snapshot:
            yield _Pinned(self, snapshot)

    def collect(
        self, service: str, queries: str | Sequence[str] = (), **options: Any
    ) -> "Collected":
        """Fetch from a live service, and return what was collected.

        Args:
            service: ``mastodon``, ``bluesky``, ``x``, ``lastfm``, ``musicbrainz``, ``now-playing``.
            queries: Hashtags or searches; for ``now-playing``, the station's URL.
            options: Those of ``overheard.sources.services.collect``, such as ``limit``.

        >>> collection.collect("mastodon", "#radio3", station="Radio 3")  # doctest: +SKIP
        """
        from overheard.sources.services import collect

        return collect(self, service, queries, **options)

    def check(self) -> None:
        """Raise ``UnavailableError`` within two seconds if the cluster is down.

        >>> collection.check()
        """
        self._backend.check()

    def refresh(self, *, everything: bool = False, scheduler: str | None = None) -> bool:
        """Verify the index files, and work out what the default answers need ahead of time.

        Returns whether everyone's neighbours and tags are current. They are left until a hundredth
        of the posts have changed.

        Args:
            everything: Work those out after any change.
            scheduler: The address of a Dask scheduler, whose workers then annotate the posts.

        >>> collection.refresh(everything=True)
        True
        """
        from overheard.indexer.annotating import catch_up
        from overheard.indexer.dask import workers_at

        if not self._backend.is_intact():
            self.rebuild()
        if self._ask(lambda snapshot: due(snapshot.reader, snapshot.state.retention)):
            with updating(self._backend) as update:
                apply_retention(update)
        self._backend.finish_erasure()
        with workers_at(scheduler) as workers:
            catch_up(self.view, ANNOTATIONS, workers=workers)
        with self.snapshot() as now, now.view() as snapshot:
            posts, uncompared = snapshot.state.posts, snapshot.state.uncompared
            if not everything and posts > _FEWEST_POSTS_TO_WAIT and 0 < uncompared < posts / 100:
                return False
            now.similar(), now.tags(), now.map()
            now.search("music")  # any word works out what all searches for artists share
        if uncompared and posts > _FEWEST_POSTS_TO_WAIT:
            with updating(self._backend) as update:
                left = max(0, update.state.uncompared - uncompared)
                update.state = replace(update.state, uncompared=left)
        return True


class _Pinned(Collection):
    """Answers every question from one revision of a collection."""

    def __init__(self, latest: Collection, snapshot: Snapshot) -> None:
        super().__init__(latest._backend)
        self._latest, self._snapshot = latest, snapshot

    @contextmanager
    def view(self, *annotations: str) -> Iterator[Snapshot]:
        if not annotations:
            yield self._snapshot
            return
        # Storing annotations changes no answer, so a later read of the same revision will do.
        with self._latest.view(*annotations) as snapshot:
            snapshot.later, snapshot.as_of = self._snapshot.later, self._snapshot.as_of
            yield (
                snapshot
                if snapshot.state.revision == self._snapshot.state.revision
                else self._snapshot
            )

    def refresh(self, **options: Any) -> bool:
        """Only the latest state can be brought up to date."""
        return self._latest.refresh(**options)
