"""Delete stored posts, and whatever else the records hold of them or of their authors."""

from collections.abc import Iterable, Iterator
from itertools import chain

import polars as pl

from overheard.indexer.erasing.authors import (
    as_request,
    held_keys,
    in_any_source,
    posts_of,
    sought_keys,
)
from overheard.indexer.update import Update
from overheard.records import IDENTITY, POST, conform
from overheard.storage.interface import TABLES, Store

#: How many whole posts are held in memory at once.
CHUNK = 100_000

#: The tables whose rows may each be about one post.
_ABOUT_POSTS = [name for name, columns in TABLES.items() if "post_id" in columns]


def identities_in(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The ``source`` and ``id`` of all the posts in some batches."""
    return pl.concat(batch.select(IDENTITY) for batch in chain([POST.to_frame()], batches))


def stored_posts(store: Store, identities: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Batches of the stored posts that have these identities, with any further columns given."""
    for chunk in identities.iter_slices(CHUNK):
        yield store.find_posts(chunk.select(IDENTITY)).join(chunk, on=IDENTITY)


def shown_posts(store: Store, identities: pl.DataFrame) -> pl.DataFrame:
    """Enough of each post for a user to know it, oldest first."""
    batches = chain([POST.to_frame()], stored_posts(store, identities))
    posts = pl.concat(batch.select(*IDENTITY, "created_at", "author", "text") for batch in batches)
    return posts.sort("created_at", *IDENTITY)


def delete_posts(update: Update, posts: pl.DataFrame) -> None:
    """Delete stored posts, and the corrections and reviews that are about them."""
    update.delete_posts(posts)
    gone = posts.select("source", post_id="id")
    for table in _ABOUT_POSTS:
        rows = update.writer.table(table)
        update.put_table(table, rows.join(gone, gone.columns, "anti", maintain_order="left"))


def delete_corrections_naming(update: Update, keys: pl.DataFrame) -> None:
    """Delete the corrections that name the people with these keys, whose posts have gone.

    One stays while it has work to do: for an account that has posts in another source, or for an
    artist of the same name whom the list or some post still names.
    """
    corrections = update.writer.table("corrections")
    names = (
        corrections.filter(pl.col("post_id").is_null())
        .unpivot(["subject", "value"], index=["number", "kind"], value_name="author")
        .drop_nulls("author")
    )
    held = held_keys(conform(names, POST), with_phones="phone" in keys["kind"])
    named = names[held.join(in_any_source(keys), on=["kind", "key"])["row"].unique()]
    unused = [
        number
        for number, kind, name in named.select("number", "kind", "author").iter_rows()
        if not (_has_posts if kind == "account" else _is_named)(update.store, name)
    ]
    if unused:
        update.put_table("corrections", corrections.remove(pl.col("number").is_in(unused)))
        update.erase()


def _has_posts(store: Store, author: str) -> bool:
    return not posts_of(store, as_request(sought_keys(author, None)))[0].is_empty()


def _is_named(store: Store, artist: str) -> bool:
    listed = store.table("artists").select(text="artist", named="aliases")
    words = pl.concat_str("text", pl.col("named").list.join(" "), separator=" ")
    is_held = words.str.contains(rf"(?i)(^|\W){pl.escape_regex(artist)}(\W|$)").any()
    batches = chain([listed], store.posts(columns=listed.columns))
    return any(batch.select(is_held).item() for batch in batches)
