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
        self.posts_of: dict[str, int] = dict(store.table("documents").iter_rows())
        self.tags = with_formal_names(store.table("tags"), self.roster).unique(
            ["artist", "tag"], keep="first", maintain_order=True
        )
        self._own_terms = store.table("terms")

    @cached_property
    def phrase_sets(self) -> dict[str, Phrases]:
        return phrase_sets(self.roster.artists, list(self.posts_of), self.tags, self._own_terms)
