"""The methods that take records out of a collection: for good, for now, or as a file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Literal

import polars as pl

from overheard.artists.recipe import Weighting
from overheard.collection.base import BaseCollection, Location, Time, read_time
from overheard.errors import InputError, NotFoundError
from overheard.indexer.erasing import retention
from overheard.indexer.slices import Where
from overheard.indexer.update import Update, updating
from overheard.records import ALL_TERMS
from overheard.storage.interface import Store

if TYPE_CHECKING:
    from overheard.export import Format
    from overheard.indexer.erasing.forget import Forgotten
    from overheard.indexer.erasing.remove import Removed


class ErasingMethods(BaseCollection):
    def forget(
        self,
        post: str | Sequence[str] | None = None,
        *,
        author: str | None = None,
        before: Time | None = None,
        source: str | None = None,
        tz: str | None = None,
        dry_run: bool = False,
    ) -> "Forgotten":
        """Erase the posts that pass every test given, and keep them out of later ingests.

        Returns how many went, reposts included, as an ``int`` whose ``undated`` counts the posts
        that ``before`` kept because they have no time.

        Args:
            post: One id or several. An id that several sources have needs ``source``.
            author: Whoever wrote the posts: a handle, name, account id or phone number. Given
                alone, it also keeps out whatever that person posts later.
            before: Posts older than this. Given alone, it also keeps out any others as old.
            source: Only in this source.
            tz: The zone of a time that has no offset.
            dry_run: Erase and block nothing, and give the result the ``rows`` that would go.

        >>> collection.forget("demo-001", dry_run=True).rows["id"].to_list()
        ['demo-001']
        >>> int(collection.forget(["demo-001", "demo-002"]))
        2
        """
        from overheard.indexer.erasing.forget import Choice, forget, preview

        ids = [post] if isinstance(post, str) else post
        if ids is None and author is None and before is None:
            raise InputError("Say what to forget: --post ID, --author NAME or --before TIME.")
        choice = Choice(ids, author, read_time(before, tz), source)
        if dry_run:
            return self._ask(lambda snapshot: preview(snapshot.reader, choice))
        with self._erasing() as update:
            return forget(update, choice)

    def retain(self, days: int, *, source: str | None = None) -> int:
        """From now on, erase posts as they grow too old, and keep older ones out.

        Returns how many posts went at once. Posts that have no time are kept. To lift the rule,
        use ``unblock(retention=True)``.

        Args:
            days: How many whole days to keep besides today, by UTC.
            source: Only in this source. Of two rules that cover a post, the shorter holds.

        >>> int(collection.retain(90))
        320
        """
        with self._erasing() as update:
            return retention.retain(update, days, source)

    def retention(self) -> pl.DataFrame:
        """Each rule's ``source`` (null for all) and ``days``, and the ``cut_off`` last applied.

        A cut-off that ``forget(before=...)`` has set has no ``days``.

        >>> _ = collection.retain(36_500)
        >>> collection.retention()["source", "days"].rows()
        [(None, 36500)]
        """
        return self._ask(lambda snapshot: retention.rules(snapshot.reader))

    def unblock(
        self, author: str | None = None, *, retention: bool = False, source: str | None = None
    ) -> None:
        """Let later ingests take in what ``forget`` has been keeping out. Nothing is restored.

        Args:
            author: Someone who was forgotten.
            retention: Instead, lift the rule of ``retain`` and the cut-off of ``before``.
            source: The source that was given to ``forget``, if one was.

        >>> _ = collection.forget(author="@ann")
        >>> collection.unblock("@ann")
        """
        from overheard.indexer.erasing.forget import unblock

        if (author is not None) == retention:
            raise InputError("Say what to unblock: either --author NAME or --retention.")
        self._require()
        with updating(self._backend) as update:
            unblock(update, author, source)

    def remove(
        self,
        file: Location | None = None,
        *,
        ingest: int | None = None,
        source: str | None = None,
        artist: str | None = None,
        plays: bool = False,
        station: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
        dry_run: bool = False,
    ) -> "Removed":
        """Take back one thing that was ingested by mistake. It can be ingested again.

        Returns its ``count`` and ``kind``, and a ``note`` on anything like it that stays.
        The same call again removes nothing more.

        Args:
            file: The posts that this file, folder or archive added when it last added any.
            ingest: Instead, those that it added in this ingest, whose number a ``note`` gives.
            source: The posts of this source.
            artist: This artist's place on the list, with their aliases and tags.
            plays: The plays of ``station``, from ``since`` and before ``until``.
            station: May be left out if there is only one, or for the plays that name none.
            since: Inclusive.
            until: Exclusive.
            tz: The zone of a time that has no offset.
            dry_run: Remove nothing, and give the result the ``rows`` that would go.

        >>> collection.remove(plays=True, station="Tideway FM").count
        6
        """
        from overheard.indexer.erasing import remove
        from overheard.indexer.erasing.deleting import shown_posts

        if sum(each is not None for each in (file, source, artist)) + plays != 1:
            raise InputError("Say one thing to remove: a file, --source, --artist or --plays.")
        if not plays and (station, since, until) != (None, None, None):
            raise InputError("--station, --since and --until choose among plays. Add --plays.")
        if ingest is not None and file is None:
            raise InputError("--ingest chooses among the ingests of one file. Name the file.")

        def planned(store: Store) -> remove.Removal:
            if file is not None:
                return remove.file_removal(store, file, ingest)
            if source is not None:
                return remove.source_removal(store, source)
            if artist is not None:
                return remove.artist_removal(store, artist)
            return remove.plays_removal(store, station, read_time(since, tz), read_time(until, tz))

        if dry_run:
            with self.view() as snapshot:
                removal = planned(snapshot.reader)
                are_posts = removal.kind == "post"
                rows = shown_posts(snapshot.reader, removal.rows) if are_posts else removal.rows
            return remove.Removed(rows.height, removal.kind, removal.note, rows)
        with self._erasing() as update:
            removal = planned(update.writer)
            removal.apply(update)
        return remove.Removed(removal.rows.height, removal.kind, removal.note)

    @contextmanager
    def _erasing(self) -> Iterator[Update]:
        """A write that ends only when what it deleted is in no file."""
        self._require()
        try:
            with updating(self._backend) as update:
                yield update
        except NotFoundError:  # perhaps because this is the rerun of a command that was cut off
            self._backend.finish_erasure()
            raise
        self._backend.finish_erasure()

    def drop(self) -> None:
        """Delete the collection, and nothing else in its folder or on its cluster.

        >>> collection.drop()
        >>> collection.exists()
        False
        """
        self._backend.drop()

    def export(
        self,
        what: Literal["posts", "plays", "matrix"],
        to: Location | IO[bytes],
        format: "Format | None" = None,
        *,
        author: str | None = None,
        where: Where | None = None,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
        terms: str = ALL_TERMS,
        weighting: Weighting = "tfidf",
        n: int | None = None,
        replace: bool = False,
    ) -> None:
        """Write records or a matrix, to a file that is no more readable than the collection.

        Args:
            what: ``posts``, ``plays`` or ``matrix``.
            to: A path outside any collection, or a binary stream.
            format: ``jsonl``, ``csv`` or ``npz``; by default the file's ending, or JSON Lines.
            author: Only what ``forget`` would erase for this person, with all its annotations.
            where: Only the posts with these values: ``{"lang": "en"}``.
            since: Only the posts from this time on, and before ``until``, read in ``tz``.
            terms: The matrix's term set.
            weighting: The matrix's weights.
            n: At most this many records.
            replace: Overwrite a file that is not an earlier export.

        >>> collection.export("posts", "tokyo.csv", where={"place": "Tokyo"}, n=3)
        >>> pl.read_csv("tokyo.csv")["place"].to_list()
        ['Tokyo', 'Tokyo', 'Tokyo']
        """
        from overheard.export import Selection, export

        # Storing every post's works first is worth it only if all of them are wanted.
        stored = ["works"] if what == "posts" and n is None and author is None else []
        with self._slice(where, None, since, until, tz, annotations=stored) as (snapshot, posts):
            wanted = Selection(what, terms, weighting, n, author, posts)
            export(snapshot, wanted, to, format, self._backend.mode, replace)
