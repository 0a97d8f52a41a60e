"""What was on air, and how many posts were about it."""

from datetime import datetime

import polars as pl

from overheard.indexer.annotations.credited import contributors, corrected_plays
from overheard.indexer.annotations.links import collection_links
from overheard.indexer.snapshot import Snapshot
from overheard.onair.schedule import MAX_OPEN_LENGTH, ends
from overheard.reports.stations import is_on_station

_LISTED = ["id", "station", "start", "end", "title", "contributors", "posts", "zone", "reposts"]


def list_plays(
    snapshot: Snapshot,
    station: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> pl.DataFrame:
    """The plays that start in this range, in order.

    Columns: ``id``, ``station``, ``start``, ``end``, ``title``, ``contributors``, ``posts``,
    ``zone`` and ``reposts``, which are not among the posts.
    """
    wanted = is_on_station(snapshot, station)
    # A day of the log is quick to read again after each ingest, but a year of it is not.
    if since or until:
        return aired(snapshot, wanted, since, until).select(_LISTED)
    every = snapshot.cached("listed plays", lambda: aired(snapshot, pl.lit(True)).select(_LISTED))
    return every.filter(wanted)


def aired(
    snapshot: Snapshot,
    wanted: pl.Expr,
    since: datetime | None = None,
    until: datetime | None = None,
    links: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """The same for the ``wanted`` stations, with ``duration``, ``show`` and ``presenter`` too."""
    # A play with no duration ends with the next, which may start beyond the range.
    plays = corrected_plays(snapshot, since, until and until + MAX_OPEN_LENGTH).filter(wanted)
    plays = plays.with_columns(end=ends(plays))
    if until is not None:
        plays = plays.filter(pl.col("start") < until)
    counts = (
        (collection_links(snapshot) if links is None else links)
        .group_by("station", id="play_id")
        .agg(posts=(~pl.col("repost")).sum(), reposts=pl.col("repost").sum())
    )
    return (
        plays.with_columns(contributors=contributors(snapshot, plays))
        .join(counts, on=["station", "id"], how="left", nulls_equal=True, maintain_order="left")
        .with_columns(pl.col("posts", "reposts").fill_null(0).cast(pl.Int64))
        .select(
            *_LISTED,
            "duration",
            **{
                key: pl.col("extra").str.json_path_match(f"$.{key}")
                for key in ("show", "presenter")
            },
        )
    )
