"""A gazetteer from the training data: how often each phrase was a Contributor, a Work, or seen.

Phrases are kept as hashes of their letters and digits alone, less a closing "s", so that
"Taylor Swift", "#taylorswift" and "taylor swifts" are one phrase.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from overheard.ner.taggers.arrays import Arrays, Keys
from overheard.ner.taggers.crf import LABELS, Spans
from overheard.sources.labelled import LabelledPost
from overheard.text.tokens import Ints, Tokens, ranges, tokenise

_LONGEST = 8  # words
_BASE = np.uint64(0x9E3779B97F4A7C15)
_CHUNK = 8192

#: A token has two hints for each label, one of its own word and one of a phrase around it.
HINTS = 2 * len(LABELS)
_CODES = 1 + 4 * 5 * 3 * 3  # none, or count x share x phrase length x place in the phrase
HINT_CODES = HINTS * _CODES
NO_HINTS = np.arange(HINTS) * _CODES
_COUNTS = np.array([2, 4, 12])  # steps in how often a phrase was a name
_SHARES = np.array([0.01, 0.06, 0.25, 0.6])  # and in what share of its uses


@dataclass(frozen=True)
class Lexicon:
    keys: Keys = field(default_factory=lambda: np.zeros(0, np.uint32))  # sorted
    counts: Ints = field(default_factory=lambda: np.zeros((0, len(LABELS) + 1), np.int64))

    def extended(self, posts: Sequence[LabelledPost], background: Sequence[str] = ()) -> "Lexicon":
        """Add the mentions of ``posts``, and count all phrases there and in ``background``."""
        named: list[tuple[Keys, NDArray[np.int8]]] = []
        for start in range(0, len(posts), _CHUNK):
            chunk = posts[start : start + _CHUNK]
            tokens = tokenise([post.text for post in chunk])
            words = _Words(tokens)
            length, first, keys = words.phrases()
            label = words.labels(Spans.of(chunk, tokens))[length, first]
            counted = (label >= 0) & tokens.owned[words.token[first]]
            named.append((keys[counted], label[counted]))

        all_keys = np.unique(np.concatenate([self.keys, *(keys for keys, _ in named)]))
        grown = Lexicon(all_keys, np.zeros((len(all_keys), len(LABELS) + 1), np.int64))
        grown.counts[np.searchsorted(all_keys, self.keys)] = self.counts
        for keys, label in named:
            np.add.at(grown.counts, (np.searchsorted(all_keys, keys), label), 1)
        texts = [*(post.text for post in posts), *background]
        for start in range(0, len(texts), _CHUNK):
            tokens = tokenise(texts[start : start + _CHUNK])
            words = _Words(tokens)
            _, first, keys = words.phrases()
            _, rows = find(all_keys, keys[tokens.owned[words.token[first]]])
            np.add.at(grown.counts[:, -1], rows, 1)
        return grown

    def hints(self, tokens: Tokens, own: Spans | None = None) -> Ints:
        """``HINTS`` codes for each token.

        In training, ``own`` is the answer, whose part in the counts is taken off: otherwise every
        name would be a known one, and the model would never learn to find the others.
        """
        words = _Words(tokens)
        length, first, keys = words.phrases()
        known, rows = find(self.keys, keys)
        length, first, counts = length[known], first[known], self.counts[rows]
        if own is not None:
            counts[:, :-1] -= words.labels(own)[length, first][:, None] == np.arange(len(LABELS))
            counts[:, -1] -= 1
        phrase, label = np.nonzero(counts[:, :-1] > 0)
        length, first, count = length[phrase], first[phrase], counts[phrase, label]
        share = _SHARES.searchsorted(count / np.maximum(counts[phrase, -1], 1), "right")
        kind = (_COUNTS.searchsorted(count, "right") * 5 + share) * 3 + (length > 2) + (length > 3)
        strength = (length + 2 * np.minimum(share, 3)) * (_LONGEST + 1) + length

        # Where phrases overlap, a word takes the code of the strongest, which sorts last.
        hint = np.repeat(np.arange(len(phrase)), length)
        offset = ranges(np.zeros_like(length), length)
        place = (offset > 0) * (1 + (offset == length[hint] - 1))
        ranked = (strength[hint] * _LONGEST + offset) * _CODES + 1 + kind[hint] * 3 + place
        cell = words.token[first[hint] + offset] * HINTS + (2 * label + (length > 1))[hint]
        best = np.zeros(len(tokens.form) * HINTS, np.int64)
        np.maximum.at(best, cell, ranked)
        return best.reshape(-1, HINTS) % _CODES + NO_HINTS

    def to_arrays(self) -> Arrays:
        # Gaps between sorted keys, and whole columns of counts, compress well.
        gaps = np.diff(self.keys, prepend=np.uint32(0))
        return {"phrases": gaps, "phrase_counts": self.counts.T.astype(np.uint32, order="C")}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Lexicon":
        keys = np.cumsum(arrays["phrases"].astype(np.uint32), dtype=np.uint32)
        return cls(keys, arrays["phrase_counts"].T.astype(np.int64, order="C"))


def find(table: Keys, keys: Keys) -> tuple[Ints, Ints]:
    """Which of ``keys`` are in the sorted ``table``, and their rows there."""
    order = np.argsort(keys)  # a search in order stays in the processor's cache
    rows = np.searchsorted(table, keys[order])
    within = np.flatnonzero(rows < len(table))
    hits = within[table[rows[within]] == keys[order[within]]]
    return order[hits], rows[hits]


class _Words:
    """The tokens that are words, with polynomial hashes that can be joined into phrases."""

    def __init__(self, tokens: Tokens) -> None:
        spellings = [_letters(form) for form in tokens.plain]
        stems = [word.removesuffix("s") if len(word) > 3 else word for word in spellings]
        self.token = np.flatnonzero(np.array(list(map(bool, spellings)), bool)[tokens.form])
        form = tokens.form[self.token]
        self._whole, self._whole_shift = (column[form] for column in _hashes(spellings))
        self._stem, self._stem_shift = (column[form] for column in _hashes(stems))
        self._window = tokens.window[self.token]

    def phrases(self) -> tuple[Ints, Ints, Keys]:
        """The length, first word and key of every phrase."""
        count = len(self.token)
        room = np.searchsorted(self._window, self._window, "right") - np.arange(count)
        hashes = np.zeros((_LONGEST, count), np.uint64)
        opening = np.zeros(count, np.uint64)
        for last in range(min(_LONGEST, count)):
            opening = opening[: count - last]
            hashes[last, : count - last] = opening * self._stem_shift[last:] + self._stem[last:]
            opening = opening * self._whole_shift[last:] + self._whole[last:]
        fits = np.arange(_LONGEST)[:, None] < room
        more, first = np.nonzero(fits)
        return more + 1, first, ((hashes[fits] * _BASE) >> np.uint64(32)).astype(np.uint32)

    def labels(self, spans: Spans) -> NDArray[np.int8]:
        """By length and first word, the label of that phrase in ``spans``, or -1."""
        first = np.searchsorted(self.token, spans.first)
        length = np.searchsorted(self.token, spans.last, side="right") - first
        fits = (length > 0) & (length <= _LONGEST)
        labels = np.full((_LONGEST + 1, len(self.token)), -1, np.int8)
        labels[length[fits], first[fits]] = spans.label[fits]
        return labels


def _letters(form: str) -> str:
    return form[:40] if form.isalnum() else "and" if form == "&" else form[1:] * (form[0] == "'")


def _hashes(words: list[str]) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Each word's hash, and the factor that makes room for it after another."""
    lengths = np.array(list(map(len, words)), np.int64)
    letters = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)
    powers = _BASE ** np.arange(lengths.max(initial=0) + 1, dtype=np.uint64)
    to_the_end = -ranges(1 - lengths, lengths)
    sums = np.r_[np.zeros(1, np.uint64), np.cumsum(letters * powers[to_the_end])]
    ends = np.cumsum(lengths)
    return sums[ends] - sums[ends - lengths], powers[lengths]
