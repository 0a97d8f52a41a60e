"""One write to a collection: it keeps the indexes in step with the records that change."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from overheard.indexer.changes import with_changes
from overheard.indexer.erasing.authors import people
from overheard.indexer.redrafting import Redrafting
from overheard.indexer.spool import Spool, by_text_size
from overheard.indexer.tables import Vocabulary
from overheard.indexer.term_sets import analysis_fingerprint
from overheard.indexer.workers.farming import Farm
from overheard.progress import report
from overheard.records import IDENTITY, STORED_POST, TIME, conform
from overheard.storage.fields import column_names, column_terms
from overheard.storage.interface import (
    FORMAT,
    Backend,
    PostFilter,
    Store,
    Writer,
)
from overheard.storage.migrations import migrate
from overheard.text.analysis import analyse

if TYPE_CHECKING:
    from overheard.indexer.attribution import Attribution

_MOST_COLUMNS = 1_000
_TABLES_OF_NAMES = ("artists", "tags", "catalogue", "corrections")


@contextmanager
def updating(backend: Backend, wait: bool = True) -> Iterator["Update"]:
    """Commit what the block does to the collection, unless it raises.

    A collection of an earlier format is first migrated, in a write of its own.
    """
    while True:
        with backend.write(wait) as writer, closing(Update(writer)) as update:
            is_current = writer.state.format == FORMAT
            if is_current:
                yield update
            update.commit()
        if is_current:
            return


class Update:
    """Takes changes to records as they come, and redoes only what they touch.

    A new post with no artist column waits until the commit, when all the evidence on its names is
    in, so that it is stored and indexed once. Read posts through ``store`` or ``find_posts``.
    """

    def __init__(self, writer: Writer, farm: Farm | None = None) -> None:
        self.writer = writer
        self._farm = farm or Farm()
        self.state = migrate(writer)
        #: Hashes of the identities of the posts for which this write has found no artist.
        self.unattributed = pl.Series(dtype=pl.UInt64)
        self._write = self.state.write + 1
        self._starts = pl.Series(dtype=TIME)
        self._waiting = Spool()
        self._waiting_hashes = pl.Series(dtype=pl.UInt64)
        self._attribution: Attribution | None = None
        is_current = self.state.analysis in ("", analysis_fingerprint())
        self._is_outdated = writer.state.format < FORMAT or not is_current
        self._afresh = writer.needs_rebuild or self._is_outdated
        self._changed = self._afresh or not self.state.revision
        self._redrafting: Redrafting | None = None
        self._may_lag = True
        self._columns_in_doubt: set[str] = set()

    def close(self) -> None:
        if self._redrafting is not None:
            self._redrafting.close()
        self._waiting.close()
        if self._attribution is not None:
            self._attribution.close()

    def put_table(self, name: str, rows: pl.DataFrame) -> None:
        """Replace one of the tables that users fill."""
        if not rows.equals(before := self.writer.table(name)):
            self._documents()  # it must see the phrases as they were
            self.writer.put_table(name, rows)
            self._changed = True
            if name in _TABLES_OF_NAMES:
                self._attributing().register.note(name, before)

    def set_finding(self, finds_artists: bool | None = None, has_list: bool = False) -> None:
        """Artists are found as the user says, or else unless they have listed some."""
        before = self.state
        self.state = replace(
            before,
            finds_artists=before.finds_artists if finds_artists is None else finds_artists,
            has_list=before.has_list or has_list,
        )
        if self.state != before:
            self._changed = True
            self._attributing()

    @property
    def store(self) -> Store:
        """The records as this write has left them so far, waiting posts included."""
        self._store_waiting()
        return self.writer

    def find_posts(self, identities: pl.DataFrame) -> pl.DataFrame:
        """Like the ``store``'s, but posts go on waiting unless one of them is asked for."""
        if identities.select(IDENTITY).hash_rows().is_in(self._waiting_hashes.implode()).any():
            self._store_waiting()
        return self.writer.find_posts(identities)

    def holding(self, phrases: Sequence[str]) -> PostFilter:
        """Passes at least the posts that held any of ``phrases`` at the last commit."""
        return PostFilter(ids=None if self._afresh else self.writer.posts_holding(phrases))

    def put_posts(self, new: pl.DataFrame, changed: pl.DataFrame, old: pl.DataFrame) -> None:
        """Store ``new`` posts, and ``changed`` ones over ``old``."""
        if new.is_empty() and changed.is_empty():
            return
        self._changed = True
        self.state = replace(self.state, posts=self.state.posts + new.height)
        if not changed.is_empty():
            self._withdraw(old)
            same_text = old.select(*IDENTITY, "text", "spans")
            self._replace(
                self._counted(changed.join(same_text, on=[*IDENTITY, "text"], how="left"))
            )
        is_named = new["named"].list.len() > 0
        self._add(self._counted(new.filter(is_named)))
        if not is_named.all():
            self._hold(self._stamped(new.filter(~is_named)))

    def delete_posts(self, posts: pl.DataFrame) -> None:
        """Remove stored posts."""
        if not posts.is_empty():
            self._changed = True
            self._withdraw(posts)
            self.writer.delete_posts(posts.select(IDENTITY))
            self._columns_in_doubt.update(column_names(column_terms(posts["extra"])))
            self.state = replace(self.state, posts=self.state.posts - posts.height, has_traces=True)

    def put_plays(self, plays: pl.DataFrame, superseded: pl.DataFrame, added: int) -> None:
        """Store plays, of which ``added`` are new, and drop the ``superseded``."""
        if plays.height or superseded.height:
            self._changed = True
            self._note_plays(pl.concat([plays, superseded]))
            self.writer.put_plays(plays)
            self.writer.delete_plays(superseded.select("station", "id"))
            self.state = replace(self.state, plays=self.state.plays + added - superseded.height)

    def touch_posts(self, identities: pl.DataFrame) -> None:
        """Put stored posts in the feed of changes, so that they are annotated again."""
        posts = self.find_posts(identities)
        if not posts.is_empty():
            self._changed = True
            self.writer.replace_posts(self._indexable(self._stamped(posts)))

    def annotate(self, rows: pl.DataFrame, as_of: int) -> None:
        """Store annotations under their posts' identities, unless a later write has changed one."""
        stored = self.writer.find_posts(rows.select(IDENTITY)).filter(pl.col("changed") <= as_of)
        if not stored.is_empty():
            posts = stored.update(rows, on=IDENTITY, include_nulls=True)
            self.writer.replace_posts(self._indexable(posts))

    def bookmark(self, bookmarks: Mapping[str, str]) -> None:
        """Note how far each crawl has come."""
        self.state = replace(self.state, bookmarks={**self.state.bookmarks, **bookmarks})

    def erase(self) -> None:
        """Leave no trace of what this write takes out in any index or cache."""
        self.state = replace(self.state, has_traces=True)

    def catch_up(self) -> None:
        """Rewrite the whole documents that small writes have left as they were."""
        self._may_lag, self._changed = False, True

    def rebuild(self) -> None:
        """Derive everything from the records again."""
        self.state = replace(self.state, annotated={})
        self._afresh = self._changed = True

    def commit(self) -> None:
        is_erasure = self.state.has_traces
        if is_erasure:
            self.state = replace(self.state, erasure=uuid.uuid4().hex, has_traces=False)
        if self._changed or is_erasure:
            self._derive(is_erasure)
        self.writer.commit(replace(self.state, write=self._write))

    def _derive(self, is_erasure: bool) -> None:
        """Bring the artists of posts, the indexes and the feed of changes up to the records."""
        if self._afresh:
            self._reindex_posts(self._attribute_afresh())
        else:
            self._attribute()
        if gone := _unused_columns(self.writer, self._columns_in_doubt):
            self.state = replace(self.state, columns=sorted({*self.state.columns} - gone))
        self._documents().count()
        if self._attribution is not None:
            self._attribution.register.store_names()
        term_sets = self._documents().write(self._may_lag and not is_erasure)
        revision = uuid.uuid4().hex
        feed = with_changes(self.writer.table("changes"), self._write, revision, self._starts)
        self.writer.put_table("changes", feed)
        self.state = replace(
            self.state,
            revision=revision,
            erasure=self.state.erasure or uuid.uuid4().hex,
            analysis=analysis_fingerprint(),
            term_sets=term_sets,
            changed=self._write,
        )

    def _note_plays(self, plays: pl.DataFrame) -> None:
        """A corrected play changes the hour that it leaves as well."""
        moved = self.writer.find_plays(plays["id"])
        moved = moved.join(plays, ["station", "id"], "semi", nulls_equal=True)
        self._starts = pl.concat([self._starts, plays["start"], moved["start"]])

    def _stamped(self, posts: pl.DataFrame) -> pl.DataFrame:
        return conform(posts.with_columns(changed=self._write), STORED_POST)

    def _indexable(self, posts: pl.DataFrame) -> pl.DataFrame:
        posts = with_terms(posts, self.state.engine)
        names = {*self.state.columns, *column_names(posts["columns"])}
        self.state = replace(self.state, columns=sorted(names)[:_MOST_COLUMNS])
        return posts

    def _documents(self) -> Redrafting:
        """A write that only saves annotations has no need of the vocabulary."""
        if self._redrafting is None:
            before = None if self._afresh else Vocabulary(self.writer)
            self._redrafting = Redrafting(self.writer, before)
        return self._redrafting

    def _attributing(self) -> "Attribution":
        """A write that touches no post and no name needs none of the models."""
        from overheard.indexer.attribution import Attribution

        if self._attribution is None:
            self._attribution = Attribution(self.writer, self._write, self._afresh, self._farm)
        return self._attribution

    def _counted(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Posts that are to be stored now, with the artists that their column presumably means."""
        posts = _tagged(self._stamped(posts))
        self._attributing().count(posts)
        artists = self._attributing().presumption.artists(posts["named"])
        return self._indexable(posts.with_columns(artists))

    def _hold(self, posts: pl.DataFrame) -> None:
        posts = _tagged(posts)
        self._attributing().count(posts, is_stored=False)
        self._waiting_hashes.append(posts.select(IDENTITY).hash_rows())
        for part in by_text_size(posts):
            self._waiting.add(part)

    def _store_waiting(self) -> None:
        """They get their artists at the commit all the same, at the cost of a second write."""
        for posts in self._waiting:
            self._attributing().count(posts, -1, is_stored=False)
            self._add(self._counted(posts))
        self._waiting.clear()
        self._waiting_hashes = self._waiting_hashes.clear()

    def _add(self, posts: pl.DataFrame) -> None:
        if not posts.is_empty():
            self.writer.add_posts(posts)
            self._documents().add(posts)

    def _withdraw(self, posts: pl.DataFrame) -> None:
        if not self._afresh:
            self._attributing().count(posts, -1)
        self._documents().withdraw(posts)

    def _replace(self, posts: pl.DataFrame) -> None:
        if not posts.is_empty():
            self._documents().add(posts)
            self.writer.replace_posts(posts)

    def _attribute(self) -> None:
        """Give the waiting posts their artists, and mend those of the stored ones."""
        if self._attribution is None:
            return
        self._attribution.settle(self._waiting, self.state.is_finding)
        for stored in self._attribution.stale_posts():
            posts = self._noted(self._attribution.decided(stored))
            moved = posts["artists"] != stored["artists"]
            self._documents().withdraw(stored.filter(moved))
            is_stale = posts["attributions"].ne_missing(stored["attributions"]) | moved
            if is_stale.any():
                posts = self._indexable(self._stamped(posts.filter(is_stale)))
                self._documents().add(posts.filter(moved.filter(is_stale)))
                self.writer.replace_posts(posts)
        for posts in self._decided_waiting():
            self._add(self._indexable(posts))

    def _attribute_afresh(self) -> pl.DataFrame:
        """The annotations of all posts with no artist column, from the records and texts alone."""
        self._store_waiting()
        if self._attribution is not None:
            self._attribution.close()
        self._attribution, count = None, 0
        for posts in self.writer.posts(columns=[*IDENTITY, "named", "text", "spans"]):
            is_named = posts["named"].list.len() > 0
            self._attributing().count(posts.filter(is_named))
            self._hold(self._current(posts.filter(~is_named)))
            report("Finding names", count := count + posts.height, self.state.posts)
        self.state = replace(self.state, posts=count, plays=self.writer.plays().height)
        self._attributing().settle(self._waiting, self.state.is_finding)
        columns = [*IDENTITY, "spans", "attributions", "artists"]
        parts = (posts.select(columns) for posts in self._decided_waiting())
        return pl.concat([STORED_POST.to_frame().select(columns), *parts])

    def _decided_waiting(self) -> Iterator[pl.DataFrame]:
        return map(self._noted, self._attributing().decided_waiting(self._waiting))

    def _noted(self, posts: pl.DataFrame) -> pl.DataFrame:
        self.unattributed.append(
            posts.filter(pl.col("artists").list.len() == 0).select(IDENTITY).hash_rows()
        )
        return posts

    def _current(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Forget what another version's tagger made of the posts."""
        return posts.with_columns(spans=pl.lit(None, pl.String)) if self._is_outdated else posts

    def _reindex_posts(self, decided: pl.DataFrame) -> None:
        """Start every index anew, with the annotations that have been ``decided`` afresh."""
        self.state, done = replace(self.state, columns=[]), 0
        self._documents().restart()

        def prepare(posts: pl.DataFrame) -> pl.DataFrame:
            nonlocal done
            posts = self._attributing().from_columns(
                self._current(self._stamped(posts)).with_columns(posts["key"])
            )
            posts = self._indexable(posts.update(decided, on=IDENTITY))
            self._documents().add(posts)
            report("Indexing posts", done := done + posts.height, self.state.posts)
            return posts

        self.writer.reindex(prepare)


def with_terms(posts: pl.DataFrame, engine: str) -> pl.DataFrame:
    """Stored posts as this engine's ``Writer`` takes them."""
    posts = posts.with_columns(column_terms(posts["extra"]), terms=analyse(posts["text"]))
    return posts.with_columns(people(posts)) if engine == "cluster" else posts


def _unused_columns(store: Store, names: set[str]) -> set[str]:
    """Those of the user's columns that no post has. The first few posts mostly have them all."""
    for posts in store.posts(columns=["extra"]) if names else ():
        for some in posts.drop_nulls().iter_slices(1_000):
            if not (names := names - {*column_names(column_terms(some["extra"]))}):
                return names
    return names


def _tagged(posts: pl.DataFrame) -> pl.DataFrame:
    """Fill in the ``spans`` of the posts that have no artist column and have not been read."""
    is_unread = posts["spans"].is_null() & (posts["named"].list.len() == 0)
    if not is_unread.any():
        return posts
    from overheard.ner.finding.spans import with_spans

    return with_spans(posts, is_unread)
