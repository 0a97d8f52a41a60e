"""How many posts were for and against each artist, in each period or for each value of a field."""

from collections.abc import Iterator

import polars as pl

from overheard.artists.periods import period_names
from overheard.artists.shares import wilson
from overheard.indexer.annotated import is_current
from overheard.indexer.annotations.opinions import stored_opinions
from overheard.indexer.slices import value_key
from overheard.indexer.snapshot import Snapshot
from overheard.storage.fields import stored_as, values_of
from overheard.storage.interface import EVERY_POST, Period, PostFilter

SIDES = ("positive", "negative")
_BOUNDS = ("share", "low", "high")
OPINION_COLUMNS = (*SIDES, *(f"{side}_{bound}" for side in SIDES for bound in _BOUNDS))


def with_opinions(
    snapshot: Snapshot, rows: pl.DataFrame, by: str | Period, where: PostFilter
) -> pl.DataFrame:
    """Add the ``OPINION_COLUMNS`` to rows of ``artist``, ``posts``, and ``period`` or the field."""
    if rows.is_empty():
        return _with_shares(rows.with_columns(pl.lit(0, pl.Int64).alias(side) for side in SIDES))
    keys = rows["period"] if isinstance(by, Period) else value_key(rows[by])
    is_kept = where == EVERY_POST and isinstance(by, Period) and by.zone == "UTC"

    def count() -> pl.DataFrame:
        schema = pl.Schema({"artist": pl.String(), "key": keys.dtype})
        totals = schema.to_frame().with_columns(pl.lit(0, pl.Int64).alias(side) for side in SIDES)
        posts, opinion = pl.col("posts").cast(pl.Int64), pl.col("opinion")
        for part in _counted(snapshot, by, where):
            key = (
                period_names(by, part["value"])
                if isinstance(by, Period)
                else value_key(part["value"])
            )
            sides = ((posts * (opinion == side)).alias(side) for side in SIDES)
            totals = pl.concat([totals, part.select("artist", key.alias("key"), *sides)])
            totals = totals.group_by("artist", "key").sum()
        return totals

    counts = snapshot.cached(f"opinions by {by}", count) if is_kept else count()
    found = rows.select("artist", key=keys).join(
        counts, on=["artist", "key"], how="left", maintain_order="left"
    )
    return _with_shares(rows.hstack(found.select(SIDES).fill_null(0)))


def _with_shares(rows: pl.DataFrame) -> pl.DataFrame:
    """Each side's share of a row's posts, with Wilson's 95% interval. Null where there are none."""
    posts = rows["posts"].to_numpy().astype(float)
    for side in SIDES:
        share = (rows[side] / rows["posts"]).to_numpy()
        for bound, values in zip(_BOUNDS, (share, *wilson(share, posts)), strict=True):
            rows = rows.with_columns(pl.Series(f"{side}_{bound}", values, nan_to_null=True))
    return rows


def _counted(snapshot: Snapshot, by: str | Period, where: PostFilter) -> Iterator[pl.DataFrame]:
    """Parts of the ``posts`` with each ``artist``, ``opinion`` and ``value`` to group by.

    The engine counts them, unless it has yet to be given the latest opinions.
    """
    fields = [] if by == "opinion" else [by]  # each row has an opinion of its own
    if is_current(snapshot, ["stances"]):
        counts = snapshot.reader.count_posts(["stances", *fields], where)
        stance = pl.col("stances").str.splitn(" ", 2).struct
        value = pl.nth(1) if fields else stance[0]
        yield counts.select(artist=stance[1], opinion=stance[0], value=value, posts="posts")
        return
    columns = ["created_at" if isinstance(each, Period) else stored_as(each) for each in fields]
    for batch in stored_opinions(snapshot, where, columns):
        value = pl.lit(batch["created_at"] if isinstance(by, Period) else values_of(batch, by))
        rows = batch.select("artist", "opinion", value=value, posts=1)
        yield rows.explode("value") if rows["value"].dtype == pl.List else rows
