"""The Python API: one object, with a method for each command.

Each method imports what it needs, so that a search never waits for a tagger's libraries.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from overheard.collection.artists import ArtistMethods
from overheard.collection.base import Location
from overheard.collection.corrections import CorrectionMethods
from overheard.collection.entities import EntityMethods
from overheard.collection.erasing import ErasingMethods, confirm_erasure
from overheard.collection.evaluation import EvaluationMethods
from overheard.collection.following import FollowingMethods
from overheard.collection.on_air import OnAirMethods
from overheard.collection.opinions import OpinionMethods
from overheard.collection.search import SearchMethods
from overheard.errors import InputError
from overheard.indexer.erasing.retention import apply_retention, due
from overheard.indexer.update import updating
from overheard.indexer.view import View
from overheard.storage.folder.backend import FolderBackend
from overheard.storage.interface import Backend

if TYPE_CHECKING:
    from overheard.indexer.backlog import Backlog
    from overheard.sources.services import Collected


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
    EvaluationMethods,
):
    """Posts, plays and their indexes. Each call sees one committed state; threads may share it.

    Answers are Polars frames. A *source* is a path, a Polars, pandas or Arrow frame, or a list of
    dicts. A time is a ``datetime``, a ``date`` or ISO 8601 text. In the methods' examples,
    ``collection`` is the one that ``overheard demo`` makes.
    """

    @contextmanager
    def snapshot(self, backlog: "Backlog | None" = None) -> Iterator["Collection"]:
        """The collection as it is now, for several questions whose answers must agree.

        Args:
            backlog: A server's, to use earlier neighbours while new ones are worked out.

        >>> with collection.snapshot() as now:
        ...     _ = collection.ingest([{"artist": "Can", "text": "Spoon"}])
        ...     now.info()["posts"].item(), collection.info()["posts"].item()
        (320, 321)
        """
        with self.view() as view:
            yield _Snapshot(self._backend, backlog.view_of(view) if backlog else view)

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

    def refresh(self, *, everything: bool = False) -> bool:
        """Verify the index files, and work out what the default answers need ahead of time.

        Everyone's neighbours and tags are left until a hundredth of the posts have changed, unless
        ``everything`` is asked for. Returns whether they are current.

        >>> collection.refresh(everything=True)
        True
        """
        from overheard.indexer.ahead import is_small_change, mark
        from overheard.indexer.annotations.annotators import ANNOTATORS
        from overheard.indexer.workers.sliced import after_one_worker, refresh_annotations

        if not self._backend.is_intact():
            self.rebuild()
        if self._ask(lambda view: view.table("lagging").height):
            with updating(self._backend) as update:
                update.catch_up()
        if self._ask(lambda view: due(view.reader, view.state.retention)):
            with updating(self._backend) as update:
                apply_retention(update)
            confirm_erasure(self._backend)
        for annotator in ANNOTATORS:
            refresh_annotations(self.view, self._backend, annotator)
        self.links()
        self.entities()
        if not everything and self._ask(is_small_change):
            return False
        with self.view() as view:
            pinned = _Snapshot(self._backend, view)
            after_one_worker(view, lambda: (pinned.similar(), pinned.tags(), pinned.map()))
            pinned.search("music")  # any word works out what all searches for artists share
        mark(self._backend, view.state)
        return True


class _Snapshot(Collection):
    def __init__(self, backend: Backend, view: View) -> None:
        super().__init__(backend)
        self._view = view

    @contextmanager
    def view(self) -> Iterator[View]:
        yield self._view

    def refresh(self, *, everything: bool = False) -> bool:
        """Only the latest state can be brought up to date."""
        return Collection(self._backend).refresh(everything=everything)
