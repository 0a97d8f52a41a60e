"""Terms as titles and names need them, and the keys under which two wordings are the same."""

from collections.abc import Iterable, Sequence
from functools import cache

import polars as pl

from overheard.catalogue.vocabulary import MINOR_WORDS, STANDARD_SPELLINGS
from overheard.text.analysis import analyse
from overheard.text.everyday import everyday_words, listed_words


def standard_terms(texts: pl.Series) -> pl.Series:
    """The terms of each text in standard spelling: "Pno Conc. Op18" is ``piano concerto op 18``."""
    spelt_out = (
        texts.str.replace_all(r"(?-u:\b)([A-Ga-g])[#♯]", "${1} sharp ")
        .str.replace_all("♭", " flat ", literal=True)
        .str.replace_all("№", " no ", literal=True)
    )
    terms = analyse(spelt_out).str.replace_all("([a-z])([0-9])", "${1} ${2}")
    return _replace_words(terms, STANDARD_SPELLINGS, " ")


def terms_of(texts: Iterable[str]) -> list[str]:
    """``standard_terms`` for plain strings."""
    column = pl.Series(list(texts), dtype=pl.String)
    return standard_terms(column).to_list() if len(column) else []


def key_of(words: Sequence[str]) -> str:
    """What wordings of one name share: its words run together, without the minor ones."""
    return "".join([word for word in words if word not in MINOR_WORDS] or words)


def keys_of(terms: pl.Series) -> pl.Series:
    """``key_of`` for a column of standard terms."""
    keys = _replace_words(terms, dict.fromkeys(MINOR_WORDS, ""), "")
    return keys.zip_with(keys != "", terms.str.replace_all(" ", "", literal=True))


def _replace_words(terms: pl.Series, replacements: dict[str, str], gap: str) -> pl.Series:
    # Each word gets brackets of its own, so that neighbouring matches cannot overlap.
    bracketed = "<" + terms.str.replace_all(" ", "><", literal=True) + ">"
    return (
        bracketed.str.replace_many({f"<{old}>": f"<{new}>" for old, new in replacements.items()})
        .str.replace_all("><", gap, literal=True)
        .str.strip_chars("<>")
    )


@cache
def proper_words() -> frozenset[str]:
    """Places, dates and common names of people: capitalised whether or not they name music."""
    return frozenset(listed_words("catalogue/proper-words.txt"))


@cache
def ordinary_words() -> frozenset[str]:
    """Every word that could turn up in a post with no music in mind."""
    return proper_words().union(everyday_words())


def is_rare(word: str) -> bool:
    """Whether a word is unlikely to be written by someone who means no music by it."""
    return len(word) > 2 and not word[0].isdigit() and word not in ordinary_words()
