"""The methods by which users overrule the models."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from overheard.collection.base import BaseCollection
from overheard.errors import InputError
from overheard.indexer.corrections import add_correction, find_post, undo_correction
from overheard.indexer.update import updating


class CorrectionMethods(BaseCollection):
    def merge_artists(self, artist: str, into: str) -> int:
        """Make ``artist`` a name of the artist ``into``, and return the correction's number.

        It holds in posts, in requests and in the play log.

        >>> collection.merge_artists("Bill Evans", "Miles Davis")
        1
        """
        return self._correct_artist("merge", artist, into)

    def merge_works(self, title: str, into: str) -> int:
        """Make ``title`` a spelling of the title ``into``, and return the correction's number.

        >>> collection.merge_works("Bohemian Rapsody", "Bohemian Rhapsody")
        1
        """
        from overheard.indexer.annotations.name_corrections import work_correction

        self._require()
        return self._correct(work_correction(title, into))

    def rename_artist(self, artist: str, name: str) -> int:
        """Show ``artist`` under another ``name``, and return the correction's number.

        >>> collection.rename_artist("John Coltrane", "Trane")
        1
        """
        return self._correct_artist("rename", artist, name)

    def reject_artist(self, artist: str) -> int:
        """Say that the name ``artist`` is no artist's, and return the correction's number.

        >>> collection.reject_artist("Metallica")
        1
        """
        return self._correct_artist("reject", artist, None)

    def correct_link(
        self,
        post: str,
        plays: str | Sequence[str] | None,
        *,
        source: str | None = None,
        station: str | None = None,
    ) -> int:
        """Say which plays a post is about, and return the correction's number.

        Args:
            post: The post's id.
            plays: The id of each play. None, or an empty list, rejects the post's links.
            source: The post's source, if several have a post with that id.
            station: The plays' station, if several have a play with such an id.

        >>> collection.correct_link("onair-002", ["p001", "p002"])
        1
        """
        from overheard.indexer.annotations.link_corrections import link_correction

        listed = [plays] if isinstance(plays, str) else plays or []
        return self._correct(self._ask(link_correction, post, listed, source, station))

    def confirm_link(self, post: str, *, source: str | None = None) -> int:
        """Keep a post's present links, whatever a later model finds.

        The arguments, ``post`` and ``source``, and the result are those of ``correct_link``.

        >>> collection.confirm_link("onair-001")
        1
        """
        from overheard.indexer.annotations.links import collection_links

        with self.view("links") as snapshot:
            source = find_post(snapshot, post, source, [])["source"]
            links = collection_links(snapshot).filter(source=source, post_id=post)
        if links.is_empty():
            raise InputError(f"Post {post!r} has no link to confirm. Name its play instead.")
        station = next(iter(links["station"].drop_nulls()), None)
        return self.correct_link(post, links["play_id"].to_list(), source=source, station=station)

    def correct_request(
        self,
        post: str,
        artist: str | None = None,
        work: str | None = None,
        *,
        reject: bool = False,
        source: str | None = None,
    ) -> int:
        """Say that a post is a request, and return the correction's number.

        Args:
            post: The post's id.
            artist: Whom it asks for. With no ``artist`` or ``work``, the names in it are kept.
            work: The title that it asks for.
            reject: It is no request.
            source: The post's source, if several have a post with that id.

        >>> collection.correct_request("onair-024", "AC/DC", "Thunderstruck")
        1
        """
        from overheard.indexer.annotations.requests import request_correction

        return self._correct(self._ask(request_correction, post, artist, work, reject, source))

    def mark_account(self, author: str) -> int:
        """Take ``author`` for a station's own account, and return the correction's number.

        Its posts are then neither reactions nor requests.

        >>> collection.mark_account("@breakfast_dj")
        1
        """
        from overheard.indexer.annotations.link_corrections import account_correction

        self._require()
        return self._correct(account_correction(author))

    def _correct_artist(self, kind: str, artist: str, value: str | None) -> int:
        from overheard.indexer.annotations.name_corrections import artist_correction

        return self._correct(self._ask(artist_correction, kind, artist, value))

    def _correct(self, fields: dict[str, Any]) -> int:
        with updating(self._backend) as update:
            return add_correction(update, **fields)

    def corrections(self) -> pl.DataFrame:
        """The corrections in force, oldest first: ``number``, ``kind``, ``subject``, ``value``.

        One about a post also has its ``source`` and ``post_id``.

        >>> _ = collection.rename_artist("John Coltrane", "Trane")
        >>> collection.corrections()["number", "kind", "value"].rows()
        [(1, 'rename', 'Trane')]
        """
        with self.view() as snapshot:
            return snapshot.table("corrections")

    def undo(self, number: int | None = None) -> pl.DataFrame:
        """Take back the correction with this ``number``, or else the last, and return its row.

        >>> collection.undo(collection.reject_artist("Metallica"))["kind"].item()
        'reject'
        """
        self._require()
        with updating(self._backend) as update:
            return undo_correction(update, number)
