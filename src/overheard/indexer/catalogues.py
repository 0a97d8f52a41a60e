"""The catalogues of a collection, and stamps that change when what rests on them must."""

from collections.abc import Callable

import polars as pl

from overheard.catalogue.builtin import built_in
from overheard.catalogue.catalogue import Catalogue
from overheard.catalogue.credits import CREDIT_COLUMNS, Credits
from overheard.catalogue.lookups import digests, summed
from overheard.indexer.followed import followed_plays
from overheard.indexer.incremental import extended, stamp_of
from overheard.indexer.view import View
from overheard.records import CATALOGUE, conform
from overheard.text.roster import Roster

_READING = pl.Schema(
    {"key": pl.UInt64(), "contributor": pl.String(), "work": pl.String(), "known_as": pl.UInt64()}
)


def listed_catalogue(view: View) -> Catalogue:
    """The built-in catalogue with the user's and their listed artists.

    Links rest on this one, so that neither new posts nor far-off plays make them stale.
    """
    return _kept(view, "listed", listed_stamp(view), lambda: _listed(view))


def full_catalogue(view: View, added: pl.DataFrame | None = None) -> Catalogue:
    """The same with the artists of posts' columns, all that has been played, and ``added`` rows."""
    if added is not None:
        return Catalogue(pl.concat([view.table("catalogue"), added]), _seen(view))
    return _kept(view, "full", _full_stamp(view), lambda: _seen(view))


def given_stamp(view: View) -> str:
    """Changes with the built-in catalogue and with the user's."""
    return view.memo("given stamp", lambda: stamp_of(built_in().rows, view.table("catalogue")))


def listed_stamp(view: View) -> str:
    """Changes with ``listed_catalogue``, and takes far less time to work out."""

    return view.memo("listed stamp", lambda: given_stamp(view) + stamp_of(_listed(view)))


def given_roster(view: View) -> Roster:
    """The artists that users have given, listed or in a column. Found ones change too often."""
    return view.memo("given roster", lambda: Roster(_given_names(view)))


def catalogue_digests(view: View) -> pl.DataFrame:
    """The ``DIGEST`` of each key in the ``full_catalogue`` and the ``given_roster``."""
    stamp, names = _full_stamp(view), _given_names(view).select("key", "artist")

    def digest() -> pl.DataFrame:
        own = _stored(view, "digests", stamp, lambda: summed([full_catalogue(view).digests()]))
        return summed([own, digests(names, pl.col("key"))])

    return view.kept("digests", (stamp, stamp_of(names)), digest)


def credits_key() -> pl.Expr:
    """What all the plays with the same title and credits share."""
    return pl.struct(CREDIT_COLUMNS).hash().alias("key")


def readings(view: View) -> pl.DataFrame:
    """For the ``credits_key`` of each play, a row for everyone whom it credits.

    The ``work`` stands by its composer, or else by whoever plays it. ``known_as`` is a hash of what
    the ``listed_catalogue`` calls the ``contributor``.
    """

    def read(plays: pl.DataFrame) -> pl.DataFrame:
        catalogue, rows = listed_catalogue(view), []
        credits = Credits(catalogue.names).of(plays)
        for key, title, credited in zip(plays["key"], plays["title"], credits, strict=True):
            makers = [name for name, role in credited if role != "performer"]
            makers = makers or [name for name, _ in credited[:1]]
            rows += [(key, name, title if name in makers else None) for name, _ in credited]
        named = pl.DataFrame(rows, dict(list(_READING.items())[:3]), orient="row")
        names = named["contributor"].unique()
        known_as = pl.Series(catalogue.descriptions(names.to_list()), dtype=pl.String).hash()
        return named.join(pl.DataFrame([names, known_as.alias("known_as")]), on="contributor")

    def collect() -> pl.DataFrame:
        plays = followed_plays(view).select(*CREDIT_COLUMNS, credits_key()).unique("key")
        return extended(view.cache, "credits", listed_stamp(view), [plays], read, _READING)

    if not view.state.plays:
        return _READING.to_frame()
    last_change = view.table("changes").drop_nulls("hour")["write"].max()
    return view.kept("credits", (listed_stamp(view), last_change, view.state.plays), collect)


def _full_stamp(view: View) -> str:
    return view.memo(
        "full stamp", lambda: listed_stamp(view) + stamp_of(_filed(view), _played(view))
    )


def _kept(view: View, which: str, stamp: str, seen: Callable[[], pl.DataFrame]) -> Catalogue:
    """A catalogue whose index is cached until its rows change."""

    def store(part: str, compute: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        return _stored(view, f"{part} of the {which} catalogue", stamp, compute)

    return view.kept(
        f"{which} catalogue", stamp, lambda: Catalogue(view.table("catalogue"), seen(), store)
    )


def _stored(view: View, name: str, stamp: str, compute: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    if (rows := view.cache.load(name, stamp)) is None:
        view.cache.save(name, rows := compute(), stamp)
    return rows


def _given_names(view: View) -> pl.DataFrame:
    return view.table("names").filter((pl.col("origin") != "found") | pl.col("artist").is_null())


def _filed(view: View) -> pl.DataFrame:
    return _given_names(view).select(contributor=pl.col("artist").drop_nulls().unique())


def _listed(view: View) -> pl.DataFrame:
    return conform(view.table("artists").select("aliases", contributor="artist"), CATALOGUE)


def _played(view: View) -> pl.DataFrame:
    rows = readings(view).select("contributor", "work")
    return pl.concat([rows, rows.with_columns(work=pl.lit(None, pl.String))]).unique()


def _seen(view: View) -> pl.DataFrame:
    return pl.concat(conform(part(view), CATALOGUE) for part in (_listed, _filed, _played))
