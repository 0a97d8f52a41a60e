"""What a change to a catalogue can touch.

Naming a post looks up a few keys, and gives the same names for as long as those keys hold the same
rows. So each post keeps its *lookups*, and a catalogue gives a *digest* of the rows under each key.
"""

from collections.abc import Iterable

import polars as pl

#: Few enough that comparing all their digests is quick, however large the catalogue.
_LOOKUPS = 2**18

DIGEST = pl.Schema({"lookup": pl.UInt32(), "digest": pl.UInt32()})


def lookup(key: pl.Expr) -> pl.Expr:
    """A short hash of a key. Two keys that share one only make more posts be named again."""
    return (_short_hash(key) % _LOOKUPS).alias("lookup")


def digests(rows: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    """A digest of each row, under the lookup of its ``key``."""
    return rows.select(lookup(key), digest=_short_hash(pl.struct(pl.all())))


def summed(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """One digest for each lookup, whatever the order of the rows. The sums wrap around."""
    sums = pl.concat([DIGEST.to_frame(), *parts]).group_by("lookup").sum()
    return sums.filter(pl.col("digest") != 0).sort("lookup")


def negated(rows: pl.DataFrame) -> pl.DataFrame:
    """What takes these digests out of a sum."""
    return rows.with_columns(digest=pl.lit(0, pl.UInt32) - pl.col("digest"))


def _short_hash(values: pl.Expr) -> pl.Expr:
    return values.hash().cast(pl.UInt32, wrap_numerical=True)
