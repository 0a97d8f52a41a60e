"""What a query's words can stand for in a collection: an artist, a tag or a mood."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.resources import files
from typing import NamedTuple, TypeVar

import polars as pl

from overheard.artists.forms import SHE, forms_in
from overheard.artists.known_tags import ballots
from overheard.artists.tag_hierarchy import hierarchy, tag_key
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import DICTIONARY
from overheard.records import ALL_TERMS
from overheard.text.analysis import analyse
from overheard.text.everyday import is_everyday
from overheard.text.phrases import spellings

T = TypeVar("T")

#: What a mention of a narrower or kindred tag counts for, times the square of its closeness.
_IMPLIED = 0.3
#: What another word for the same mood counts for.
_SYNONYM = 0.5
#: Fewer initials than this are an artist's only if that artist's posts use them.
_SURE_INITIALS = 4


@dataclass(frozen=True)
class Concept:
    """A way to describe music. Each field gives the keys of terms, with what they count for."""

    label: str
    named: dict[str, float]  # the terms that say it, or a kind of it
    hints: dict[str, float] = field(default_factory=dict)  # those that go with it
    broader: dict[str, float] = field(default_factory=dict)  # of what it is a kind of
    typical: dict[str, float] = field(default_factory=dict)  # of the styles that have this mood
    opposite: str | None = None  # a word for the opposite mood
    is_quality: bool = False  # a style or a mood by its own name, unlike a town or an instrument


@cache
def _built_in_concept(key: str) -> Concept | None:
    """The tag of the hierarchy or the mood that has this key, under any of its names."""
    tag, mood = _tag(key), _moods().get(key)
    if mood is None:
        return tag
    own = tag or Concept(key, {key: 1})
    named = dict.fromkeys(mood.synonyms, _SYNONYM) | own.named
    typical = _kinds_of(mood.styles)
    return Concept(mood.word, named, own.hints, {}, typical, mood.opposite, is_quality=True)


def _tag(key: str) -> Concept | None:
    kinds = hierarchy().implied.filter("is_kind", key=key).sort("closeness", descending=True)
    if kinds.is_empty():
        return None
    tag, above = kinds["tag"][0], kinds[1:]
    parents = above.filter(pl.col("closeness") == pl.col("closeness").max())["tag"].to_list()
    hints = _weights(hierarchy().implied.filter(tag=tag, is_kind=False))
    is_quality = key == tag.replace(" ", "")
    return Concept(tag, _kinds_of([tag]), hints, _kinds_of(parents), is_quality=is_quality)


def _kinds_of(tags: list[str]) -> dict[str, float]:
    """The keys of these tags and of all narrower ones."""
    return _weights(hierarchy().implied.filter("is_kind", pl.col("tag").is_in(tags)))


def _weights(implied: pl.DataFrame) -> dict[str, float]:
    rows = implied.sort("closeness", "key").select("key", "closeness").iter_rows()  # the last wins
    return {key: 1 if closeness == 1 else _IMPLIED * closeness**2 for key, closeness in rows}


class _Mood(NamedTuple):
    word: str
    synonyms: list[str]  # keys
    styles: list[str]
    opposite: str | None


@cache
def _moods() -> dict[str, _Mood]:
    """By the key of each word."""
    text = (files("overheard") / "data" / "moods.txt").read_text(encoding="utf-8")
    opposites: dict[str, str] = {}
    for one, other in re.findall(r"(?m)^(\w+) / (\w+)$", text):
        opposites = {one: other, other: one} | opposites
    moods = {}
    for listed, styles in re.findall(r"(?m)^(\w.*) ~ (.+)$", text):
        words = listed.split(", ")
        keys = [word.replace(" ", "") for word in words]
        for word, key in zip(words, keys, strict=True):
            moods[key] = _Mood(word, keys, styles.split(", "), opposites.get(words[0]))
    return moods


@cache
def _built_in_keys() -> frozenset[str]:
    return frozenset([*hierarchy().implied["key"].to_list(), *_moods()])


class Concepts:
    """Looks up analysed phrases."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def described_by(self, phrase: str) -> Concept | None:
        """The tag, mood or other musical term that ``phrase`` is."""
        keys = self._kept(_dictionary).key_by_form
        key = keys.get(phrase, phrase.replace(" ", ""))
        if key in _built_in_keys():
            return _built_in_concept(key)
        is_known = phrase in keys or key in self._kept(_known_tags)
        return Concept(phrase, {key: 1}) if is_known else None

    def artist_named(self, phrase: str) -> str | None:
        """The artist whose name, alias or initials ``phrase`` is."""
        if artist := self.names.get(phrase):
            return artist
        owners = self._kept(_initials).get(phrase, [])
        if owners and is_everyday(phrase):
            return None
        if owners and len(phrase) < _SURE_INITIALS:
            users = self._snapshot.reader.match_documents(ALL_TERMS, phrase)
            owners = [artist for artist in owners if artist in users]
        return owners[0] if owners else None

    @property
    def names(self) -> Mapping[str, str]:
        """The artist for each analysed name and alias."""
        return self._kept(_names)

    def terms_of(self, keys: Mapping[str, float]) -> dict[str, float]:
        """The dictionary's terms that have these keys, each with its key's weight."""
        terms = self._kept(_dictionary).terms_by_key
        return {term: weight for key, weight in keys.items() for term in terms.get(key, ())}

    def term_written(self, phrase: str) -> str | None:
        """The dictionary's term that a phrase spells."""
        return self._kept(_dictionary).term_by_form.get(phrase)

    def written_forms(self, term: str) -> list[str]:
        """The phrases in posts that count as one of the dictionary's terms."""
        return self._kept(_dictionary).forms_by_term[term]

    def tagged(self, key: str) -> pl.DataFrame | None:
        """The ``row`` of each artist with a known genre or tag, and its ``weight``."""
        span = self._kept(_known_tags).get(key)
        return None if span is None else _ballots(self._snapshot).slice(*span)

    def _kept(self, make: Callable[[Snapshot], T]) -> T:
        return self._snapshot.memo(make, lambda: make(self._snapshot))


def _ballots(snapshot: Snapshot) -> pl.DataFrame:
    def weighed() -> pl.DataFrame:
        genres = snapshot.table("artists").select("artist", tag="genre").drop_nulls()
        known = pl.concat([genres, snapshot.table("tags").select("artist", "tag")])
        return ballots(snapshot, known).select("key", "row", "weight").sort("key")

    return snapshot.cached("known tags", weighed)


def _known_tags(snapshot: Snapshot) -> dict[str, tuple[int, int]]:
    """Where each key's ballots start, and how many there are."""
    sizes, keys = _ballots(snapshot)["key"].rle().struct.unnest()
    spans = zip((sizes.cum_sum() - sizes).to_list(), sizes.to_list(), strict=True)
    return dict(zip(keys.to_list(), spans, strict=True))


class _Dictionary(NamedTuple):
    key_by_form: dict[str, str]
    term_by_form: dict[str, str]
    forms_by_term: dict[str, list[str]]
    terms_by_key: dict[str, list[str]]


def _dictionary(snapshot: Snapshot) -> _Dictionary:
    def keyed() -> pl.DataFrame:
        forms = forms_in(snapshot, DICTIONARY).with_columns(
            pl.col("term").replace(["she", "her"], SHE)
        )
        listed = snapshot.vocabulary.phrase_sets[DICTIONARY].forms["terms"].implode()
        return forms.with_columns(
            key=tag_key(forms["term"]), is_listed=pl.col("terms").is_in(listed)
        )

    found = _Dictionary({}, {}, defaultdict(list), defaultdict(list))
    for form, term, key, is_listed in snapshot.cached("dictionary forms", keyed).iter_rows():
        if is_listed:  # a year or a pronoun is evidence for a term, and no way to ask for it
            found.key_by_form[form], found.term_by_form[form] = key, term
        if term not in found.forms_by_term:
            found.terms_by_key[key].append(term)
        found.forms_by_term[term].append(form)
    return found


def _names(snapshot: Snapshot) -> dict[str, str]:
    rows = snapshot.cached("names in queries", partial(_ranked_names, snapshot))
    return dict(zip(rows["terms"].to_list(), rows["artist"].to_list(), strict=True))


def _ranked_names(snapshot: Snapshot) -> pl.DataFrame:
    """Later rows win: the collection's own names, and the most discussed of namesakes."""
    from overheard.catalogue.builtin import built_in

    roster = snapshot.vocabulary.roster
    famous = built_in().rows.filter(pl.col("work").is_null()).explode("aliases")
    famous = famous.select("aliases", artist=roster.resolve(famous["contributor"])).drop_nulls()
    forms = spellings(famous["aliases"])
    aliases = forms.select("terms", artist=famous["artist"].gather(forms["phrase"]))
    aliases = aliases.filter(~pl.Series(map(is_everyday, aliases["terms"]), dtype=pl.Boolean))
    own = roster.forms.select("terms", "artist")
    bare = own.with_columns(pl.col("terms").str.strip_prefix("the "))
    signs = roster.names.filter(analyse(roster.names["name"]) == "").select(
        terms="name", artist="artist"
    )
    return pl.concat(
        names.join(snapshot.table("documents"), on="artist").sort("posts", "artist")
        for names in (aliases, bare, own, signs)
    )


def _initials(snapshot: Snapshot) -> dict[str, list[str]]:
    """The names of three words or more by their first letters, the most discussed first."""
    names = snapshot.table("documents").sort("posts", "artist", descending=[True, False])
    terms = analyse(names["artist"])
    names = names.with_columns(initials=terms.str.replace_all(r"(\w)\S* ?", "${1}"))
    names = names.filter(terms.str.count_matches(" ") >= 2)
    return dict(names.group_by("initials").agg("artist").iter_rows())
