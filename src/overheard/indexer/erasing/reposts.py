"""The stored posts that repeat others' words: a platform's reposts, and typed retweets."""

from collections.abc import Iterable

import polars as pl

from overheard.indexer.erasing.authors import TYPED_REPOST, handle
from overheard.indexer.erasing.deleting import CHUNK, stored_posts
from overheard.indexer.erasing.fingerprints import forgotten_keys, offered_keys
from overheard.records import IDENTITY, POST
from overheard.storage.interface import PostFilter, Store

_MARKED = PostFilter(holding=["rt", "mt"])
_TYPED = pl.Schema(dict.fromkeys([*IDENTITY, "whose", "kind", "key"], pl.String()))


def with_reposts(store: Store, identities: pl.DataFrame) -> pl.DataFrame:
    """These posts and all that repeats them, each with any further columns of its original."""
    typed = typed_reposts(store, stored_posts(store, identities))
    typed = typed.join(identities, left_on=["of_source", "of_id"], right_on=IDENTITY)
    posts = pl.concat([identities, typed.select(identities.columns)])
    return pl.concat([posts, platform_reposts(store, posts)]).unique(IDENTITY)


def platform_reposts(store: Store, identities: pl.DataFrame) -> pl.DataFrame:
    """The posts whose ``repost_of`` is one of these, with any further columns of the original."""
    originals = identities.rename({"id": "repost_of"})
    found = (
        batch.join(originals, on=["source", "repost_of"]).select(identities.columns)
        for ids in identities["id"].unique().to_frame().iter_slices(CHUNK)
        for batch in store.posts(
            PostFilter(reposts_of=ids["id"].to_list()), [*IDENTITY, "repost_of"]
        )
    )
    return pl.concat([identities.clear(), *found])


def typed_reposts(store: Store, originals: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The posts that say "RT @name" and then what one of ``originals`` does.

    Each has its identity, ``whose`` post it repeats, the ``kind`` and ``key`` that would block
    another like it, and the identity of the original as ``of_source`` and ``of_id``.
    """
    quotes = _quotes(POST.to_frame())
    for posts in originals:
        quotes.vstack(_quotes(posts), in_place=True)
    found = [_TYPED.to_frame()]
    for posts in () if quotes.is_empty() else store.posts(_MARKED, POST.names()):
        keys = offered_keys(posts, ["quote"])
        whose = handle(pl.col("text").str.extract(TYPED_REPOST))
        found.append(posts[keys["row"]].select(*IDENTITY, whose=whose).hstack(keys["kind", "key"]))
    return pl.concat(found).join(quotes, on="key")


def without_other_originals(store: Store, typed: pl.DataFrame) -> pl.DataFrame:
    """Leave out the ``typed_reposts`` that may as well repeat another stored post, which stays.

    People say the same thing twice, and a bot may start every post with the same words.
    """
    if typed.is_empty():
        return typed
    names, originals = typed["whose"].unique(), typed.select("of_source", "of_id")
    for posts in store.posts(PostFilter(people=names.to_list()), POST.names()):
        theirs = posts.filter(handle(pl.col("author")).is_in(names.implode()))
        others = _quotes(theirs).join(originals, on=originals.columns, how="anti")
        typed = typed.join(typed.join(others, on="key", how="semi"), on=IDENTITY, how="anti")
    return typed


def _quotes(posts: pl.DataFrame) -> pl.DataFrame:
    keys = forgotten_keys(posts).filter(kind="quote")
    return posts[keys["row"]].select(of_source="source", of_id="id").with_columns(keys["key"])
