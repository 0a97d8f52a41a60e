"""The methods that say what posts think of artists, works and plays."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import polars as pl

from overheard.collection.base import BaseCollection, Time, row_count
from overheard.errors import InputError
from overheard.indexer.corrections import add_correction
from overheard.indexer.slices import Where
from overheard.indexer.update import updating


class OpinionMethods(BaseCollection):
    def opinions(
        self,
        texts: str | Sequence[str] | pl.DataFrame | None = None,
        model: str | Path = "fast",
        *,
        of: Literal["artists", "works"] = "artists",
        artist: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
        where: Where | None = None,
    ) -> pl.DataFrame:
        """Each post's ``opinion`` of each of its artists: positive, neutral or negative.

        Args:
            texts: Judge these instead of the posts. They need no collection.
            model: ``fast``, ``neural``, or a folder that ``train_opinions`` wrote.
            of: With ``works``, a row for each post and ``work`` instead.
            artist: Only the opinions of this artist, or of their works.
            since: Only the posts from this time on.
            until: Only the posts before this time.
            tz: The zone of a time that has no offset.
            where: Only the posts with these values, as in ``{"opinion": "negative"}``.

        >>> collection.opinions("love Blur, can't stand Oasis")["artist", "opinion"].rows()
        [('Blur', 'positive'), ('Oasis', 'negative')]
        """
        if of not in ("artists", "works"):
            raise InputError(f"Opinions are of artists or works, not {of!r}.")
        if of == "works":
            if texts is not None:
                raise InputError("Works are found in a collection. Ingest the texts first.")
            from overheard.artists.works import work_opinions

            with self._slice(where, artist, since, until, tz, annotations=["titles"]) as found:
                return work_opinions(*found, model)
        if texts is not None:
            from overheard.ner.opinion import find_opinions

            if artist or since or until or where:
                raise InputError("An artist, times and --where choose posts, not given texts.")
            return find_opinions(texts, model)
        from overheard.indexer.annotations.opinions import collection_opinions

        # One artist's page does not wait for the whole collection.
        stored = [] if artist else ["opinions" if model == "fast" else "mentions"]
        with self._slice(where, artist, since, until, tz, annotations=stored) as (snapshot, posts):
            return collection_opinions(snapshot, posts, model)

    def works(
        self,
        artist: str | None = None,
        n: int | None = None,
        *,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
        where: Where | None = None,
    ) -> pl.DataFrame:
        """Each song or album with its ``posts``, and how many are ``positive`` and ``negative``.

        Args:
            artist: Only this artist's works.
            n: Only so many. The most discussed come first.
            since: Count only the posts from this time on.
            until: Count only the posts before this time.
            tz: The zone of a time that has no offset.
            where: Count only the posts with these values, as in ``{"lang": "en"}``.

        >>> collection.works(n=1).columns
        ['work', 'artist', 'posts', 'positive', 'negative']
        """
        from overheard.artists.works import counted_works

        with self._slice(where, artist, since, until, tz, annotations=["titles"]) as (
            snapshot,
            posts,
        ):
            rows = counted_works(snapshot, posts)
        return rows if n is None else rows.head(row_count(n))

    def correct_opinion(
        self,
        post: str,
        opinion: str | None,
        *,
        artist: str | None = None,
        play: str | None = None,
        work: str | None = None,
        source: str | None = None,
    ) -> int:
        """Overrule the model's opinion of a post, and return the correction's number.

        Args:
            post: The post's id.
            opinion: ``positive``, ``neutral`` or ``negative``; ``None`` rejects the opinion, which
                then counts nowhere.
            artist: Only the opinion of this artist, and of their plays.
            play: Only the opinion of this play, and of its artists.
            work: Only the opinion of the work with this title.
            source: The post's source, if several have a post with that id.

        >>> collection.correct_opinion("demo-001", "positive", artist="B.B. King")
        1
        """
        from overheard.indexer.annotations.opinion_edits import opinion_correction

        fields = self._ask(opinion_correction, post, opinion, artist, play, work, source)
        with updating(self._backend) as update:
            return add_correction(update, **fields)
