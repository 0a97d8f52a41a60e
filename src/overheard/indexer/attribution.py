"""Keeps the artists of posts in step with the evidence of the whole collection, during one write.

The tables hold sums over posts, so a write adds and takes away its own posts' part. It then
decides again only for the posts that hold a form whose profile has changed. Any order or batching
of the same posts therefore ends in the same answers.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

import polars as pl

from overheard.indexer.annotations import artists, reading
from overheard.indexer.name_tables import NameTables
from overheard.indexer.spool import by_text_size
from overheard.ner.finding.forms import HAS_LETTERS, proposals
from overheard.ner.finding.spans import read_spans
from overheard.ner.finding.uses import find_uses, sum_uses
from overheard.progress import report
from overheard.records import EVIDENCE, SUMS
from overheard.storage.interface import TABLES, PostFilter, Writer
from overheard.threads import Workers

#: For more forms than this, reading every post beats searching for each.
_MOST_TO_SEARCH = 500

_IS_NAMED = pl.col("named").list.len() > 0


class Attribution:
    """Call ``settle``, ``annotate`` and ``store_names`` in that order, after all else."""

    def __init__(self, writer: Writer, workers: Workers) -> None:
        self._writer, self._workers, self._names = writer, workers, NameTables(writer)
        self._spellings, self._evidence = [TABLES["spellings"].to_frame()], [EVIDENCE.to_frame()]
        self._posts_read = 0

    def read(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Give the posts with no artist column their reading. The others' can wait."""
        rows = posts.select("text", "spans").with_row_index()
        unread = rows.filter(posts["spans"].is_null() & ~posts.select(_IS_NAMED).to_series())
        for batch, found in self._workers.map(reading.read, by_text_size(unread)):
            posts = posts.with_columns(posts["spans"].scatter(batch["index"], found["spans"]))
            self._posts_read += batch.height
            report("Finding names", self._posts_read)
        return posts

    def subtract(self, posts: pl.DataFrame) -> None:
        """Take away the part of posts that the last commit counted."""
        for batch in by_text_size(posts):
            self._spellings.append(_spellings(batch).with_columns(-pl.col("posts", "score")))
            self._evidence.append(_weigh(self._names.forms, batch).with_columns(-pl.col(SUMS)))

    def settle(
        self, waiting: Callable[[], Iterator[pl.DataFrame]], finds_artists: bool
    ) -> Iterator[pl.DataFrame]:
        """Add the ``waiting`` posts' part, and return the stored posts whose artists may change."""
        names, has_raw = self._names, bool(len(self._names.forms))
        for posts, counts in self._workers.map(_spellings, waiting()):
            self._spellings.append(counts)
            has_raw |= not posts.select(_IS_NAMED.all()).item()
        has_raw = has_raw or any(map(len, self._writer.posts(PostFilter(unnamed=True), ["id"])))
        new = names.respell(pl.concat(self._spellings), has_raw)
        for forms, posts in ((new, self._holders(new)), (names.forms, waiting())):
            if len(forms):
                self._evidence += (
                    sums for _, sums in self._workers.map(partial(_weigh, forms), posts)
                )
        changed = names.regroup(pl.concat(self._evidence, how="diagonal"), finds_artists)
        return chain(self._displaced(), self._holders(changed))

    def annotate(
        self, posts: Iterable[pl.DataFrame]
    ) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Each batch as it was, and with its ``artists`` and ``attributions``."""
        annotated = self._workers.map(artists.ANNOTATOR.prepare(self._names), posts)
        return ((batch, batch.with_columns(found)) for batch, found in annotated)

    def store_names(self) -> None:
        self._names.store_names()

    def _displaced(self) -> Iterator[pl.DataFrame]:
        if wrong := self._names.displaced():
            # A rejected artist's posts are under nobody, so they cannot be asked for.
            where = PostFilter(None if None in wrong else sorted(filter(None, wrong)))
            for posts in self._writer.posts(where):
                yield from by_text_size(posts.filter(_IS_NAMED))

    def _holders(self, forms: pl.Series) -> Iterator[pl.DataFrame]:
        """Each stored post with no artist column that may hold one of ``forms``."""
        is_searchable = len(forms) <= _MOST_TO_SEARCH and forms.str.contains(HAS_LETTERS).all()
        where = PostFilter(unnamed=True, holding=forms.to_list() if is_searchable else None)
        return chain.from_iterable(map(by_text_size, self._writer.posts(where)))


def _spellings(posts: pl.DataFrame) -> pl.DataFrame:
    columns = posts.select(name=pl.col("named").explode().drop_nulls()).group_by("name")
    counts = [TABLES["spellings"].to_frame(), columns.agg(posts=pl.len().cast(pl.Int64))]
    if not (raw := posts.filter(~_IS_NAMED)).is_empty():
        counts.append(proposals(raw))
    return pl.concat(counts, how="diagonal").fill_null(0)


def _weigh(forms: pl.Series, posts: pl.DataFrame) -> pl.DataFrame:
    if (raw := posts.filter(~_IS_NAMED)).is_empty():
        return EVIDENCE.to_frame()
    return sum_uses(find_uses(raw["text"], read_spans(raw["spans"]), forms))
