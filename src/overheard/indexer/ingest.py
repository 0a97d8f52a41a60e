"""Take batches of records into an update, and account for every row."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from overheard.errors import InputError
from overheard.indexer.erasing.screening import Screen
from overheard.indexer.exported import with_exported_artists, without_parents_titles
from overheard.indexer.identity import admitted, withdrawn
from overheard.indexer.merge import Merged, merge_posts
from overheard.indexer.merge_plays import merge_plays
from overheard.indexer.origins import origin
from overheard.indexer.term_sets import own_name
from overheard.indexer.update import Update
from overheard.progress import report
from overheard.records import IDENTITY, Batch
from overheard.text.names import name_key


@dataclass
class Tally:
    """What became of the records in one file."""

    origin: str
    format: str
    kind: str
    new: int = 0
    changed: int = 0
    repeated: int = 0
    deleted: int = 0
    no_artist: int = 0  # new posts that are about no known artist
    left_out: Counter[str] = field(default_factory=Counter)  # by reason
    bad_rows: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)  # the header of each field
    notes: tuple[str, ...] = ()  # on what the file may hold, but was not read
    first_rows: pl.DataFrame | None = field(default=None, compare=False)  # of a dry run

    def note(self, batch: Batch) -> None:
        """Add what the reader of a batch has to tell."""
        self.left_out += batch.left_out
        self.bad_rows += batch.bad_rows
        self.columns, self.notes = self.columns | batch.columns, batch.notes

    def add(self, later: "Tally") -> None:
        """Take in what a later commit did with the same source."""
        for name in ("new", "changed", "repeated", "deleted", "no_artist", "left_out", "bad_rows"):
            setattr(self, name, getattr(self, name) + getattr(later, name))

    @property
    def details(self) -> list[str]:
        """The lines below the summary. Columns under their fields' own names go without saying."""
        is_plain = all(name == header.lower() for name, header in self.columns.items())
        if not self.columns or (is_plain and self.first_rows is None):
            return [*self.notes]
        return [", ".join(f"{name}: {at}" for name, at in self.columns.items()), *self.notes]

    def __str__(self) -> str:
        counts = {
            "changed": self.changed,
            "repeated": self.repeated,
            "deleted": self.deleted,
            **{f"left out ({reason})": count for reason, count in self.left_out.items()},
            "skipped as bad": len(self.bad_rows),
            "about no known artist": self.no_artist,
        }
        notes = (f", {count:,} {what}" for what, count in counts.items() if count)
        new = f"{self.new:,} {'new' if self.first_rows is None else 'read'}"
        return f"{self.origin} ({self.format}, {self.kind}): {new}{''.join(notes)}"


class Ingest:
    """Feeds an update, with a method for each kind of record."""

    def __init__(self, update: Update, replace: bool, skip_bad: bool) -> None:
        self._update = update
        self._store = update.writer
        self._replace = replace
        self._skip_bad = skip_bad
        self._tallies: dict[tuple[str, str, str], Tally] = {}
        self._new: list[tuple[Tally, pl.Series]] = []
        self._posts_read = 0
        self._last_of_posts: Tally | None = None
        self._named = pl.Series(dtype=pl.UInt64)

    @property
    def tallies(self) -> list[Tally]:
        """Complete once the update is committed, since only then do posts have their artists."""
        while self._new:
            tally, hashes = self._new.pop()
            tally.no_artist += int(hashes.is_in(self._update.unattributed.implode()).sum())
        return list(self._tallies.values())

    def posts(self, batch: Batch, files: str | None) -> None:
        """``files`` are the batch's ``file_marks``."""
        tally, screen = self._tally(batch, "posts"), self._screen
        notices = batch.rows.filter("deleted")
        if not notices.is_empty():
            deleted = screen.apply(notices)
            tally.deleted += deleted
            tally.left_out += Counter({"deletion notices": notices.height - deleted})
        find = self._update.find_posts
        if not (gone := withdrawn(batch, find)).is_empty():
            tally.deleted += screen.apply(gone)
        posts = admitted(batch, find, screen.admit, tally.left_out, self._replace)

        stored = self._update.find_posts(posts.select(IDENTITY).unique())
        posts = without_parents_titles(with_exported_artists(posts, stored, self._store), stored)
        merged = merge_posts(posts, stored, batch, self._replace, self._renamed(posts))
        self._account(tally, merged)
        new = merged.new.with_columns(origin(files, self._update.state.write + 1))
        self._new.append((tally, merged.new.select(IDENTITY).hash_rows()))
        self._update.put_posts(
            new, merged.changed.join(stored.select(*IDENTITY, "origin"), on=IDENTITY), merged.old
        )
        self._posts_read += batch.rows.height
        self._last_of_posts = tally
        report("Reading posts", self._posts_read)

    def finish(self) -> None:
        """Do what had to wait for the last batch of posts."""
        if self._last_of_posts:
            self._last_of_posts.deleted += self._screen.finish()

    @cached_property
    def _screen(self) -> Screen:
        return Screen(self._update)

    def _renamed(self, posts: pl.DataFrame) -> pl.DataFrame:
        """With ``replace``, the posts that this ingest gives artists to for the first time."""
        if not self._replace:
            return posts.clear().select(IDENTITY)
        named = posts.filter(pl.col("named").list.len() > 0).select(IDENTITY).unique()
        hashes = named.hash_rows()
        is_first = ~hashes.is_in(self._named.implode())
        self._named.append(hashes)
        return named.filter(is_first)

    def plays(self, batch: Batch) -> None:
        merged = merge_plays(batch, self._store, self._replace)
        self._account(self._tally(batch, "plays"), merged)
        plays = pl.concat([merged.new, merged.changed])
        self._update.put_plays(plays, merged.old, merged.new.height)

    def artists(self, batch: Batch) -> None:
        """A listed artist gains aliases, or with ``replace`` loses the earlier ones."""
        stored, listed = self._store.table("artists"), batch.rows
        # Details of artists that the collection has already are no list to keep to.
        keys, names = name_key(listed["artist"]), self._store.table("names")
        names = names.filter(pl.col("key").is_in(keys.implode()))
        is_known = keys.is_in(names["key"].implode())
        has_details = (pl.col("aliases").list.len() > 0) | pl.coalesce(
            "genre", "mbid"
        ).is_not_null()
        if not listed.is_empty() and not (
            is_known.all() and listed.select(has_details.any()).item()
        ):
            self._update.set_finding(has_list=True)
        # The table of names has each listed artist as the list spells them.
        is_relisted = stored["artist"].is_in(names["name"].implode())
        others, stored = stored.filter(~is_relisted), stored.filter(is_relisted)
        rows = listed if self._replace else pl.concat([stored, listed])
        merged = rows.group_by(name_key(rows["artist"]).alias("key"), maintain_order=True).agg(
            pl.col("artist").first(),
            pl.col("aliases").explode().drop_nulls().unique().sort(),
            pl.col("genre", "mbid").drop_nulls().last(),
        )
        merged = merged.select(listed.columns)
        self._count("artists", merged, stored, ["artist"], batch)
        if not merged.sort("artist").equals(stored.sort("artist")):
            self._update.put_table("artists", pl.concat([others, merged]))

    def tags(self, batch: Batch) -> None:
        """An artist's tags add up, with their latest counts. An overall list replaces the old."""
        stored = self._store.table("tags")
        tags = batch.rows.with_columns(pl.col("tag").str.strip_chars().str.to_lowercase())
        replaced = tags if self._replace else tags.filter(pl.col("artist").is_null())
        kept = stored.join(replaced, "artist", "anti", nulls_equal=True, maintain_order="left")
        rows = (
            pl.concat([kept, tags.unique(["artist", "tag"], keep="first", maintain_order=True)])
            .group_by("artist", "tag", maintain_order=True)
            .last()
            .sort("artist", "count", descending=[False, True], nulls_last=True, maintain_order=True)
        )
        self._put("tags", rows, ["artist", "tag"], batch)

    def terms(self, name: str, batch: Batch) -> None:
        """A word list takes the place of any earlier one with its name."""
        name = own_name(name)
        if batch.rows.is_empty():
            raise InputError(f"{batch.origin} holds no terms. Put one on each line.")
        others = self._store.table("terms").filter(pl.col("term_set") != name)
        listed = batch.rows.unique().select(term_set=pl.lit(name), term="term")
        self._put("terms", pl.concat([others, listed]).sort(pl.all()), others.columns, batch)

    def catalogue(self, batch: Batch) -> None:
        rows = (
            pl.concat([self._store.table("catalogue"), batch.rows])
            .group_by("contributor", "work", maintain_order=True)
            .agg(pl.col("aliases").explode().drop_nulls().unique(maintain_order=True))
        )
        self._put("catalogue", rows, ["contributor", "work"], batch)

    def _put(self, table: str, rows: pl.DataFrame, identity: list[str], batch: Batch) -> None:
        self._count(table, rows, self._store.table(table), identity, batch)
        self._update.put_table(table, rows)

    def _count(
        self,
        table: str,
        rows: pl.DataFrame,
        stored: pl.DataFrame,
        identity: list[str],
        batch: Batch,
    ) -> None:
        tally = self._tally(batch, table)
        new = rows.join(stored, on=identity, how="anti", nulls_equal=True).height
        changed = pl.concat([stored, rows]).n_unique() - stored.height - new
        tally.new += new
        tally.changed += changed
        tally.repeated += batch.rows.height - new - changed

    def _tally(self, batch: Batch, kind: str) -> Tally:
        key = (batch.origin, batch.format, kind)
        tally = self._tallies.setdefault(key, Tally(*key))
        tally.note(batch)
        return tally

    def _account(self, tally: Tally, merged: Merged) -> None:
        if merged.clashes and not self._skip_bad:
            raise InputError(merged.clashes[0])
        tally.bad_rows += merged.clashes
        tally.new += merged.new.height
        tally.changed += merged.changed.height
        tally.repeated += merged.repeated
