"""What a query's words can stand for in a collection: an artist, a tag or a mood."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files

import polars as pl

from overheard.artists.tag_hierarchy import hierarchy, tag_key
from overheard.artists.tagging import ballots
from overheard.catalogue.builtin import built_in
from overheard.indexer.term_sets import DICTIONARY
from overheard.indexer.view import View
from overheard.records import ALL_TERMS
from overheard.text.analysis import analyse
from overheard.text.everyday import is_everyday
from overheard.text.phrases import spellings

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
        key = self._keys.get(phrase, phrase.replace(" ", ""))
        if concept := _built_in_concepts().get(key):
            return concept
        is_known = phrase in self._keys or key in self.known_tags
        return Concept(phrase, {key: 1}) if is_known else None

    def artist_named(self, phrase: str) -> str | None:
        """The artist whose name, alias or initials ``phrase`` is."""
        if artist := self._names.get(phrase):
            return artist
        owners = self._initials.get(phrase, [])
        if owners and is_everyday(phrase):
            return None
        if owners and len(phrase) < _SURE_INITIALS:
            users = self._view.reader.match_documents(ALL_TERMS, phrase)
            owners = [artist for artist in owners if artist in users]
        return owners[0] if owners else None

    @cached_property
    def known_tags(self) -> dict[str, tuple[list[int], list[float]]]:
        """For each key, the rows that the user has given it as a genre or a tag, and how surely."""
        genres = self._view.table("artists").select("artist", tag="genre").drop_nulls()
        known = pl.concat([genres, self._view.table("tags").select("artist", "tag")])
        grouped = ballots(self._view, known).group_by("key").agg("row", "weight")
        return {key: (rows, weights) for key, rows, weights in grouped.iter_rows()}

    @cached_property
    def _keys(self) -> dict[str, str]:
        """The key of each form of the dictionary's terms."""
        forms = self._view.vocabulary.phrase_sets[DICTIONARY].forms
        return dict(zip(forms["terms"], tag_key(forms["term"]), strict=True))

    @cached_property
    def _names(self) -> dict[str, str]:
        """Later entries win: the collection's own names, and the most discussed of namesakes."""
        roster, posts_of = self._view.vocabulary.roster, self._view.vocabulary.posts_of
        famous = (
            built_in()
            .rows.filter(pl.col("work").is_null())
            .explode("aliases")
            .drop_nulls("aliases")
        )
        forms = spellings(famous["aliases"])
        aliases = forms.select(
            "terms", artist=roster.resolve(famous["contributor"])[forms["phrase"]]
        )
        aliases = aliases.drop_nulls()
        aliases = aliases.filter(~pl.Series(map(is_everyday, aliases["terms"]), dtype=pl.Boolean))
        own = roster.forms.select("terms", "artist")
        bare = own.with_columns(pl.col("terms").str.strip_prefix("the "))
        posts = pl.col("artist").replace_strict(posts_of, default=0, return_dtype=pl.Int64)
        ranked = (names.filter(posts > 0).sort(posts, "artist") for names in (aliases, bare, own))
        return dict(pl.concat(ranked).iter_rows())

    @cached_property
    def _initials(self) -> dict[str, list[str]]:
        """The names of three words or more by their first letters, the most discussed first."""
        names = self._view.table("documents").sort("posts", "artist", descending=[True, False])
        terms = analyse(names["artist"])
        names = names.with_columns(initials=terms.str.replace_all(r"(\w)\S* ?", "${1}"))
        names = names.filter(terms.str.count_matches(" ") >= 2)
        return dict(names.group_by("initials").agg("artist").iter_rows())


def concepts(view: View) -> Concepts:
    return view.memo("concepts", lambda: Concepts(view))
