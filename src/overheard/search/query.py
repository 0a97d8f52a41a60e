"""From what someone types to a query. Any text is a query; none is a syntax error."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from overheard.errors import InputError
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import dictionary
from overheard.storage.cache import stamp_of
from overheard.storage.interface import Query
from overheard.text.analysis import analyse_few
from overheard.text.phrases import Phrases, kept_phrases

MAX_QUERY_LENGTH = 1_000
_LONGEST_KNOWN_PHRASE = 5

# A quote that is never closed runs to the end, and a minus counts only at the start of a word.
_PART = re.compile(r'(-?)(?:["“”„]([^"“”„]*)["“”„]?|([^\s"“”„]+))')


def known_spellings(snapshot: Snapshot) -> Phrases:
    """Terms and artists' names, so that "hip hop" and #hiphop find each other."""

    def forms(names: pl.DataFrame) -> pl.DataFrame:
        formal = names["artist"].filter(names["artist"] != names["name"])
        listed = pl.concat([pl.Series(dictionary()), names["name"], formal])
        return kept_phrases("_spellings", listed).forms

    def load() -> Phrases:
        names, phrases = snapshot.table("names").drop_nulls("artist"), Phrases([])
        stamp = stamp_of(names.select("name", "artist"))
        phrases.forms = snapshot.cached("spellings", partial(forms, names), stamp)
        return phrases

    return snapshot.memo("spellings", load)


@dataclass(frozen=True)
class Part:
    """A word or a quoted phrase of a query, analysed."""

    phrase: str
    is_quoted: bool = False
    is_excluded: bool = False
    follows_or: bool = False
    is_prefix: bool = False  # typed with a star
    is_capitalised: bool = False

    def forms(self, known: Phrases) -> list[str]:
        """Every way to write it. AC/DC is also written ACDC."""
        joined = [] if self.is_quoted else [self.phrase.replace(" ", "")]
        return list(dict.fromkeys([self.phrase, *known.spellings_of(self.phrase), *joined]))


def split(text: str, signs: Container[str] = ()) -> list[Part]:
    """Read plain words, ``"quoted phrases"``, ``-excluded`` ones, ``OR``, ``AND`` and ``NOT``.

    Punctuation is dropped, but for ``signs``: the names, such as +/-, that have no letter.
    """
    if len(text) > MAX_QUERY_LENGTH:
        raise InputError(
            f"The query has {len(text):,} characters; use {MAX_QUERY_LENGTH:,} at most."
        )
    found = _PART.findall(text.encode(errors="replace").decode())
    phrases = analyse_few([quoted or word for _, quoted, word in found])
    parts: list[Part] = []
    operator = ""
    for position, (minus, quoted, word) in enumerate(found):
        typed = quoted or word
        if not minus and word in ("OR", "AND", "NOT") and 0 < position < len(found) - 1:
            operator = word
        elif phrase := phrases[position] or (typed if typed in signs else ""):
            is_excluded = bool(minus) or operator == "NOT"
            is_prefix = word.endswith("*") and not word.startswith("*")  # not *emphasis*
            flags = bool(quoted), is_excluded, operator == "OR", is_prefix, typed[0].isupper()
            parts.append(Part(phrase, *flags))
            operator = ""
    return parts


def any_of(phrases: Iterable[str]) -> str:
    """The text of a query for any of some analysed phrases, or as many of them as fit."""
    text = ""
    for phrase in dict.fromkeys(phrases):
        longer = " OR ".join(filter(None, [text, f'"{phrase}"']))
        text = longer if len(longer) <= MAX_QUERY_LENGTH else text
    return text


def literal_query(parts: Sequence[Part], known: Phrases) -> Query:
    """The query that wants every part, in any of its spellings."""
    clauses: list[list[str]] = []
    plain_words: list[str | None] = []
    excluded: list[str] = []
    for part in parts:
        forms = part.forms(known)
        if part.is_excluded:
            excluded += forms
        elif part.follows_or and clauses:
            clauses[-1] += forms
            plain_words[-1] = None
        else:
            clauses.append(forms)
            plain_words.append(None if part.is_quoted else part.phrase)

    # Plain words that make up a known phrase are each satisfied by any form of that phrase.
    for first in range(len(clauses)):
        words = []
        for word in plain_words[first : first + _LONGEST_KNOWN_PHRASE]:
            if word is None:
                break
            words.append(word)
            for clause in clauses[first : first + len(words)]:
                clause += known.spellings_of(" ".join(words))
    return Query([list(dict.fromkeys(clause)) for clause in clauses], [*dict.fromkeys(excluded)])
