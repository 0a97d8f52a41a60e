"""The methods that fill a collection and keep it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from overheard.collection.base import BaseCollection
from overheard.errors import InputError
from overheard.indexer.copying import copy_records
from overheard.indexer.dask import workers_at
from overheard.indexer.ingest import Tally
from overheard.indexer.loads import Kind, Options, Step, take_in
from overheard.indexer.origins import file_marks
from overheard.indexer.preview import Preview
from overheard.indexer.update import updating
from overheard.records import Batch
from overheard.threads import Workers

if TYPE_CHECKING:
    from overheard.indexer.index_feed import IndexFeed
    from overheard.sources import Source


class WriteMethods(BaseCollection):
    def ingest(
        self,
        posts: "Source | Iterable[Source | Batch | IndexFeed]" = (),
        *,
        artists: "Source | None" = None,
        tags: "Source | None" = None,
        plays: "Source | Iterable[Source]" = (),
        catalogue: "Source | Iterable[Source]" = (),
        terms: "Mapping[str, Source] | None" = None,
        find_artists: bool | None = None,
        replace: bool = False,
        dry_run: bool = False,
        bookmarks: Mapping[str, str] | None = None,
        scheduler: str | None = None,
        **reading: Any,
    ) -> list[Tally]:
        """Add records, all or nothing, and return a tally of what became of each source's.

        Args:
            posts: A source, the URL of an index, or several. Posts with no artist column get the
                artists that they name.
            artists: A source or list of artists, after which only known artists are sought.
            tags: A source of ``artist``, ``tag`` and ``count``.
            plays: A station's log, or several.
            catalogue: Sources of formal names and titles.
            terms: A source or list of phrases for each new term set, by its name.
            find_artists: Whether to give posts artists that nobody has listed. It is stored.
            replace: Overwrite what is known under the same ids.
            dry_run: Store nothing, and give each tally its source's ``first_rows``.
            bookmarks: Texts to store with this commit, which ``bookmark`` gives back.
            scheduler: The address of a Dask scheduler, whose workers then read the posts.
            reading: ``source``, ``station``, ``artist``, ``tz``, ``columns``, ``layouts``,
                ``encoding``, ``date_order``, ``programme_start`` and ``skip_bad``, which mean what
                the command's options do.

        >>> [tally] = collection.ingest([{"words": "so good"}], columns={"text": "words"})
        >>> tally.new
        1
        """
        from overheard import sources
        from overheard.indexer.index_feed import IndexFeed, feeds_among, take_in_rounds

        options = sources.read_options(**reading)
        if not isinstance(terms, Mapping | None):
            raise InputError("Give terms with a name for each list, as in {'moods': ['sad']}.")

        def read(posts: Any) -> Iterator[Step]:
            if artists is not None:
                yield Step("artists", sources.read_artists(artists, options))
            if tags is not None:
                yield Step("tags", sources.read_tags(tags, options))
            for name, source in (terms or {}).items():
                yield Step("terms", sources.read_terms(source, options), name)
            for source in sources.each_source(catalogue):
                from overheard.sources.catalogue import read_catalogue

                yield Step("catalogue", read_catalogue(source, options))
            for source in sources.each_source(plays):
                for batch in sources.read_plays(source, options):
                    yield Step("plays", batch)
            for given in sources.each_source(posts):
                is_read = isinstance(given, Batch)
                path = given if isinstance(given, str | os.PathLike) and given != "-" else None
                for batch in [given] if is_read else sources.read_posts_or_plays(given, options):
                    kind: Kind = "plays" if "start" in batch.rows.columns else "posts"
                    yield Step(kind, batch, file_marks([path, batch.origin]) if path else None)

        how = Options(
            replace, options.skip_bad, find_artists, {} if bookmarks is None else bookmarks
        )
        open_feed = partial(IndexFeed, self._backend, self.bookmark, options, replace or dry_run)
        with feeds_among(posts, open_feed) as (files, feeds):
            if dry_run:
                preview = Preview()
                for step in chain(read(files), *(next(feed.rounds()).steps for feed in feeds)):
                    step.apply(preview)
                return preview.tallies
            with workers_at(scheduler) as workers:
                if feeds:
                    return take_in_rounds(read(files), feeds, how, partial(self._take_in, workers))
                return self._take_in(workers, read(files), how)

    def _take_in(self, workers: Workers, steps: Iterator[Step], options: Options) -> list[Tally]:
        with updating(self._backend, workers=workers) as update:
            ingest = take_in(update, steps, options)
        if update.state.erasure != update.writer.state.erasure != "":
            self._backend.finish_erasure()
        return ingest.tallies

    def rebuild(self) -> None:
        """Make every index again from the records.

        >>> collection.rebuild()
        """
        self._require()
        with updating(self._backend, rebuild=True):
            pass

    def copy(self, destination: BaseCollection) -> None:
        """Make ``destination``, a collection that must not exist yet, hold the same records.

        This collection is left exactly as it is, even if it has an earlier format.

        >>> collection.copy(overheard.open("backup"))
        >>> overheard.open("backup").info()["posts"].item()
        320
        """
        if destination.exists():
            raise InputError("The destination is already a collection. Drop it, or name another.")
        with self._backend.records() as records:
            destination._backend.prepare_copy(self._backend.mode)
            with updating(destination._backend) as update:
                copy_records(records, update)
