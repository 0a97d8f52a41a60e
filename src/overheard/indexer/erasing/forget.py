"""Erase posts for good: take them out of the records, and keep them out of later ingests."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import polars as pl

from overheard.errors import InputError, NotFoundError
from overheard.indexer.erasing.authors import posts_of, sought_keys
from overheard.indexer.erasing.fingerprints import forgotten_keys, offered_keys
from overheard.indexer.erasing.remove import CHUNK, delete_posts, identities_in
from overheard.indexer.update import Update
from overheard.records import IDENTITY, POST
from overheard.storage.blocklist import Blocklist
from overheard.storage.folder.sqlite import microseconds
from overheard.storage.interface import PostFilter, Store


class Forgotten(int):
    """How many posts were erased. ``undated`` counts those that ``before`` could not judge."""

    undated = 0


def forget(
    update: Update,
    ids: Sequence[str] | None,
    author: str | None,
    before: datetime | None,
    source: str | None,
) -> Forgotten:
    """Erase the posts that pass every test given, and those that repeat them."""
    store, held = update.store, update.state.posts
    blocklist = Blocklist(store.table("forgotten"))
    undated = 0
    if author is not None and ids is None and before is None:
        erase_authors(update, blocklist, as_request(sought_keys(author, source)), source)
    else:
        chosen, undated = _chosen(store, ids, author, before, source)
        if before is not None and author is None and ids is None:
            _apply_retention(update, blocklist, chosen, before, source or "")
        else:
            erase_posts(update, blocklist, _with_typed_reposts(update, chosen))
    update.put_table("forgotten", blocklist.rows)
    forgotten = Forgotten(held - update.state.posts)
    forgotten.undated = undated
    return forgotten


def expire(update: Update, before: datetime, scope: str) -> None:
    """Erase the older posts of a source, or with "" of any, and keep out others as old."""
    blocklist = Blocklist(update.writer.table("forgotten"))
    old = update.store.posts(replace(_in_source(scope or None), until=before), IDENTITY)
    _apply_retention(update, blocklist, identities_in(old), before, scope)
    update.put_table("forgotten", blocklist.rows)


def unblock(update: Update, author: str | None, source: str | None) -> None:
    """Let later ingests take in an author again or, with none, posts of any age."""
    blocklist = Blocklist(stored := update.writer.table("forgotten"))
    if author is None:
        blocklist.set_cut_off(source or "", None)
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


def as_request(keys: pl.DataFrame) -> pl.DataFrame:
    """Mark keys as one person's."""
    return keys.with_columns(request=pl.lit(secrets.randbits(63), pl.Int64))


def erase_authors(
    update: Update, blocklist: Blocklist, sought: pl.DataFrame, source: str | None = None
) -> None:
    """Block people under all their names, and erase the posts that hold their words."""
    identities, keys = posts_of(update.store, sought, _in_source(source))
    blocklist.add(blocklist.lacking(keys))
    erase_posts(update, blocklist, identities)


def erase_posts(update: Update, blocklist: Blocklist, identities: pl.DataFrame) -> None:
    """Block and delete these posts and their reposts, which hold their text.

    ``identities`` may have the ``request`` that each is blocked under.
    """
    if "request" not in identities.columns:
        identities = identities.with_columns(request=pl.lit(None, pl.Int64))
    doomed = pl.concat([identities, reposts_of(update.store, identities)]).unique(IDENTITY)
    for chunk in doomed.iter_slices(CHUNK):
        posts = update.find_posts(chunk.select(IDENTITY)).join(chunk, on=IDENTITY)
        keys = forgotten_keys(posts)
        blocklist.add(keys.with_columns(posts["request"].gather(keys["row"])))
        delete_posts(update, posts)


def reposts_of(store: Store, identities: pl.DataFrame) -> pl.DataFrame:
    """The stored reposts of these posts, each with any further columns of its original."""
    originals = identities.rename({"id": "repost_of"})
    found = (
        batch.join(originals, on=["source", "repost_of"]).select(identities.columns)
        for ids in identities["id"].unique().to_frame().iter_slices(CHUNK)
        for batch in store.posts(
            PostFilter(reposts_of=ids["id"].to_list()), [*IDENTITY, "repost_of"]
        )
    )
    return pl.concat([identities.clear(), *found])


def _in_source(source: str | None, ids: Sequence[str] | None = None) -> PostFilter:
    return PostFilter(ids=ids, values={} if source is None else {"source": [source]})


def _chosen(
    store: Store,
    ids: Sequence[str] | None,
    author: str | None,
    before: datetime | None,
    source: str | None,
) -> tuple[pl.DataFrame, int]:
    """The identities that pass the tests, and how many more would but for having no time."""
    columns = [*IDENTITY, "created_at"]
    batches: Iterable[pl.DataFrame] = store.posts(_in_source(source, ids), columns)
    if author is not None:
        own, _ = posts_of(store, as_request(sought_keys(author, source)), _in_source(source))
        batches = (batch.join(own, on=IDENTITY, how="semi") for batch in batches)
    chosen, undated = POST.to_frame().select(IDENTITY), 0
    for batch in batches:
        if before is not None:
            undated += batch["created_at"].null_count()
            batch = batch.filter(pl.col("created_at") < before)
        chosen.vstack(batch.select(IDENTITY), in_place=True)
    if ids is not None:
        for id, sources in chosen.group_by("id").agg("source").sort("id").iter_rows():
            if len(sources) > 1:
                raise InputError(
                    f"The id {id!r} is in several sources: {', '.join(sorted(sources))}. "
                    "Choose one with --source. Nothing was forgotten."
                )
    return chosen, undated


def _with_typed_reposts(update: Update, chosen: pl.DataFrame) -> pl.DataFrame:
    if chosen.is_empty():
        return chosen
    quoted = pl.concat(
        forgotten_keys(update.find_posts(chunk)).filter(kind="quote").select("key")
        for chunk in chosen.iter_slices(CHUNK)
    )
    found = (
        batch[offered_keys(batch, ["quote"]).join(quoted, on="key", how="semi")["row"]]
        for batch in update.store.posts(
            update.holding(["rt", "mt"]), [*IDENTITY, "text", "repost_of"]
        )
    )
    return pl.concat([chosen, identities_in(found)]).unique()


def _apply_retention(
    update: Update, blocklist: Blocklist, old: pl.DataFrame, before: datetime, scope: str
) -> None:
    """One time stands for all the posts that it covers, and never for those yet to be written."""
    time, earlier = microseconds(min(before, datetime.now(UTC))), blocklist.cut_off(scope)
    blocklist.set_cut_off(scope, time if earlier is None else max(time, earlier))
    later = reposts_of(update.store, old).join(old, on=IDENTITY, how="anti")
    for chunk in old.iter_slices(CHUNK):
        delete_posts(update, update.find_posts(chunk))
    erase_posts(update, blocklist, later)
