"""The scope of a search in a slice: the posts that could match are read, and only they count."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
import polars as pl

from overheard.artists.descriptions import Descriptions
from overheard.artists.rows import rows_of
from overheard.indexer.slices import value_key
from overheard.indexer.snapshot import Snapshot
from overheard.records import IDENTITY, STORED_POST
from overheard.search.scopes import Scores
from overheard.storage.fields import stored_as, values_of
from overheard.storage.interface import PostFilter, Query

#: Engines limit the size of a query.
_PHRASES_AT_ONCE = 500


class SlicePosts:
    """Some posts of a slice, with the ``fields`` to count by, read once for all of those."""

    def __init__(
        self, snapshot: Snapshot, batches: Iterable[pl.DataFrame], columns: list[str]
    ) -> None:
        self.snapshot = snapshot
        parts = (batch.select(columns) for batch in chain([STORED_POST.to_frame()], batches))
        self.rows = pl.concat(parts).filter(pl.col("artists").list.len() > 0).sort(IDENTITY)
        self.read = Descriptions(snapshot, self.rows)
        self._holders: dict[tuple[str, ...], Scores] = {}
        self._said: dict[str, pl.DataFrame] = {}

    @classmethod
    def about(
        cls, snapshot: Snapshot, where: PostFilter, artists: Sequence[str], fields: Sequence[str]
    ) -> Self:
        columns = _columns(fields)
        batches = snapshot.reader.posts(replace(where, artists=artists), columns) if artists else ()
        return cls(snapshot, batches, columns)

    @classmethod
    def holding(
        cls, snapshot: Snapshot, where: PostFilter, phrases: Sequence[str], fields: Sequence[str]
    ) -> Self:
        identities: set[tuple[str, str]] = set()
        for first in range(0, len(phrases), _PHRASES_AT_ONCE):
            query = Query([phrases[first : first + _PHRASES_AT_ONCE]])
            hits = snapshot.reader.search_posts(query, replace(where, artists=None), None)
            identities.update((hit.source, hit.id) for hit in hits if hit.artists)
        wanted = pl.DataFrame(list(identities), dict.fromkeys(IDENTITY, pl.String), orient="row")
        return cls(
            snapshot, map(snapshot.reader.find_posts, wanted.iter_slices()), _columns(fields)
        )

    def holders(self, phrases: Sequence[str]) -> Scores:
        """1 for each post that holds any of ``phrases``."""
        if (key := tuple(sorted(set(phrases)))) not in self._holders:
            tokens, held = self.read.tokens, np.zeros(self.rows.height)
            held[tokens.post[tokens.find(pl.Series(key, dtype=pl.String)).start]] = 1
            self._holders[key] = held
        return self._holders[key]

    def saying(self, term_set: str, weights: Mapping[str, float]) -> Scores:
        """For each post, the weight of its heaviest term outside names and titles."""
        if term_set not in self._said:
            terms, posts, columns, is_said = self.read.uses(term_set)
            said = pl.DataFrame({"term": terms.gather(columns[is_said]), "post": posts[is_said]})
            self._said[term_set] = said.sort("term")
        uses, heaviest = self._said[term_set], np.zeros(self.rows.height)
        asked = pl.Series(list(weights), dtype=pl.String)
        starts, ends = (uses["term"].search_sorted(asked, side) for side in ("left", "right"))
        for weight, start, end in zip(weights.values(), starts, ends, strict=True):
            np.maximum.at(heaviest, uses["post"][start:end].to_numpy(), weight)
        return heaviest


class Slice:
    """A row for each artist of some posts or, ``by`` a field, for each artist and value."""

    def __init__(self, posts: SlicePosts, by: str | None = None) -> None:
        self._posts = posts
        members = posts.rows.select(artist="artists").with_row_index("post")
        members = members.with_columns(
            value=values_of(posts.rows, by) if by else pl.lit("", pl.String)
        )
        if members["value"].dtype == pl.List:
            members = members.explode("value")
        members = members.explode("artist").drop_nulls()
        members = members.with_columns(
            rows_of(posts.snapshot, members["artist"]), key=value_key(members["value"])
        )
        #: The commonest spelling of each value, by its ``key``.
        self.spellings = members.group_by("key").agg(pl.col("value").mode().min())
        members = members.unique(["post", "row", "key"]).sort("key", "row", "post")
        number = members.select(pl.struct("key", "row").rle_id()).to_series()
        self._post, self._row = members["post"].to_numpy(), number.to_numpy()
        groups = members.filter(number.is_first_distinct())
        self.artists, self.keys = groups["row"].to_numpy(), groups["key"]

    @cached_property
    def posts(self) -> Scores:
        return self._sums(self._posts.read.shares)

    def literal(self, phrases: Sequence[str]) -> Scores:
        """The paper's weight, with the matching posts as the term frequency."""
        tf = self._sums(self._posts.holders(phrases))
        idf = np.log1p(len(self._posts.snapshot.artists) / max(int(np.count_nonzero(tf)), 1))
        return np.asarray(np.log1p(tf) * idf)

    def said(self, term_set: str, weights: Mapping[str, float]) -> Scores:
        return self._sums(self._posts.saying(term_set, weights) * self._posts.read.shares)

    def from_neighbours(self, values: Scores) -> Scores:
        """Only an artist's own posts speak for it in a slice."""
        return np.zeros(len(values))

    def _sums(self, by_post: Scores) -> Scores:
        return np.bincount(self._row, by_post[self._post], len(self.artists)).astype(float)


def _columns(fields: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*IDENTITY, "text", "artists", *map(stored_as, fields)]))
