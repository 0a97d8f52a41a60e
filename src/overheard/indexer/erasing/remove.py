"""Take back what was ingested by mistake. Nothing is blocked, so it can be ingested again."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain

import polars as pl

from overheard.errors import NotFoundError
from overheard.indexer.origins import Location, posts_from
from overheard.indexer.tables import Vocabulary, with_formal_names
from overheard.indexer.update import Update
from overheard.records import IDENTITY, POST
from overheard.storage.interface import PostFilter

CHUNK = 100_000


@dataclass(frozen=True)
class Removed:
    """How many records of which kind went, and anything like them that stays."""

    count: int
    kind: str
    note: str = ""


def remove_file(update: Update, path: Location) -> Removed:
    """Only the latest ingest is taken back: one name may have held another day's posts each day."""
    posts = posts_from(update.writer, path)
    if posts.is_empty():
        raise NotFoundError(
            f"No post in the collection first came from {path}. Give the path that it had then, "
            "or use --source, --plays or --artist."
        )
    latest = posts.filter(pl.col("write") == pl.col("write").max()).select(IDENTITY)
    earlier = posts.height - latest.height
    note = (
        f"Its earlier ingests added {earlier:,} more; run this again to take back the last of them."
    )
    return Removed(_delete_all(update, latest), "post", note if earlier else "")


def remove_source(update: Update, source: str) -> Removed:
    """Delete a source's posts. A service's collector then starts from the top."""
    posts = identities_in(update.writer.posts(PostFilter(values={"source": [source]}), IDENTITY))
    if posts.is_empty():
        known = {
            each
            for batch in update.writer.posts(columns=["source"])
            for each in batch["source"].unique()
        }
        raise NotFoundError(
            f"No post has the source {source!r}. There are: {', '.join(sorted(known)) or 'none'}."
        )
    marks = update.state.bookmarks.items()
    kept = {name: mark for name, mark in marks if not name.lower().startswith(f"{source} at ")}
    update.state = replace(update.state, bookmarks=kept)
    return Removed(_delete_all(update, posts), "post")


def remove_plays(
    update: Update, station: str | None, since: datetime | None, until: datetime | None
) -> Removed:
    """Delete one station's plays in a range. With no station, those of the only one or of none."""
    stations = update.writer.plays()["station"].unique()
    if station is None and len(stations) == 1:
        station = stations.item()
    elif station is not None and station not in stations:
        alike = (each for each in stations.drop_nulls() if each.casefold() == station.casefold())
        station = next(alike, station)
    plays = update.writer.plays(since, until).filter(pl.col("station").eq_missing(station))
    if plays.is_empty():
        known = ", ".join(stations.drop_nulls().sort()) or "none"
        raise NotFoundError(f"No play matches. Check the times, and --station (of: {known}).")
    update.put_plays(plays.clear(), plays, 0)
    return Removed(plays.height, "play")


def remove_artist(update: Update, name: str) -> Removed:
    """Take an artist off the list, with their aliases and tags."""
    store, roster = update.writer, Vocabulary(update.writer).roster
    artist, is_listed = roster.find(name), False
    for table in ("artists", "tags"):
        rows = store.table(table)
        others = rows.filter(with_formal_names(rows, roster)["artist"].ne_missing(artist))
        is_listed |= others.height < rows.height
        update.put_table(table, others)
    if not is_listed:
        raise NotFoundError(
            f"{artist} is on no list, and comes from the posts. Remove their file, or use: "
            "overheard correct"
        )
    if store.table("artists").is_empty():
        update.state = replace(update.state, has_list=False)
    batches = store.posts(PostFilter(artists=[artist]), ["named"])
    named = sum(int((batch["named"].list.len() > 0).sum()) for batch in batches)
    note = f"The posts that came with this artist ({named:,}) keep the name."
    return Removed(1, "listed artist", note if named else "")


def delete_posts(update: Update, posts: pl.DataFrame) -> None:
    """Delete stored posts, and the corrections that are about them."""
    update.delete_posts(posts)
    corrections = update.writer.table("corrections")
    gone = posts.select("source", post_id="id")
    update.put_table(
        "corrections", corrections.join(gone, on=gone.columns, how="anti", maintain_order="left")
    )


def identities_in(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(batch.select(IDENTITY) for batch in chain([POST.to_frame()], batches))


def _delete_all(update: Update, identities: pl.DataFrame) -> int:
    for chunk in identities.iter_slices(CHUNK):
        delete_posts(update, update.writer.find_posts(chunk))
    return identities.height
