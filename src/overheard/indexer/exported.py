"""An export holds what was worked out for each post, but not what it was worked out from."""

import polars as pl

from overheard.records import IDENTITY
from overheard.storage.interface import Store
from overheard.text.names import name_key


def with_exported_artists(posts: pl.DataFrame, stored: pl.DataFrame, store: Store) -> pl.DataFrame:
    """Give new posts that name no artist the artists that the export lists for them.

    That is not needed where they will be found again: where the collection lists each of them, or
    the text spells each out and other posts name them.
    """
    unnamed = (
        posts.with_row_index("row")
        .filter(pl.col("named").list.len() == 0, pl.col("artists").list.len() > 0)
        .join(stored, on=IDENTITY, how="anti")
    )
    if unnamed.is_empty():
        return posts
    pairs = unnamed.select("row", "text", "artists").explode("artists")
    keys = name_key(pairs["artists"])
    is_listed = keys.is_in(name_key(store.table("artists")["artist"]).implode())
    is_named = keys.is_in(name_key(posts["named"].explode().drop_nulls().unique()).implode())
    is_spelt = pairs.select(pl.col("text").str.contains(pl.col("artists"), literal=True))["text"]
    lost = pairs["row"].filter(~(is_listed | (is_named & is_spelt)))
    is_lost = pl.int_range(pl.len(), dtype=pl.UInt32).is_in(lost.implode())
    artists = pl.col("artists").list.unique().list.sort()
    return posts.with_columns(named=pl.when(is_lost).then(artists).otherwise("named"))


def without_parents_titles(posts: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Drop a ``context`` that only repeats the post's parent, lest it outlive that post."""
    if posts.filter(pl.col("parent").is_not_null(), pl.col("context").is_not_null()).is_empty():
        return posts
    parents = posts.select(
        "source", parent="id", parent_text=pl.coalesce("context", "text")
    ).unique(["source", "parent"])
    known = stored.filter(pl.col("context").is_null()).select(*IDENTITY, "parent_title")
    context = pl.col("context")
    is_copied = (context == pl.col("parent_title")) | pl.col("parent_text").str.starts_with(context)
    return (
        posts.join(parents, ["source", "parent"], "left", maintain_order="left")
        .join(known, IDENTITY, "left", maintain_order="left")
        .with_columns(pl.when(~is_copied.fill_null(False)).then(context))
        .select(posts.columns)
    )
