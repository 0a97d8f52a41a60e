"""A batch of posts as one array of numbered words, with what capitals and punctuation show."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.text.analysis import analyse
from overheard.text.everyday import everyday_words
from overheard.text.numbering import encode, find_phrases
from overheard.text.patterns import HTML_TAG

Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

_DASH = r"^[-–—~]{1,2}$"
_CLAUSE_START = r"""^[(\[{"“„«'‘]"""
_CLAUSE_END = r"""[.,:!?|)\]}"”»]$|^[-–—~/]{1,2}$"""
_QUOTE_START = r"""^[(\[]?(?:["“„«]|['‘]\p{Lu})"""
_CAPITALISED = r"^\W*\p{Lu}"
_UPPER_CASE = r"^\W*\p{Lu}\P{Ll}*\w\P{Ll}*$"


class Spans(NamedTuple):
    """Runs of words: the first of each, the one after its last, and the phrase that it spells."""

    start: Ints
    end: Ints
    phrase: Ints

    def where(self, kept: Mask) -> "Spans":
        return Spans(self.start[kept], self.end[kept], self.phrase[kept])

    def marked(self, mask: Mask) -> Ints:
        """How many of each span's words ``mask`` marks."""
        totals = np.concatenate([[0], np.cumsum(mask, dtype=np.int32)])
        return np.asarray(totals[self.end] - totals[self.start])

    def mask(self, size: int) -> Mask:
        """Which of ``size`` words lie in any span."""
        steps = np.zeros(size + 1, np.int32)
        np.add.at(steps, self.start, np.int32(1))
        np.add.at(steps, self.end, np.int32(-1))
        return np.cumsum(steps[:-1], dtype=np.int32) > 0


class Tokens:
    """Each array has an item for every index term of the texts, and one more that ends them all.

    The texts are cut at spaces, and only the distinct pieces are analysed, which is far quicker.
    """

    def __init__(self, texts: pl.Series) -> None:
        lines = texts.str.replace_all(f"\n|{HTML_TAG}", " | ").str.replace_all("  +", " ")
        split = pl.concat([lines, pl.Series(["end"])]).str.split(" ")
        pieces, piece = encode(split.explode())
        lengths = split.list.len().to_numpy().astype(np.int64)

        terms = analyse(pieces).str.extract_all("[^ ]+")
        sizes = terms.list.len().to_numpy().astype(np.int32)
        #: The distinct words, sorted.
        self.vocabulary, numbers = encode(terms.explode().drop_nulls())
        repeats = sizes[piece]
        place = np.repeat(np.arange(len(piece), dtype=np.int32), repeats)
        offset = (np.cumsum(sizes) - sizes)[piece] - (np.cumsum(repeats) - repeats)
        self.word: Ints = numbers[offset[place] + np.arange(len(place))]
        self.post: Ints = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[place]

        def matches(pattern: str) -> Mask:
            return np.asarray(pieces.str.contains(pattern).to_numpy())

        self._marks: dict[frozenset[str], Mask] = {}
        is_first = np.diff(place, prepend=-1) > 0
        starts_post = np.diff(self.post, prepend=-1) > 0
        own, before = piece[place], piece[place - 1]
        # An everyday word all in capitals is shouted, and any other is a name.
        is_shouted = matches(_UPPER_CASE)[own] & self.is_in(everyday_words())
        self.is_capitalised = matches(_CAPITALISED)[own] & ~is_shouted
        self.follows_dash = is_first & matches(_DASH)[before] & ~starts_post
        self.starts_quote = is_first & matches(_QUOTE_START)[own]
        self.starts_clause = starts_post | is_first & (
            matches(_CLAUSE_START)[own] | matches(_CLAUSE_END)[before]
        )

    def __len__(self) -> int:
        return len(self.word)

    def is_in(self, words: frozenset[str]) -> Mask:
        """Marks each use of some words."""
        if words not in self._marks:
            self._marks[words] = self.vocabulary.is_in(list(words)).to_numpy().take(self.word)
        return self._marks[words]

    def find(self, phrases: pl.Series) -> Spans:
        """Every use, within one post, of some distinct analysed phrases."""
        lengths = phrases.str.count_matches(" ", literal=True).to_numpy().astype(np.int64) + 1
        rows = np.arange(len(phrases))
        alone = self.vocabulary.replace_strict(phrases, rows, default=-1, return_dtype=pl.Int32)
        single = alone.to_numpy()[self.word]
        # Only the phrases that start with one of the texts' words are worth a search.
        first_words = phrases.str.splitn(" ", 2).struct[0]
        longer = rows[(lengths > 1) & first_words.is_in(self.vocabulary.implode()).to_numpy()]
        padded = np.pad(self.word, (0, lengths.max(initial=1)), "edge").astype(np.int32, copy=False)
        places, found = find_phrases(padded, self.vocabulary, phrases.gather(longer))
        start = np.concatenate([np.flatnonzero(single >= 0), places])
        phrase = np.concatenate([single[single >= 0], longer[found]])
        spans = Spans(start, start + lengths[phrase], phrase)
        spans = spans.where(spans.end < len(self))
        return spans.where(self.post[spans.start] == self.post[spans.end - 1])
