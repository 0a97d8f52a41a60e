"""The tags that a user has given artists, weighted by their rank."""

import polars as pl

from overheard.artists.tag_hierarchy import tag_key
from overheard.indexer.snapshot import Snapshot

_TAGS_PER_ARTIST = 30


def ballots(snapshot: Snapshot, known: pl.DataFrame) -> pl.DataFrame:
    """The strongest known tags of each artist with posts (``row``); the tenth weighs about half."""
    rows = pl.Series("artist", snapshot.artists, pl.String).to_frame().with_row_index("row")
    place = pl.int_range(pl.len()).over("row")
    return (
        known.with_columns(key=tag_key(known["tag"]), tag=pl.col("tag").str.to_lowercase())
        .join(rows, on="artist", maintain_order="left")
        .unique(["row", "key"], keep="first", maintain_order=True)
        .with_columns(weight=1 / (1 + (place / 10) ** 2))
        .filter(place < _TAGS_PER_ARTIST)
    )
