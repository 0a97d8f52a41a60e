"""The rows of a catalogue: built in, given and seen, with one name for each contributor."""

from functools import cache

import polars as pl

from overheard.catalogue.builtin import built_in
from overheard.catalogue.credits import natural_order
from overheard.catalogue.names import IS_CLASSICAL, NameIndex, Rank, name_rows
from overheard.catalogue.wording import ordinary_words
from overheard.records import CATALOGUE, NAMES, conform
from overheard.text.names import name_key

#: Where a row comes from. The lowest ``source`` has the last word on a spelling.
GIVEN, BUILT_IN, SEEN = range(3)

_GUESTS = r"(?i)[\s(\[]+(?:featuring|feat\.?|ft\.|duet with)\s.*"
#: A longer list has many names that are a letter apart, so only its composers are searched for.
_MOST_TO_SEARCH = 2_000


@cache
def built_in_names() -> NameIndex:
    """The index of the built-in contributors alone."""
    return NameIndex(name_rows(built_in().rows.filter(pl.col("work").is_null())))


def built_in_entries(respelt: dict[str, str]) -> pl.DataFrame:
    """``built_in`` has the name that a ``respelt`` contributor replaces, which becomes an alias."""
    built = built_in().rows.with_columns(source=BUILT_IN, built_in="contributor")
    old_names = built.filter(pl.col("contributor").is_in(list(respelt)), pl.col("work").is_null())
    built = pl.concat([built, old_names.with_columns(aliases=pl.concat_list("contributor"))])
    return built.with_columns(pl.col("contributor").replace(respelt))


def given_entries(given: pl.DataFrame) -> pl.DataFrame:
    """The built-in rows and the user's, each under its formal name."""
    given = conform(given, CATALOGUE).drop_nulls("contributor")
    names = _identified(given)
    respelt = _respelt(names)
    names = names.with_columns(known=pl.col("built_in").replace(respelt))
    return pl.concat([built_in_entries(respelt), _renamed(given, names, GIVEN)])


def seen_entries(seen: pl.DataFrame, index: NameIndex, respelt: dict[str, str]) -> pl.DataFrame:
    """Rows to add to the catalogue that has this ``index`` and these ``respelt`` built-in names."""
    seen = conform(seen, CATALOGUE).drop_nulls("contributor")
    names = _identified(seen)
    given = index.rows.filter(pl.col("key").is_in(names["key"].implode()), rank=Rank.OWN_NAME.value)
    names = names.join(
        given.group_by("key").agg(given=pl.col("contributor").min()),
        on="key",
        how="left",
        maintain_order="left",
    )
    known = pl.coalesce(pl.col("built_in").replace(respelt), "given")
    return _renamed(seen, names.with_columns(known=known), SEEN)


def people(entries: pl.DataFrame) -> pl.DataFrame:
    """The rows that name a contributor, and one for each who is named only by a work."""
    makers = entries.drop_nulls("work").unique("contributor", keep="first")
    makers = makers.with_columns(aliases=pl.lit([], NAMES))
    return pl.concat([entries.filter(pl.col("work").is_null()), makers])


def _identified(added: pl.DataFrame) -> pl.DataFrame:
    """Each contributor's ``name`` in natural order, its ``key``, and any ``built_in`` name."""
    names = added.group_by("contributor").agg(has_works=pl.col("work").is_not_null().any())
    names = names.with_columns(name=pl.col("contributor").str.replace(_GUESTS, ""))
    inverted = names["name"].filter(names["name"].str.contains(r", |,$| \[")).unique()
    index = built_in_names()
    natural = {
        name: natural_order(name)
        for name, known in zip(inverted, index.known(inverted.to_list()), strict=True)
        if not known
    }
    names = names.with_columns(pl.col("name").replace(natural))
    names = names.with_columns(key=name_key(names["name"]))
    names = names.join(_built_in_keys(), on="key", how="left")

    # Lists of works write their composers with initials, and in other transliterations.
    name = pl.col("name")
    unsure = names.filter("has_works", pl.col("built_in").is_null(), name.str.contains(" "))["name"]
    if is_long := len(unsure) > _MOST_TO_SEARCH:
        surnames = index.rows.filter(IS_CLASSICAL, pl.col("rank") > Rank.ALIAS.value)["key"]
        unsure = unsure.filter(name_key(unsure.str.extract(r"(\S+)$")).is_in(surnames.implode()))
    found = index.find(unsure.to_list(), misspelt=not is_long)
    likely = {each: who[0] for each, who in zip(unsure, found, strict=True) if len(who) == 1}
    guess = name.replace_strict(likely, default=None, return_dtype=pl.String)
    names = names.with_columns(pl.col("built_in").fill_null(guess))
    return names.sort(name == name.str.to_uppercase(), "name")


def _respelt(names: pl.DataFrame) -> dict[str, str]:
    """The built-in names that the user spells otherwise, in full."""
    name, built_in_name = pl.col("name"), pl.col("built_in")
    is_in_full = name.str.count_matches(" ") >= built_in_name.str.count_matches(" ")
    return dict(
        names.filter(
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


def _renamed(added: pl.DataFrame, names: pl.DataFrame, source: int) -> pl.DataFrame:
    """The rows under the name that is ``known``, or else the first spelling of their key."""
    formal = pl.col("known").fill_null(pl.col("name").first().over("key"))
    rows = added.join(names.select("contributor", formal=formal), on="contributor")
    rows = rows.select("work", "aliases", contributor="formal", source=source)
    return pl.concat([built_in_entries({}).clear(), rows], how="diagonal")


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
