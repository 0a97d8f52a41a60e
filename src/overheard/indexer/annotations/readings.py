"""Whom each distinct play credits, as the listed catalogue reads it."""

from collections.abc import Callable

import polars as pl

from overheard.catalogue.catalogue import WORDINGS_OF, Catalogue
from overheard.catalogue.credits import CREDIT_COLUMNS, Credits
from overheard.catalogue.lookups import lookup
from overheard.indexer.annotations.followed import followed_plays
from overheard.indexer.annotations.incremental import extended
from overheard.indexer.view import View
from overheard.records import NAMES

_CREDIT = pl.Struct({"contributor": pl.String, "work": pl.String, "known_as": pl.String})
_READING = pl.Schema(
    {
        "key": pl.UInt64(),
        "credits": pl.List(_CREDIT),
        "lookups": pl.List(pl.UInt32),
        "digest": pl.UInt32(),
    }
)


def credits_key() -> pl.Expr:
    """What all the plays with the same title and credits share."""
    return pl.struct(CREDIT_COLUMNS).hash().alias("key")


def read_plays(
    view: View, catalogue: Callable[[], Catalogue], held: pl.DataFrame, stamp: str
) -> pl.DataFrame:
    """For the ``credits_key`` of each play, a row for each ``contributor``.

    The ``work`` stands by its composer, or else by whoever plays it. ``known_as`` changes with
    what the catalogue calls the contributor. A play is read again only if its lookups find other
    digests in ``held``, or if the ``stamp`` has changed.
    """

    def digests(rows: pl.DataFrame) -> pl.Series:
        found = rows.select("key", lookup="lookups").explode("lookup").join(held, "lookup")
        sums = found.group_by("key").agg(pl.col("digest").sum())
        return (
            rows.select("key")
            .join(sums, "key", "left", maintain_order="left")["digest"]
            .fill_null(0)
        )

    def read(plays: pl.DataFrame) -> pl.DataFrame:
        rows = _read(plays, catalogue())
        return rows.with_columns(digests(rows))

    def still_valid(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(pl.col("digest") == digests(rows))

    rows = _READING.to_frame()
    if view.state.plays:
        plays = followed_plays(view).select(*CREDIT_COLUMNS, credits_key()).unique("key")
        rows = extended(view.cache, "credits", stamp, [plays], read, _READING, still_valid)
    return rows.select("key", "credits").explode("credits").drop_nulls().unnest("credits")


def _read(plays: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    reader = Credits(catalogue.names)
    played = reader.of(plays)
    names = list({name for credited in played for name, _ in credited})
    meant = dict(zip(names, catalogue.meanings(names), strict=True))
    wordings = catalogue.wordings(who for group in meant.values() for who in group)
    known_as = {name: str([(who, wordings.get(who)) for who in meant[name]]) for name in names}
    keys = {
        name: [*own, *(WORDINGS_OF + who for who in meant[name])]
        for name, own in zip(names, catalogue.names.lookups(names), strict=True)
    }
    credits, lookups = [], reader.lookups(plays)
    for row, (title, credited) in enumerate(zip(plays["title"], played, strict=True)):
        makers = [name for name, role in credited if role != "performer"]
        makers = makers or [name for name, _ in credited[:1]]
        for name, _ in credited:
            credits.append((row, name, title if name in makers else None, known_as[name]))
            lookups[row] += keys[name]
    flat = pl.DataFrame(credits, {"row": pl.UInt32, **_CREDIT.to_schema()}, orient="row")
    by_play = flat.group_by("row").agg(credits=pl.struct(*_CREDIT.to_schema()))
    hashed = pl.Series("lookups", lookups, NAMES).list.eval(lookup(pl.element())).list.unique()
    rows = plays.select("key", hashed).with_row_index("row").join(by_play, on="row", how="left")
    return rows.select(
        "key", pl.col("credits").fill_null(pl.lit([], _READING["credits"])), "lookups"
    )
