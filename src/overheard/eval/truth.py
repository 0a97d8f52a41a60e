"""Ground truth, matched to the artists that have posts in a collection."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from overheard.artists.ranking import best
from overheard.artists.tag_hierarchy import tag_key
from overheard.artists.weighting import inverse
from overheard.errors import InputError
from overheard.indexer.snapshot import Snapshot
from overheard.records import Batch
from overheard.sources import ReadOptions, Source
from overheard.sources.ground_truth import read_genres, read_similar, read_true_tags
from overheard.sources.hetrec import HetRec
from overheard.text.analysis import analyse

#: Similar artists from listening: each needs this many listeners, and a pair this many in common.
_LISTENERS, _SHARED_LISTENERS = 15, 3


@dataclass
class Truth:
    """Reads files, or else the collection's own tables. ``notes`` says what was left out."""

    snapshot: Snapshot
    options: ReadOptions
    notes: list[str] = field(default_factory=list)

    def genres(self, source: Source | None) -> pl.DataFrame:
        """``row`` and ``genre``, in the order of the rows."""
        if source is None:
            rows = self.with_rows(self.snapshot.table("artists").drop_nulls("genre"))
        else:
            rows = self._matched(read_genres(source, self.options))
        # "Hip-Hop" and "hip hop" are one genre.
        rows = rows.with_columns(key=tag_key(rows["genre"]))
        rows = rows.with_columns(pl.col("genre").min().over("key")).unique(["row", "key"])
        twice = rows.filter(pl.col("row").is_duplicated()).sort("row", "genre")
        if not twice.is_empty():
            raise InputError(
                f"{source}: {twice['artist'][0]!r} has the genres {twice['genre'][0]!r} and "
                f"{twice['genre'][1]!r}. Keep one genre for each artist."
            )
        return rows.select("row", "genre").sort("row")

    def similar(self, source: Source) -> pl.DataFrame:
        """``row`` and ``column``: the second artist is similar to the first."""
        if hetrec := HetRec.at(source, self.options):
            return self._co_listened(self._matched(Batch(hetrec.listeners(), str(source), "")))
        pairs = self._matched(read_similar(source, self.options))
        pairs = pairs.select("row", column=self.rows_of(pairs["similar"]))
        return pairs.filter(pl.col("row") != pl.col("column")).unique()

    def tags(self, source: Source | None) -> pl.DataFrame:
        """``artist``, ``row``, ``tag``, ``key`` and ``rank``, with one row for all spellings."""
        if source is None:
            rows = self.with_rows(self.snapshot.table("tags").drop_nulls("artist"))
        else:
            rows = self._matched(read_true_tags(source, self.options))
        return (
            rows.select("row", "tag", artist=self._names(rows["row"]), key=tag_key(rows["tag"]))
            .unique(["row", "key"], keep="first", maintain_order=True)
            .with_columns(rank=pl.int_range(1, pl.len() + 1).over("row"))
        )

    def formal_names(self, names: pl.Series) -> pl.Series:
        """The artist with posts that each name means, or null."""
        return self._names(self.rows_of(names))

    def _names(self, rows: pl.Series) -> pl.Series:
        return pl.Series(self.snapshot.artists, dtype=pl.String).gather(rows)

    def rows_of(self, names: pl.Series) -> pl.Series:
        """The row of each name, or null. Punctuation may differ where that leaves one artist."""
        roster, written = self.snapshot.vocabulary.roster, names.unique()
        forms = roster.forms.select("terms", "artist").unique().unique("terms", keep="none")
        loosely = analyse(written).replace_strict(
            forms["terms"], forms["artist"], default=None, return_dtype=pl.String
        )
        rows = [
            self.snapshot.rows.get(exact or loose)
            for exact, loose in zip(roster.resolve(written), loosely, strict=True)
        ]
        return names.replace_strict(written, rows, return_dtype=pl.Int64).cast(pl.Int64)

    def with_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add the ``row`` of each ``artist``, and drop those that have no posts."""
        return rows.with_columns(row=self.rows_of(rows["artist"])).drop_nulls("row")

    def _matched(self, batch: Batch) -> pl.DataFrame:
        rows = self.with_rows(batch.rows)
        if rows.is_empty():
            raise InputError(
                f"{batch.origin}: names no artist that has posts in the collection. "
                "Check the file and --collection."
            )
        listed, kept = batch.rows["artist"].n_unique(), rows["artist"].n_unique()
        if kept < listed:
            self.notes.append(
                f"{batch.origin}: {listed - kept:,} of {listed:,} artists have no posts here and "
                "are left out."
            )
        self.notes += batch.bad_rows
        return rows

    def _co_listened(self, listening: pl.DataFrame) -> pl.DataFrame:
        """Each artist's ten nearest by the cosine of their sets of listeners."""
        pairs = listening.select("row", pl.col("user").rank("dense")).unique()
        pairs = pairs.filter(pl.len().over("row") >= _LISTENERS)
        count = len(self.snapshot.artists)
        heard = sparse.csr_array(
            (np.ones(pairs.height), (pairs["row"], pairs["user"])),
            shape=(count, listening.height + 1),
        )
        scale = inverse(np.sqrt(heard.sum(axis=1)))

        def cosines(rows: NDArray[Any]) -> NDArray[Any]:
            shared: NDArray[Any] = (heard[rows] @ heard.T).toarray()
            shared[np.arange(len(rows)), rows] = 0
            return np.where(shared >= _SHARED_LISTENERS, shared * scale * scale[rows, None], 0)

        top = best(cosines, np.flatnonzero(scale), count, 10, "Comparing listeners")
        return pl.DataFrame({"row": top.rows, "column": top.columns})
