"""The methods that search."""

from collections.abc import Sequence
from typing import Literal, get_args

import polars as pl

from overheard.collection.base import BaseCollection, Time, row_count
from overheard.errors import InputError
from overheard.indexer.slices import Where
from overheard.records import ALL_TERMS, NAMES
from overheard.search.posts import (
    count_posts,
    find_posts,
    find_posts_in_batch,
    post_query,
    with_opinions,
)
from overheard.text.highlight import Span, find_spans

Within = Literal["artists", "posts"]
SearchMethod = Literal["default", "bm25", "neural"]

_CHANGES = pl.Schema({"typed": pl.String(), "searched": NAMES, "reason": pl.String()})
_NO_CHANGES = _CHANGES.to_frame()


class SearchMethods(BaseCollection):
    def search(
        self,
        query: str | Sequence[str],
        within: Within = "artists",
        *,
        method: SearchMethod = "default",
        terms: str = ALL_TERMS,
        artist: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
        where: Where | None = None,
        n: int = 10,
        opinions: bool = False,
    ) -> pl.DataFrame:
        """The artists that best fit a description, or the posts that hold its words.

        Args:
            query: Plain words, ``"phrases"``, ``-word``, ``a OR b`` and ``prefix*``. With a list of
                queries, each row starts with its ``query``, and posts are sought on every core.
            within: ``artists`` or ``posts``.
            method: ``default``, ``bm25`` (every word literally) or, for artists, ``neural``.
            terms: The term set.
            artist: Only this artist's posts.
            since: Only the posts from this time on.
            until: Only the posts before this time.
            tz: The zone of a time that has no offset.
            where: Only the posts with these values, as in ``{"language": ["en", "de"]}``.
            n: How many rows for each query.
            opinions: Add each post's ``opinion``, which is slow until ``refresh`` has stored them.

        >>> collection.search("mellow piano", n=1)["artist"].item()
        'Bill Evans'
        >>> collection.search("jazz -piano", "posts", artist="Miles Davis").height
        8
        """
        _check(within, method)
        with self._slice(where, artist, since, until, tz) as (snapshot, posts):
            how = method, snapshot.term_set(terms), posts, row_count(n)
            if within == "posts":
                if isinstance(query, str):
                    rows = find_posts(snapshot, query, *how)
                else:
                    rows = find_posts_in_batch(snapshot, list(query), *how)
                return with_opinions(snapshot, rows) if opinions else rows
            from overheard.search.artists import ArtistSearch

            def best(text: str) -> pl.DataFrame:
                return ArtistSearch(snapshot, text, *how[:3]).best(row_count(n))

            if isinstance(query, str):
                return best(query)
            return pl.concat(
                best(text).insert_column(0, pl.lit(text).alias("query"))
                for text in list(query) or [""]
            )

    def count(
        self,
        query: str | None = None,
        by: str | Sequence[str] = (),
        *,
        within: Within = "posts",
        method: SearchMethod = "default",
        terms: str = ALL_TERMS,
        artist: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        tz: str | None = None,
        where: Where | None = None,
        n: int | None = None,
        top: int | None = None,
    ) -> pl.DataFrame:
        """How many ``posts`` there are, in one row or for each ``value`` of each ``field``.

        Args:
            query: Only the posts that match this, as in ``search``.
            by: The fields to count by.
            within: With ``artists``, count the ``artists`` that ``search`` finds instead: in all,
                or with each value as a filter.
            method: ``default`` or ``bm25``.
            terms: The term set.
            artist: Only this artist's posts.
            since: Only the posts from this time on.
            until: Only the posts before this time.
            tz: The zone of a time that has no offset.
            where: Only the posts with these values, as in ``{"language": ["en", "de"]}``.
            n: Keep this many of each field's commonest values.
            top: Another name for ``n``.

        >>> collection.count("jazz", by="artists", n=1).row(0)
        ('artists', 'Miles Davis', 8)
        """
        _check(within, method)
        if within == "artists" and query is None:
            raise InputError("Give a query, to count the artists that match it.")
        n = top if n is None else n
        n = n and row_count(n)
        fields = [by] if isinstance(by, str) else by
        with self._slice(where, artist, since, until, tz, fields) as (snapshot, posts):
            term_set = snapshot.term_set(terms)
            if within == "artists" and query is not None:
                from overheard.search.artists import ArtistSearch

                return ArtistSearch(snapshot, query, method, term_set, posts).count(fields, n)
            asked = None if query is None else post_query(snapshot, query, method, term_set)[0]
            return count_posts(snapshot, asked, posts, fields, n)

    def explain(
        self,
        query: str,
        within: Within = "artists",
        *,
        method: SearchMethod = "default",
        terms: str = ALL_TERMS,
    ) -> pl.DataFrame:
        """Where a search departs from what was ``typed``: what is ``searched``, and why.

        ``query``, ``within``, ``method`` and ``terms`` are as in ``search``.

        >>> collection.explain("pianno").rows()
        [('pianno', ['piano'], 'spelling')]
        """
        _check(within, method)
        with self.view() as snapshot:
            term_set = snapshot.term_set(terms)
            if within == "artists" and method != "bm25" and term_set == ALL_TERMS:
                from overheard.search.description import describe

                changes = describe(snapshot, query).changes
            else:
                changes = post_query(snapshot, query, method, term_set)[1]
        return pl.DataFrame(changes, _CHANGES, orient="row") if changes else _NO_CHANGES.clone()

    def highlights(
        self, query: str, texts: Sequence[str], *, terms: str = ALL_TERMS
    ) -> list[list[Span]]:
        """Where the words of a query start and end in each text.

        Args:
            query: As in ``search``.
            texts: Any texts, such as the ``text`` of its rows.
            terms: The term set.

        >>> [[(start, end)]] = collection.highlights("jazz", ["Cool Jazz"])
        >>> start, end
        (5, 9)
        """
        with self.view() as snapshot:
            clauses = post_query(snapshot, query, "default", snapshot.term_set(terms))[0].clauses
        return find_spans(texts, {phrase for clause in clauses for phrase in clause})


def _check(within: str, method: str) -> None:
    if within not in get_args(Within):
        raise InputError(f"Cannot search in {within!r}. Choose artists or posts.")
    if method not in get_args(SearchMethod):
        raise InputError(f"No method {method!r}. Choose default, bm25 or neural.")
    if (within, method) == ("posts", "neural"):
        raise InputError("The neural method ranks artists. For posts, choose default or bm25.")
