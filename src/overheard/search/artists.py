"""Search artists, count those that match, and show why each was found."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.rows import in_rows
from overheard.artists.support import post_counts
from overheard.indexer.slices import field_named
from overheard.indexer.snapshot import Snapshot
from overheard.records import ALL_TERMS, NAMES
from overheard.search.description import describe
from overheard.search.literal import LiteralRanking
from overheard.search.matching import phrases_needed
from overheard.search.posts import exact_query
from overheard.search.ranking import DescribedRanking
from overheard.search.scopes import Scope, Scores, Whole
from overheard.search.snippets import artist_snippets
from overheard.storage.interface import PostFilter

if TYPE_CHECKING:
    from overheard.search.slices import SlicePosts

_FOUND = pl.Schema(
    {
        "artist": pl.String(),
        "score": pl.Float64(),
        "snippet": pl.String(),
        "posts": pl.Int64(),
        "matched": NAMES,
        "because": NAMES,
    }
)
_COUNTS = pl.Schema({"field": pl.String(), "value": pl.String(), "artists": pl.Int64()})


class ArtistSearch:
    """One query, by one method, in the posts that ``where`` keeps."""

    def __init__(
        self, snapshot: Snapshot, text: str, method: str, term_set: str, where: PostFilter
    ) -> None:
        self._snapshot, self._text, self._term_set, self._where = snapshot, text, term_set, where
        self._neural = method == "neural"
        # A term set holds only listed phrases, so within one there is nothing to interpret.
        is_literal = method == "bm25" or term_set != ALL_TERMS or not snapshot.artists
        self._described = None if is_literal else describe(snapshot, text)

    def best(self, n: int) -> pl.DataFrame:
        """The best ``n`` artists, each with a ``snippet`` of its best post and its reasons."""
        snapshot, ranking = self._snapshot, self._ranking(self._scope)
        scores = self._allowed(ranking)
        places = best_rows(scores, n)
        rows = ranking.scope.artists[places]
        artists = [snapshot.artists[row] for row in rows.tolist()]
        reasons = ranking.reasons(places) if artists else []
        matched = {artist: each.matched for artist, each in zip(artists, reasons, strict=True)}
        shown = artist_snippets(snapshot, self._where, ranking.phrases, matched)
        lists = zip(*reasons, strict=True)
        columns = (
            artists,
            scores[places].tolist(),
            shown,
            post_counts(snapshot)[rows].tolist(),
            *lists,
        )
        # Row by row, Polars makes the lists without a Series for each.
        return pl.DataFrame(list(zip(*columns, strict=True)), _FOUND, orient="row")

    def scores(self) -> Scores:
        """A score for each artist of the snapshot."""
        scores = np.zeros(len(self._snapshot.artists))
        scores[self._scope.artists] = self._allowed(self._ranking(self._scope))
        return scores

    def count(self, by: Sequence[str], n: int | None) -> pl.DataFrame:
        """How many ``artists`` match: in all, or when the search is kept to each ``value``."""
        if not by:
            return pl.DataFrame(
                [(None, None, np.count_nonzero(self.scores()))], _COUNTS, orient="row"
            )
        from overheard.search.slices import Slice

        fields = [field_named(self._snapshot, name) for name in by]
        posts = self._posts(fields)

        def values(field: str) -> pl.DataFrame:
            scope = Slice(posts, field)
            keys = scope.keys.filter(self._allowed(self._ranking(scope)) > 0)
            counts = keys.value_counts(name="artists").join(scope.spellings, on="key")
            counts = counts.sort("artists", "value", descending=[True, False])[:n]
            return counts.select(field=pl.lit(field), value="value", artists="artists").cast(
                _COUNTS
            )

        return pl.concat(map(values, fields))

    @cached_property
    def _scope(self) -> Scope:
        where = self._where
        if not (where.since or where.until or where.values):
            return Whole(self._snapshot, self._term_set, self._neural)
        from overheard.search.slices import Slice

        return Slice(self._posts())

    @cached_property
    def _likeness(self) -> Scores | None:
        if not (self._described and self._described.like):
            return None
        from overheard.search.likeness import likeness

        return likeness(self._snapshot, self._described.like, self._neural)

    def _ranking(self, scope: Scope) -> LiteralRanking | DescribedRanking:
        if self._described is None:
            return LiteralRanking(scope, exact_query(self._snapshot, self._text, self._term_set))
        return DescribedRanking(
            self._snapshot, scope, self._described, self._likeness, self._neural
        )

    def _allowed(self, ranking: LiteralRanking | DescribedRanking) -> Scores:
        """The scores, with only those of the artists that were asked for, if any were."""
        if (artists := self._where.artists) is None:
            return ranking.scores()
        is_asked = in_rows(self._snapshot, dict.fromkeys(artists, 1))
        return np.asarray(ranking.scores() * is_asked[ranking.scope.artists])

    def _posts(self, fields: Sequence[str] = ()) -> "SlicePosts":
        """The posts of the slice that have a bearing on who matches."""
        from overheard.search.slices import SlicePosts

        snapshot, where, described = self._snapshot, self._where, self._described
        if self._likeness is not None:
            near = [snapshot.artists[row] for row in np.flatnonzero(self._likeness).tolist()]
            return SlicePosts.about(snapshot, where, near, fields)
        if described is None:
            query = exact_query(snapshot, self._text, self._term_set)
            phrases = chain(*query.clauses, query.excluded)
        else:
            terms = chain(*described.wanted, described.unwanted)
            phrases = chain(*(phrases_needed(snapshot, term) for term in terms), described.excluded)
        return SlicePosts.holding(snapshot, where, sorted(set(phrases)), fields)


def best_rows(scores: Scores, n: int) -> NDArray[np.intp]:
    """The rows of the best ``n`` matches. Ties go in alphabetical order."""
    rows = np.flatnonzero(scores > 0)
    if 0 < n < len(rows):
        rows = rows[scores[rows] >= np.partition(scores[rows], -n)[-n] - 1e-12]
    return rows[np.argsort(-scores[rows].round(12), kind="stable")[:n]]
