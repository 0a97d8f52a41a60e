"""Look an artist up, and leaf through their posts."""

from datetime import timedelta

import polars as pl

from overheard.artists import listings
from overheard.indexer.snapshot import Snapshot
from overheard.records import IDENTITY, STORED_POST, TIME
from overheard.text.folding import fold

_POST_FIELDS = ["id", "text", "created_at", "author", "source"]
_ACTIVITY = pl.Schema({"period": TIME, "unit": pl.String(), "posts": pl.Int64()})

#: Each unit of time, with Polars' name for it and the longest stretch that it is used for.
_UNITS = (
    ("hour", "1h", timedelta(days=3)),
    ("day", "1d", timedelta(days=90)),
    ("week", "1w", timedelta(weeks=80)),
    ("month", "1mo", timedelta(days=3_650)),
    ("year", "1y", timedelta.max),
)
#: Part of a name means an artist with this many times the posts of all others that it could mean.
_STANDS_OUT = 5


def _rows_of(snapshot: Snapshot, names: list[str]) -> pl.DataFrame:
    known = snapshot.memo("known artists", lambda: listings.artists(snapshot))
    return known[known["artist"].search_sorted(pl.Series(names, dtype=pl.String))]


def artist(snapshot: Snapshot, name: str) -> pl.DataFrame:
    """The row, in the list of artists, of the one that a user means by ``name``."""
    return _rows_of(snapshot, [snapshot.artist(name)])


def suggest(snapshot: Snapshot, typed: str, n: int) -> pl.DataFrame:
    """The artists with a word that starts like ``typed``, by posts; then those spelt like it."""
    if not typed.strip():
        return _rows_of(snapshot, [])

    def by_posts() -> pl.DataFrame:
        rows = snapshot.table("documents").sort("posts", "artist", descending=[True, False])
        return rows.select("artist", words=" " + fold(rows["artist"]))

    start = " " + fold(pl.Series([typed.strip()])).item()
    names = snapshot.memo("names by posts", by_posts)
    found = names.filter(pl.col("words").str.contains(start, literal=True))["artist"].head(n)
    more = snapshot.vocabulary.roster.suggest(typed, n) if len(found) < n else []
    return _rows_of(snapshot, list(dict.fromkeys([*found, *more]))[:n])


def completion(typed: str, suggested: pl.DataFrame) -> str | None:
    """Of the ``suggested`` artists whose names start with ``typed``, the one that stands out."""
    starting = suggested.filter(pl.col("artist").str.to_lowercase().str.starts_with(typed.lower()))
    if starting.height and starting["posts"][0] >= _STANDS_OUT * starting["posts"][1:].sum():
        return str(starting["artist"][0])
    return None


def _newest_first(snapshot: Snapshot, name: str) -> pl.DataFrame:
    """The identities and times of an artist's posts."""
    formal, columns = snapshot.artist(name), ["created_at", *IDENTITY]

    def read() -> pl.DataFrame:
        batches = snapshot.posts(artist=formal, columns=columns)
        posts = pl.concat([STORED_POST.to_frame().select(columns), *batches])
        return posts.sort(columns, descending=[True, False, False], nulls_last=True)

    return snapshot.memo(("newest first", formal), read)


def posts(snapshot: Snapshot, name: str, n: int, offset: int) -> pl.DataFrame:
    """``n`` of an artist's posts, newest first, after passing over ``offset`` of them."""
    wanted = _newest_first(snapshot, name).slice(offset, n).select(IDENTITY)
    found = wanted.join(snapshot.reader.find_posts(wanted), on=IDENTITY, maintain_order="left")
    return found.select(_POST_FIELDS)


def activity(snapshot: Snapshot, name: str) -> pl.DataFrame:
    """An artist's posts in every period (UTC) from their first to their last, quiet ones too."""
    times = _newest_first(snapshot, name)["created_at"].drop_nulls().rename("period")
    if times.is_empty():
        return _ACTIVITY.to_frame()
    stretch = times[0] - times[-1]
    unit, every = next((unit, every) for unit, every, longest in _UNITS if stretch <= longest)
    periods = times.dt.truncate(every)
    every_period = pl.datetime_range(periods[-1], periods[0], every, eager=True).to_frame("period")
    counted = every_period.join(
        periods.value_counts(name="posts"), on="period", how="left", maintain_order="left"
    )
    return counted.select(
        "period", unit=pl.lit(unit), posts=pl.col("posts").fill_null(0).cast(pl.Int64)
    )
