"""Erase posts for good: take them out of the records, and keep them out of later ingests."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import polars as pl

from overheard.errors import InputError, NotFoundError
from overheard.indexer.erasing.authors import (
    author_keys,
    in_source,
    person,
    posts_of,
    sought_keys,
)
from overheard.indexer.erasing.deleting import (
    delete_corrections_naming,
    delete_posts,
    identities_in,
    shown_posts,
    stored_posts,
)
from overheard.indexer.erasing.fingerprints import forgotten_keys
from overheard.indexer.erasing.reposts import (
    platform_reposts,
    typed_reposts,
    with_reposts,
    without_other_originals,
)
from overheard.indexer.update import Update
from overheard.records import CONTEXT, IDENTITY, POST
from overheard.storage.blocklist import Blocklist, context_key
from overheard.storage.folder.sqlite import microseconds
from overheard.storage.interface import PostFilter, Store


class Forgotten(int):
    """How many posts were erased. ``undated`` counts those that ``before`` could not judge.

    After a dry run, ``rows`` has the posts that would go.
    """

    undated = 0
    rows: pl.DataFrame | None = None


@dataclass(frozen=True)
class Choice:
    """The tests that a post must pass to be forgotten."""

    ids: Sequence[str] | None = None
    author: str | None = None
    before: datetime | None = None
    source: str | None = None


def forget(update: Update, choice: Choice) -> Forgotten:
    """Erase the posts that pass every test given, and those that repeat them."""
    store, held, undated = update.store, update.state.posts, 0
    blocklist = Blocklist(store.table("forgotten"))
    match choice:
        case Choice(None, str(author), None, source):
            erase_authors(update, blocklist, person(store, author, source), source)
        case Choice(None, None, datetime() as before, source):
            old, undated = _chosen(store, choice)
            _erase_older(update, blocklist, old, before, source or "")
        case _:
            chosen, undated = _chosen(store, choice)
            erase_posts(update, blocklist, chosen)
    update.put_table("forgotten", blocklist.rows)
    forgotten = Forgotten(held - update.state.posts)
    forgotten.undated = undated
    return forgotten


def preview(store: Store, choice: Choice) -> Forgotten:
    """What ``forget`` would return, with the ``rows`` that it would erase."""
    chosen, undated = _chosen(store, choice)
    if choice.ids is None and choice.author is None:
        chosen = chosen.vstack(_reposts_of_old(store, chosen, stored_posts(store, chosen))[0])
    else:
        chosen = with_reposts(store, chosen)
    forgotten = Forgotten(chosen.height)
    forgotten.undated, forgotten.rows = undated, shown_posts(store, chosen)
    return forgotten


def expire(update: Update, before: datetime, scope: str) -> None:
    """Erase the older posts of a source, or with "" of any, and keep out others as old."""
    blocklist = Blocklist(update.writer.table("forgotten"))
    old = update.store.posts(replace(in_source(scope or None), until=before), IDENTITY)
    _erase_older(update, blocklist, identities_in(old), before, scope)
    update.put_table("forgotten", blocklist.rows)


def unblock(update: Update, author: str | None, source: str | None) -> None:
    """Let later ingests take in an author again or, with none, posts of any age."""
    blocklist = Blocklist(stored := update.writer.table("forgotten"))
    if author is None:
        blocklist.withdraw(pl.Series([blocklist.cut_off_request(source or "")]))
        rules = {
            scope: days for scope, days in update.state.retention.items() if scope != (source or "")
        }
        update.state = replace(update.state, retention=rules)
    else:
        blocklist.withdraw(blocklist.find(sought_keys(author, source))["request"])
    if blocklist.rows.equals(stored):
        what = "No retention cut-off is set" if author is None else "That author is not blocked"
        raise NotFoundError(f"{what} for {source or 'all sources'}. Give --source as it was given.")
    update.put_table("forgotten", blocklist.rows)


def erase_authors(
    update: Update, blocklist: Blocklist, sought: pl.DataFrame, source: str | None = None
) -> None:
    """Block people under all their names, and erase the posts and corrections that hold them."""
    identities, keys = posts_of(update.store, sought, in_source(source))
    blocklist.add(blocklist.lacking(keys))
    # Someone who is sought by an email address may be in a correction under their handle.
    names = [keys.select("kind", "key")]
    for posts in stored_posts(update.store, identities):
        names.append(author_keys(posts))
    erase_posts(update, blocklist, identities)
    delete_corrections_naming(update, pl.concat(names))


def erase_posts(update: Update, blocklist: Blocklist, identities: pl.DataFrame) -> None:
    """Block and delete these posts and their reposts, which hold their text.

    ``identities`` may have the ``request`` that each is blocked under.
    """
    if "request" not in identities.columns:
        identities = identities.with_columns(request=pl.lit(None, pl.Int64))
    _block_and_delete(update, blocklist, with_reposts(update.store, identities))


def erase_reposts_of_old(
    update: Update,
    blocklist: Blocklist,
    old: pl.DataFrame,
    batches: Iterable[pl.DataFrame],
    scope: str,
) -> None:
    """Erase what repeats the ``old`` identities, whose posts are in ``batches``.

    The blocks last until the cut-off of ``scope`` is lifted.
    """
    request = pl.lit(blocklist.cut_off_request(scope), pl.Int64).alias("request")
    reposts, keys = _reposts_of_old(update.store, old, batches)
    blocklist.add(keys.with_columns(request))
    _block_and_delete(update, blocklist, reposts.with_columns(request))


def block_posts(blocklist: Blocklist, posts: pl.DataFrame) -> None:
    """Keep these posts out of later ingests, each under its ``request``."""
    keys = forgotten_keys(posts)
    blocklist.add(keys.with_columns(posts["request"].gather(keys["row"])))


def _block_and_delete(update: Update, blocklist: Blocklist, identities: pl.DataFrame) -> None:
    titles = [POST.to_frame().select("source", "context", request=pl.lit(None, pl.Int64))]
    for posts in stored_posts(update.store, identities):
        block_posts(blocklist, posts)
        delete_posts(update, posts.drop("request"))
        titles += _titles_in_replies(update.writer, posts)
    _erase_contexts(update, blocklist, pl.concat(titles).unique())


def _titles_in_replies(store: Store, posts: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The ``context`` of these posts' replies, where it is how the post itself begins."""
    parents = posts.select("source", "text", "request", parent="id")
    where = PostFilter(parents=parents["parent"].to_list())
    for replies in store.posts(where, ["source", "parent", "context", "parent_title"]):
        pairs = replies.with_columns(CONTEXT).unique().join(parents, on=["source", "parent"])
        pairs = pairs.filter(pl.col("text").str.starts_with(pl.col("context")))
        yield pairs.select("source", "context", "request")


def _erase_contexts(update: Update, blocklist: Blocklist, titles: pl.DataFrame) -> None:
    """Take forgotten posts' titles from the posts that came with them, now and in later ingests."""
    if titles.is_empty():
        return
    blocklist.add(titles.select(context_key(), "request", kind=pl.lit("context")))
    where = PostFilter(values={"source": titles["source"].unique().to_list()})
    holders = identities_in(
        batch.join(titles, on=["source", "context"], how="semi")
        for batch in update.writer.posts(where, [*IDENTITY, "context"])
    )
    for posts in stored_posts(update.writer, holders):
        update.put_posts(posts.clear(), posts.with_columns(context=None), posts)


def _chosen(store: Store, choice: Choice) -> tuple[pl.DataFrame, int]:
    """The identities that pass the tests, and how many more would but for having no time."""
    where = in_source(choice.source)
    batches: Iterable[pl.DataFrame] = store.posts(
        replace(where, ids=choice.ids), [*IDENTITY, "created_at"]
    )
    if choice.author is not None:
        own, _ = posts_of(store, person(store, choice.author, choice.source), where)
        batches = (batch.join(own, on=IDENTITY, how="semi") for batch in batches)
    chosen, undated = POST.to_frame().select(IDENTITY), 0
    for batch in batches:
        if choice.before is not None:
            undated += batch["created_at"].null_count()
            batch = batch.filter(pl.col("created_at") < choice.before)
        chosen.vstack(batch.select(IDENTITY), in_place=True)
    if choice.ids is not None:
        for id, sources in chosen.group_by("id").agg("source").sort("id").iter_rows():
            if len(sources) > 1:
                raise InputError(
                    f"The id {id!r} is in several sources: {', '.join(sorted(sources))}. "
                    "Choose one with --source. Nothing was forgotten."
                )
    return chosen, undated


def _reposts_of_old(
    store: Store, old: pl.DataFrame, batches: Iterable[pl.DataFrame]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The newer posts that repeat old ones, and the keys that block more such typed retweets."""
    typed = without_other_originals(store, typed_reposts(store, batches))
    typed = typed.join(old, on=IDENTITY, how="anti")
    reposts = platform_reposts(store, pl.concat([old, typed.select(IDENTITY)]))
    reposts = pl.concat([typed.select(IDENTITY), reposts.join(old, on=IDENTITY, how="anti")])
    return reposts.unique(), typed.select("kind", "key")


def _erase_older(
    update: Update, blocklist: Blocklist, old: pl.DataFrame, before: datetime, scope: str
) -> None:
    """One stored time blocks all the old posts. It is never later than now."""
    blocklist.advance_cut_off(scope, microseconds(min(before, datetime.now(UTC))))
    erase_reposts_of_old(update, blocklist, old, stored_posts(update.store, old), scope)
    for posts in stored_posts(update.store, old):
        delete_posts(update, posts)
