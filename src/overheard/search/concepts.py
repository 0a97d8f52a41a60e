"""What a query's words can stand for in a collection: an artist, a tag or a mood."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

import polars as pl
from numpy.typing import NDArray

from overheard.artists.tag_hierarchy import hierarchy, tag_key
from overheard.artists.tagging import ballots
from overheard.catalogue.builtin import built_in
from overheard.indexer.term_sets import DICTIONARY
from overheard.indexer.view import View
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


class KnownTags(NamedTuple):
    """The ``rows`` that the user has given each key as a genre or a tag, and how surely."""

    spans: dict[str, slice]
    rows: NDArray[Any]
    weights: NDArray[Any]


@cache
def _built_in_concepts() -> dict[str, Concept]:
    """Each tag of the hierarchy and each mood, by the key of every name for it."""
    named: dict[str, dict[str, float]] = defaultdict(dict)
    hints: dict[str, dict[str, float]] = defaultdict(dict)
    kinds: dict[str, dict[str, float]] = defaultdict(dict)
    rows = hierarchy().implied.select("key", "tag", "closeness", "is_kind")
    for key, tag, closeness, is_kind in rows.iter_rows():
        weight = 1 if closeness == 1 else _IMPLIED * closeness**2
        (named if is_kind else hints)[tag][key] = weight
        if is_kind:
            kinds[key][tag] = closeness

    def terms_of(tags: Iterable[str]) -> dict[str, float]:
        pairs = (pair for tag in tags for pair in named[tag].items())
        return dict(sorted(pairs, key=lambda pair: pair[1]))  # the greatest weight is kept

    concepts = {}
    for key, tags in kinds.items():
        tag, *above = sorted(tags, key=lambda tag: -tags[tag])
        parents = [each for each in above if tags[each] == tags[above[0]]]
        concepts[key] = Concept(tag, named[tag], hints[tag], terms_of(parents))

    text = (files("overheard") / "data" / "moods.txt").read_text(encoding="utf-8")
    for line in text.splitlines():
        if " ~ " in line and not line.startswith("#"):
            words, styles = (listed.split(", ") for listed in line.split(" ~ "))
            keys = [word.replace(" ", "") for word in words]
            for word, key in zip(words, keys, strict=True):
                own = concepts.get(key, Concept(word, {key: 1}))
                synonyms = dict.fromkeys(keys, _SYNONYM) | own.named
                concepts[key] = Concept(word, synonyms, own.hints, typical=terms_of(styles))
    return concepts


class Concepts:
    """Looks up analysed phrases."""

    def __init__(self, view: View) -> None:
        self._view = view

    def described_by(self, phrase: str) -> Concept | None:
        """The tag, mood or other musical term that ``phrase`` is."""
        keys = self._kept(_dictionary_keys)
        key = keys.get(phrase, phrase.replace(" ", ""))
        if concept := _built_in_concepts().get(key):
            return concept
        is_known = phrase in keys or key in self.known_tags.spans
        return Concept(phrase, {key: 1}) if is_known else None

    def artist_named(self, phrase: str) -> str | None:
        """The artist whose name, alias or initials ``phrase`` is."""
        if artist := self._kept(_names).get(phrase):
            return artist
        owners = self._kept(_initials).get(phrase, [])
        if owners and is_everyday(phrase):
            return None
        if owners and len(phrase) < _SURE_INITIALS:
            users = self._view.reader.match_documents(ALL_TERMS, phrase)
            owners = [artist for artist in owners if artist in users]
        return owners[0] if owners else None

    @property
    def known_tags(self) -> KnownTags:
        return self._kept(_known_tags)

    def _kept(self, make: Callable[[View], T]) -> T:
        return self._view.memo(make, lambda: make(self._view))


def _known_tags(view: View) -> KnownTags:
    genres = view.table("artists").select("artist", tag="genre").drop_nulls()
    known = ballots(view, pl.concat([genres, view.table("tags").select("artist", "tag")])).sort(
        "key"
    )
    keys, sizes = known["key"].rle().struct.unnest().select("value", "len")
    spans = dict(zip(keys, map(slice, sizes.cum_sum() - sizes, sizes.cum_sum()), strict=True))
    return KnownTags(spans, known["row"].to_numpy(), known["weight"].to_numpy())


def _dictionary_keys(view: View) -> dict[str, str]:
    """The key of each form of the dictionary's terms."""
    forms = view.vocabulary.phrase_sets[DICTIONARY].forms
    return dict(zip(forms["terms"], tag_key(forms["term"]), strict=True))


@cache
def _famous_aliases() -> pl.DataFrame:
    """The ``terms`` that stand for each ``artist`` of the built-in catalogue, if not everyday."""
    famous = built_in().rows.filter(pl.col("work").is_null()).explode("aliases")
    famous = famous.drop_nulls("aliases")
    forms = spellings(famous["aliases"])
    aliases = forms.select("terms", artist=famous["contributor"][forms["phrase"]])
    return aliases.filter(~pl.Series(map(is_everyday, aliases["terms"]), dtype=pl.Boolean))


def _names(view: View) -> dict[str, str]:
    """Later entries win: the collection's own names, and the most discussed of namesakes."""
    roster, famous = view.vocabulary.roster, _famous_aliases()
    aliases = famous.with_columns(artist=roster.resolve(famous["artist"]))
    own = roster.forms.select("terms", "artist")
    bare = own.with_columns(pl.col("terms").str.strip_prefix("the "))
    ranked = pl.concat(
        names.join(view.table("documents"), on="artist").sort("posts", "artist")
        for names in (aliases, bare, own)
    )
    return dict(zip(ranked["terms"], ranked["artist"], strict=True))


def _initials(view: View) -> dict[str, list[str]]:
    """The names of three words or more by their first letters, the most discussed first."""
    names = view.table("documents").sort("posts", "artist", descending=[True, False])
    terms = analyse(names["artist"])
    names = names.with_columns(initials=terms.str.replace_all(r"(\w)\S* ?", "${1}"))
    names = names.filter(terms.str.count_matches(" ") >= 2)
    return dict(names.group_by("initials").agg("artist").iter_rows())
