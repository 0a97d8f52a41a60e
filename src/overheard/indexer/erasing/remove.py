"""Take back what was ingested by mistake. Nothing is blocked, so it can be ingested again.

Each function only reads, and returns a ``Removal`` to show or to apply. A command that is run again
must not go on to other records, so one that chooses for itself leaves its choice in a bookmark.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime

import polars as pl

from overheard.errors import NotFoundError
from overheard.indexer.erasing.deleting import delete_posts, identities_in, stored_posts
from overheard.indexer.origins import Location, path_digest, posts_from
from overheard.indexer.tables import Vocabulary, with_formal_names
from overheard.indexer.update import Update
from overheard.records import IDENTITY
from overheard.storage.interface import PostFilter, Store


@dataclass(frozen=True)
class Removed:
    """How many records of which kind went, and a note on anything like them that stays.

    After a dry run, ``rows`` has the records that would go.
    """

    count: int
    kind: str
    note: str = ""
    rows: pl.DataFrame | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Removal:
    """Records that are to go, and the change that removes them. Posts are given as identities."""

    kind: str
    rows: pl.DataFrame
    apply: Callable[[Update], None]
    note: str = ""


def file_removal(store: Store, path: Location, ingest: int | None) -> Removal:
    """The posts of one ingest, by default the latest: a file may hold new posts every day."""
    posts, bookmark = posts_from(store, path), f"remove {path_digest(path)}"
    if posts.is_empty():
        raise NotFoundError(
            f"The posts of {path} have been taken back already: no other first came from it."
            if bookmark in store.state.bookmarks
            else f"No post in the collection first came from {path}. Give the path that it had "
            "then, or use --source, --plays or --artist."
        )
    numbers = posts["ingest"].unique().sort().to_list()
    taken_back = int(store.state.bookmarks.get(bookmark, 0))
    number = max(numbers[-1], taken_back) if ingest is None else ingest
    chosen = posts.filter(ingest=number).select(IDENTITY)

    def apply(update: Update) -> None:
        _delete_all(update, chosen)
        if number in numbers:
            update.bookmark({bookmark: str(max(number, taken_back))})

    notes = [] if number in numbers else [f"Nothing is left of its ingest {number}."]
    if others := [each for each in numbers if each != number]:
        notes.append(
            f"Its other ingests added {posts.height - chosen.height:,} more. To take back the "
            f"last of them, add: --ingest {others[-1]}"
        )
    return Removal("post", chosen, apply, " ".join(notes))


def source_removal(store: Store, source: str) -> Removal:
    """A source's posts. A service's collector then starts from the top."""
    posts = identities_in(store.posts(PostFilter(values={"source": [source]}), IDENTITY))
    if posts.is_empty():
        known = {each for batch in store.posts(columns=["source"]) for each in batch["source"]}
        raise NotFoundError(
            f"No post has the source {source!r}. There are: {', '.join(sorted(known)) or 'none'}."
        )

    def apply(update: Update) -> None:
        marks = update.state.bookmarks.items()
        kept = {name: mark for name, mark in marks if not name.lower().startswith(f"{source} at ")}
        update.state = replace(update.state, bookmarks=kept)
        _delete_all(update, posts)

    return Removal("post", posts, apply)


def plays_removal(
    store: Store, station: str | None, since: datetime | None, until: datetime | None
) -> Removal:
    """One station's plays in a range. With no station, those that name none or the only one's."""
    stations, bookmark = store.plays()["station"].unique().to_list(), f"remove plays {station!r}"
    is_exact = station in stations or bookmark in store.state.bookmarks
    alike = [each for each in stations if station is None or _folded(each) == _folded(station)]
    meant = alike[0] if len(alike) == 1 and not is_exact else station
    plays = store.plays(since, until).filter(pl.col("station").eq_missing(meant))
    if plays.is_empty():
        known = ", ".join(sorted(filter(None, stations))) or "none"
        raise NotFoundError(f"No play matches. Check the times, and --station (of: {known}).")

    def apply(update: Update) -> None:
        update.put_plays(plays.clear(), plays, 0)
        if is_exact:  # once its plays are gone, the name must not stand for another station
            update.bookmark({bookmark: "exact"})

    return Removal("play", plays.sort("start", "id"), apply)


def artist_removal(store: Store, name: str) -> Removal:
    """An artist's place on the list, with their aliases and tags."""
    roster = Vocabulary(store).roster
    artist = roster.find(name)
    tables = {table: store.table(table) for table in ("artists", "tags")}
    others = {
        table: rows.filter(with_formal_names(rows, roster)["artist"].ne_missing(artist))
        for table, rows in tables.items()
    }
    if all(others[table].height == rows.height for table, rows in tables.items()):
        raise NotFoundError(
            f"{artist} is on no list, and comes from the posts. Remove their file, or use: "
            "overheard correct"
        )

    def apply(update: Update) -> None:
        for table, rows in others.items():
            update.put_table(table, rows)
        if others["artists"].is_empty():
            update.state = replace(update.state, has_list=False)

    batches = store.posts(PostFilter(artists=[artist]), ["named"])
    named = sum(int((batch["named"].list.len() > 0).sum()) for batch in batches)
    note = f"The posts that came with this artist ({named:,}) keep the name." if named else ""
    return Removal("listed artist", pl.DataFrame({"artist": [artist]}), apply, note)


def _folded(station: str | None) -> str | None:
    return station and station.casefold()


def _delete_all(update: Update, identities: pl.DataFrame) -> None:
    for posts in stored_posts(update.store, identities):
        delete_posts(update, posts)
