"""The spellings of names that are known before any post is read: the user's and the catalogue's.

A spelling has its ``name``, ``key`` and ``phrase``, its ``source``, and a ``prior``: the log of the
share of posts that might be about it. One of N names on a list has 1/N.
"""

import math
from enum import IntEnum

import polars as pl

from overheard.catalogue.names import IS_CLASSICAL, NameIndex, Rank
from overheard.text.analysis import analyse
from overheard.text.frequency import zipf
from overheard.text.names import name_key


class Source(IntEnum):
    """Where a spelling comes from. The lowest has the last word."""

    LIST = 0
    ALIAS = 1
    COLUMN = 2
    TAGS = 3
    CATALOGUE = 4
    LOG = 5
    READER = 6


IS_GIVEN = pl.col("source") <= Source.TAGS.value
IS_KNOWN = pl.col("source") < Source.READER.value

UNKNOWN_PRIOR = -7.0
_PRIOR_BY_FAME = {4: -2.5, 3: -3.5, 2: -4.0, 1: -5.0}
_SHORTEST_LIST = 30  # a shorter one says no more of its names

_SPELLING = ["name", "key", "phrase", "source", "prior"]


def given_spellings(names: pl.Series, source: Source, among: int) -> pl.DataFrame:
    """Some names from a list of so many."""
    names = names.drop_nulls().unique().rename("name")
    return names.to_frame().with_columns(
        key=name_key(names),
        phrase=analyse(names.str.replace(r"(?i)^(.+),\s*the$", "The ${1}")),
        source=source.value,
        prior=_prior(among),
    )


def catalogued(index: NameIndex, keys: pl.Series, words: pl.Series) -> pl.DataFrame:
    """Every spelling of each ``entry`` that has one among these ``keys``, or made of ``words``.

    One that ``is_short`` is a one-word alias, or a surname that the entry is famous enough for.
    """
    rank, fame, phrase = pl.col("rank"), pl.col("fame"), pl.col("phrase")
    rows = index.rows.filter(rank <= Rank.BUILT_IN_SURNAME.value).rename({"contributor": "entry"})
    own_prior = _prior(rows.filter(rank == Rank.OWN_NAME.value).height)
    is_met = pl.col("key").is_in(pl.concat([keys, words]).implode())
    # The user's may have a million rows, and few are worth analysing. Their ``terms`` are respelt
    # ("St" is "saint"), so one end will do for a built-in name.
    first, last = (
        pl.col("terms").str.extract(end).is_in(words.implode())
        for end in (r"^(?:the )?(\S+)", r"(\S+)$")
    )
    some = rows.filter(is_met | (first & last) | (fame.is_not_null() & (first | last)))
    some = some.with_columns(phrase=analyse(some["name"]))
    met = some.filter(is_met | is_made_of(phrase.str.strip_prefix("the "), words))["entry"]

    rows = rows.filter(pl.col("entry").is_in(met.implode()))
    rows = rows.with_columns(key=name_key(rows["name"]), phrase=analyse(rows["name"]))
    is_one_word = ~phrase.str.strip_prefix("the ").str.contains(" ")
    by_fame = fame.replace_strict(_PRIOR_BY_FAME, default=own_prior, return_dtype=pl.Float64)
    rows = rows.with_columns(
        source=Source.CATALOGUE.value,
        prior=by_fame.max().over("entry"),
        fame=fame.max().over("entry").fill_null(2),
        is_short=(rank > Rank.ALIAS.value) | ((rank == Rank.ALIAS.value) & is_one_word),
        is_classical=IS_CLASSICAL,
    )
    rows = rows.filter(pl.col("is_short") | (rank == rank.min().over("key")))
    rows = rows.sort(rank, -fame, "entry", "name")
    return rows.select(*_SPELLING, "entry", "fame", "is_short", "is_classical")


def entries(spellings: pl.DataFrame, catalogue: pl.DataFrame, index: NameIndex) -> pl.DataFrame:
    """The ``entry`` that each ``key`` is a whole name of, with its ``fame``."""
    full, short = catalogue.remove("is_short"), catalogue.filter("is_short")
    # Classical musicians go by initials and by many transliterations: "J. S. Bach".
    surnames = short.filter("is_classical")["key"].implode()
    fitting = spellings.filter(pl.col("phrase").str.extract(r" (\S+)$").is_in(surnames))
    fitting = fitting.join(full, "key", "anti").select("key", "name").unique().sort("name")
    found = index.find(fitting["name"].to_list(), misspelt=False)
    sole = pl.Series([who[0] if len(who) == 1 else None for who in found], dtype=pl.String)
    # A user who gives "Mozart" and not his full name means him, under that name.
    given = spellings.filter(IS_GIVEN)
    meant = short.filter(pl.col("fame") == pl.col("fame").max().over("key"))
    meant = meant.unique(["key", "entry"]).unique("key", keep="none").join(given, "key", "semi")
    meant = meant.filter(pl.col("is_classical") | (zipf(meant["key"]) < 3.5))
    meant = meant.join(full.join(given, "key", "semi"), "entry", "anti")

    parts = (full, fitting.with_columns(entry=sole), meant)
    rows = pl.concat(part.select("key", "entry") for part in parts).drop_nulls()
    fames = catalogue.select("entry", "fame").unique()
    return rows.unique("key", keep="first").join(fames, on="entry")


def is_made_of(phrase: pl.Expr, words: pl.Series) -> pl.Expr:
    """Whether each word of a phrase is among ``words``."""
    return phrase.str.split(" ").list.eval(pl.element().is_in(words.implode())).list.all()


def _prior(names: int) -> float:
    """It is rounded, so that one more name on a list seldom changes it."""
    return -round(2 * math.log10(max(names, _SHORTEST_LIST))) / 2
