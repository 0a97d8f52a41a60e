"""The catalogues of a collection, and stamps that change when what rests on them must.

Indexing a long list takes seconds. So each catalogue has a *base*, which is kept in memory and on
disk, and is revised for the few rows that have changed since.
"""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from overheard.catalogue.builtin import built_in
from overheard.catalogue.catalogue import Catalogue
from overheard.catalogue.lookups import digests, negated, summed
from overheard.indexer.annotations.incremental import stamp_of
from overheard.indexer.annotations.readings import read_plays
from overheard.indexer.view import View
from overheard.ner.finding.corrections import KINDS
from overheard.records import CATALOGUE, conform
from overheard.text.roster import Roster


class _Base(NamedTuple):
    catalogue: Catalogue
    given: str  # the ``given_stamp``
    stamp: str  # and that of all its rows


def listed_catalogue(view: View) -> Catalogue:
    """The built-in catalogue with the user's and their listed artists.

    Links rest on this one, so that neither new posts nor far-off plays make them stale.
    """
    return _current(view, "listed")[1]


def full_catalogue(view: View, added: pl.DataFrame | None = None) -> Catalogue:
    """The same with the artists of posts' columns, all that has been played, and ``added`` rows."""
    if added is not None:
        return Catalogue(pl.concat([view.table("catalogue"), added]), _seen(view, "full"))
    return _current(view, "full")[1]


def given_stamp(view: View) -> str:
    """Changes with the built-in catalogue and with the user's."""
    return view.memo("given stamp", lambda: stamp_of(built_in().rows, view.table("catalogue")))


def listed_stamp(view: View) -> str:
    """Changes with ``listed_catalogue``, and takes far less time to work out."""
    return view.memo("listed stamp", lambda: given_stamp(view) + stamp_of(_listed(view)))


def given_roster(view: View) -> Roster:
    """The artists that users have given, listed or in a column. Found ones change too often."""
    return _given(view).roster


def catalogue_digests(view: View) -> pl.DataFrame:
    """The ``DIGEST`` of each key in the ``full_catalogue`` and the ``given_roster``."""
    given = _given(view)
    return view.kept(
        "digests",
        (_stamp(view, "full"), given.stamp),
        lambda: summed([_digests(view, "full"), given.digests]),
    )


def readings(view: View) -> pl.DataFrame:
    """What ``read_plays`` gives for the ``listed_catalogue``."""

    def read() -> pl.DataFrame:
        held = _digests(view, "listed") if view.state.plays else summed([])
        return read_plays(view, lambda: listed_catalogue(view), held, given_stamp(view))

    last_change = max(view.table("changes").drop_nulls("hour")["write"].top_k(1), default=None)
    return view.kept("readings", (listed_stamp(view), last_change, view.state.plays), read)


def _current(view: View, which: str) -> tuple[_Base, Catalogue]:
    def revise() -> tuple[_Base, Catalogue]:
        seen = _seen(view, which)
        base: _Base | None = view.lasting.get((which, "base"))
        if base is None or base.given != given_stamp(view):
            base = _base(view, which, seen, may_load=True)
        if (catalogue := base.catalogue.revised(seen)) is None:
            base = _base(view, which, seen, may_load=False)
        view.lasting[which, "base"] = base
        return base, catalogue or base.catalogue

    return view.kept((which, "catalogue"), _stamp(view, which), revise)


def _base(view: View, which: str, seen: pl.DataFrame, may_load: bool) -> _Base:
    stamp = given = given_stamp(view)

    def store(part: str, compute: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        nonlocal stamp
        rows = _stored(view, f"{part} of the {which} catalogue", stamp, compute, may_load)
        if part == "entries":  # the other parts must be of these very rows
            stamp += stamp_of(rows.select("hash"))
        return rows

    return _Base(Catalogue(view.table("catalogue"), seen, store), given, stamp)


def _digests(view: View, which: str) -> pl.DataFrame:
    def revise() -> pl.DataFrame:
        (base, _, stamp), catalogue = _current(view, which)
        name, changed = f"digests of the {which} base", catalogue.changed
        whole = view.kept(
            name, stamp, lambda: _stored(view, name, stamp, lambda: summed([base.digests()]))
        )
        return summed([whole, negated(base.digests(changed)), catalogue.digests(changed)])

    name, stamp = f"digests of the {which} catalogue", _stamp(view, which)
    return view.kept(name, stamp, lambda: _stored(view, name, stamp, revise))


def _stored(
    view: View, name: str, stamp: str, compute: Callable[[], pl.DataFrame], may_load: bool = True
) -> pl.DataFrame:
    if not may_load or (rows := view.cache.load(name, stamp)) is None:
        view.cache.save(name, rows := compute(), stamp)
    return rows


def _stamp(view: View, which: str) -> str:
    if which == "listed":
        return listed_stamp(view)
    return view.memo(
        "full stamp",
        lambda: listed_stamp(view) + _given(view).filed_stamp + stamp_of(_played(view)),
    )


def _seen(view: View, which: str) -> pl.DataFrame:
    others = [] if which == "listed" else [_given(view).filed, _played(view)]
    return pl.concat(conform(rows, CATALOGUE) for rows in (_listed(view), *others))


def _listed(view: View) -> pl.DataFrame:
    """Only a correction gives a listed artist another formal name."""
    is_corrected = view.table("corrections")["kind"].is_in(KINDS).any()
    rows = view.table("artists") if is_corrected else view.reader.table("artists")
    return rows.select("aliases", contributor="artist")


def _played(view: View) -> pl.DataFrame:
    rows = readings(view).select("contributor", "work")
    return pl.concat([rows, rows.with_columns(work=pl.lit(None, pl.String))]).unique()


class _Given:
    """The names that users have given or rejected."""

    def __init__(self, names: pl.DataFrame, stamp: str) -> None:
        self.roster, self.stamp = Roster(names), stamp
        self.digests = digests(names.select("key", "artist"), pl.col("key"))
        self.filed = names.select(contributor=pl.col("artist").drop_nulls().unique())
        self.filed_stamp = stamp_of(self.filed)


def _given(view: View) -> _Given:
    def find() -> _Given:
        names = view.table("names").filter(pl.col("origin").ne_missing("found"))
        stamp = stamp_of(names)
        return view.kept("given names", stamp, lambda: _Given(names, stamp))

    return view.memo("given names", find)
