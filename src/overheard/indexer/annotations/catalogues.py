"""The catalogues of a collection, each with a stamp that changes when it does."""

from functools import partial

import polars as pl

from overheard.catalogue.builtin import built_in
from overheard.catalogue.catalogue import Catalogue, FrameCache, built_in_catalogue
from overheard.catalogue.credits import CREDIT_COLUMNS, Credits
from overheard.indexer.snapshot import Snapshot
from overheard.ner.finding.corrections import KINDS
from overheard.records import CATALOGUE, conform
from overheard.storage.cache import stamp_of
from overheard.text.roster import Roster


def given_catalogue(snapshot: Snapshot) -> Catalogue:
    """The built-in catalogue with the user's. Indexing a long one is slow, so that is cached."""

    def load() -> Catalogue:
        if not _fingerprint(snapshot)["rows"].item():
            return built_in_catalogue()
        return Catalogue(
            lambda: snapshot.table("catalogue"), _store(snapshot, "given", given_stamp(snapshot))
        )

    return snapshot.memo("given catalogue", load, given_stamp(snapshot))


def listed_catalogue(snapshot: Snapshot) -> Catalogue:
    """The same with the user's listed artists.

    Links rest on this one, so that neither new posts nor far-off plays make them stale.
    """
    return _extended(snapshot, "listed", _listed(snapshot))


def full_catalogue(snapshot: Snapshot, added: pl.DataFrame | None = None) -> Catalogue:
    """The same with the artists of posts' columns, all that has been played, and ``added`` rows."""

    def seen() -> pl.DataFrame:
        in_columns = given_roster(snapshot).names.select(contributor=pl.col("artist").unique())
        parts = _listed(snapshot), in_columns, _played(snapshot)
        return pl.concat(conform(rows, CATALOGUE) for rows in parts)

    if added is not None:
        return Catalogue(pl.concat([snapshot.table("catalogue"), added])).extended(seen())
    return snapshot.memo("full catalogue", lambda: _extended(snapshot, "full", seen()))


def given_stamp(snapshot: Snapshot) -> str:
    """Changes with ``given_catalogue``."""
    return snapshot.memo(
        "given stamp", lambda: stamp_of(built_in().rows) + str(_fingerprint(snapshot)["stamp"][0])
    )


def listed_stamp(snapshot: Snapshot) -> str:
    """Changes with ``listed_catalogue``."""
    return snapshot.memo(
        "listed stamp", lambda: given_stamp(snapshot) + stamp_of(_listed(snapshot))
    )


def given_roster(snapshot: Snapshot) -> Roster:
    """The artists that users have given, listed or in a column. Found ones change too often."""
    is_given = pl.col("origin").ne_missing("found")
    return snapshot.memo("given names", lambda: Roster(snapshot.table("names").filter(is_given)))


def _fingerprint(snapshot: Snapshot) -> pl.DataFrame:
    """The ``stamp`` and count of ``rows`` of the user's catalogue, so that it need not be read."""

    def take() -> pl.DataFrame:
        rows = snapshot.table("catalogue")
        return pl.DataFrame({"stamp": [stamp_of(rows)], "rows": [rows.height]})

    return snapshot.cached("catalogue's fingerprint", take)


def _extended(snapshot: Snapshot, which: str, seen: pl.DataFrame) -> Catalogue:
    stamp = given_stamp(snapshot) + stamp_of(seen)
    return snapshot.memo(
        f"{which} catalogue with its stamp",
        lambda: given_catalogue(snapshot).extended(seen, _store(snapshot, which, stamp)),
        stamp,
    )


def _store(snapshot: Snapshot, which: str, stamp: str) -> FrameCache:
    return lambda part, compute: snapshot.cached(f"{part} of the {which} catalogue", compute, stamp)


def _listed(snapshot: Snapshot) -> pl.DataFrame:
    """Only a correction gives a listed artist another formal name."""
    is_corrected = snapshot.table("corrections")["kind"].is_in(KINDS).any()
    rows = snapshot.table("artists") if is_corrected else snapshot.reader.table("artists")
    return rows.select("aliases", contributor="artist")


def _played(snapshot: Snapshot) -> pl.DataFrame:
    plays = snapshot.plays().select(CREDIT_COLUMNS).unique()
    return snapshot.cached(
        "played", partial(_credited, snapshot, plays), listed_stamp(snapshot) + stamp_of(plays)
    )


def _credited(snapshot: Snapshot, plays: pl.DataFrame) -> pl.DataFrame:
    """Each ``contributor``. A ``work`` stands by its composer, or else by whoever plays it."""
    rows: set[tuple[str, str | None]] = set()
    played = Credits(listed_catalogue(snapshot).names).of(plays) if len(plays) else []
    for title, credited in zip(plays["title"], played, strict=True):
        makers = [name for name, role in credited if role != "performer"]
        rows.update((name, title) for name in makers or [name for name, _ in credited[:1]])
        rows.update((name, None) for name, _ in credited)
    return pl.DataFrame(list(rows), dict.fromkeys(["contributor", "work"], pl.String), orient="row")
