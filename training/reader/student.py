"""Gradient descent for the classifier, in NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from overheard.ner.reader.classifier import (
    FIRST_WORD,
    NAME_ROWS,
    UNKNOWN,
    Bags,
    Classifier,
    name_chances,
)
from overheard.ner.reader.heads import Pooling
from overheard.ner.reader.reader import find_spans
from overheard.ner.taggers import crf, network
from overheard.ner.taggers.arrays import Floats, hashed
from overheard.ner.taggers.fast import FastModel
from overheard.progress import report
from overheard.text.tokens import Ints, ranges
from training.reader.examples import Example, Labelled
from training.reader.vectors import Word, nearest

_TOKENS_AT_ONCE = 1024
_KEEP_PROBABILITY = np.float32(0.85)  # of dropout on the inputs
_HIDDEN_WORDS = 0.04
_MISSED_NAMES = 0.15  # the share of posts whose names are taken for unknown words
_TRANSLATED_POSTS = 0.4
_TRANSLATED_INTO = {"es": 0.23, "de": 0.23, "pt": 0.2, "fr": 0.18, "it": 0.08, "nl": 0.08}
_CHOICES = 8


@dataclass(frozen=True)
class Chunk:
    """Labelled posts, with the classifier's inputs."""

    labelled: Labelled
    bags: Bags
    names: Floats

    @classmethod
    def of(cls, examples: Sequence[Example], model: Classifier, tagger: FastModel) -> "Chunk":
        labelled = Labelled.of(examples)
        tokens = labelled.tokens
        return cls(labelled, model.bags(tokens), name_chances(tokens, find_spans(tagger, tokens)))


def translations(
    model: Classifier, words: dict[str, Word], states: Floats, rng: np.random.Generator
) -> Ints:
    """By language and row of the table, some rows that may stand for that English word.

    Nearly all labelled text is English. Swapping its words for their like in another language
    (code-switching; Qin et al. 2020) lets it teach those words too.
    """
    rows = FIRST_WORD + model.vocabulary.searchsorted(hashed(words))
    shares, _, languages = map(np.array, zip(*words.values(), strict=True))
    english = np.flatnonzero((languages == "en") & (shares > 2e-5))
    table = np.tile(np.arange(len(model.table))[:, None], (len(_TRANSLATED_INTO), 1, _CHOICES))
    for number, language in enumerate(_TRANSLATED_INTO):
        foreign = np.flatnonzero(languages == language)
        best, cosine = (each[:, 0] for each in nearest(states[foreign], states[english], 1))
        for word in np.unique(best[cosine > 0.75]).tolist():
            alike = (best == word) & (cosine > 0.75)
            odds = shares[foreign[alike]] ** 0.5 * np.exp(10 * cosine[alike])
            drawn = rng.choice(foreign[alike], _CHOICES, p=odds / odds.sum())
            table[number, rows[english[word]]] = rows[drawn]
    return table


def train(
    model: Classifier,
    chunks: Sequence[Chunk],
    swaps: Ints,
    rng: np.random.Generator,
    rate: float = 0.003,
    word_rate: float = 0.002,
) -> None:
    """Take one pass over ``chunks``. The learning rate peaks early, and then falls to nothing."""
    optimisers = {name: network.Adam(values) for name, values in model.weights.items()}
    table = network.Adam(model.table)
    for number, chunk in enumerate(chunks):
        report("Training", number, len(chunks))
        groups = crf.length_buckets(chunk.labelled.tokens.lengths, _TOKENS_AT_ONCE)
        for step, group in enumerate(rng.permutation(len(groups))):
            batch, lengths, first, last, wanted = chunk.labelled.batch(groups[group])
            used, uses = _inputs(chunk, batch, lengths, swaps, rng)
            dropout = rng.random((len(batch), network.WIDTH), np.float32) < _KEEP_PROBABILITY
            dropout = dropout / _KEEP_PROBABILITY
            embedded = (uses @ model.table[used]) * dropout
            scores, backward = network.forward(model.weights, embedded, crf.Packing(lengths))
            d_embedded, gradients = backward(Pooling(scores, lengths, first, last).gradient(wanted))

            done = (number + (step + 0.5) / len(groups)) / len(chunks)
            scale = min(done / 0.03, (1 - done) / 0.97)
            for name, gradient in gradients.items():
                optimisers[name].step(gradient, rate * scale)
            table.step(uses.T @ (d_embedded * dropout), word_rate * scale, used)


def _inputs(
    chunk: Chunk, batch: Ints, lengths: Ints, swaps: Ints, rng: np.random.Generator
) -> tuple[Ints, csr_array]:
    """Some rows of the table, and the share of each in the input of each token."""
    bags, names, form = chunk.bags, chunk.names[batch], chunk.labelled.tokens.form[batch]
    each, sizes = np.arange(len(batch)), bags.sizes[form]
    words, owner = (
        bags.rows[ranges((np.cumsum(bags.sizes) - bags.sizes)[form], sizes)],
        each.repeat(sizes),
    )

    into = rng.choice(len(swaps), len(lengths), p=list(_TRANSLATED_INTO.values()))
    is_translated = rng.random(len(lengths)) < _TRANSLATED_POSTS
    swapped = swaps[into.repeat(lengths)[owner], words, rng.integers(_CHOICES, size=len(words))]
    words = np.where(is_translated.repeat(lengths)[owner], swapped, words)
    words[(rng.random(len(words)) < _HIDDEN_WORDS) & (lengths.repeat(lengths)[owner] > 4)] = UNKNOWN

    is_missed = (rng.random(len(lengths)) < _MISSED_NAMES).repeat(lengths)
    words[(is_missed & (names.sum(1) > 0.5))[owner]] = UNKNOWN
    names = names * ~is_missed[:, None]

    unmasked = 1 - names.sum(1)
    marks = np.tile(np.r_[NAME_ROWS], len(batch))
    used, columns = np.unique(np.r_[words, bags.case[form], marks], return_inverse=True)
    shares = np.r_[(unmasked / sizes)[owner], unmasked, names.ravel()].astype(np.float32)
    return used, csr_array((shares, (np.r_[owner, each, each.repeat(2)], columns)))
