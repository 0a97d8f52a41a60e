"""Which names can bear on each other's grouping.

A *tie* is a hash of a key, a form or a catalogue's entry. Names that *share* one are weighed
together, and a name that *wants* one is linked by what is known of those that *offer* it. A tie too
many only costs time.
"""

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

from overheard.catalogue.names import NameIndex
from overheard.catalogue.spelling import sounds_of
from overheard.ner.finding import grouping
from overheard.ner.finding.finder import other_names
from overheard.ner.finding.forms import form_of, with_variants
from overheard.ner.taggers.arrays import hashed
from overheard.text.names import name_key

_WANTS, _SHARES, _OFFERS = -1, 0, 1


def tie_of(words: pl.Series) -> pl.Series:
    """The same for keys and forms that sound alike, however they are cut into words."""
    sounds = sounds_of(words.str.replace_all(" ", "", literal=True))
    return pl.Series("tie", hashed(sounds.to_list()), pl.UInt32)


def ties_of(names: pl.Series, listed: pl.DataFrame, index: NameIndex) -> pl.DataFrame:
    """The ``tie`` and ``role`` of each ``name``, and of those that the catalogue brings with it.

    ``listed`` has the ``aliases`` of any ``artist`` among the names.
    """
    aliases = listed.select("aliases", name="artist").explode("aliases").drop_nulls()
    parts = [_rows(aliases, name_key(aliases["aliases"]), _SHARES)]
    new = met = names.unique().rename("name")
    while not new.is_empty():
        rows = pl.DataFrame({"name": new, "key": name_key(new), "form": form_of(new)})
        entries = _entries(rows, index)
        parts += [_rows(entries, "entry " + entries["contributor"], _SHARES), *_own_ties(rows)]
        others = other_names(index, entries)["name"].unique()
        new = others.filter(~others.is_in(met.implode()))
        met = pl.concat([met, new])
    ties = pl.concat(parts).drop_nulls().unique()
    return ties.select("name", tie_of(ties["word"]), "role").unique()


class Ties:
    """Walks the rows of ``ties_of``. Every answer holds all the names that share a tie with it."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self._rows = rows

    def sharing(self, ties: pl.Series) -> pl.Series:
        """The names that are weighed together with any that has one of these ties."""
        while True:
            names = self._having(ties, _SHARES)
            more = pl.concat([ties, self.of(names)]).unique()
            if len(more) == ties.n_unique():
                return names
            ties = more

    def of(self, names: pl.Series, *roles: int) -> pl.Series:
        """The ties that these names share, or have in the other ``roles``."""
        rows = self._rows.filter(pl.col("name").is_in(names.implode()))
        return rows.filter(pl.col("role").is_in([_SHARES, *roles]))["tie"].unique()

    def dependent(self, names: pl.Series, keys: pl.Series) -> pl.Series:
        """These names and those whose links rest on them. ``keys`` are all that could be slips."""
        return self._reached(names, _OFFERS, _WANTS, keys)

    def needed(self, names: pl.Series, keys: pl.Series) -> pl.Series:
        """These names and those that their links rest on. ``keys`` are all that there are."""
        return self._reached(names, _WANTS, _OFFERS, keys)

    def _reached(self, names: pl.Series, role: int, other_role: int, keys: pl.Series) -> pl.Series:
        others = self._having(self.of(names, role), _SHARES, other_role)
        return self.sharing(pl.concat([self.of(others), tie_of(_near(name_key(names), keys))]))

    def _having(self, ties: pl.Series, *roles: int) -> pl.Series:
        rows = self._rows.filter(pl.col("tie").is_in(ties.implode()))
        return rows.filter(pl.col("role").is_in(roles))["name"].unique()


def _entries(names: pl.DataFrame, index: NameIndex) -> pl.DataFrame:
    """Each ``contributor`` that a ``name`` could be."""
    by_key = names.join(index.rows.select("key", "contributor"), on="key")
    by_initials = grouping.by_given_names(names.with_columns(key="name"), index)
    return pl.concat(
        [by_key.select("name", "contributor"), by_initials.select(name="key", contributor="entry")]
    )


def _own_ties(names: pl.DataFrame) -> list[pl.DataFrame]:
    name = pl.col("name")
    handles = names.filter(name.str.starts_with("@"))
    led, joint = (
        names.filter(name.str.contains(p)) for p in (grouping.LED_BY, grouping.JOINT_CREDIT)
    )
    halves = (joint["name"].str.extract(grouping.JOINT_CREDIT, half) for half in (1, 2))
    shorts = (short for each in grouping.short_forms(pl.lit(True)).values() for short in each)
    return [
        *(_rows(names, pl.col(own), _SHARES) for own in ("key", "form")),
        _rows(with_variants(names), pl.col("form"), _SHARES),
        *(_rows(names, short, _OFFERS) for short in shorts),
        *(_rows(handles, core, _WANTS) for core in grouping.handle_cores()),
        *(_rows(joint, name_key(half), _WANTS) for half in halves),
        _rows(led, name_key(led["name"].str.extract(grouping.LED_BY)), _WANTS),
    ]


def _rows(names: pl.DataFrame, words: pl.Expr | pl.Series, role: int) -> pl.DataFrame:
    return names.select("name", word=words, role=pl.lit(role, pl.Int8))


def _near(asked: pl.Series, keys: pl.Series) -> pl.Series:
    """Those of ``keys`` that could be a slip of one that is ``asked`` about, or the reverse."""
    found, key = [keys.clear()], pl.col("key")
    own, others = (
        each.to_frame("key").with_columns(initial=key.str.head(1), length=key.str.len_chars())
        for each in (asked.unique(), keys)
    )
    own = own.filter(pl.col("length") >= grouping.SHORTEST_SLIP)
    by_initial = others.join(own, on="initial", how="semi").partition_by("initial", as_dict=True)
    for initial, alike in own.group_by("initial"):
        if initial in by_initial:
            among, most = by_initial[initial]["key"], grouping.most_slips(max(alike["length"]) + 2)
            edits = process.cdist(
                alike["key"].to_list(),
                among.to_list(),
                scorer=OSA.distance,
                score_cutoff=most,
                dtype=np.uint8,
            )
            found.append(among.filter(edits.min(axis=0) <= most))
    return pl.concat(found)
