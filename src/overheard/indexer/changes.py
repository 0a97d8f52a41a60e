"""The feed of changes, which everything derived follows."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from overheard.storage.interface import TABLES, PostFilter

#: A result of an older revision than these is made anew.
REMEMBERED_REVISIONS = 200
_MOST_SPANS = 100


@dataclass(frozen=True)
class Changes:
    """What the writes after a given one have changed."""

    posts: PostFilter  # those that are new, or have another record or other artists
    hours: pl.Series  # the start of each hour in which a play that came, went or changed starts
    lookups: pl.Series  # those of an annotator that find something else


def changed_hours(feed: pl.DataFrame, since: int) -> pl.Series:
    return feed.filter(pl.col("write") > since)["hour"].drop_nulls().sort()


def spans_around(
    hours: pl.Series, before: timedelta = timedelta(), after: timedelta = timedelta()
) -> list[tuple[datetime, datetime]]:
    """A bounded number of spans of time, apart and in order, that hold these sorted hours."""
    hour, after = pl.col("hour"), after + timedelta(hours=1)
    gap = hour.diff()
    is_apart = (gap > before + after) & (gap.rank("ordinal", descending=True) < _MOST_SPANS)
    spans = hours.to_frame("hour").group_by(is_apart.fill_null(False).cum_sum().alias("span"))
    rows = spans.agg(since=hour.min() - before, until=hour.max() + after)
    return rows.sort("since").select("since", "until").rows()


def with_changes(feed: pl.DataFrame, write: int, revision: str, starts: pl.Series) -> pl.DataFrame:
    """The table of changes after a write. It has one row at most for each hour."""
    hours = starts.dt.truncate("1h").unique().sort().to_frame("hour")
    new = pl.concat([hours, pl.DataFrame({"revision": [revision]})], how="diagonal")
    kept = [
        feed.drop_nulls("hour").join(hours, on="hour", how="anti"),
        feed.drop_nulls("revision").tail(REMEMBERED_REVISIONS - 1),
    ]
    return pl.concat(
        [*kept, new.with_columns(write=pl.lit(write, pl.Int64))[list(TABLES["changes"])]]
    )


def with_digests(stored: pl.DataFrame, digests: pl.DataFrame, write: int) -> pl.DataFrame:
    """An annotator's table of digests, with ``write`` beside each that differs from the stored."""
    rows = stored.join(digests, on="lookup", how="full", coalesce=True, suffix="_now")
    now = pl.col("digest_now").fill_null(0)
    since = pl.when(now == pl.col("digest")).then("write").otherwise(write)
    return rows.select("lookup", digest=now, write=since)
