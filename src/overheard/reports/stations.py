"""The stations that have logs. Letter case does not tell stations apart."""

import polars as pl

from overheard.errors import NotFoundError
from overheard.indexer.snapshot import Snapshot
from overheard.messages import counted
from overheard.reports.clock import StationClock

#: What a user types for the log that names no station.
UNNAMED = "-"

_KEY = pl.col("station").str.to_lowercase()


def logged(snapshot: Snapshot) -> pl.DataFrame:
    """Each play's ``station``, under its commonest spelling, with its ``start`` and ``zone``."""

    def compute() -> pl.DataFrame:
        plays = snapshot.plays().select("station", "start", "zone")
        return plays.with_columns(pl.col("station").mode().min().over(_KEY))

    return snapshot.cached("logged", compute)


def station_names(snapshot: Snapshot) -> list[str | None]:
    """In order of name, and last ``None`` if some plays have no station."""
    names = logged(snapshot).select("station").unique().sort(_KEY, nulls_last=True)
    return names["station"].to_list()


def find_station(snapshot: Snapshot, typed: str) -> str | None:
    """The log that a user means. One with no name serves any station that posts were sent to."""
    names, key = station_names(snapshot), typed.strip().lower()
    for name in names:
        if (name or UNNAMED).lower() == key:
            return name
    if None in names and _is_posted_to(snapshot, typed):
        return None
    if not names:
        raise NotFoundError("The collection has no plays. Add some: overheard ingest --plays LOG")
    listed = ", ".join(name or f"no station (write {UNNAMED})" for name in names)
    raise NotFoundError(f"No station {typed!r}. The plays are on {listed}.")


def check_station(snapshot: Snapshot, typed: str | None) -> None:
    """Refuse a name that neither a log nor a post has."""
    if typed is not None and not _is_posted_to(snapshot, typed):
        find_station(snapshot, typed)


def is_on_station(snapshot: Snapshot, typed: str | None) -> pl.Expr:
    """Whether a play or a link belongs to the station that a user means, if they named one."""
    return pl.lit(True) if typed is None else is_of(find_station(snapshot, typed))


def is_of(station: str | None) -> pl.Expr:
    """Whether a play or a link belongs to this log."""
    return _KEY.eq_missing(pl.lit(station, pl.String).str.to_lowercase())


def clock_of(snapshot: Snapshot, station: str | None) -> StationClock:
    """The clock that this log's times are on."""
    return snapshot.memo(
        ("clock", station), lambda: StationClock(logged(snapshot).filter(is_of(station)))
    )


def station_warnings(snapshot: Snapshot) -> list[str]:
    """A sentence for each station whose posts cannot be linked, since no log has its name."""
    names = station_names(snapshot) if snapshot.state.plays else [None]
    if None in names:
        return []
    logs = [name for name in names if name]
    strays = _posted_to(snapshot).filter(~_KEY.is_in([name.lower() for name in logs]))
    return [
        f"No log is for the station {name!r}, so its {counted(posts, 'post')} cannot be "
        f"linked. The plays are on {', '.join(logs)}."
        for name, posts in strays.sort("posts", "station", descending=[True, False]).head(5).rows()
    ]


def _is_posted_to(snapshot: Snapshot, typed: str) -> bool:
    return typed.strip().lower() in _posted_to(snapshot).select(_KEY).to_series()


def _posted_to(snapshot: Snapshot) -> pl.DataFrame:
    return snapshot.memo("posted to", lambda: snapshot.reader.count_posts(["station"]).drop_nulls())
