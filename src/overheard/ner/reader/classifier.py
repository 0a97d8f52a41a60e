"""The small network that scores opinion, kind and topic, distilled from the teacher.

Each word's vector began as the teacher's reading of that word alone. Like words of different
languages are close there, so what the network learns in one language carries over to the others.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from overheard.ner.reader.heads import SCORES
from overheard.ner.reader.spelling import emoji_words, unstretched
from overheard.ner.taggers import crf, network
from overheard.ner.taggers.arrays import Arrays, Floats, Keys, hashed
from overheard.ner.taggers.lexicon import find
from overheard.text.tokens import Ints, Tokens

#: The languages whose common words have vectors.
LANGUAGES = ("en", "es", "de", "fr", "pt", "it", "nl", "sv", "da", "no", "pl", "tr", "id", "ru")

#: The table's first rows: a word's case, a name of either label, and any unknown word.
_LOWER, _CAPITAL, _SHOUTED, _EMOJI = range(4)
NAME_ROWS = slice(4, 6)
UNKNOWN = 6
FIRST_WORD = 7

# Ways to a known word, in the order tried: "cooool", "niiice", "yess", and another ending.
_RESPELLINGS: tuple[Callable[[str], str], ...] = (
    lambda word: word,
    lambda word: unstretched(word, 2) if word.isalpha() else word.removeprefix(":"),
    unstretched,
    lambda word: word[:-1] if len(word) > 3 else word,
    lambda word: word[:-2] if len(word) > 6 else word,
    lambda word: word[:-3] if len(word) > 7 else word,
)


@dataclass(frozen=True)
class Bags:
    """The table's rows for each form: one for its case, and one for each of its words."""

    case: Ints
    rows: Ints
    sizes: Ints


@dataclass
class Classifier:
    vocabulary: Keys  # sorted hashes of words
    table: np.ndarray  # small integers as shipped, and floats in training
    scales: Floats
    weights: network.Weights

    @classmethod
    def blank(cls, words: Sequence[str], vectors: Floats, rng: np.random.Generator) -> Self:
        vocabulary, rows = np.unique(hashed(words), return_index=True)
        marks = rng.normal(0, 0.1, (FIRST_WORD, network.WIDTH))
        table = np.vstack([marks, vectors[rows]], dtype=np.float32)
        return cls(vocabulary, table, np.ones((len(table), 1), np.float32), _blank_weights(rng))

    def scores(self, tokens: Tokens, names: Floats) -> Floats:
        """Each token's scores, given its chance of being in a name of each label."""
        bags = self.bags(tokens)
        words = np.add.reduceat(self._vectors(bags.rows), np.cumsum(bags.sizes) - bags.sizes)
        by_form = (words / bags.sizes[:, None]).astype(np.float32) + self._vectors(bags.case)
        marks = self._vectors(NAME_ROWS)

        def embed(batch: Ints) -> Floats:
            return masked(by_form[tokens.form[batch]], names[batch], marks)

        return network.scores(self.weights, tokens, embed)

    def bags(self, tokens: Tokens) -> Bags:
        spelt = list(spellings(tokens))
        words = [word for each in spelt for word in each]
        rows, missing = np.full(len(words), UNKNOWN), np.arange(len(words))
        for respell in _RESPELLINGS:
            keys = hashed([respell(words[number]) for number in missing.tolist()])
            known, places = find(self.vocabulary, keys)
            rows[missing[known]] = FIRST_WORD + places
            missing = np.delete(missing, known)
        case = np.where(tokens.is_emoji, _EMOJI, list(map(_case, tokens.forms))).astype(np.int64)
        return Bags(case, rows, np.array(list(map(len, spelt)), np.int64))

    def to_arrays(self) -> Arrays:
        table = self._vectors(slice(None))
        levels = np.where(np.arange(len(table)) < FIRST_WORD, 127, 11)[:, None]
        scales = (np.maximum(np.abs(table).max(1, keepdims=True), 1e-3) / levels).astype(np.float16)
        return {
            **{f"network.{name}": values for name, values in self.weights.items()},
            "vocabulary": np.diff(self.vocabulary, prepend=np.uint32(0)),  # gaps compress well
            "table": np.rint(table / scales).astype(np.int8),
            "scales": scales,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        weights = {
            name.removeprefix("network."): values
            for name, values in arrays.items()
            if name.startswith("network.")
        }
        vocabulary = np.cumsum(arrays["vocabulary"], dtype=np.uint32)
        return cls(vocabulary, arrays["table"], arrays["scales"].astype(np.float32), weights)

    def _vectors(self, rows: Ints | slice) -> Floats:
        vectors: Floats = self.table[rows] * self.scales[rows]
        return vectors


def spellings(tokens: Tokens) -> Iterator[list[str]]:
    """The words of each form. Those of an emoji's name start with a colon."""
    for word, is_emoji in zip(tokens.plain, tokens.is_emoji.tolist(), strict=True):
        if is_emoji:
            yield [f":{each}" for each in emoji_words(word)]
        else:
            yield ["@" if word[0] == "@" else word]


def masked(vectors: Floats, names: Floats, marks: Floats) -> Floats:
    """Fade the words of likely names into ``marks``, so that Garbage is not an opinion."""
    faded: Floats = vectors * (1 - names.sum(1, keepdims=True)) + names @ marks
    return faded


def name_chances(tokens: Tokens, spans: crf.Candidates) -> Floats:
    """By token and label, how far to treat it as a name. Doubtful ones stay nearly words."""
    changes = np.zeros((len(tokens.form) + 1, len(crf.LABELS)))
    np.add.at(changes, (spans.first, spans.label), spans.score)
    np.add.at(changes, (spans.last + 1, spans.label), -spans.score)
    chances = np.cumsum(changes[:-1], axis=0).round(4)
    return np.asarray(chances * chances.sum(1, keepdims=True), np.float32)


def _blank_weights(rng: np.random.Generator) -> network.Weights:
    return network.initial_weights(rng, local=96, lstm=40, hidden=64, scores=SCORES)


def _case(form: str) -> int:
    return _LOWER if form.islower() else _SHOUTED if form.isupper() else _CAPITAL * form.istitle()
