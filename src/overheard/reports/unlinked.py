"""The posts that are about no play."""

from datetime import datetime

import polars as pl

from overheard.indexer.annotated import annotated_posts
from overheard.indexer.snapshot import Snapshot
from overheard.records import IDENTITY, POST
from overheard.reports.stations import find_station
from overheard.storage.interface import PostFilter

_COLUMNS = ["id", "text", "created_at", "author", "station", "source"]


def unlinked_posts(
    snapshot: Snapshot,
    station: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> pl.DataFrame:
    """In order of time. A post that was sent to no station counts for every one."""
    log = None if station is None else find_station(snapshot, station)
    where = PostFilter(since=since, until=until, station=log)
    batches = annotated_posts(snapshot, [*_COLUMNS, "links"], where)
    parts = (posts.filter(pl.col("links").is_null()).select(_COLUMNS) for posts in batches)
    posts = pl.concat([POST.to_frame().select(_COLUMNS), *parts])
    return posts.sort("created_at", *IDENTITY, nulls_last=True).rename({"id": "post_id"})
