"""The words that a collection holds, for other forms of a word, prefixes and typing mistakes."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl
import Stemmer
from rapidfuzz import process
from rapidfuzz.distance import OSA

from overheard.errors import InputError
from overheard.indexer.snapshot import Snapshot
from overheard.records import ALL_TERMS
from overheard.search.query import Part
from overheard.text.analysis import analyse

_MOST_FORMS, _MOST_COMPLETIONS, _MOST_PREFIXES = 4, 20, 10
#: A shorter word is within one typo of too many others. From the second length, two are allowed.
_SHORTEST_MENDED, _SHORTEST_WITH_TWO_TYPOS = 4, 8
#: Stopping early is this much likelier than a typo, and one typo than two.
_LIKELIER = 10


class Change(NamedTuple):
    """Something that was searched for beside, or in the place of, what was typed."""

    typed: str
    searched: list[str]
    reason: str  # spelling, prefix, name or neighbours

    def __str__(self) -> str:
        searched = ", ".join(self.searched)
        if self.reason == "neighbours":
            return f"Started from the neighbours of {searched}."
        link = "as well as" if self.reason == "name" else "instead of"
        return f"Searched for {searched} {link} {self.typed}."


class WordCounts:
    """A sorted ``term`` column with how common (``uses``) each is."""

    def __init__(self, counted: pl.DataFrame) -> None:
        self._words: list[str] = counted["term"].to_list()
        self._uses: list[int] = counted["uses"].to_list()

    def uses(self, word: str) -> int:
        place = bisect_left(self._words, word)
        return self._uses[place] if self._words[place : place + 1] == [word] else 0

    def completions(self, prefix: str) -> list[str]:
        """The commonest words that start with ``prefix``."""
        return self._commonest(self._starting(prefix), _MOST_COMPLETIONS)

    def other_forms(self, word: str) -> list[str]:
        """The commonest other words with the same English stem."""
        stem_of = Stemmer.Stemmer("english").stemWord  # one for each call: threads cannot share it
        stem = stem_of(word)
        # A stem may end in a letter of its own: happy is happi.
        near = self._starting(stem[: max(len(stem) - 1, 3)]) if len(word) > 2 else ()
        forms = (n for n in near if self._words[n] != word and stem_of(self._words[n]) == stem)
        return self._commonest(forms, _MOST_FORMS)

    def likeliest(self, typed: str) -> str | None:
        """The other word that someone who typed this most probably meant."""
        if len(typed) < _SHORTEST_MENDED or not typed.isalpha():
            return None
        typos = 1 + (len(typed) >= _SHORTEST_WITH_TWO_TYPOS)
        near = process.extract(
            typed, self._words, scorer=OSA.distance, score_cutoff=typos, limit=None
        )
        odds = {word: self._uses[n] / _LIKELIER**distance for word, distance, n in near}
        odds |= {self._words[n]: self._uses[n] for n in self._starting(typed)}
        odds.pop(typed, None)
        return max(sorted(odds), key=odds.__getitem__, default=None)

    def _starting(self, prefix: str) -> range:
        return range(*(bisect_left(self._words, end) for end in (prefix, prefix + "\U0010ffff")))

    def _commonest(self, places: Iterable[int], count: int) -> list[str]:
        return [self._words[n] for n in sorted(places, key=lambda n: -self._uses[n])[:count]]


def artists_words(snapshot: Snapshot) -> WordCounts:
    """The words of the artists' documents and names, each with its number of artists."""

    def count() -> pl.DataFrame:
        matrix = snapshot.matrix(ALL_TERMS)
        names = snapshot.table("documents").select(term="artist", uses="posts")
        names = names.with_columns(analyse(names["term"]).str.split(" ")).explode("term")
        written = pl.DataFrame({"term": matrix.terms, "uses": matrix.df})
        return pl.concat([written, names]).group_by("term").max().sort("term")

    return snapshot.memo(
        "artists' words", lambda: WordCounts(snapshot.cached("artists' words", count))
    )


def posts_words(snapshot: Snapshot) -> WordCounts:
    """The words of all posts, each with its number of uses."""
    # Not shared: a server would keep a forgotten post's words until it next merged that index.
    revision, counted = snapshot.recent("posts' words", _count_words, is_shared=False)
    return snapshot.memo(("posts' words", revision), lambda: WordCounts(counted))


def _count_words(snapshot: Snapshot) -> pl.DataFrame:
    def tally(texts: pl.Series) -> pl.DataFrame:
        words = analyse(texts).str.split(" ").explode().drop_nulls().rename("term")
        return words.value_counts(name="uses").cast({"uses": pl.Int64})

    counted = tally(pl.Series(dtype=pl.String))
    for batch in snapshot.posts(columns=["text"]):
        counted = pl.concat([counted, tally(batch["text"])]).group_by("term").sum()
    return counted.sort("term")


def mended(
    parts: Sequence[Part], words: Callable[[], WordCounts], is_doubtful: Callable[[str], bool]
) -> tuple[list[Part], list[Change]]:
    """Complete each ``prefix*``, and respell the plain words that ``is_doubtful`` picks."""
    if sum(part.is_prefix for part in parts) > _MOST_PREFIXES:
        raise InputError(f"A query may have {_MOST_PREFIXES} words that end in a star at most.")
    result: list[Part] = []
    changes: list[Change] = []
    for part in parts:
        meant: list[str] = []
        if part.is_prefix:
            *before, last = part.phrase.split(" ")
            meant = [" ".join([*before, word]) for word in words().completions(last)]
        elif not (part.is_quoted or part.is_excluded) and is_doubtful(part.phrase):
            meant = [word] if (word := words().likeliest(part.phrase)) else []
        if meant:
            typed = part.phrase + "*" * part.is_prefix
            changes.append(Change(typed, meant, "prefix" if part.is_prefix else "spelling"))
        first, *others = meant or [part.phrase]
        result.append(replace(part, phrase=first))
        result += [replace(part, phrase=other, follows_or=True) for other in others]
    return result, changes
