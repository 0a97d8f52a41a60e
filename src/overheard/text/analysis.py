"""From text to terms, a whole column at a time.

Posts, queries, names and word lists all pass through here, so every engine sees the same terms.
There is no stemming and there are no stop words.
"""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from overheard.text.folding import beyond_ascii, fold
from overheard.text.patterns import HTML_TAG

#: Raise this when a change here alters what is indexed: collections then
#: rebuild their indexes from their records.
ANALYSIS_VERSION = 2

#: Longer runs of letters are keyboard noise, and engines cap the length of a term.
MAX_TERM_LENGTH = 100

#: Scripts written without spaces (or, in Korean, with particles attached). Each character is a
#: term, so that any run of them can be found as a phrase.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

URL = r"(?:https?://|(?-u:\b)www\.)[!#-'*-;=?-Z^-~]+"

ENTITY = r"&(?:quot|lt|gt|nbsp|hellip|[mn]dash|[lr]dquo|#[0-9]{2,7}|#x[0-9a-f]{2,6});"

# Stylised words keep their symbol: r&b, p!nk, ke$ha, and !!! on its own. Inside the analysis each
# symbol is a capital, which folded text cannot hold, so one pass can drop all other punctuation.
_STYLISED = (
    (r"(?-u:\b)([a-z])&([a-z])(?-u:\b)", "${1}A${2}"),
    (r"(?-u:\b)([a-z])!([a-z]{2})", "${1}E${2}"),
    (r"([a-z])\$([a-z])", "${1}D${2}"),
    (r"(^|[ \n(\[#\"])!!!($|[ \n)\],.:?'\"])", "${1}EEE${2}"),
)
_SYMBOLS = {"A": "&", "E": "!", "D": "$"}

_PLAIN_WORD = f"[A-Za-z0-9]{{1,{MAX_TERM_LENGTH}}}"
_PLAIN_WORDS = re.compile(f"{_PLAIN_WORD}(?:[ -]{_PLAIN_WORD})*")
_FEW_ROWS, _SLICE_ROWS = 100, 20_000


def analyse(text: pl.Series) -> pl.Series:
    """The terms of each text, joined by single spaces.

    >>> analyse(pl.Series(["P!nk's R&B &amp; #HipHop https://example.org"])).item()
    'p!nk r&b hiphop'
    """
    if len(text) <= _SLICE_ROWS:
        return _analyse(text)
    # Polars works through one column of strings on one core.
    slices = (text.slice(start, _SLICE_ROWS) for start in range(0, len(text), _SLICE_ROWS))
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return pl.concat(pool.map(_analyse, slices), rechunk=True)


def _analyse(text: pl.Series) -> pl.Series:
    if len(text) <= _FEW_ROWS and (plain := _plain_terms(text.to_list())) is not None:
        return pl.Series(text.name, plain, pl.String)
    words = (
        _rewrite(fold(text), "<", (HTML_TAG, " "))
        .str.replace_many(["&amp;", "&#39;", "&#039;", "&apos;", "&rsquo;"], ["&", *"''''"])
        .str.replace_all(f"{URL}|{ENTITY}", " ")
    )
    words = _rewrite(words, r"[a-z]&[a-z]|![a-z!][a-z!]|\$[a-z]", *_STYLISED)
    words = _rewrite(
        words,
        r"'[st]|,[0-9]{3}",
        (r"([^ ])'s(?-u:\b)", "${1}"),
        (r"n't(?-u:\b)", "nt"),
        (r"([0-9]),([0-9]{3})(?-u:\b)", "${1}${2}"),
    )
    rows = beyond_ascii(words)
    spaced = (
        words.gather(rows)
        .str.replace_all(rf"[{UNSPACED}\p{{Extended_Pictographic}}†]", " $0 ")
        .str.replace_all(r"[^\p{L}\p{N}\p{M}\p{Extended_Pictographic}† ]|[©®]", " ")
    )
    # Lone spaces, the commonest gap by far, are already right and are not matched.
    gap = r"[\x00-\x1f!-/:-@\[-`{-\x7f]"
    terms = words.scatter(rows, spaced).str.replace_all(f"(?: |{gap}){{2,}}|{gap}", " ")
    terms = _rewrite(terms, "[ADE]", *_SYMBOLS.items())
    too_long = f"[^ ]{{{MAX_TERM_LENGTH + 1},}}"
    return _rewrite(terms, too_long, (f"{too_long} ?", "")).str.strip_chars(" ")


def analyse_few(texts: Sequence[str]) -> list[str]:
    """The terms of a few texts."""
    return _plain_terms(texts) or analyse(pl.Series(texts, dtype=pl.String)).to_list()


def analyse_one(text: str) -> str:
    """The terms of one text."""
    return analyse_few([text])[0]


def _plain_terms(texts: Sequence[str | None]) -> list[str] | None:
    """Plain words, as most queries and names are, need none of the passes over a column."""
    plain = [text for text in texts if text and _PLAIN_WORDS.fullmatch(text)]
    if len(plain) < len(texts):
        return None
    return [text.lower().replace("-", " ") for text in plain]


def _rewrite(text: pl.Series, sign: str, *rules: tuple[str, str]) -> pl.Series:
    """Apply slow (pattern, replacement) rules to just the rows in which ``sign`` is found."""
    rows = text.str.contains(sign).arg_true()
    if rows.is_empty():
        return text
    changed = text.gather(rows)
    for pattern, replacement in rules:
        changed = changed.str.replace_all(pattern, replacement)
    return text.clone().scatter(rows, changed)
