"""A reply with no ``context`` of its own takes the title of its parent in the collection."""

from collections.abc import Iterable, Iterator

import polars as pl

from overheard.records import CONTEXT, IDENTITY, NAMES, STORED_POST
from overheard.storage.interface import PostFilter, Store
from overheard.text.analysis import analyse

_PARENT = ["source", "parent"]
_LACKS_CONTEXT = pl.col("context").is_null() & pl.col("parent").is_not_null()
_TITLE = pl.coalesce("context", pl.col("text").str.extract(r"[^\n]{1,300}", 0))


def replies_to(store: Store, posts: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The stored posts that take their context from these."""
    parents = posts.select("source", parent="id")
    for replies in store.posts(PostFilter(parents=parents["parent"].to_list())):
        yield replies.filter(_LACKS_CONTEXT).join(parents, on=_PARENT, how="semi")


def parents_wanted(posts: pl.DataFrame) -> pl.DataFrame:
    """The identities of the parents whose titles these posts need."""
    return posts.filter(_LACKS_CONTEXT).select("source", id="parent").unique()


def parent_titles(
    store: Store, waiting: Iterable[pl.DataFrame], wanted: pl.DataFrame
) -> pl.DataFrame:
    """The ``parent_title`` of each ``wanted`` post that is stored, or ``waiting`` to be."""
    found = [STORED_POST.to_frame()]
    if not wanted.is_empty():
        found += [store.find_posts(wanted)]
        found += (posts.join(wanted, on=IDENTITY, how="semi") for posts in waiting)
    return pl.concat(posts.select("source", parent="id", parent_title=_TITLE) for posts in found)


def with_contexts(posts: pl.DataFrame, titles: pl.DataFrame) -> pl.DataFrame:
    """Fill in each post's ``parent_title`` and ``context_words``."""
    found = posts.select(_PARENT).join(titles, on=_PARENT, how="left", maintain_order="left")
    posts = posts.with_columns(parent_title=pl.when(_LACKS_CONTEXT).then(found["parent_title"]))
    contexts = posts.select(CONTEXT.drop_nulls().unique()).to_series()
    words = analyse(contexts).str.extract_all("[^ ]+").list.unique().list.sort()
    own = CONTEXT.replace_strict(contexts, words, default=pl.lit([], NAMES), return_dtype=NAMES)
    return posts.with_columns(context_words=own if len(contexts) else pl.lit([], NAMES))
