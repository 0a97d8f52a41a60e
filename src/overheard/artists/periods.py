"""What a period of trends is called."""

import polars as pl

from overheard.storage.interface import Period


def period_names(period: Period, times: pl.Series) -> pl.Series:
    """For each time, the first day of its period or, for an hour, its start on the zone's clock."""
    if period.unit != "hour":
        return period.first_days(times)
    zone = period.zone
    if zone[0] in "+-":
        # Polars knows only the offsets of whole hours, under names that have the opposite sign.
        zone = f"Etc/GMT{-int(zone[:3]):+}" if zone.endswith(":00") else "UTC"
    return period.starts(times).dt.convert_time_zone(zone)
