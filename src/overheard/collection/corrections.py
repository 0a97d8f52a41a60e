"""The methods by which users overrule the models."""

import polars as pl

from overheard.collection.base import BaseCollection
from overheard.indexer.corrections import correct_artist, undo_correction
from overheard.indexer.update import updating


class CorrectionMethods(BaseCollection):
    def merge_artists(self, artist: str, into: str) -> int:
        """Make ``artist`` a name of the artist ``into``, and return the correction's number.

        >>> collection.merge_artists("Bill Evans", "Miles Davis")
        1
        """
        return self._correct_artist("merge", artist, into)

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

    def _correct_artist(self, kind: str, artist: str, value: str | None) -> int:
        self._require()
        with updating(self._backend) as update:
            return correct_artist(update, kind, artist, value)

    def corrections(self) -> pl.DataFrame:
        """The corrections in force, oldest first: ``number``, ``kind``, ``subject``, ``value``.

        One about a post also has its ``source`` and ``post_id``.

        >>> _ = collection.rename_artist("John Coltrane", "Trane")
        >>> collection.corrections()["number", "kind", "value"].rows()
        [(1, 'rename', 'Trane')]
        """
        with self.view() as view:
            return view.table("corrections")

    def undo(self, number: int | None = None) -> pl.DataFrame:
        """Take back the correction with this ``number``, or else the last, and return its row.

        >>> collection.undo(collection.reject_artist("Metallica"))["kind"].item()
        'reject'
        """
        self._require()
        with updating(self._backend) as update:
            return undo_correction(update, number)
