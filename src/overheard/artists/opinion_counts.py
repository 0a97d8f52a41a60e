"""How many posts were for and against each artist, in each period or for each value of a field."""

import polars as pl

from overheard.indexer.opinions import stored_opinions
from overheard.indexer.slices import value_key
from overheard.indexer.view import View
from overheard.storage.fields import stored_as, values_of
from overheard.storage.interface import EVERY_POST, Period, PostFilter

SIDES = ("positive", "negative")


def with_opinions(
    view: View, rows: pl.DataFrame, by: str | Period, where: PostFilter
) -> pl.DataFrame:
    """Add the ``SIDES`` to rows of ``artist`` and ``period``, or of ``artist`` and the field.

    The engine cannot count these, since a post may be for one of its artists and against another.
    """
    if rows.is_empty():
        return rows.with_columns(pl.lit(0, pl.Int64).alias(side) for side in SIDES)
    keys = rows["period"] if isinstance(by, Period) else value_key(rows[by])
    is_kept = where == EVERY_POST and isinstance(by, Period) and by.zone == "UTC"

    def count() -> pl.DataFrame:
        column = "created_at" if isinstance(by, Period) else stored_as(by)
        columns = [] if by == "opinion" else [column]  # each row has an opinion of its own
        sides = [(pl.col("opinion") == side).cast(pl.Int64).alias(side) for side in SIDES]
        totals = pl.DataFrame(schema={"artist": pl.String, "key": keys.dtype, "opinion": pl.String})
        totals = totals.select("artist", "key", *sides)
        for batch in stored_opinions(view, where, columns):
            more = _keyed(batch, by).select("artist", "key", *sides)
            totals = pl.concat([totals, more]).group_by("artist", "key").sum()
        return totals

    counts = view.cached(f"opinions by {by}", count) if is_kept else count()
    found = rows.select("artist", key=keys).join(
        counts, on=["artist", "key"], how="left", maintain_order="left"
    )
    return rows.hstack(found.select(SIDES).fill_null(0))


def _keyed(opinions: pl.DataFrame, by: str | Period) -> pl.DataFrame:
    rows = opinions.filter(pl.col("opinion") != "neutral")
    if isinstance(by, Period):
        return rows.select("artist", key=by.first_days(rows["created_at"]), opinion="opinion")
    rows = rows.select("artist", key=values_of(rows, by), opinion="opinion")
    rows = rows.explode("key") if rows["key"].dtype == pl.List else rows
    return rows.with_columns(key=value_key(rows["key"]))
