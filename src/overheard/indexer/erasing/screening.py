"""What an ingest does with platforms' notices, and with posts that are blocked."""

import secrets
from collections import Counter, defaultdict

import polars as pl

from overheard.indexer.erasing.authors import handle, held_keys, in_any_source, other_names
from overheard.indexer.erasing.deleting import delete_posts, identities_in, stored_posts
from overheard.indexer.erasing.fingerprints import offered_keys
from overheard.indexer.erasing.forget import (
    block_posts,
    erase_authors,
    erase_posts,
    erase_reposts_of_old,
)
from overheard.indexer.spool import Spool
from overheard.indexer.update import Update
from overheard.records import IDENTITY, PLAIN_SOURCE, POST
from overheard.storage.blocklist import GLOBAL_ID, Blocklist, context_key, id_key, joined

_TELLING_POSTS_APART = ("text", "author", "created_at")


class Screen:
    """Keeps blocked posts out of one update. ``finish`` erases what they have shown must go."""

    def __init__(self, update: Update) -> None:
        self._update = update
        self._blocklist = Blocklist(update.writer.table("forgotten"))
        # Finding stored posts by their authors or texts reads them all, so it waits for the end.
        self._people: list[pl.DataFrame] = []
        self._by_people: list[pl.DataFrame] = []
        self._too_old: defaultdict[str, Spool] = defaultdict(Spool)

    def admit(self, posts: pl.DataFrame, left_out: Counter[str]) -> pl.DataFrame:
        """The posts that may be stored. The others are counted in ``left_out``."""
        if not self._blocklist.kinds or posts.is_empty():
            return posts
        blocked = [self._by_blocked_people(posts)] if "author" in self._blocklist.kinds else []
        blocked.append(self._blocklist.find(offered_keys(posts, self._blocklist.kinds))["row"])
        kept = posts.remove(pl.row_index().is_in(pl.concat(blocked).implode()))
        recent = self._recent(kept)
        left_out += Counter(
            {
                "forgotten or deleted": posts.height - kept.height,
                "older than the retention cut-off": kept.height - recent.height,
            }
        )
        for field, key in (("place", id_key()), ("context", context_key())):
            if field in self._blocklist.kinds:
                keys = recent.select(key, row=pl.row_index(), kind=pl.lit(field)).drop_nulls()
                rows = self._blocklist.find(keys)["row"]
                recent = recent.with_columns(recent[field].clone().scatter(rows, None))
        return recent

    def apply(self, notices: pl.DataFrame) -> int:
        """Follow the deletions of accounts, posts and places; return how many stored posts went."""
        held = self._update.state.posts
        accounts = self._accounts(notices)
        if not accounts.is_empty():
            key = joined("source", handle(pl.col("author")))
            keys = accounts.select(key, kind=pl.lit("author")).unique()
            requests = pl.Series("request", [secrets.randbits(63) for _ in range(keys.height)])
            self._block_people(keys.with_columns(requests))
        notices = notices.drop_nulls("id")
        if not (places := notices.drop_nulls("place")).is_empty():
            self._erase_places(places)
        if not (posts := notices.filter(pl.col("place").is_null())).is_empty():
            # The next plain file numbers its rows from 1 again, so its ids alone block nothing.
            numbered = posts.filter(pl.col("source") != PLAIN_SOURCE)
            self._blocklist.add(numbered.select(id_key(), kind=pl.lit("id")))
            erase_posts(self._update, self._blocklist, posts.select(IDENTITY).unique())
        return held - self._update.state.posts

    def finish(self) -> int:
        """Store the new blocks, and return how many more stored posts went."""
        update, held = self._update, self._update.state.posts
        if self._people:
            erase_authors(update, self._blocklist, pl.concat(self._people))
        if self._by_people:
            posts = self._without_clashes(pl.concat(self._by_people))
            erase_posts(
                update, self._blocklist, posts.select(*IDENTITY, "request").unique(IDENTITY)
            )
        for scope, batches in self._too_old.items():
            old = identities_in(map(self._without_clashes, batches))
            erase_reposts_of_old(update, self._blocklist, old, batches, scope)
            for posts in stored_posts(update.store, old.unique()):  # stored without their times
                delete_posts(update, posts)
            batches.close()
        update.put_table("forgotten", self._blocklist.rows)
        return held - update.state.posts

    def _by_blocked_people(self, posts: pl.DataFrame) -> pl.Series:
        """Their rows. A blocked handle beside an account's id blocks that id, and vice versa."""
        held = held_keys(posts, with_phones="phone" in self._blocklist.kinds)
        found = self._blocklist.find(held)
        new = self._block_people(other_names(held, found))
        rows = pl.concat([found, held.join(new, on=["kind", "key"])]).unique("row")
        if not rows.is_empty():
            theirs = posts[rows["row"]].select(*POST).with_columns(rows["request"])
            self._by_people.append(theirs)
            # The post may come again without the name. Its block would hold in every source.
            everywhere = theirs.filter(in_any_source(rows)["key"] == rows["key"])
            block_posts(self._blocklist, self._without_clashes(everywhere))
        return rows["row"]

    def _block_people(self, keys: pl.DataFrame) -> pl.DataFrame:
        new = self._blocklist.lacking(keys.select("kind", "key", "request"))
        if not new.is_empty():
            self._blocklist.add(new)
            self._people.append(new)
        return new

    def _recent(self, posts: pl.DataFrame) -> pl.DataFrame:
        for scope in ("", *posts["source"].unique()) if "before" in self._blocklist.kinds else ():
            if (cut_off := self._blocklist.cut_off(scope)) is not None:
                is_old = pl.col("created_at").dt.epoch("us") < cut_off
                is_old = is_old & (pl.col("source") == scope) if scope else is_old
                if not (old := posts.filter(is_old)).is_empty():
                    self._too_old[scope].add(old.select(*POST))
                posts = posts.remove(is_old)
        return posts

    def _without_clashes(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Leave out the rows whose id is another stored post's, as each file's row 1 may be."""
        stored = self._update.find_posts(posts.select(IDENTITY).unique())
        pairs = posts.with_row_index().join(stored, on=IDENTITY, suffix="_stored")
        differs = (pl.col(name) != pl.col(f"{name}_stored") for name in _TELLING_POSTS_APART)
        clashes = pairs.filter(pl.any_horizontal(differs), ~pl.col("id").str.contains(GLOBAL_ID))
        return posts.remove(pl.row_index().is_in(clashes["index"].implode()))

    def _accounts(self, notices: pl.DataFrame) -> pl.DataFrame:
        """The notices about accounts. X's may not say whether their id is a post's or a user's.

        Its early posts and later users share numbers, so an id of a post that we know is no user's.
        """
        either = notices.filter(pl.col("id") == pl.col("author"))
        if not either.is_empty():
            stored = self._update.find_posts(either.select(IDENTITY).unique())
            either = either.join(stored, on=IDENTITY, how="anti")
            either = self._blocklist.lacking(either.with_columns(id_key(), kind=pl.lit("id")))
        sure = notices.filter(pl.col("id").is_null()).drop_nulls("author")
        return pl.concat([sure, either.select(sure.columns)])

    def _erase_places(self, notices: pl.DataFrame) -> None:
        self._blocklist.add(notices.select(id_key(), kind=pl.lit("place")))
        old = self._update.find_posts(notices.select(IDENTITY).unique()).drop_nulls("place")
        if not old.is_empty():
            self._update.put_posts(old.clear(), old.with_columns(place=None), old)
            self._update.erase()
