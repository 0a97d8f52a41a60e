"""The rows of a catalogue: built in, given and seen, with one name for each contributor."""

from functools import cache

import polars as pl

from overheard.catalogue.builtin import built_in
from overheard.catalogue.credits import natural_order
from overheard.catalogue.names import NameIndex, Rank, name_rows
from overheard.catalogue.wording import ordinary_words
from overheard.records import CATALOGUE, NAMES, conform
from overheard.text.names import name_key

_GIVEN, _BUILT_IN, _SEEN = range(3)
_MOST_ROWS_TO_REVISE = 2_000

#: What an added row keeps of how it came: its contributor as written, that name's key, its hash.
_AS_ADDED = pl.Schema({"written": pl.String(), "key": pl.String(), "hash": pl.UInt64()})


@cache
def built_in_names() -> NameIndex:
    """The index of the built-in contributors alone."""
    return NameIndex(name_rows(built_in().rows.filter(pl.col("work").is_null())))


def added_entries(given: pl.DataFrame | None, seen: pl.DataFrame | None) -> pl.DataFrame:
    """The distinct rows of both, each with its ``source`` and a ``hash``."""
    added = pl.concat(
        conform(CATALOGUE.to_frame() if rows is None else rows, CATALOGUE).with_columns(
            source=source
        )
        for source, rows in ((_GIVEN, given), (_SEEN, seen))
    ).drop_nulls("contributor")
    return added.with_columns(hash=added.hash_rows()).filter(pl.col("hash").is_first_distinct())


def built_in_entries(respelt: dict[str, str]) -> pl.DataFrame:
    """``built_in`` has the name that a ``respelt`` contributor replaces, which becomes an alias."""
    built = built_in().rows.with_columns(source=_BUILT_IN, built_in="contributor")
    old_names = built.filter(pl.col("contributor").is_in(list(respelt)), pl.col("work").is_null())
    built = pl.concat([built, old_names.with_columns(aliases=pl.concat_list("contributor"))])
    built = built.with_columns(pl.col("contributor").replace(respelt))
    return pl.concat([built, _AS_ADDED.to_frame()], how="diagonal")


def merged(added: pl.DataFrame) -> pl.DataFrame:
    """The built-in rows and those of ``added_entries``, each under its formal name."""
    names = _identified(added)
    respelt = _respelt(names)
    return pl.concat([built_in_entries(respelt), _renamed(added, names, respelt)], how="diagonal")


def revised_entries(
    entries: pl.DataFrame, seen: pl.DataFrame
) -> tuple[pl.DataFrame, pl.Series] | None:
    """What ``merged`` would give with other ``seen`` rows, and the contributors who differ.

    None if many rows differ, or if a built-in name would be spelt otherwise.
    """
    hashes = entries.filter(source=_SEEN)["hash"].implode()
    new = seen.filter(~pl.col("hash").is_in(hashes))
    is_gone = (pl.col("source") == _SEEN) & ~pl.col("hash").is_in(seen["hash"].implode())
    gone = entries.filter(is_gone)
    if new.height + gone.height > _MOST_ROWS_TO_REVISE:
        return None
    # A formal name is chosen among the rows that share a key.
    keys = pl.concat([gone["key"], _identified(new)["key"]])
    is_redone = entries["key"].is_in(keys.implode()).fill_null(False)
    old = entries.filter(is_redone)
    before = old.with_columns(contributor="written").select(seen.columns)
    after = pl.concat([before.join(gone, on="hash", how="anti"), new])
    names = _identified(after)
    if _respelt(names) != _respelt(_identified(before)):
        return None
    spelt = entries.filter(pl.col("contributor") != pl.col("built_in"))
    redone = _renamed(after, names, dict(spelt["built_in", "contributor"].iter_rows()))
    rows = pl.concat([entries.filter(~is_redone), redone], how="diagonal")
    return rows, pl.concat([old["contributor"], redone["contributor"]]).unique()


def people(entries: pl.DataFrame) -> pl.DataFrame:
    """The rows that name a contributor, and one for each who is named only by a work."""
    makers = entries.drop_nulls("work").unique("contributor", keep="first")
    makers = makers.with_columns(aliases=pl.lit([], NAMES))
    return pl.concat([entries.filter(pl.col("work").is_null()), makers])


def _identified(added: pl.DataFrame) -> pl.DataFrame:
    """Each contributor's ``name`` in natural order, its ``key``, and any ``built_in`` name."""
    names = added.group_by("contributor").agg(
        pl.col("source").min(), has_works=pl.col("work").is_not_null().any()
    )
    inverted = names["contributor"].filter(names["contributor"].str.contains(r", |,$| \["))
    index = built_in_names()
    natural = {
        name: natural_order(name)
        for name, known in zip(inverted, index.known(inverted.to_list()), strict=True)
        if not known
    }
    names = names.with_columns(name=pl.col("contributor").replace(natural))
    names = names.with_columns(key=name_key(names["name"]))
    names = names.join(_built_in_keys(), on="key", how="left")

    # Those who bring works are few, and worth a search for initials and other spellings.
    unsure = names.filter(
        "has_works", pl.col("built_in").is_null(), pl.col("name").str.contains(" ")
    )
    found = zip(unsure["name"], index.find(unsure["name"].to_list()), strict=True)
    likely = {name: who[0] for name, who in found if len(who) == 1}
    name = pl.col("name")
    guess = name.replace_strict(likely, default=None, return_dtype=pl.String)
    names = names.with_columns(pl.col("built_in").fill_null(guess))
    return names.sort("source", name == name.str.to_uppercase(), "name")


def _respelt(names: pl.DataFrame) -> dict[str, str]:
    """The built-in names that the user spells otherwise, in full."""
    name, built_in_name = pl.col("name"), pl.col("built_in")
    is_in_full = name.str.count_matches(" ") >= built_in_name.str.count_matches(" ")
    return dict(
        names.filter(
            pl.col("source") == _GIVEN,
            built_in_name.is_not_null(),
            is_in_full & name.str.contains(" ") & ~name.str.contains(r"\."),
            name != name.str.to_uppercase(),
            name != name.str.to_lowercase(),
        )
        .sort(name != built_in_name, maintain_order=True)
        .unique("built_in", keep="first")
        .filter(name != built_in_name)
        .select("built_in", "name")
        .iter_rows()
    )


def _renamed(added: pl.DataFrame, names: pl.DataFrame, respelt: dict[str, str]) -> pl.DataFrame:
    formal = pl.col("built_in").replace(respelt).fill_null(pl.col("name").first().over("key"))
    rows = added.join(names.select("contributor", "key", formal=formal), on="contributor")
    return rows.with_columns(written="contributor", contributor="formal").drop("formal")


@cache
def _built_in_keys() -> pl.DataFrame:
    """The keys that can only mean one built-in contributor: a band called Bird is not Parker."""
    rank, key = pl.col("rank"), pl.col("key")
    composers = built_in().rows.filter(pl.col("section") == "composers")["contributor"]
    is_short_name = (rank == Rank.ALIAS.value) | (
        (rank == Rank.BUILT_IN_SURNAME.value) & pl.col("contributor").is_in(composers.implode())
    )
    return (
        built_in_names()
        .rows.filter((rank == Rank.NAME.value) | is_short_name & ~key.is_in(list(ordinary_words())))
        .filter(rank == rank.min().over("key"))
        .filter(pl.col("contributor").n_unique().over("key") == 1)
        .select("key", built_in="contributor")
        .unique()
    )
