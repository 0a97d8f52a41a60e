"""The catalogues of a collection, each with a stamp that changes when it does."""

from functools import partial

import polars as pl

from overheard.catalogue.builtin import built_in
from overheard.catalogue.catalogue import Catalogue, FrameCache, built_in_catalogue
from overheard.catalogue.credits import CREDIT_COLUMNS, Credits
from overheard.indexer.view import View
from overheard.ner.finding.corrections import KINDS
from overheard.records import CATALOGUE, conform
from overheard.storage.cache import stamp_of
from overheard.text.roster import Roster


def given_catalogue(view: View) -> Catalogue:
    """The built-in catalogue with the user's. Indexing a long one is slow, so that is cached."""

    def load() -> Catalogue:
        if not _fingerprint(view)["rows"].item():
            return built_in_catalogue()
        return Catalogue(lambda: view.table("catalogue"), _store(view, "given", given_stamp(view)))

    return view.memo("given catalogue", load, given_stamp(view))


def listed_catalogue(view: View) -> Catalogue:
    """The same with the user's listed artists.

    Links rest on this one, so that neither new posts nor far-off plays make them stale.
    """
    return _extended(view, "listed", _listed(view))


def full_catalogue(view: View, added: pl.DataFrame | None = None) -> Catalogue:
    """The same with the artists of posts' columns, all that has been played, and ``added`` rows."""

    def seen() -> pl.DataFrame:
        in_columns = given_roster(view).names.select(contributor=pl.col("artist").unique())
        parts = _listed(view), in_columns, _played(view)
        return pl.concat(conform(rows, CATALOGUE) for rows in parts)

    if added is not None:
        return Catalogue(pl.concat([view.table("catalogue"), added])).extended(seen())
    return view.memo("full catalogue", lambda: _extended(view, "full", seen()))


def given_stamp(view: View) -> str:
    """Changes with ``given_catalogue``."""
    return view.memo(
        "given stamp", lambda: stamp_of(built_in().rows) + str(_fingerprint(view)["stamp"][0])
    )


def listed_stamp(view: View) -> str:
    """Changes with ``listed_catalogue``."""
    return view.memo("listed stamp", lambda: given_stamp(view) + stamp_of(_listed(view)))


def given_roster(view: View) -> Roster:
    """The artists that users have given, listed or in a column. Found ones change too often."""
    is_given = pl.col("origin").ne_missing("found")
    return view.memo("given names", lambda: Roster(view.table("names").filter(is_given)))


def _fingerprint(view: View) -> pl.DataFrame:
    """The ``stamp`` and count of ``rows`` of the user's catalogue, so that it need not be read."""

    def take() -> pl.DataFrame:
        rows = view.table("catalogue")
        return pl.DataFrame({"stamp": [stamp_of(rows)], "rows": [rows.height]})

    return view.cached("catalogue's fingerprint", take)


def _extended(view: View, which: str, seen: pl.DataFrame) -> Catalogue:
    stamp = given_stamp(view) + stamp_of(seen)
    return view.memo(
        f"{which} catalogue with its stamp",
        lambda: given_catalogue(view).extended(seen, _store(view, which, stamp)),
        stamp,
    )


def _store(view: View, which: str, stamp: str) -> FrameCache:
    return lambda part, compute: view.cached(f"{part} of the {which} catalogue", compute, stamp)


def _listed(view: View) -> pl.DataFrame:
    """Only a correction gives a listed artist another formal name."""
    is_corrected = view.table("corrections")["kind"].is_in(KINDS).any()
    rows = view.table("artists") if is_corrected else view.reader.table("artists")
    return rows.select("aliases", contributor="artist")


def _played(view: View) -> pl.DataFrame:
    plays = view.plays().select(CREDIT_COLUMNS).unique()
    return view.cached(
        "played", partial(_credited, view, plays), listed_stamp(view) + stamp_of(plays)
    )


def _credited(view: View, plays: pl.DataFrame) -> pl.DataFrame:
    """Each ``contributor``. A ``work`` stands by its composer, or else by whoever plays it."""
    rows: set[tuple[str, str | None]] = set()
    played = Credits(listed_catalogue(view).names).of(plays) if len(plays) else []
    for title, credited in zip(plays["title"], played, strict=True):
        makers = [name for name, role in credited if role != "performer"]
        rows.update((name, title) for name in makers or [name for name, _ in credited[:1]])
        rows.update((name, None) for name, _ in credited)
    return pl.DataFrame(list(rows), dict.fromkeys(["contributor", "work"], pl.String), orient="row")
