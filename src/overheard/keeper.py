"""The half of a ``Collection`` that keeps it: opening consistent reads, and every write."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date, datetime
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from overheard.errors import InputError
from overheard.indexer.copying import copy_records
from overheard.indexer.engines.interface import Backend, DamagedIndexError
from overheard.indexer.forget import chosen_posts, forget_posts
from overheard.indexer.ingest import Ingest, Tally
from overheard.indexer.term_sets import analysis_fingerprint
from overheard.indexer.update import updating
from overheard.indexer.view import Memo, View
from overheard.records import Batch

if TYPE_CHECKING:
    from overheard.sources import Source

Time = str | date | datetime


class Keeper:
    """Each call sees one committed state, and threads may share one object."""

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
        """One consistent read. A damaged or outdated index is first rebuilt from the records."""
        with ExitStack() as stack:
            try:
                reader = stack.enter_context(self._backend.read())
                is_sound = reader.state.analysis == analysis_fingerprint()
            except DamagedIndexError:
                is_sound = False
            if not is_sound:
                stack.close()
                with updating(self._backend):
                    pass  # every write begins by mending what it finds
                reader = stack.enter_context(self._backend.read())
            memo = self._memo
            if memo.revision != reader.state.revision:
                memo = self._memo = Memo(reader.state.revision)
            yield View(self._backend, reader, memo)

    def revision(self) -> str:
        """A mark that changes whenever any answer could."""
        with self.view() as view:
            return view.state.revision

    def bookmark(self, name: str) -> str | None:
        """How far a crawl had come at its last ingest."""
        if not self.exists():
            return None
        with self.view() as view:
            return view.state.bookmarks.get(name)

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
                for batch in [given] if is_read else sources.read_posts_or_plays(given, options):
                    (ingest.plays if "start" in batch.rows.columns else ingest.posts)(batch)
            update.bookmark(bookmarks or {})
        return ingest.tallies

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
            chosen = chosen_posts(update.writer, ids, author, read_time(before, tz), source)
            count = forget_posts(update, chosen)
            if update.state.has_traces:
                update.erase()
        return count

    def rebuild(self) -> None:
        """Derive every index from the records again."""
        self._require()
        with updating(self._backend) as update:
            update.rebuild()

    def copy(self, destination: "Keeper") -> None:
        """Make ``destination``, which must not exist yet, hold the same records."""
        if destination.exists():
            raise InputError("The destination is already a collection. Drop it, or name another.")
        with self.view() as view, updating(destination._backend) as update:
            copy_records(view.reader, update)

    def drop(self) -> None:
        """Delete the collection, and nothing else in its folder or on its cluster."""
        self._backend.drop()

    def _require(self) -> None:
        """Only an ingest may start a collection; a read raises in the backend's own words."""
        if not self.exists():
            self.revision()


def _each(given: Any) -> Iterable[Any]:
    return [given] if isinstance(given, str | os.PathLike | pl.DataFrame) else given


def read_time(value: Time | None, tz: str | None) -> datetime | None:
    """A time that a caller gave, in UTC."""
    if value is None:
        return None
    from overheard.sources import parse_time

    return parse_time(value, tz)
