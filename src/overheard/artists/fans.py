"""Which artists are posted about by the same people."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from overheard.artists.pairs import dot_products
from overheard.artists.ranking import Ranked, best_in_rows, in_blocks
from overheard.artists.rows import rows_of
from overheard.artists.weighting import inverse, scale_rows
from overheard.errors import InputError
from overheard.indexer.slices import value_key
from overheard.indexer.snapshot import Snapshot
from overheard.messages import counted
from overheard.records import NAMES

#: So many shared authors halve a score, since one or two may be chance.
_FEW_AUTHORS = 2


def authors_of(snapshot: Snapshot) -> sparse.csr_array:
    """A row for each artist, with a 1 for each author of a post about it."""

    def numbered() -> pl.DataFrame:
        pairs = snapshot.reader.count_posts(["artists", "source", "author"])
        author = pl.struct("source", pl.lit(value_key(pairs["author"]))).rank("dense") - 1
        return (
            pairs.select(rows_of(snapshot, pairs["artists"]), author=author).drop_nulls().unique()
        )

    def load() -> sparse.csr_array:
        rows, authors = (column.to_numpy() for column in snapshot.cached("fans", numbered))
        shape = len(snapshot.artists), int(authors.max(initial=0)) + 1
        return sparse.csr_array((np.ones(len(rows)), (rows, authors)), shape)

    return snapshot.memo("fans", load)


def nearest_by_fans(
    snapshot: Snapshot, rows: NDArray[Any], k: int, among: NDArray[np.bool_] | None = None
) -> Ranked:
    """The ``k`` artists that share most authors with each of the sorted ``rows``.

    An author has one vote for each of their artists, which is split among their other artists, so
    someone who posts about everyone says little. What fame alone would give a pair is taken off
    its votes, and the rest is divided by the geometric mean of all the votes that each has.
    """
    fans = authors_of(snapshot)
    if not fans.nnz:
        raise InputError(
            "No post about an artist has an author, so there are no fans to compare. "
            "Ingest posts with an author column, or use the default method."
        )
    by_author = fans.T.tocsr()
    others = np.diff(by_author.indptr) - 1
    votes = fans @ (others > 0).astype(float)
    split = scale_rows(by_author, inverse(others))

    def search(block: NDArray[Any]) -> Ranked:
        own = fans[block]
        shared, pairs = (own @ by_author).sorted_indices(), (own @ split).tocoo()
        one, other = block[pairs.row], pairs.col
        both = votes[one] * votes[other]
        excess = (pairs.data - both / votes.sum()) * inverse(np.sqrt(both))
        authors = shared[pairs.row, other] if pairs.nnz else np.empty(0)
        scores = excess * authors / (authors + _FEW_AUTHORS) * (one != other)
        scores = scores if among is None else scores * among[other]
        top = best_in_rows(sparse.csr_array((scores, pairs.coords), pairs.shape), k)
        return top._replace(rows=block[top.rows])

    return Ranked.joined(list(map(search, in_blocks(rows, len(snapshot.artists)))))


def shared_authors(snapshot: Snapshot, pairs: Ranked) -> pl.Series:
    """For each pair, how many authors it shares, as its one reason."""
    fans = authors_of(snapshot)
    counts = dot_products(fans, pairs.rows, pairs.columns).astype(int).tolist()
    return pl.Series([[counted(count, "shared author")] for count in counts], dtype=NAMES)
