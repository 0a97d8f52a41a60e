"""What a change to a catalogue can touch.

Naming a post looks up a few keys, and gives the same names for as long as those keys hold the same
rows. So each post keeps its *lookups*, and a catalogue gives a *digest* of the rows under each key.
"""

from collections.abc import Iterable

import polars as pl

DIGEST = pl.Schema({"lookup": pl.UInt32(), "digest": pl.UInt32()})


def lookup(key: pl.Expr) -> pl.Expr:
    """A short hash of a key. Two keys that share one only make more posts be named again."""
    return _short_hash(key).alias("lookup")


def digests(rows: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    """A digest of each row, under the lookup of its ``key``."""
    return rows.select(lookup(key), digest=_short_hash(pl.struct(pl.all())))


def summed(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """One digest for each lookup, whatever the order of the rows. The sums wrap around."""
    return pl.concat([DIGEST.to_frame(), *parts]).group_by("lookup").sum().sort("lookup")


def _short_hash(values: pl.Expr) -> pl.Expr:
    return values.hash().cast(pl.UInt32, wrap_numerical=True)
