"""One write to a collection: it keeps the indexes in step with the records that change."""

import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from overheard.indexer import parents, stale
from overheard.indexer.erasing.authors import people
from overheard.indexer.spool import Spool
from overheard.indexer.term_sets import analysis_fingerprint
from overheard.indexer.virtual_documents import VirtualDocuments
from overheard.progress import report
from overheard.records import IDENTITY, PLAY, POST, STORED_POST, conform
from overheard.storage.cache import Cache
from overheard.storage.fields import column_names, column_terms
from overheard.storage.interface import FORMAT, Backend, PostFilter, Store, Writer, in_batches
from overheard.storage.migrations import migrate, migrated_posts
from overheard.text.analysis import analyse
from overheard.threads import LOCAL, Workers

if TYPE_CHECKING:
    from overheard.indexer.attribution import Attribution

_MOST_COLUMNS = 1_000
_TABLES_OF_NAMES = ("artists", "tags", "catalogue", "corrections")


@contextmanager
def updating(
    backend: Backend, wait: bool = True, workers: Workers = LOCAL, rebuild: bool = False
) -> Iterator["Update"]:
    """Commit what the block does to the collection, unless it raises.

    A collection that is damaged, or from an earlier version, is first rebuilt in its own write.
    """
    while True:
        with backend.write(wait) as writer, closing(Update(backend, writer, workers)) as update:
            if not (rebuild or update.is_outdated):
                yield update
                update.commit()
                return
            update.rebuild()
            update.commit()
            rebuild = False


class Update:
    """Takes changes to records as they come, and derives the rest at the commit.

    A new or changed post waits on disk until then, when all the evidence on its names is in, so
    that it is stored and indexed once. Read posts through ``store`` or ``find_posts``.
    """

    def __init__(self, backend: Backend, writer: Writer, workers: Workers) -> None:
        self.writer, self._workers = writer, workers
        self.state = migrate(writer)
        self.state = replace(self.state, erasure=self.state.erasure or uuid.uuid4().hex)
        self._cache_home = backend.cache_home
        #: Hashes of the identities of the posts for which this write has found no artist.
        self.unattributed = pl.Series(dtype=pl.UInt64)
        self._resources = ExitStack()
        self._waiting = self._resources.enter_context(closing(Spool()))
        self._deleted: list[pl.DataFrame] = []  # identities
        self._plays = [PLAY.to_frame()]  # that came, went or changed
        self._stale: list[tuple[str, Sequence[PostFilter]]] = []
        self._columns_in_doubt: set[str] = set()
        self._has_changed = not self.state.revision
        self._changes_artists = False

    def close(self) -> None:
        self._resources.close()

    @property
    def is_outdated(self) -> bool:
        """Whether what is derived from the records must be made again."""
        is_new = not self.writer.state.revision
        return not is_new and (self.writer.needs_rebuild or self._is_of_another_version)

    @property
    def store(self) -> Store:
        """The records as this write has left them so far."""
        self._store_early(self._waiting)
        self._waiting.clear()
        return self.writer

    def find_posts(self, identities: pl.DataFrame) -> pl.DataFrame:
        """Like the ``store``'s, but the other posts go on waiting."""
        self._store_early(self._waiting.take(identities))
        return self.writer.find_posts(identities)

    def put_posts(self, new: pl.DataFrame, changed: pl.DataFrame, old: pl.DataFrame) -> None:
        """Store ``new`` posts, and ``changed`` ones over ``old``."""
        self.state = replace(self.state, posts=self.state.posts + new.height)
        self._wait(new)
        if not changed.is_empty():
            self._withdraw(old)
            same_text = old.select(*IDENTITY, "text", "reading")
            self._wait(changed.join(same_text, on=[*IDENTITY, "text"], how="left"))

    def delete_posts(self, posts: pl.DataFrame) -> None:
        """Remove stored posts."""
        if not posts.is_empty():
            self._withdraw(posts)
            self._deleted.append(posts.select(IDENTITY))
            self._columns_in_doubt.update(column_names(column_terms(posts["extra"])))
            self.state = replace(self.state, posts=self.state.posts - posts.height, has_traces=True)

    def put_plays(self, plays: pl.DataFrame, superseded: pl.DataFrame, added: int) -> None:
        """Store plays, of which ``added`` are new, and drop the ``superseded``."""
        if plays.height or superseded.height:
            self._has_changed = True
            replaced = self.writer.find_plays(plays["id"])
            self._plays += (rows.select(*PLAY) for rows in (plays, superseded, replaced))
            self.writer.put_plays(plays)
            self.writer.delete_plays(superseded.select("station", "id"))
            self.state = replace(self.state, plays=self.state.plays + added - superseded.height)

    def put_table(self, name: str, rows: pl.DataFrame) -> None:
        """Replace one of the tables that users fill."""
        if not rows.equals(self.writer.table(name)):
            _ = self._documents  # it must see the term sets as they were
            self.writer.put_table(name, rows)
            self._has_changed = True
            self._changes_artists |= name in _TABLES_OF_NAMES

    def set_finding(self, finds_artists: bool | None = None, has_list: bool = False) -> None:
        """Artists are found as the user says, or else unless they have listed some."""
        before = self.state
        self.state = replace(
            before,
            finds_artists=before.finds_artists if finds_artists is None else finds_artists,
            has_list=before.has_list or has_list,
        )
        self._changes_artists |= self.state != before

    def mark_stale(self, annotator: str, posts: Sequence[PostFilter]) -> None:
        """Have this annotator, and those that read its columns, see these posts again."""
        self._stale.append((annotator, posts))

    def attribute_again(self, identities: pl.DataFrame) -> None:
        """Find the artists of these stored posts anew."""
        self._wait_again([self.find_posts(identities)])

    def bookmark(self, bookmarks: Mapping[str, str]) -> None:
        """Note how far each crawl has come."""
        self.state = replace(self.state, bookmarks={**self.state.bookmarks, **bookmarks})

    def erase(self) -> None:
        """Leave no trace of what this write takes out in any index or cache."""
        self.state = replace(self.state, has_traces=True)

    def rebuild(self) -> None:
        """Take every post out, to come in again as a new one does."""
        kept = [*POST, "origin"] if self._is_of_another_version else STORED_POST.names()
        for posts in self.writer.posts(columns=kept):
            self._wait(migrated_posts(posts, self.writer.state.format))
        self.writer.clear()
        count, plays = len(self._waiting), self.writer.plays().height
        self.state = replace(self.state, posts=count, plays=plays, columns=[], annotated={})
        self._changes_artists = True

    def commit(self) -> None:
        is_erasure = self.state.has_traces
        if is_erasure:
            self.state = replace(self.state, erasure=uuid.uuid4().hex, has_traces=False)
        if self._has_changed or self._changes_artists or is_erasure:
            self._derive()
        for annotator, posts in self._stale:
            self.state = stale.enqueue(self.writer, self.state, annotator, posts)
        self.writer.commit(replace(self.state, write=self.state.write + 1))

    def _derive(self) -> None:
        """Bring the artists of posts, their documents and the stale queue up to the records."""
        documents, names = self._documents, self.writer.table("names")
        plays = pl.concat(self._plays)
        played = _newly_played(self.writer, plays)
        self._changes_artists |= not played.is_empty()
        if self._changes_artists:
            self._attribute()
        documents.count()
        if self._changes_artists:
            self._attribution.store_names()
        if gone := _unused_columns(self.writer, self._columns_in_doubt):
            self.state = replace(self.state, columns=sorted({*self.state.columns} - gone))
        self._stale += stale.after_write(self.writer, plays, played, names)
        self.state = replace(
            self.state,
            term_sets=documents.write(),
            uncompared=self.state.uncompared + len(self._waiting) + sum(map(len, self._deleted)),
            revision=uuid.uuid4().hex,
            analysis=analysis_fingerprint(),
        )

    def _attribute(self) -> None:
        """Count the names in the waiting posts, and then store each post with its artists."""
        titles = self._gather()

        def waiting() -> Iterator[pl.DataFrame]:
            return (parents.with_contexts(posts, titles) for posts in self._waiting)

        attribution, total = self._attribution, len(self._waiting)
        in_doubt = attribution.settle(waiting, self.state.is_finding)
        for stored, posts in attribution.annotate(in_doubt):
            differs = stored["attributions"].ne_missing(posts["attributions"])
            if (differs := differs | (stored["artists"] != posts["artists"])).any():
                self._documents.withdraw(stored.filter(differs))
                self._documents.add(posts := self._indexable(posts.filter(differs)))
                self.writer.replace_posts(posts)
        done = 0
        for posts in in_batches(posts for _, posts in attribution.annotate(waiting())):
            self.writer.add_posts(posts := self._indexable(posts))
            self._documents.add(posts)
            without = posts.filter(pl.col("artists").list.len() == 0)
            self.unattributed.append(without.select(IDENTITY).hash_rows())
            report("Indexing posts", done := done + posts.height, total)

    def _gather(self) -> pl.DataFrame:
        """Have all posts wait that this write bears on, and return their parents' titles."""
        early = range(self.writer.state.changed + 1, self.state.changed + 1)
        self._wait_again(self.writer.posts(PostFilter(changed=early)) if early else ())
        wanted, changed = [], [*self._deleted]
        for posts in self._waiting:
            wanted.append(parents.parents_wanted(posts))
            changed.append(posts.select(IDENTITY))
        for posts in in_batches(changed if self.state.posts > len(self._waiting) else ()):
            for replies in parents.replies_to(self.writer, posts):
                wanted.append(parents.parents_wanted(replies))
                self._wait_again([replies])
        every = pl.concat([POST.to_frame().select(IDENTITY), *wanted]).unique()
        return parents.parent_titles(self.writer, self._waiting, every)

    def _wait(self, posts: pl.DataFrame) -> None:
        if not posts.is_empty():
            self._changes_artists = True
            self._waiting.add(self._attribution.read(conform(posts, STORED_POST)))

    def _wait_again(self, stored: Iterable[pl.DataFrame]) -> None:
        for posts in filter(len, stored):
            self._withdraw(posts)
            self._wait(posts)

    def _store_early(self, waiting: Iterable[pl.DataFrame]) -> None:
        """Let this write find posts. They count nowhere until the commit has them wait again."""
        for posts in in_batches(waiting):
            self.writer.add_posts(self._indexable(posts))

    def _withdraw(self, posts: pl.DataFrame) -> None:
        self._changes_artists = True
        counted = posts.filter(pl.col("changed") <= self.writer.state.changed)
        self._attribution.subtract(counted)
        self._documents.withdraw(counted)
        self.writer.delete_posts(posts.select(IDENTITY))

    def _indexable(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Posts as a ``Writer`` takes them, at the end of the stale queue."""
        self.state, places = stale.new_places(self.state, posts.height)
        posts = posts.with_columns(
            places, column_terms(posts["extra"]), terms=analyse(posts["text"])
        )
        names = {*self.state.columns, *column_names(posts["columns"])}
        self.state = replace(self.state, columns=sorted(names)[:_MOST_COLUMNS])
        return posts.with_columns(people(posts)) if self.state.engine == "cluster" else posts

    @property
    def _is_of_another_version(self) -> bool:
        stored = self.writer.state
        return (stored.format, stored.analysis) != (FORMAT, analysis_fingerprint())

    @property
    def _cache(self) -> Cache:
        return Cache(self._cache_home, self.state.erasure, lambda: self.state.erasure)

    @cached_property
    def _documents(self) -> VirtualDocuments:
        return self._resources.enter_context(closing(VirtualDocuments(self.writer)))

    @cached_property
    def _attribution(self) -> "Attribution":
        """A write that touches no post and no name needs none of the models."""
        from overheard.indexer.attribution import Attribution

        return Attribution(self.writer, self._workers, self._cache)


def _newly_played(store: Store, plays: pl.DataFrame) -> pl.Series:
    """The names and titles in those of ``plays`` whose credits no other play has."""
    credits = ["title", "composer", "artist", "performers"]
    if not plays.is_empty():
        others = store.plays().join(plays, on=["station", "id"], how="anti", nulls_equal=True)
        plays = plays.join(others, on=credits, how="anti", nulls_equal=True)
    return plays.select(name=pl.concat_list(credits)).to_series().explode().drop_nulls()


def _unused_columns(store: Store, names: set[str]) -> set[str]:
    """Those of the user's columns that no post has. The first few posts mostly have them all."""
    for posts in store.posts(columns=["extra"]) if names else ():
        for some in posts.drop_nulls().iter_slices(1_000):
            if not (names := names - {*column_names(column_terms(some["extra"]))}):
                return names
    return names
