"""What an embedded collection asks of a search library: Tantivy or Lucene."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

import polars as pl

from overheard.storage.interface import Documents, PostFilter, Query

#: The index of posts. No term set can have this name.
POSTS = "_posts"


class IndexReader(Protocol):
    """Opens all its files at once, since a later write deletes their folder. Threads share it."""

    def __init__(self, folder: Path) -> None: ...

    def frequencies(self, phrase: str) -> dict[int, int]:
        """How often a phrase of several words occurs, by the key of each post that has it."""

    def search_posts(self, query: Query, where: PostFilter, limit: int | None) -> dict[int, float]:
        """The scores by key of the best ``limit`` posts, and of all that tie with the last."""

    def count_posts(self, query: Query, where: PostFilter) -> int:
        """Here and in a search, a query may have no clause if ``where`` tests something."""


class IndexWriter(Protocol):
    """Works in a folder that no reader sees, whose files it may add or delete but never alter."""

    def __init__(self, folder: Path) -> None: ...

    def add_posts(self, posts: pl.DataFrame) -> None:
        """Index ``key``, ``terms``, ``created_at`` and the ``facet_terms``."""

    def delete_posts(self, keys: Sequence[int]) -> None: ...

    def flush(self) -> None:
        """Start writing out the posts given so far, while the caller does something else."""

    def commit(self, term_sets: Sequence[str], is_erasure: bool) -> None:
        """Finish all writing, leaving an index for each of ``term_sets`` if it keeps any.

        After an erasure, no file holds a term of any deleted post or of an earlier version.
        """

    def abandon(self) -> None:
        """Stop writing; the folder is about to be deleted."""


@runtime_checkable
class DocumentWriter(Protocol):
    """An ``IndexWriter`` that also keeps an index for each term set, for other programs to read."""

    def delete_documents(self, term_set: str, artists: Sequence[str]) -> None: ...

    def add_documents(self, term_set: str, documents: Documents) -> None: ...
