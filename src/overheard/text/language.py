"""The language of a post, by naive Bayes over how common its words are in each language."""

import unicodedata
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.text.frequency import TABLE, known_languages
from overheard.text.tokens import Tokens

#: ISO 639's code for a language that cannot be named.
UNDETERMINED = "und"

# Frequencies and odds are in tenths of a Zipf unit, so 10 stands for a factor of ten.
_RAREST = 37
_MOST_EVIDENCE = 22  # from one word, since languages borrow from each other
_PRIOR = {
    "en": 24,
    **dict.fromkeys(["es", "de", "fr", "pt"], 17),
    **dict.fromkeys(["it", "nl", "pl", "tr", "id", "ru"], 12),
    **dict.fromkeys(["ar", "el", "he", "hi", "ja", "ko", "th", "zh"], 24),  # alone in their scripts
}
_LEAST_EVIDENCE = 5
_CAPITAL_WEIGHT = 0.3  # a word with a capital may be part of a name or a title

# These scripts have no words in the table. Japanese uses Chinese characters too, so kana outweigh.
_SCRIPTS = {"HIRAGANA": "ja", "KATAKANA": "ja", "CJK": "zh", "HANGUL": "ko", "THAI": "th"}


def languages() -> tuple[str, ...]:
    """Every code that ``detect_languages`` may give."""
    return (*known_languages(), *dict.fromkeys(_SCRIPTS.values()), UNDETERMINED)


def detect_languages(tokens: Tokens) -> pl.Series:
    """Each post's ISO 639-1 code, or null if it has only names, numbers or signs."""
    codes = languages()
    evidence = _evidence(tokens)
    is_word = np.array([word.isalpha() for word in tokens.plain], bool)
    is_capital = np.array([form.lstrip()[0].isupper() for form in tokens.forms], bool)
    evidence *= (is_word * np.where(is_capital, _CAPITAL_WEIGHT, 1))[:, None]

    posts, starts = np.unique(tokens.post, return_index=True)
    totals = np.zeros((tokens.posts, len(codes)), np.float32)
    totals[posts] = np.add.reduceat(evidence[tokens.form], starts)
    best = (totals + [_PRIOR.get(code, 0) for code in codes]).argmax(1)
    support = totals[np.arange(tokens.posts), best]

    # Many words, and little evidence for the likeliest language: it is one that we lack.
    words = np.bincount(tokens.post, (is_word & ~is_capital)[tokens.form], tokens.posts)
    is_strange = (words >= 6) & (support < _LEAST_EVIDENCE * words)
    best[is_strange] = codes.index(UNDETERMINED)
    is_told = is_strange | (support >= _LEAST_EVIDENCE)
    return pl.Series("language", codes).gather(best).scatter(np.flatnonzero(~is_told), None)


def _evidence(tokens: Tokens) -> NDArray[np.float32]:
    """By form and language, the log odds that the form adds."""
    keys, table = _frequencies()
    wanted = pl.Series(tokens.plain, dtype=pl.String).hash().to_numpy()
    rows = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    is_listed = keys[rows] == wanted
    tenths = (table[rows] * is_listed[:, None]).astype(np.float32)
    floor = np.maximum(tenths.max(1, keepdims=True) - _MOST_EVIDENCE, _RAREST - 5)
    evidence: NDArray[np.float32] = np.maximum(tenths - floor, 0)

    codes = languages()
    for form in np.flatnonzero(~is_listed).tolist():
        if not (word := tokens.plain[form]).isascii():
            scripts = [unicodedata.name(letter, "?").split()[0] for letter in word[:20]]
            for code in filter(None, map(_SCRIPTS.get, scripts)):
                evidence[form, codes.index(code)] += _MOST_EVIDENCE * (3 if code == "ja" else 1)
    return evidence


@cache
def _frequencies() -> tuple[NDArray[np.uint64], NDArray[np.uint8]]:
    """The sorted hashes of common words, and a row of frequencies by language for each."""
    codes = languages()
    rows = (
        pl.scan_parquet(TABLE)
        .filter(pl.col("tenths") >= _RAREST)
        .select(pl.col("phrase").hash(), pl.col("language").cast(pl.Enum(codes)), "tenths")
        .collect()
    )
    keys, word = np.unique(rows["phrase"].to_numpy(), return_inverse=True)
    table = np.zeros((len(keys), len(codes)), np.uint8)
    table[word, rows["language"].to_physical().to_numpy()] = rows["tenths"].to_numpy()
    return keys, table
