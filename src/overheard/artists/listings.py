"""What a collection holds."""

import polars as pl

from overheard.indexer.snapshot import Snapshot
from overheard.records import ARTIST, conform


def info(snapshot: Snapshot) -> pl.DataFrame:
    """One row of counts."""
    state = snapshot.state
    row = {
        "engine": state.engine,
        "posts": state.posts,
        "artists": snapshot.table("documents").height,
        "plays": state.plays,
        "term_sets": state.term_sets,
        "format": state.format,
    }
    return pl.DataFrame([row])


def artists(snapshot: Snapshot, n: int | None = None) -> pl.DataFrame:
    """Every known artist by name, or the ``n`` with most posts, with what is listed about them."""
    listed = (
        snapshot.table("artists")
        .group_by("artist")
        .agg(pl.col("genre", "mbid").drop_nulls().first(), pl.col("aliases").explode().drop_nulls())
    )
    known = snapshot.vocabulary.roster.origins
    rows = conform(known.join(listed, on="artist", how="left", maintain_order="left"), ARTIST)
    rows = rows.join(snapshot.table("documents"), on="artist", how="left", maintain_order="left")
    rows = rows.with_columns(pl.col("posts").fill_null(0), known["origin"])
    return rows if n is None else rows.sort("posts", descending=True, maintain_order=True).head(n)
