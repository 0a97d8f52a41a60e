"""The methods that list, describe and compare artists."""

from typing import TYPE_CHECKING

import polars as pl

from overheard.artists import browse, listings
from overheard.artists.recipe import Weighting
from overheard.collection.base import BaseCollection, Time, row_count
from overheard.indexer.slices import Where, without_opinions
from overheard.records import ALL_TERMS

if TYPE_CHECKING:
    from overheard.artists.profile import Matrix


class ArtistMethods(BaseCollection):
    def info(self) -> pl.DataFrame:
        """One row: ``engine``, ``posts``, ``artists`` (with posts), ``plays``, ``term_sets``.

        >>> collection.info().select("posts", "plays").row(0)
        (320, 13)
        """
        return self._ask(listings.info)

    def artists(self, *, n: int | None = None) -> pl.DataFrame:
        """Every known artist by name, or the ``n`` most discussed.

        The columns are ``artist``, ``genre``, ``aliases``, ``mbid``, ``posts`` and ``origin``,
        which is ``listed``, ``column`` or ``found``.

        >>> collection.artists().select("artist", "origin").row(0)
        ('A Tribe Called Quest', 'listed')
        """
        return self._ask(listings.artists, n and row_count(n))

    def why(
        self, artist: str | None = None, *, post: str | None = None, n: int = 10
    ) -> pl.DataFrame:
        """The mentions that gave posts their artists, each with a ``score``, the least sure first.

        Args:
            artist: Only this artist's.
            post: Only those in the post with this id.
            n: How many.

        >>> collection.why(post="demo-001")["mention"].to_list()
        ['B.B. King']
        """
        from overheard.artists.why import why

        return self._ask(why, artist, post, row_count(n))

    def artist(self, name: str) -> pl.DataFrame:
        """The row of ``artists()`` that ``name`` means, in any spelling or as an alias.

        >>> collection.artist("coltrane")["artist"].item()
        'John Coltrane'
        """
        return self._ask(browse.artist, name)

    def suggest(self, typed: str, *, n: int = 10) -> pl.DataFrame:
        """Up to ``n`` rows of ``artists()`` whose names start like ``typed``, or are spelt like it.

        >>> collection.suggest("mile", n=1)["artist"].item()
        'Miles Davis'
        """
        return self._ask(browse.suggest, typed, row_count(n))

    def posts(self, artist: str, *, n: int = 10, offset: int = 0) -> pl.DataFrame:
        """An artist's posts, newest first, with ``id``, ``text``, ``created_at`` and ``author``.

        Args:
            artist: A name or alias.
            n: How many.
            offset: How many to pass over first.

        >>> collection.posts("Miles Davis", n=5).height
        5
        """
        return self._ask(browse.posts, artist, row_count(n), row_count(offset))

    def activity(self, artist: str) -> pl.DataFrame:
        """The number of ``posts`` about ``artist`` in each ``period``, whose ``unit`` suits them.

        >>> collection.activity("Miles Davis")["posts"].sum()
        16
        """
        return self._ask(browse.activity, artist)

    def profile(
        self,
        artist: str,
        *,
        terms: str = ALL_TERMS,
        weighting: Weighting = "tfidf",
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
        where: Where | None = None,
        n: int = 10,
    ) -> pl.DataFrame:
        """The heaviest terms in an artist's posts, with ``tf``, ``df`` and ``weight``.

        With a slice, the words and phrases that set it apart from the artist's other posts: each
        with a ``score``, its ``posts`` and ``other_posts``, and an ``example``.

        Args:
            artist: A name or alias.
            terms: The term set.
            weighting: ``tf`` or ``tfidf``, where there is no slice.
            since: The slice starts at this time.
            until: The slice ends before this time.
            tz: The zone of a time that has no offset.
            where: The slice has these values. An ``opinion`` is the post's opinion of this artist.
            n: How many terms.

        >>> collection.profile("Miles Davis", terms="dictionary", n=2)["term", "tf"].rows()
        [('trumpet', 4), ('jazz', 8)]
        """
        if not (where or since or until):
            from overheard.artists.profile import profile

            return self._ask(profile, artist, terms, weighting, row_count(n))
        from overheard.artists.contrast import contrast

        # Opinions are read for this artist alone, and need not be stored for everyone first.
        others, opinions = without_opinions(where or {})
        with self._slice(others, artist, since, until, tz) as (snapshot, posts):
            name, term_set = snapshot.artist(artist), snapshot.term_set(terms)
            return contrast(snapshot, name, posts, opinions, term_set, row_count(n))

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
        """The artists most like one, best first, with a ``score`` and the reasons in ``because``.

        Args:
            artist: A name or alias. Without one, every artist is answered for.
            method: ``default``, ``paper`` (Schedl 2010 exactly), ``neural``, or ``fans`` to go
                by the authors that artists share.
            terms: The term set; for the paper's method, ``all_terms`` unless given.
            weighting: The paper's ``tf`` or ``tfidf``.
            n: How many for each artist.
            reasons: How many terms ``because`` has. With 0, the answer is quicker.

        >>> sorted(collection.similar("Miles Davis", n=2)["similar"])
        ['Bill Evans', 'John Coltrane']
        """
        from overheard.artists.similar import similar

        return self._ask(
            similar, artist, method, terms, weighting, row_count(n), row_count(reasons)
        )

    def tags(
        self,
        artist: str | None = None,
        *,
        method: str = "default",
        terms: str | None = None,
        weighting: Weighting | None = None,
        n: int = 10,
        tag: str | None = None,
    ) -> pl.DataFrame:
        """What listeners call an artist, with the evidence in ``because``.

        The default's ``score`` is the chance that listeners would give the tag.

        Args:
            artist: A name or alias. Without one, every artist is answered for.
            method: ``default``, or ``paper`` for Schedl 2010 exactly.
            terms: The term set that the tags come from.
            weighting: The paper's ``tf`` or ``tfidf``.
            n: How many for each artist.
            tag: Keep only this tag's rows, the likeliest first.

        >>> collection.tags("Miles Davis", n=1)["tag"].item()
        'jazz'
        """
        from overheard.artists.tags import tags, with_tag

        rows = self._ask(tags, artist, method, terms, weighting, row_count(n))
        return rows if tag is None else with_tag(rows, tag)

    def matrix(self, terms: str = ALL_TERMS, weighting: Weighting = "tfidf") -> "Matrix":
        """A SciPy sparse matrix of artists by terms, with the names of its rows and columns.

        Args:
            terms: The term set.
            weighting: ``tf`` or ``tfidf``.

        >>> values, artists, terms = collection.matrix("dictionary", "tf")
        >>> int(values[artists.index("Miles Davis"), terms.index("trumpet")])
        4
        """
        from overheard.artists.profile import matrix

        return self._ask(matrix, terms, weighting)

    def trends(
        self,
        by: str = "day",
        *,
        artist: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
        where: Where | None = None,
        rising: bool = False,
        top: int | None = None,
        opinions: bool = True,
    ) -> pl.DataFrame:
        """The most discussed artists of each period, or of each value of a field.

        Args:
            by: ``hour``, ``day``, ``week``, ``month``, ``year``, or any field or column.
            artist: Only this artist.
            since: Only the posts from this time on.
            until: Only the posts before this time.
            tz: The zone whose clock cuts the periods, and of a time that has no offset.
            where: Only the posts with these values, as in ``{"language": ["en", "de"]}``.
            rising: Order by the rise over what was ``expected``, and say what made each spike.
            top: Keep this many artists in each group.
            opinions: Count ``positive`` and ``negative`` posts, and give their shares with 95%
                intervals. Each post must be read once for this.

        >>> collection.trends("year", artist="Miles Davis")["posts"].item()
        16
        """
        from overheard.artists.trends import BASELINES, trends

        fields = [] if by.lower() in BASELINES else [by]
        annotations = ["opinions"] if opinions and artist is None else []
        with self._slice(where, artist, since, until, tz, fields, annotations) as (snapshot, posts):
            return trends(snapshot, by, posts, tz, rising, top, opinions)

    def map(self) -> pl.DataFrame:
        """A point for each artist, near similar ones: ``x``, ``y``, ``posts`` and ``group``.

        >>> collection.map().filter(artist="Miles Davis")["group"].item()
        'jazz'
        """
        from overheard.artists.map import artist_map

        return self._ask(artist_map)
