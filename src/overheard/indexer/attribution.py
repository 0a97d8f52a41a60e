"""Keeps the artists of posts in step with the evidence of the whole collection, during one write.

The counts of names are sums over posts, so a write adds and takes away its own posts' part. It
makes the table of phrases again, and redoes the posts that hold one whose row has changed. Any
order or batching of the same posts therefore ends in the same answers.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

import polars as pl

from overheard.catalogue.builtin import built_in
from overheard.catalogue.catalogue import Catalogue, built_in_catalogue
from overheard.catalogue.credits import CREDIT_COLUMNS, Credits
from overheard.indexer import stale
from overheard.indexer.annotations import artists, reading
from overheard.indexer.spool import by_text_size
from overheard.ner.finding.counts import COUNT_KEYS, count_names, summed
from overheard.ner.finding.table import name_table, roster_rows
from overheard.progress import report
from overheard.records import CONTEXT, IDENTITY
from overheard.storage.cache import Cache, stamp_of
from overheard.storage.interface import PostFilter, Writer
from overheard.threads import Workers

_IS_NAMED = pl.col("named").list.len() > 0

#: The counts of so many batches are added up at a time, so that memory follows the vocabulary.
_BATCHES_AT_ONCE = 16


class Attribution:
    """Call ``settle``, ``annotate`` and ``store_names`` in that order, after all else."""

    def __init__(self, writer: Writer, workers: Workers, cache: Cache) -> None:
        self._writer, self._workers, self._cache = writer, workers, cache
        self._counts: list[pl.DataFrame] = []
        self._posts_read = 0

    def read(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Give the posts with no artist column their reading. The others' can wait."""
        rows = posts.select("text", "reading").with_row_index()
        unread = rows.filter(posts["reading"].is_null() & ~posts.select(_IS_NAMED).to_series())
        for batch, found in self._workers.map(reading.read, by_text_size(unread)):
            posts = posts.with_columns(posts["reading"].scatter(batch["index"], found["reading"]))
            self._posts_read += batch.height
            report("Finding names", self._posts_read)
        return posts

    def subtract(self, posts: pl.DataFrame) -> None:
        """Take away the part of posts that the last commit counted."""
        for batch in by_text_size(posts):
            self._add(_count(batch).with_columns(-pl.exclude(COUNT_KEYS)))

    def settle(
        self, waiting: Callable[[], Iterator[pl.DataFrame]], finds_artists: bool
    ) -> Iterator[pl.DataFrame]:
        """Add the ``waiting`` posts' part, and return the stored posts whose artists may change."""
        for _, counts in self._workers.map(_count, waiting()):
            self._add(counts)
        table, before = self._writer.table, self._writer.table("phrases")
        counts = _added(table("name_counts"), summed(self._counts))
        catalogue = self._catalogue()
        phrases = name_table(
            counts,
            table("artists"),
            table("tags")["artist"].drop_nulls().unique(),
            self._credited(catalogue),
            catalogue,
            table("corrections"),
            finds_artists,
        )
        self._writer.put_table("name_counts", counts)
        self._writer.put_table("phrases", phrases)
        changed = pl.concat([before, phrases]).unique(keep="none")["phrase"].drop_nulls()
        return chain(self._with_column(before, phrases, counts), self._holding(changed))

    def annotate(
        self, posts: Iterable[pl.DataFrame]
    ) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Each batch as it was, and with its ``artists`` and ``attributions``."""
        annotated = self._workers.map(artists.ANNOTATOR.prepare(self._writer), posts)
        return ((batch, batch.with_columns(found)) for batch, found in annotated)

    def store_names(self) -> None:
        table = self._writer.table
        self._writer.put_table("names", roster_rows(table("phrases"), table("documents")["artist"]))

    def _catalogue(self) -> Catalogue:
        """As ``catalogues.given_catalogue``, whose cached index it shares."""
        if (given := self._writer.table("catalogue")).is_empty():
            return built_in_catalogue()
        stamp = stamp_of(built_in().rows, given)
        return Catalogue(
            given, lambda part, make: self._cache.get(f"{part} of the given catalogue", stamp, make)
        )

    def _credited(self, catalogue: Catalogue) -> pl.Series:
        """Everyone whom the play log credits."""
        plays = self._writer.plays().select(CREDIT_COLUMNS).with_columns(title=pl.lit("")).unique()
        if plays.is_empty():
            return pl.Series(dtype=pl.String)

        def split() -> pl.DataFrame:
            names = {name for each in Credits(catalogue.names).of(plays) for name, _ in each}
            return pl.DataFrame({"name": sorted(names)}, {"name": pl.String})

        stamp = stamp_of(plays, built_in().rows, self._writer.table("catalogue"))
        return self._cache.get("credited names", stamp, split)["name"]

    def _add(self, counts: pl.DataFrame) -> None:
        self._counts.append(counts)
        if len(self._counts) > _BATCHES_AT_ONCE:
            self._counts = [summed(self._counts)]

    def _with_column(
        self, before: pl.DataFrame, after: pl.DataFrame, counts: pl.DataFrame
    ) -> Iterator[pl.DataFrame]:
        """The stored posts whose artist column may mean someone else than it did."""
        in_column = counts.filter(pl.col("in_column") > 0)
        was = before.filter("is_given").select("key", "artist").join(in_column, "key", "semi")
        wrong = set(was.join(after, ["key", "artist"], "anti", nulls_equal=True)["artist"])
        if wrong:  # a rejected artist's posts are under nobody, so they cannot be asked for
            where = PostFilter(None if None in wrong else sorted(wrong))
            for posts in self._writer.posts(where):
                yield from by_text_size(posts.filter(_IS_NAMED))

    def _holding(self, phrases: pl.Series) -> Iterator[pl.DataFrame]:
        """Once each, the stored posts with no artist column that may hold one of ``phrases``."""
        seen = pl.Series(dtype=pl.UInt64)
        for where in stale.holding(phrases):
            earlier = seen.clone().implode()
            for posts in self._writer.posts(replace(where, unnamed=True)):
                hashes = posts.select(IDENTITY).hash_rows()
                seen.append(hashes)
                yield from by_text_size(posts.filter(~hashes.is_in(earlier)))


def _count(posts: pl.DataFrame) -> pl.DataFrame:
    return count_names(posts.select("text", "named", "reading", context=CONTEXT))


def _added(stored: pl.DataFrame, counts: pl.DataFrame) -> pl.DataFrame:
    """Both are added up only where they meet, since a small write touches few rows."""
    is_met = stored["phrase"].is_in(counts["phrase"].implode())
    rows = summed([stored.filter(is_met), counts]).sort(COUNT_KEYS)
    return stored.filter(~is_met).merge_sorted(rows, "phrase")
