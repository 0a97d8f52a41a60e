"""Whom a collection's plays credit, with the spellings that a user has merged."""

from datetime import datetime

import polars as pl

from overheard.catalogue.credits import Credits
from overheard.indexer.annotations.catalogues import listed_catalogue, listed_stamp
from overheard.indexer.snapshot import Snapshot
from overheard.onair.spellings import merged, with_merged_credits
from overheard.records import NAMES

#: The kinds of correction that change how an artist is spelt, and how a title is.
ARTIST_MERGES, WORK_MERGES = ["merge", "rename"], ["merge work"]


def merges(snapshot: Snapshot, kinds: list[str]) -> pl.DataFrame:
    """The ``subject`` and ``value`` of each correction of these kinds, oldest first."""
    return (
        snapshot.table("corrections").filter(pl.col("kind").is_in(kinds)).select("subject", "value")
    )


def corrected_plays(
    snapshot: Snapshot, since: datetime | None = None, until: datetime | None = None
) -> pl.DataFrame:
    """``Snapshot.plays`` with the merges applied. The stored log stays as it was ingested."""
    plays = snapshot.plays(since, until)
    if len(titles := merges(snapshot, WORK_MERGES)):
        plays = plays.with_columns(merged(plays["title"], titles))
    if len(artists := merges(snapshot, ARTIST_MERGES)) and len(plays):
        plays = with_merged_credits(plays, artists, listed_catalogue(snapshot).names)
    return plays


def credit_reader(snapshot: Snapshot) -> Credits:
    return snapshot.memo(
        "credits", lambda: Credits(listed_catalogue(snapshot).names), listed_stamp(snapshot)
    )


def contributors(snapshot: Snapshot, plays: pl.DataFrame) -> pl.Series:
    """For each ``PLAY`` row, the formal names of its composer, artist and performers."""
    return credited_names(credit_reader(snapshot), plays)


def credited_names(reader: Credits, plays: pl.DataFrame) -> pl.Series:
    names = [list(dict.fromkeys(name for name, _ in credited)) for credited in reader.of(plays)]
    return pl.Series("contributors", names, dtype=NAMES)


def linked_plays(plays: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """The ``PLAY`` rows that these links name, each with its ``play_id``."""
    named = plays.with_columns(play_id="id")
    return named.join(links, on=["station", "play_id"], how="semi", nulls_equal=True)
