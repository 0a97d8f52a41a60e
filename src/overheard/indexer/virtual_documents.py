"""Keeps the artists' virtual documents in step with the posts that one write changes."""

from collections.abc import Collection, Mapping

import polars as pl

from overheard.indexer.documents import PendingPosts, in_every_term_set
from overheard.indexer.tables import Vocabulary
from overheard.progress import report
from overheard.records import ALL_TERMS, IDENTITY
from overheard.storage.interface import TABLES, PostFilter, Writer
from overheard.text.analysis import analyse
from overheard.text.phrases import Phrases

#: One search is for this many phrases, and costs as much as reading this many posts.
_PHRASES_A_SEARCH, _POSTS_A_SEARCH = 500, 10_000


class VirtualDocuments:
    """A post that comes is appended to its artists' documents, and one that goes is cut out.

    Counts add up, so no answer depends on the order or batching of posts. Make it before the write
    changes any table, and withdraw posts before adding any.
    """

    def __init__(self, writer: Writer) -> None:
        self._writer, self._before = writer, Vocabulary(writer)
        self._posts_before = writer.table("documents")
        self._added, self._cuts = PendingPosts(), PendingPosts()
        self._added_hashes = pl.Series(dtype=pl.UInt64)  # hashes of identities

    def close(self) -> None:
        self._added.close()
        self._cuts.close()

    def add(self, posts: pl.DataFrame) -> None:
        """Take in posts as they are now stored, with their ``terms`` and ``artists``."""
        self._added.add(posts)
        self._added_hashes.append(posts.select(IDENTITY).hash_rows())

    def withdraw(self, posts: pl.DataFrame) -> None:
        """Take out posts as the last commit left them, each once."""
        if not posts.is_empty():
            self._cuts.add(_analysed(posts))

    def count(self) -> None:
        """Store how many posts each artist now has."""
        gains = [*self._added.posts.items(), *((name, -n) for name, n in self._cuts.posts.items())]
        if gains:
            rows = pl.concat(
                [self._posts_before, pl.DataFrame(gains, TABLES["documents"], orient="row")]
            )
            counts = rows.group_by("artist").sum().filter(pl.col("posts") > 0)
            self._writer.put_table("documents", counts.sort("artist"))

    def write(self) -> list[str]:
        """After ``count``, index the changes; return the names of the term sets."""
        before = self._before.phrase_sets if len(self._posts_before) else None
        sets = Vocabulary(self._writer).phrase_sets  # second, since each list revises the last
        earlier = before or sets
        stale = self._reword(earlier, sets)
        if self._writer.keeps_whole_documents:
            stale |= self._changed_artists()
        self._rewrite(stale)

        still_indexed = {name: earlier[name] for name in earlier.keys() & sets.keys()}
        for rows in self._cuts.batches():
            for rest in self._writer.cut_documents(in_every_term_set(rows, still_indexed)):
                self._append(rest, sets)
        for joined in self._writer.take_small_parts(sorted(self._changed_artists() - stale)):
            self._append(joined, sets)
        done: set[str] = set()
        for rows in self._added.batches():
            self._append(rows, sets)
            done.update(rows["artist"])
            report("Indexing artists", len(done), len(self._added.posts))
        return [ALL_TERMS, *sets]

    def _append(self, rows: pl.DataFrame, sets: Mapping[str, Phrases]) -> None:
        for term_set, documents in in_every_term_set(rows, sets).items():
            self._writer.add_documents(term_set, documents)

    def _reword(self, earlier: Mapping[str, Phrases], sets: Mapping[str, Phrases]) -> set[str]:
        """Count again the posts that hold a phrase which a term set has gained or lost.

        If reading every post is quicker, return the artists whose documents must be made anew.
        """
        if sets.keys() - earlier.keys():
            return set(self._posts_before["artist"])
        phrases = sorted({form for name in sets for form in sets[name].differences(earlier[name])})
        searches = range(0, len(phrases), _PHRASES_A_SEARCH)
        if len(searches) > 1 + self._writer.state.posts // _POSTS_A_SEARCH:
            return set(self._posts_before["artist"])
        for start in searches:
            holding = PostFilter(holding=phrases[start : start + _PHRASES_A_SEARCH])
            for posts in self._writer.posts(holding, [*IDENTITY, "text", "artists"]):
                holders = _analysed(posts.filter(~self._is_added(posts)))
                self._cuts.add(holders)
                self.add(holders)
        return set()

    def _rewrite(self, artists: set[str]) -> None:
        """Make these artists' documents from their stored posts."""
        if artists:
            self._discard(artists)
            self._writer.delete_documents(sorted(artists))
            for posts in self._writer.posts(PostFilter(sorted(artists)), ["text", "artists"]):
                own = pl.col("artists").list.filter(pl.element().is_in(artists))
                self._added.add(_analysed(posts.with_columns(own)))

    def _changed_artists(self) -> set[str]:
        """Those that had a document, which this write adds to or cuts."""
        is_changed = pl.col("artist").is_in([*self._added.posts, *self._cuts.posts])
        return set(self._posts_before.filter(is_changed)["artist"])

    def _is_added(self, posts: pl.DataFrame) -> pl.Series:
        return posts.select(IDENTITY).hash_rows().is_in(self._added_hashes.implode())

    def _discard(self, artists: Collection[str]) -> None:
        self._added.discard(artists)
        self._cuts.discard(artists)


def _analysed(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.with_columns(terms=analyse(posts["text"]))
