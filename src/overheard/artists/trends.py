"""Who is talked about most, and who is rising, in each period or for each value of a field."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, cast

import polars as pl

from overheard.artists.opinion_counts import OPINION_COLUMNS, with_opinions
from overheard.artists.periods import period_names
from overheard.artists.spikes import IS_SPIKE, with_causes
from overheard.errors import InputError
from overheard.indexer.slices import field_named, with_spellings_merged
from overheard.indexer.snapshot import Snapshot
from overheard.records import ANNOTATIONS
from overheard.sources.tables.times import checked_zone
from overheard.storage.interface import EVERY_POST, Period, PostFilter

#: Each kind of period, with how many earlier ones a period is compared with.
BASELINES = {"hour": 24, "day": 14, "week": 8, "month": 6, "year": 3}
_PLACE = "place in the group"  # "place" is a field of posts


def trends(
    snapshot: Snapshot,
    by: str,
    where: PostFilter,
    tz: str | None,
    rising: bool,
    top: int | None,
    opinions: bool,
) -> pl.DataFrame:
    """``artist``, ``period`` or the field, ``posts``, ``expected`` and ``rise``.

    A period is named by its first day, or its hour, in ``tz``; weeks start on Monday.
    ``expected`` is the artist's mean in the periods before, or what a value would give with
    everyone's taste. ``rise`` is (posts - expected) / sqrt(posts + expected): above 2 is unlikely
    to be chance.

    The latest period or busiest value comes first, with its ``top`` artists by posts or by rise.
    With ``rising``, every rise above chance comes before the rest, which in a sparse collection
    are single posts.
    """
    group: str | Period
    if by.lower() in BASELINES:
        unit = cast(Literal["hour", "day", "week", "month", "year"], by.lower())
        group = Period(unit, checked_zone(tz) or "UTC")
    else:
        checked_zone(tz)
        group = _field(snapshot, by)

    def kept(key: tuple[object, ...], compute: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        is_kept = isinstance(group, Period) and _is_whole(group, where)
        return (
            snapshot.memo(("trends", group, rising, *key), compute).clone()
            if is_kept
            else compute()
        )

    def finished() -> pl.DataFrame:
        rows = kept((), lambda: _ranked(snapshot, group, where, rising))
        rows = (rows if top is None else rows.filter(pl.col(_PLACE) < top)).drop(_PLACE)
        if rising:
            rows = rows.sort(IS_SPIKE, descending=True, maintain_order=True)
        if rising and isinstance(group, Period):
            rows = with_causes(snapshot, rows, group, where)
        return with_opinions(snapshot, rows, group, where) if opinions else rows

    return kept((opinions,), finished) if top is None else finished()


def _ranked(snapshot: Snapshot, by: str | Period, where: PostFilter, rising: bool) -> pl.DataFrame:
    """The rows in order, each with its ``_PLACE`` in its period or value."""
    if isinstance(by, Period):
        group, rows = "period", _by_period(snapshot, by, where)
    else:
        group, rows = by, _by_value(snapshot, by, where)
    posts, expected = pl.col("posts"), pl.col("expected")
    rows = rows.with_columns(rise=((posts - expected) / (posts + expected).sqrt()).fill_nan(0))
    rows = rows.sort(
        ["order", group, "rise" if rising else "posts", "posts", "artist"],
        descending=[True, False, True, True, False],
        nulls_last=True,
    )
    place = pl.int_range(pl.len()).over(group).alias(_PLACE)
    return rows.select("artist", group, "posts", "expected", "rise", place)


def _is_whole(by: str | Period, where: PostFilter) -> bool:
    """There is no end to zones and slices, so only the whole collection's rows in UTC are kept."""
    return where == EVERY_POST and (isinstance(by, str) or by.zone == "UTC")


def _field(snapshot: Snapshot, by: str) -> str:
    field = field_named(snapshot, by)
    if field in ("artists", "artist", "posts", "expected", "rise", "order", *OPINION_COLUMNS):
        raise InputError(f"No trends by {by!r}: each row has that already. Choose another field.")
    return field


def _counted(snapshot: Snapshot, by: str | Period, where: PostFilter) -> pl.DataFrame:
    """``artist``, the field or the ``period``'s first day, and ``posts``."""

    def count() -> pl.DataFrame:
        counts = snapshot.reader.count_posts(["artists", by], where).rename({"artists": "artist"})
        if isinstance(by, str):
            return with_spellings_merged(counts, by)
        return counts.with_columns(period_names(by, counts["period"]))

    # Saving annotations changes their counts, and not the revision.
    if not _is_whole(by, where) or by in ANNOTATIONS:
        return count()
    return snapshot.cached(f"trends {by}", count)


def _by_period(snapshot: Snapshot, period: Period, where: PostFilter) -> pl.DataFrame:
    everyone = replace(where, artists=None)
    counts = _counted(snapshot, period, everyone)
    # The periods before are counted whole, even where they lie before ``since``.
    whole = _counted(snapshot, period, replace(everyone, since=None)) if where.since else counts
    if where.artists is not None:
        counts = counts.filter(pl.col("artist").is_in(where.artists))
        if not counts.is_empty():
            counts = counts.sort("period").upsample("period", every=period.length)
            counts = counts.with_columns(pl.col("artist").forward_fill()).fill_null(0)

    day, length = pl.col("period"), BASELINES[period.unit]
    number = {
        "hour": day.dt.epoch("s") // 3_600,
        "day": day.cast(pl.Int32),
        "week": day.cast(pl.Int32) // 7,
        "month": day.dt.year() * 12 + day.dt.month(),
        "year": day.dt.year(),
    }[period.unit].cast(pl.Int32)
    first = whole.select(number.min()).item()
    if where.artists is not None:
        whole = whole.filter(pl.col("artist").is_in(where.artists))
    totals = whole.select("artist", "posts", number=number).sort("number")
    totals = totals.select("artist", "number", total=pl.col("posts").cum_sum().over("artist"))
    rows = counts.with_columns(order=number).sort("order")

    def total_until(lag: int) -> pl.Series:
        asked = rows.select("artist", number=pl.col("order") - lag)
        found = asked.join_asof(totals, on="number", by="artist", check_sortedness=False)
        return found["total"].fill_null(0)

    # Quiet periods count as nothing, but not those before the first post of all.
    past = (pl.col("order") - pl.lit(first, pl.Int32)).clip(upper_bound=length)
    recent = pl.lit(total_until(1) - total_until(length + 1))
    return rows.with_columns(expected=pl.when(past > 0).then(recent / past))


def _by_value(snapshot: Snapshot, field: str, where: PostFilter) -> pl.DataFrame:
    posts = pl.col("posts")
    rows = _counted(snapshot, field, replace(where, artists=None)).with_columns(
        expected=posts.sum().over("artist") / posts.sum() * posts.sum().over(field),
        order=posts.sum().over(field),
    )
    return rows if where.artists is None else rows.filter(pl.col("artist").is_in(where.artists))
