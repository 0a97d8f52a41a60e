"""What a model remembers of phrases: how often each was a Contributor, a Work, or seen at all.

Phrases are kept as hashes of their letters and digits alone, less a closing "s", so that
"Taylor Swift", "#taylorswift" and "taylor swifts" are one phrase.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from overheard.ner.taggers.crf import LABELS, Spans
from overheard.ner.taggers.tokens import Arrays, Ints, Keys, Tokens, ranges, tokenise
from overheard.sources.labelled import LabelledPost

_LONGEST = 8  # words
_BASE = np.uint64(0x9E3779B97F4A7C15)
_CHUNK = 8192

#: A token has two hints for each label, one of its own word and one of a phrase around it.
HINTS = 2 * len(LABELS)
_CODES = 1 + 4 * 5 * 3 * 3  # none, or count x share x phrase length x place in the phrase
HINT_CODES = HINTS * _CODES
NO_HINTS = np.arange(HINTS) * _CODES


@dataclass(frozen=True)
class Lexicon:
    keys: Keys = field(default_factory=lambda: np.zeros(0, np.uint32))  # sorted
    counts: Ints = field(default_factory=lambda: np.zeros((0, len(LABELS) + 1), np.int64))

    def extended(self, posts: Sequence[LabelledPost], background: Sequence[str] = ()) -> "Lexicon":
        """Add the mentions of ``posts``, and count all phrases there and in ``background``."""
        named: list[tuple[Keys, Ints]] = []
        for start in range(0, len(posts), _CHUNK):
            chunk = posts[start : start + _CHUNK]
            tokens = tokenise([post.text for post in chunk])
            words = _Words(tokens)
            labels = words.labels(Spans.of(chunk, tokens))
            for length, first, keys in words.phrases():
                label = labels[length, first]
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
            for _, first, keys in words.phrases():
                _, rows = find(all_keys, keys[tokens.owned[words.token[first]]])
                np.add.at(grown.counts[:, -1], rows, 1)
        return grown

    def hints(self, tokens: Tokens, own: Spans | None = None) -> Ints:
        """``HINTS`` codes for each token.

        In training, ``own`` is the answer, whose part in the counts is taken off: otherwise every
        name would be a known one, and the model would never learn to find the others.
        """
        words = _Words(tokens)
        labels = None if own is None else words.labels(own)
        codes = np.zeros((len(tokens.form), HINTS), np.int64)
        strongest = np.zeros_like(codes)
        for length, first, keys in words.phrases():
            known, rows = find(self.keys, keys)
            first, counts = first[known], self.counts[rows]
            if labels is not None:
                counts[:, :-1] -= labels[length, first][:, None] == np.arange(len(LABELS))
                counts[:, -1] -= 1
            for label in range(len(LABELS)):
                named = counts[:, label] > 0
                count, seen = counts[named, label], np.maximum(counts[named, -1], 1)
                share = np.digitize(count / seen, [0.01, 0.06, 0.25, 0.6])
                kind = (np.digitize(count, [2, 4, 12]) * 5 + share) * 3 + min(max(length - 2, 0), 2)
                strength = length + 2 * np.minimum(share, 3)
                column = 2 * label + (length > 1)
                for offset in range(length):
                    token = words.token[first[named] + offset]
                    wins = strength >= strongest[token, column]
                    place = 0 if offset == 0 else 2 if offset == length - 1 else 1
                    codes[token[wins], column] = 1 + kind[wins] * 3 + place
                    strongest[token[wins], column] = strength[wins]
        return codes + NO_HINTS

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

    def phrases(self) -> Iterator[tuple[int, Ints, Keys]]:
        """For each length, the first word and the key of every phrase that long."""
        first = np.arange(len(self.token))
        opening = np.zeros(len(first), np.uint64)
        for length in range(1, _LONGEST + 1):
            fits = first + length <= len(self.token)
            fits[fits] = self._window[first[fits]] == self._window[first[fits] + length - 1]
            first, opening = first[fits], opening[fits]
            last = first + length - 1
            hashes = opening * self._stem_shift[last] + self._stem[last]
            yield length, first, ((hashes * _BASE) >> np.uint64(32)).astype(np.uint32)
            opening = opening * self._whole_shift[last] + self._whole[last]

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
