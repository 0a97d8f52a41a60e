"""An index from the ways people write a contributor's name to the formal name."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cached_property

import polars as pl
from rapidfuzz.distance import OSA

from overheard.catalogue.spelling import SpellingIndex, allowed_edits
from overheard.catalogue.vocabulary import ENSEMBLES, NAME_PARTICLES, NAME_SUFFIXES, word_set
from overheard.catalogue.wording import (
    is_rare,
    ordinary_words,
    proper_words,
    standard_terms,
    terms_of,
)
from overheard.text.names import name_key

_HONORIFICS = word_set("sir dame maestro mr mrs ms herr")
_SURNAME = rf" ([^ ]{{3,}})(?: (?:{'|'.join(sorted(NAME_SUFFIXES))}))?$"
#: A group has no surname: "Sebastian" is not Belle and Sebastian.
_GROUP = r"(?:^| )(?:the|and|for|of|in|at|to) "
#: Shorter names are one typo away from too many real ones.
_MIN_MISSPELT_LENGTH = 6
#: In a longer list of the user's, nearly any name is one typo from some other.
_MOST_NAMES_TO_RESPELL = 100_000

#: Of two namesakes, one who is this many tiers of fame below the other is not meant.
_ECLIPSED = 2

IS_CLASSICAL = pl.col("section").is_in(["composers", "performers"]).fill_null(False)
#: Only a full name, rightly spelt, names one of these: a part of it is likelier someone else's.
_IS_LESSER = (~IS_CLASSICAL & (pl.col("fame") < 3)).fill_null(False)


class Rank(IntEnum):
    """How a wording comes to stand for a contributor. The lowest rank that fits decides."""

    OWN_NAME = 0  # the user's catalogue outranks the built-in one
    OWN_ALIAS = 1
    NAME = 2
    ALIAS = 3
    BUILT_IN_SURNAME = 4  # but a namesake does not take "Beethoven" from the composer
    SURNAME = 5
    COMMON_SURNAME = 6  # it narrows the field, but never names anyone by itself


_IS_ECLIPSED = (pl.col("rank") < Rank.COMMON_SURNAME.value) & (
    pl.col("fame").max().over("key", "rank") - pl.col("fame") >= _ECLIPSED
)


def name_rows(people: pl.DataFrame) -> pl.DataFrame:
    """Index ``contributor``, ``aliases``, ``section`` and ``fame`` (null unless built in).

    Each ``name`` is there as it is written, and in standard spelling (``terms``) if that differs.
    """
    is_built_in = pl.col("section").is_not_null()

    def ranked(rows: pl.DataFrame, name: str, built_in: Rank, own: Rank) -> pl.DataFrame:
        rank = pl.when(is_built_in).then(built_in.value).otherwise(own.value)
        return rows.select(
            "contributor",
            name=name,
            terms=standard_terms(rows[name]),
            rank=rank,
            section="section",
            fame="fame",
        )

    names = ranked(people, "contributor", Rank.NAME, Rank.OWN_NAME)
    aliases = people.explode("aliases").drop_nulls("aliases")
    full = pl.concat([names, ranked(aliases, "aliases", Rank.ALIAS, Rank.OWN_ALIAS)])
    written, standard = (full.with_columns(key=name_key(full[each])) for each in ("name", "terms"))

    surnames = pl.concat(
        [
            names.with_columns(name=pl.col("terms").str.extract(_SURNAME)),
            names.with_columns(name=pl.col("contributor").str.extract(r" (\S+-\S+)$")),
        ]
    ).filter(~pl.col("name").is_in(list(ENSEMBLES)), ~pl.col("terms").str.contains(_GROUP))
    key = pl.col("key")
    # A classical musician goes by a surname even if it is a word, as Glass and Rattle do.
    is_word = ~IS_CLASSICAL & key.is_in(list(ordinary_words()))
    is_common = key.is_in(list(proper_words())) | is_word | _IS_LESSER
    surnames = surnames.with_columns(key=name_key(surnames["name"])).with_columns(
        rank=pl.when(is_common)
        .then(Rank.COMMON_SURNAME.value)
        .when(pl.col("rank") == Rank.NAME.value)
        .then(Rank.BUILT_IN_SURNAME.value)
        .otherwise(Rank.SURNAME.value)
    )
    respelt = standard.filter(key != written["key"])
    return pl.concat([written, respelt, surnames]).filter(key != "")


class NameIndex:
    """Looks names up a batch at a time, and remembers what it found."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self.rows = rows
        self._listed: dict[str, list[tuple[int, str, str]]] = {}

    def known(self, names: Sequence[str]) -> list[str | None]:
        """The contributor that each text is the name or an alias of, with no guessing."""
        found = (self._best(key, Rank.ALIAS) for key in self._keys(names, terms_of(names)))
        return [contributors[0] if len(contributors) == 1 else None for contributors in found]

    def find(self, names: Sequence[str], misspelt: bool = True) -> list[tuple[str, ...]]:
        """Who each text could mean: a name, alias or surname, with initials, or ``misspelt``."""
        if not names:
            return []
        wordings, keys = self._wordings(names)
        found = [
            self._best(key) or self._by_given_names(words) or self._without_affix(key, words)
            for key, words in zip(keys, wordings, strict=True)
        ]
        missed = [
            at
            for at, key in enumerate(keys)
            if misspelt and not found[at] and self._may_be_misspelt(key, wordings[at])
        ]
        if missed:
            guesses = self._spellings.near([keys[at] for at in missed])
            self._fetch(key for near in guesses for key in near)
            for at, near in zip(missed, guesses, strict=True):
                found[at] = self._nearest(keys[at], wordings[at], near)
        return found

    def _wordings(self, names: Sequence[str]) -> tuple[list[list[str]], list[str]]:
        """The words and the key of each text, with all that they could be listed under fetched."""
        wordings = [_without_honorific(terms.split()) for terms in terms_of(names)]
        keys = self._keys(names, [" ".join(words) for words in wordings])
        surnames = (words[-1] for words in wordings if words)
        self._fetch([*surnames, *map(_bare, keys)])
        return wordings, keys

    def _may_be_misspelt(self, key: str, words: list[str]) -> bool:
        is_unknown = len(key) >= _MIN_MISSPELT_LENGTH and not self._listed[key]
        return is_unknown and any(map(is_rare, words))

    def _keys(self, names: Sequence[str], terms: Sequence[str]) -> list[str]:
        """The key of each name as it is written if that is listed, or else of its ``terms``."""
        keys = name_key(pl.Series([*names, *terms], dtype=pl.String)).to_list()
        self._fetch(keys)
        pairs = zip(keys[: len(names)], keys[len(names) :], strict=True)
        return [written if self._listed[written] else standard for written, standard in pairs]

    @cached_property
    def _spellings(self) -> SpellingIndex:
        rank, rows = pl.col("rank"), self.rows
        is_own = pl.col("section").is_null()
        if rows.select(is_own.sum()).item() > _MOST_NAMES_TO_RESPELL:
            rows = rows.remove(is_own)
        # A short surname or nickname is one typo from many other names, unless it is a composer's.
        is_telling = (pl.col("key").str.len_chars() >= 8) | (pl.col("section") == "composers")
        is_name = rank.is_in([Rank.OWN_NAME.value, Rank.NAME.value])
        rows = rows.filter(rank <= Rank.BUILT_IN_SURNAME.value, is_name | is_telling, ~_IS_LESSER)
        return SpellingIndex(rows["key"])

    def _fetch(self, keys: Iterable[str]) -> None:
        listed: dict[str, list[tuple[int, str, str]]] = {
            key: [] for key in ("", *keys) if key not in self._listed
        }
        if listed:
            rows = self.rows.filter(pl.col("key").is_in(list(listed)))
            rows = rows.remove(_IS_ECLIPSED).sort("rank", "contributor")
            for contributor, terms, rank, key in rows["contributor", "terms", "rank", "key"].rows():
                listed[key].append((rank, contributor, terms))
            self._listed.update(listed)

    def _best(self, key: str, worst: Rank = Rank.SURNAME) -> tuple[str, ...]:
        listed = self._listed[key]
        if not listed or listed[0][0] > worst:
            return ()
        return tuple(dict.fromkeys(who for rank, who, _ in listed if rank == listed[0][0]))

    def _by_given_names(self, words: list[str]) -> tuple[str, ...]:
        """Those with this surname whose given names fit: "W. A. Mozart", "Sergey Prokofiev"."""
        if len(words) < 2:
            return ()
        given = _given_names(words)
        if not given:
            return self._best(words[-1])  # "van Beethoven"
        fitting = [
            (rank, who)
            for rank, who, terms in self._listed[words[-1]]
            if rank >= Rank.BUILT_IN_SURNAME
            and _given_names_fit(given, _given_names(terms.split()), rank)
        ]
        return tuple(dict.fromkeys(who for rank, who in fitting if rank == fitting[0][0]))

    def _without_affix(self, key: str, words: list[str]) -> tuple[str, ...]:
        is_telling = len(words) > 1 or is_rare(_bare(key))
        return self._best(_bare(key)) if is_telling and not self._listed[key] else ()

    def _nearest(self, key: str, words: list[str], near: dict[str, int]) -> tuple[str, ...]:
        near = {
            listed: edits
            for listed, edits in near.items()
            if (not edits or listed[0] == key[0])
            and _is_typo(words, self._listed[listed][0][2], edits)
        }
        nearest = (listed for listed, edits in near.items() if edits == min(near.values()))
        return tuple(sorted({who for listed in nearest for who in self._best(listed)}))


def _is_typo(words: list[str], terms: str, edits: int) -> bool:
    """A new initial, or two edits in a short word, make another name: Chet Maker, Chris Marlon."""
    pairs = list(zip(reversed(words), reversed(terms.split()), strict=False))
    if edits and len(words) > 1 and any(a[0] != b[0] and a[1:] == b[1:] for a, b in pairs):
        return False
    if edits and len(words) == 1 and len(pairs[0][1]) < _MIN_MISSPELT_LENGTH and " " in terms:
        return False  # a short surname has too many neighbours
    return edits < 2 or all(OSA.distance(a, b) <= max(1, allowed_edits(len(b))) for a, b in pairs)


def _bare(key: str) -> str:
    """People leave out spaces and apostrophes: "#TheBeatles", "Hoziers first album"."""
    return key[3:] if key.startswith("the") and len(key) > 9 else key.removesuffix("s")


def _without_honorific(words: list[str]) -> list[str]:
    return words[1:] if len(words) > 2 and words[0] in _HONORIFICS else words


def _given_names(words: list[str]) -> list[str]:
    if words[-1] in NAME_SUFFIXES:
        words = words[:-1]
    return [word for word in words[:-1] if word not in NAME_PARTICLES and word != "v"]


def _given_names_fit(said: list[str], formal: list[str], rank: int) -> bool:
    if not said or not formal:
        return False
    if said == ["".join(name[0] for name in formal)]:
        return True
    if len(said) > len(formal) and rank != Rank.BUILT_IN_SURNAME:
        return False
    return all(
        short == name[0] or (short[0] == name[0] and OSA.distance(short, name) <= len(name) // 3)
        for short, name in zip(said, formal, strict=False)
    )
