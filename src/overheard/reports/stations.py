"""The stations that have logs. Letter case does not tell stations apart."""

import polars as pl

from overheard.errors import NotFoundError
from overheard.indexer.view import View
from overheard.messages import counted
from overheard.reports.clock import StationClock

#: What a user types for the log that names no station.
UNNAMED = "-"

_KEY = pl.col("station").str.to_lowercase()


def logged(view: View) -> pl.DataFrame:
    """Each play's ``station``, under its commonest spelling, with its ``start`` and ``zone``."""

    def compute() -> pl.DataFrame:
        plays = view.plays().select("station", "start", "zone")
        return plays.with_columns(pl.col("station").mode().min().over(_KEY))

    return view.cached("logged", compute)


def station_names(view: View) -> list[str | None]:
    """In order of name, and last ``None`` if some plays have no station."""
    names = logged(view).select("station").unique().sort(_KEY, nulls_last=True)
    return names["station"].to_list()


def find_station(view: View, typed: str) -> str | None:
    """The log that a user means. One with no name serves any station that posts were sent to."""
    names, key = station_names(view), typed.strip().lower()
    for name in names:
        if (name or UNNAMED).lower() == key:
            return name
    if None in names and _is_posted_to(view, typed):
        return None
    if not names:
        raise NotFoundError("The collection has no plays. Add some: overheard ingest --plays LOG")
    listed = ", ".join(name or f"no station (write {UNNAMED})" for name in names)
    raise NotFoundError(f"No station {typed!r}. The plays are on {listed}.")


def check_station(view: View, typed: str | None) -> None:
    """Refuse a name that neither a log nor a post has."""
    if typed is not None and not _is_posted_to(view, typed):
        find_station(view, typed)


def is_on_station(view: View, typed: str | None) -> pl.Expr:
    """Whether a play or a link belongs to the station that a user means, if they named one."""
    return pl.lit(True) if typed is None else is_of(find_station(view, typed))


def is_of(station: str | None) -> pl.Expr:
    """Whether a play or a link belongs to this log."""
    return _KEY.eq_missing(pl.lit(station, pl.String).str.to_lowercase())


def clock_of(view: View, station: str | None) -> StationClock:
    """The clock that this log's times are on."""
    return view.memo(("clock", station), lambda: StationClock(logged(view).filter(is_of(station))))


def station_warnings(view: View) -> list[str]:
    """A sentence for each station whose posts cannot be linked, since no log has its name."""
    names = station_names(view) if view.state.plays else [None]
    if None in names:
        return []
    logs = [name for name in names if name]
    strays = _posted_to(view).filter(~_KEY.is_in([name.lower() for name in logs]))
    return [
        f"No log is for the station {name!r}, so its {counted(posts, 'post')} cannot be "
        f"linked. The plays are on {', '.join(logs)}."
        for name, posts in strays.sort("posts", "station", descending=[True, False]).head(5).rows()
    ]


def _is_posted_to(view: View, typed: str) -> bool:
    return typed.strip().lower() in _posted_to(view).select(_KEY).to_series()


def _posted_to(view: View) -> pl.DataFrame:
    return view.memo("posted to", lambda: view.reader.count_posts(["station"]).drop_nulls())
