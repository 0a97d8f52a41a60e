"""Where each of a text's terms stands in it, a whole column of texts at a time."""

from functools import cached_property

import numpy as np
import polars as pl

from overheard.text.analysis import ENTITY, UNSPACED, URL, analyse
from overheard.text.numbering import encode, find_phrases
from overheard.text.patterns import EMOJI, HTML_TAG, SHORTCODE
from overheard.text.tokens import Ints, ranges

# A piece is what the analysis never splits or joins by looking outside it: "P!nk's", "10,000".
_LETTERS = rf"[[\p{{L}}\p{{N}}\p{{M}}\x{{ad}}]--[{UNSPACED}]]+"
_JOINER = r"['’´!$]|&(?:amp|#0?39|apos|rsquo);"
_WORD = rf"{_LETTERS}(?:(?:{_JOINER}){_LETTERS}|&[A-Za-z](?-u:\b)|,[0-9]{{3}})*"
_PIECE = rf"\s*(?:{HTML_TAG}|{URL}|&amp;|{ENTITY}|{SHORTCODE}|{_WORD}|!{{3,}}|\S)"


class Words:
    """The words and signs of some texts, in order. Arrays have an item for each."""

    def __init__(self, texts: pl.Series) -> None:
        split = texts.str.extract_all(_PIECE)
        counts = split.list.len().fill_null(0).to_numpy().astype(np.int64)
        #: The distinct pieces, each with the space before it, and which of them each word is.
        self.pieces, self.piece = encode(split.explode().drop_nulls())
        self.bare = self.pieces.str.strip_chars_start()
        self.post: Ints = np.repeat(np.arange(len(texts)), counts)

        widths = self.each(self.pieces.str.len_chars())
        reach = np.cumsum(widths)
        before = np.r_[0, reach][np.cumsum(counts) - counts]
        reach -= np.repeat(before, counts)
        self.start: Ints = reach - self.each(self.bare.str.len_chars())
        self.is_possessive = self.each(self.bare.str.contains(r".['’´][sS]$"))
        self.end: Ints = reach - 2 * self.is_possessive

    def each(self, by_piece: pl.Series) -> Ints:
        """A number for each distinct piece, as one for each word."""
        return by_piece.cast(pl.Int64).to_numpy()[self.piece]

    @cached_property
    def terms(self) -> pl.Series:
        """The terms of each distinct piece."""
        return analyse(self.bare)

    @cached_property
    def is_decoration(self) -> pl.Series:
        """Whether each distinct piece is an emoji or an HTML tag."""
        return self.bare.str.contains(f"^(?:{EMOJI}|{SHORTCODE}|{HTML_TAG})")

    def at(self, post: Ints, offset: Ints) -> Ints:
        """The last word that starts at or before each offset."""
        return np.searchsorted((self.post << 32) + self.start, (post << 32) + offset, "right") - 1

    def find(self, phrases: pl.Series) -> tuple[Ints, Ints, Ints]:
        """The first and last word of every use of some distinct phrases, and the phrase's row."""
        split = self.terms.str.extract_all("[^ ]+")
        sizes = split.list.len().to_numpy().astype(np.int64)
        vocabulary, numbers = encode(pl.concat([split.explode().drop_nulls(), pl.Series([""])]))
        own = sizes[self.piece]
        word = np.repeat(np.arange(len(own)), own)
        terms = np.append(numbers[ranges((np.cumsum(sizes) - sizes)[self.piece], own)], numbers[-1])

        rows = np.arange(len(phrases))
        lengths = phrases.str.count_matches(" ", literal=True).to_numpy().astype(np.int64) + 1
        alone = vocabulary.replace_strict(phrases, rows, default=-1, return_dtype=pl.Int64)
        single = alone.to_numpy()[terms[:-1]]
        places, longer = find_phrases(terms, vocabulary, phrases.filter(lengths > 1))
        places = np.concatenate([np.flatnonzero(single >= 0), places])
        phrase = np.concatenate([single[single >= 0], rows[lengths > 1][longer]])
        first, last = word[places], word[places + lengths[phrase] - 1]
        within = self.post[first] == self.post[last]
        return first[within], last[within], phrase[within]
