"""The small tables of a collection, and what follows from them: the roster and the term sets."""

from functools import cached_property

import polars as pl

from overheard.indexer.term_sets import phrase_sets
from overheard.storage.interface import Store
from overheard.text.phrases import Phrases
from overheard.text.roster import Roster


def with_formal_names(rows: pl.DataFrame, roster: Roster) -> pl.DataFrame:
    """Respell the ``artist`` column of a table as the collection spells each artist."""
    written = rows["artist"].drop_nulls()
    written = written.filter(~written.is_in(roster.names["artist"].implode())).unique()
    formal = pl.col("artist").replace(written, roster.resolve(written).fill_null(written))
    return rows.with_columns(formal) if len(written) else rows


class Vocabulary:
    """The roster and the phrase sets that a store's tables give at this moment."""

    def __init__(self, store: Store) -> None:
        self.roster = Roster(store.table("names"))
        self._documents, self._tags, self._own_terms = map(
            store.table, ["documents", "tags", "terms"]
        )

    @cached_property
    def posts_of(self) -> dict[str, int]:
        return dict(self._documents.iter_rows())

    @cached_property
    def tags(self) -> pl.DataFrame:
        tags = with_formal_names(self._tags, self.roster) if self._tags.height else self._tags
        return tags.unique(["artist", "tag"], keep="first", maintain_order=True)

    @cached_property
    def phrase_sets(self) -> dict[str, Phrases]:
        known = self.roster.names["artist"]
        return phrase_sets(known, self._documents["artist"], self.tags, self._own_terms)
