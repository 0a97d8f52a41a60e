"""The one pass over the posts that gives ``evidence.py`` its counts."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse

from overheard.artists.descriptions import Descriptions
from overheard.artists.forms import PRONOUNS, SHE
from overheard.artists.postings import EVERY_POST_TERM, PARTS, Count, packed
from overheard.artists.repeats import without_repeats
from overheard.artists.tokens import Ints
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import DICTIONARY
from overheard.storage.matrix import TermMatrix
from overheard.threads import in_threads

#: Some posts about anyone say "she", of a lyric or a friend: this many, and this share.
_STRAY_SHE, _STRAY_SHARE = 1.5, 0.02
_POSTS_AT_ONCE = 50_000


def count_evidence(snapshot: Snapshot, term_sets: Sequence[str]) -> dict[Count, pl.DataFrame]:
    """Both counts in some term sets, as ``Postings`` reads them."""
    sums: dict[tuple[Count, str], list[TermMatrix]] = defaultdict(list)
    for batch in without_repeats(snapshot):
        slices = list(batch.iter_slices(_POSTS_AT_ONCE))
        for counted in in_threads(lambda posts: _count(snapshot, posts, term_sets), slices):
            for key, matrix in counted.items():
                sums[key].append(matrix)
        for parts in sums.values():
            if len(parts) > 8:  # adding up as we go bounds the memory
                parts[:] = [TermMatrix.add_up(parts, snapshot.artists)]

    def total(count: Count, name: str) -> TermMatrix:
        return TermMatrix.add_up(sums[count, name], snapshot.artists)

    def frame(count: Count) -> pl.DataFrame:
        matrices = {name: total(count, name) for name in (EVERY_POST_TERM, *term_sets)}
        if DICTIONARY in matrices:
            posts = matrices[EVERY_POST_TERM].counts.sum(axis=1)
            matrices[DICTIONARY] = _without_pronouns(matrices[DICTIONARY], posts)
        return packed(snapshot, matrices)

    return {"used": frame("used"), "said": frame("said")}


def _count(
    snapshot: Snapshot, posts: pl.DataFrame, term_sets: Sequence[str]
) -> dict[tuple[Count, str], TermMatrix]:
    read, artists = Descriptions(snapshot, posts), pl.col("artists")
    about = posts.select(artists.list.set_difference(pl.col("repeats").fill_null([])))
    about = about.with_row_index("post").explode("artists").drop_nulls()
    rows = about["artists"].cast(pl.Enum(snapshot.artists)).to_physical().to_numpy()
    post = about["post"].to_numpy()

    def by_artist(shares: np.ndarray) -> sparse.csr_array:
        parts = np.ceil(PARTS * shares).astype(np.int64)[post]
        return sparse.csr_array((parts, (rows, post)), shape=(len(snapshot.artists), posts.height))

    # A post that lists many artists says less of how alike any two are.
    sharers = posts["artists"].list.len().to_numpy()
    weights = {"used": by_artist(sharers**-0.25), "said": by_artist(read.shares)}

    def holders(weights: sparse.csr_array, terms: pl.Series, post: Ints, term: Ints) -> TermMatrix:
        starts = np.searchsorted(post, np.arange(posts.height + 1))
        held = sparse.csr_array(
            (np.ones(len(post), bool), term, starts), (posts.height, len(terms))
        )
        held.sum_duplicates()
        return TermMatrix((weights @ held).tocsc().tocsr(), snapshot.artists, terms)

    every = pl.Series([EVERY_POST_TERM]), np.arange(posts.height), np.zeros(posts.height, int)
    counted: dict[tuple[Count, str], TermMatrix] = {
        ("used", EVERY_POST_TERM): holders(by_artist(np.ones(posts.height)), *every),
        ("said", EVERY_POST_TERM): holders(weights["said"], *every),
    }
    for name in term_sets:
        terms, places, columns, is_said = read.uses(name)
        counted["used", name] = holders(weights["used"], terms, places, columns)
        counted["said", name] = holders(weights["said"], terms, places[is_said], columns[is_said])
    return counted


def _without_pronouns(matrix: TermMatrix, posts: np.ndarray) -> TermMatrix:
    """Put ``SHE`` in the place of the pronouns, for the artists mostly spoken of as a woman."""
    signs = matrix.terms.replace_strict(PRONOUNS, default=0, return_dtype=pl.Int64).to_numpy()
    surplus = matrix.counts @ signs - _STRAY_SHE * PARTS - _STRAY_SHARE * posts
    women = sparse.csr_array(surplus.clip(0).astype(np.int64)[:, None])
    others = matrix.counts[:, signs == 0], matrix.artists, matrix.terms.filter(signs == 0)
    she = TermMatrix(women, matrix.artists, pl.Series("term", [SHE]))
    return TermMatrix.add_up([TermMatrix(*others), she], matrix.artists)
