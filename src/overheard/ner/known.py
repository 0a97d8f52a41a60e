"""The catalogue of a collection, and stamps that change when what is derived from it must."""

from hashlib import blake2b

import polars as pl

from overheard.indexer.view import View
from overheard.ner.builtin import built_in
from overheard.ner.catalogue import Catalogue
from overheard.ner.onair.tracks import Tracks
from overheard.records import CATALOGUE, conform


def stamp_of(*frames: pl.DataFrame) -> str:
    """A digest of the frames' rows, in whatever order. Polars' hashes change with its version."""
    digest = blake2b(pl.__version__.encode(), digest_size=16)
    for frame in frames:
        digest.update(frame.hash_rows().sort().to_numpy().tobytes() + b"|")
    return digest.hexdigest()


def listed_catalogue(view: View) -> tuple[Catalogue, str]:
    """The built-in catalogue with the user's and their listed artists, and its stamp.

    Links rest on this one, so that neither new posts nor far-off plays make them stale.
    """
    return view.memo(
        "listed catalogue", lambda: _stamped(view.table("catalogue"), _listed_artists(view))
    )


def full_catalogue(view: View, added: pl.DataFrame | None = None) -> tuple[Catalogue, str]:
    """The same with the artists of all posts, all that has been played, and ``added`` rows."""

    def build(given: pl.DataFrame) -> tuple[Catalogue, str]:
        filed = pl.DataFrame({"contributor": view.artists}, {"contributor": pl.String})
        return _stamped(given, _listed_artists(view), filed, _played(view))

    if added is not None:
        return build(pl.concat([view.table("catalogue"), added]))
    return view.memo("full catalogue", lambda: build(view.table("catalogue")))


def _stamped(given: pl.DataFrame, *seen: pl.DataFrame) -> tuple[Catalogue, str]:
    rows = pl.concat(conform(each, CATALOGUE) for each in seen)
    return Catalogue(given, rows), stamp_of(built_in().rows, given, rows)


def _listed_artists(view: View) -> pl.DataFrame:
    return view.table("artists").select("aliases", contributor="artist")


def _played(view: View) -> pl.DataFrame:
    """Everyone credited, with each title under its composer, or else under whoever plays it."""
    if not view.state.plays:
        return CATALOGUE.to_frame()
    plays = view.plays().select("title", "composer", "artist", "performers").unique()
    credits = Tracks(listed_catalogue(view)[0]).credited(plays)
    rows: set[tuple[str, str | None]] = set()
    for title, credited in zip(plays["title"], credits, strict=True):
        makers = [name for name, role in credited if role != "performer"]
        rows.update((name, None) for name, _ in credited)
        rows.update((name, title) for name in makers or [name for name, _ in credited[:1]])
    return pl.DataFrame(list(rows), {"contributor": pl.String, "work": pl.String}, orient="row")
