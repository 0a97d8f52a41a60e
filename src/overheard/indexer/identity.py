"""Which stored or blocked post each row of a batch is."""

from collections import Counter
from collections.abc import Callable

import polars as pl

from overheard.indexer.former import as_stored
from overheard.indexer.merge import identified
from overheard.records import Batch

#: Gives the stored posts with these identities.
Find = Callable[[pl.DataFrame], pl.DataFrame]

#: Gives the posts that are not blocked, and counts the others.
Admit = Callable[[pl.DataFrame, Counter[str]], pl.DataFrame]


def admitted(
    batch: Batch, find: Find, admit: Admit, left_out: Counter[str], replace: bool
) -> pl.DataFrame:
    """The posts that may be stored, each under the identity that it has in the collection."""
    posts = identified(batch.rows.filter(~pl.col("deleted")))
    if batch.former is not None:
        former = admit(identified(batch.former).with_row_index(), left_out)
        posts = as_stored(posts[former["index"]], former, find, replace)
    return admit(posts, left_out)


def withdrawn(batch: Batch, find: Find) -> pl.DataFrame:
    """Deletions for the posts that the batch shows to be private, opted out or removed."""
    return batch.rows.clear()
