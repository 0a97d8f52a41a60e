"""Posts written without the lease, which nobody sees until a write adopts them.

A patch marks a post as retired only if nobody else has. The holder of the lease may overwrite that
mark, and first abandons the patch. So a patch that is still open is whole, and can be adopted.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial

import polars as pl

from overheard.errors import UnavailableError
from overheard.storage.cluster.board import KEPT_SECONDS
from overheard.storage.cluster.bulk import Bulk
from overheard.storage.cluster.connection import Connection, MissingIndexError
from overheard.storage.cluster.head import Head, current_head, swap_head
from overheard.storage.cluster.indexes import refresh
from overheard.storage.cluster.layout import POSTS, check_keywords
from overheard.storage.cluster.paging import pages, search
from overheard.storage.cluster.queries import all_of, any_of, either, lacks, within
from overheard.storage.cluster.rows import VERSION, as_documents, digests, first_key


class _AbandonedError(Exception):
    """The patch will never be adopted, so the rest of it need not be written."""


@contextmanager
def patching(connection: Connection, known: Head) -> Iterator["ClusterPatch"]:
    """A patch that meets another write is abandoned in silence: its work is then done again."""

    def begun(head: Head) -> Head:
        patch = head.last_patch - 1, time.time() + KEPT_SECONDS
        return replace(head, last_patch=patch[0], patches=[*head.patches, patch])

    head, is_whole = _change(connection, known, begun), False
    try:
        with closing(ClusterPatch(connection, head)) as patch:
            yield patch
        is_whole = patch.is_whole
    finally:
        if not is_whole:
            with suppress(UnavailableError):
                _change(connection, head, lambda latest: latest.abandoning([head.last_patch]))


class ClusterPatch:
    def __init__(self, connection: Connection, head: Head) -> None:
        self.number = head.last_patch
        self.is_whole = True
        self._connection, self._head, self._index = connection, head, head.index(POSTS)
        self._next_key = first_key(self.number)
        self._bulk = Bulk(connection, self._check)

    def add_posts(self, posts: pl.DataFrame) -> pl.DataFrame:
        posts = self._keyed(posts)
        with self._writing():
            self._add(posts)
        return posts.select(
            digests(posts), pl.lit(self.number, pl.Int64).alias("patch"), "key", "changed"
        )

    def replace_posts(self, posts: pl.DataFrame) -> None:
        is_free = either(lacks("retired"), any_of("retired", self._head.abandoned))
        # A rebuild keeps the keys, but marks every post as changed.
        is_same = within("changed", until=posts.select(pl.max("changed")).item() + 1)
        wanted = all_of(any_of("key", posts["key"].to_list()), is_free, is_same)
        with self._writing():
            fetch = partial(search, self._connection, self._index, wanted=VERSION)
            found = pl.concat(pages(wanted, fetch))
            if found.height < posts.height:
                raise _AbandonedError
            self._bulk.retire(self._index, found, self.number, _give_up)
            self._add(self._keyed(posts))
            self._bulk.drain()
            refresh(self._connection, [self._index])  # or the commit would, while others wait

    def close(self) -> None:
        self._bulk.close()

    def _keyed(self, posts: pl.DataFrame) -> pl.DataFrame:
        first, self._next_key = self._next_key, self._next_key + posts.height
        return posts.with_columns(key=pl.int_range(first, self._next_key))

    def _add(self, posts: pl.DataFrame) -> None:
        check_keywords(posts)
        self._bulk.add(self._index, as_documents(posts).with_columns(written=self.number), _give_up)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
            self._bulk.drain()
        except (_AbandonedError, MissingIndexError):  # a rebuild has deleted the index
            self.is_whole = False

    def _check(self) -> None:
        """A write to an index that has been deleted would make it anew."""
        if self.number not in current_head(self._connection, self._head).head.open_patches:
            raise _AbandonedError


def _give_up(row: int, reason: str) -> None:
    raise _AbandonedError


def _change(connection: Connection, known: Head, changed: Callable[[Head], Head]) -> Head:
    while True:
        stored = current_head(connection, known)
        if swap_head(connection, head := changed(stored.head), stored):
            return head
