"""What an ingest does with platforms' notices, and with posts that are blocked."""

import secrets
from collections import Counter

import polars as pl

from overheard.indexer.erasing.authors import handle, held_keys, other_names
from overheard.indexer.erasing.fingerprints import offered_keys
from overheard.indexer.erasing.forget import erase_authors, erase_posts
from overheard.indexer.update import Update
from overheard.records import IDENTITY
from overheard.storage.blocklist import Blocklist, id_key, joined
from overheard.storage.interface import Store


class Admission:
    """Keeps out what a collection has blocked. It writes nothing."""

    def __init__(self, store: Store) -> None:
        self._blocklist = Blocklist(store.table("forgotten"))
        # Finding people's stored posts takes a reading of them all, so it is done once, at the end.
        self._people: list[pl.DataFrame] = []

    def admit(self, posts: pl.DataFrame, left_out: Counter[str]) -> pl.DataFrame:
        """The posts that may be stored. The others are counted in ``left_out``."""
        kinds = self._blocklist.kinds
        if not kinds or posts.is_empty():
            return posts
        blocked = self._blocklist.find(offered_keys(posts, kinds))["row"]
        if "author" in kinds:
            blocked = pl.concat([blocked, self._by_blocked_people(posts)])
        kept = posts.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(blocked.implode()))
        recent = self._recent(kept)
        left_out += Counter(
            {
                "forgotten or deleted": posts.height - kept.height,
                "older than the retention cut-off": kept.height - recent.height,
            }
        )
        if "place" not in kinds:
            return recent
        keys = recent.with_row_index("row").select("row", id_key(), kind=pl.lit("place"))
        places = recent["place"].clone().scatter(self._blocklist.find(keys)["row"], None)
        return recent.with_columns(places)

    def _by_blocked_people(self, posts: pl.DataFrame) -> pl.Series:
        """A blocked handle beside an account's id blocks that id too, and the other way round."""
        held = held_keys(posts, with_phones="phone" in self._blocklist.kinds)
        found = self._blocklist.find(held)
        new = self._block_people(other_names(held, found))
        return pl.concat([found["row"], held.join(new, on=["kind", "key"], how="semi")["row"]])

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
                posts = posts.remove(is_old & (pl.col("source") == scope) if scope else is_old)
        return posts


class Screen(Admission):
    """Stands before one update. ``finish`` stores what it has learnt."""

    def __init__(self, update: Update) -> None:
        super().__init__(update.writer)
        self._update = update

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
            self._blocklist.add(posts.select(id_key(), kind=pl.lit("id")))
            erase_posts(self._update, self._blocklist, posts.select(IDENTITY).unique())
        return held - self._update.state.posts

    def finish(self) -> int:
        """Return how many more stored posts went."""
        held = self._update.state.posts
        if self._people:
            erase_authors(self._update, self._blocklist, pl.concat(self._people))
        self._update.put_table("forgotten", self._blocklist.rows)
        return held - self._update.state.posts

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
