"""Gather posts into one virtual document per artist, in bounded memory."""

import secrets
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cache, partial
from itertools import groupby
from operator import itemgetter

import numpy as np
import polars as pl

from overheard.indexer.counting import count_terms
from overheard.records import ALL_TERMS
from overheard.storage.interface import Documents
from overheard.storage.matrix import TermMatrix
from overheard.text.phrases import BETWEEN_POSTS, Phrases

#: A part ends, between posts, once it has this much text. Cutting a post out rewrites its part.
PART_BYTES = 250_000
BATCH_BYTES = 40_000_000

#: An artist, and the terms of some of their posts.
_Piece = tuple[str, str]


class PendingPosts:
    """Analysed posts sorted by artist, waiting in a temporary file that has no name."""

    def __init__(self) -> None:
        self.posts: Counter[str] = Counter()
        self._pieces = sqlite3.connect("")
        self._pieces.executescript(
            """
            PRAGMA journal_mode = OFF;
            PRAGMA cache_size = -64000;
            CREATE TABLE pieces (artist TEXT, terms TEXT);
            CREATE INDEX by_artist ON pieces (artist);
            """
        )

    def add(self, posts: pl.DataFrame) -> None:
        """Add each post's ``terms`` to those of its ``artists``."""
        # A post is copied for each of its artists, and a long one can have thousands.
        copied = pl.col("terms").str.len_bytes().cast(pl.Int64) * pl.col("artists").list.len()
        batch = (copied.fill_null(0).cum_sum() // BATCH_BYTES).alias("batch")
        for _, some in posts.select("terms", "artists").group_by(batch, maintain_order=True):
            self._add(some)

    def _add(self, posts: pl.DataFrame) -> None:
        pieces = (
            posts.select("terms", artist="artists")
            .explode("artist")
            .drop_nulls("artist")
            .with_columns(filled=pl.col("terms").str.len_bytes().cum_sum().over("artist"))
            .group_by("artist", pl.col("filled") // PART_BYTES)
            .agg(pl.col("terms").str.join(BETWEEN_POSTS), posts=pl.len())
        )
        rows = pieces.select("artist", "terms").iter_rows()
        self._pieces.executemany("INSERT INTO pieces VALUES (?, ?)", rows)
        for artist, count in pieces.select("artist", "posts").iter_rows():
            self.posts[artist] += count

    def discard(self, artists: Collection[str]) -> None:
        """Drop what has been added for these artists."""
        held = [(artist,) for artist in artists if self.posts.pop(artist, None) is not None]
        self._pieces.executemany("DELETE FROM pieces WHERE artist = ?", held)

    def batches(self) -> Iterator[pl.DataFrame]:
        """The ``all_terms`` documents as rows of ``artist`` and ``terms``, one for each part."""
        schema = {"artist": pl.String, "terms": pl.String}
        for rows in _runs(self._parts(), BATCH_BYTES):
            yield pl.DataFrame(rows, schema=schema, orient="row")

    def close(self) -> None:
        self._pieces.close()

    def _parts(self) -> Iterator[_Piece]:
        pieces = self._pieces.execute("SELECT artist, terms FROM pieces ORDER BY artist")
        for artist, own in groupby(pieces, key=itemgetter(0)):
            for run in _runs(own, PART_BYTES):
                yield artist, BETWEEN_POSTS.join(terms for _, terms in run)


def _runs(rows: Iterator[_Piece], size: int) -> Iterator[list[_Piece]]:
    """Cut rows into runs that end once their text has reached ``size``."""
    run, filled = [], 0
    for row in rows:
        run.append(row)
        filled += len(row[1])
        if filled >= size:
            yield run
            run, filled = [], 0
    if run:
        yield run


def in_every_term_set(
    rows: pl.DataFrame, phrase_sets: Mapping[str, Phrases]
) -> dict[str, Documents]:
    """Turn a batch of ``all_terms`` parts into the parts of each term set."""
    rows = rows.with_columns(part=pl.int_range(pl.len()) + secrets.randbits(62))
    counted = cache(lambda: count_terms(rows, phrase_sets))

    def counts(name: str) -> TermMatrix:
        return counted()[name]

    def spelt(name: str) -> pl.DataFrame:
        return rows if name == ALL_TERMS else rows.with_columns(terms=_spelt_out(counts(name)))

    return {
        name: Documents(partial(spelt, name), partial(counts, name))
        for name in (ALL_TERMS, *phrase_sets)
    }


def _spelt_out(matrix: TermMatrix) -> pl.Series:
    """Each row's phrases as single tokens, each as often as it occurs."""
    counts = matrix.counts
    tokens = np.array(matrix.terms.str.replace_all(" ", "_").to_list(), dtype=object)
    uses = tokens[np.repeat(counts.indices, counts.data)].tolist()
    ends = np.cumsum(counts.sum(axis=1)).tolist()
    return pl.Series([" ".join(uses[a:b]) for a, b in zip([0, *ends], ends, strict=False)])
