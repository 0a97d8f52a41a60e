"""When each play was on air."""

from datetime import timedelta

import polars as pl

#: A play with no duration ends with its show, when the next play begins, or after this long.
MAX_OPEN_LENGTH = timedelta(minutes=90)
#: A play that is logged as longer is taken to be on air for this long.
MAX_LENGTH = timedelta(hours=6)


def is_on(station: str) -> pl.Expr:
    """Whether a row has this ``station``, in any letter case, or has none."""
    return (pl.col("station").str.to_lowercase() == station.lower()).fill_null(True)


def ends(plays: pl.DataFrame) -> pl.Series:
    """When each of these ``PLAY`` rows ends."""
    start = pl.col("start")
    show_end = pl.col("extra").str.extract(r'"show_end":"([^"]+)"')
    show_end = show_end.str.to_datetime("%+", time_unit="us", time_zone="UTC", strict=False)
    on_air = plays.select(
        pl.col("station").str.to_lowercase(),
        "start",
        "duration",
        show_end=pl.when(show_end > start).then(show_end),
    )
    following = (
        on_air.select("station", "start")
        .unique()
        .sort("start")
        .with_columns(following=start.shift(-1).over("station"))
    )
    # Clipped to a year, past which a duration is a mistake and could overflow a date.
    logged = pl.when(pl.col("duration") > 0).then(pl.col("duration").clip(upper_bound=3.2e7))
    return (
        on_air.join(
            following, on=["station", "start"], how="left", nulls_equal=True, maintain_order="left"
        )
        .select(
            end=(start + pl.duration(microseconds=(logged * 1e6).round().cast(pl.Int64))).fill_null(
                pl.min_horizontal("following", "show_end", start + MAX_OPEN_LENGTH)
            )
        )
        .to_series()
    )
