"""The default tagger: a small recurrent network and a lexicon, run with NumPy alone."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from overheard.ner.taggers import crf, network
from overheard.ner.taggers.arrays import Arrays, Floats, Keys, hashed
from overheard.ner.taggers.batches import CUE_CODES, cues, training_chunks
from overheard.ner.taggers.lexicon import Lexicon, find
from overheard.records import Mention
from overheard.sources.labelled import LabelledPost
from overheard.text.tokens import Ints, Tokens, tokenise
from overheard.threads import in_threads, one_blas_thread

# The embeddings are one table: cues, hashed parts of words, the unknown word, the vocabulary.
_PARTS = 1 << 14
_UNKNOWN = CUE_CODES + _PARTS

_POSTS_AT_ONCE = 5000
_KEEP_PROBABILITY = np.float32(0.8)  # of dropout on the embeddings
_VOWELS_AND_DOUBLES = re.compile(r"(?<=.)[aeiouyh]|(.)(?=\1)")


@dataclass
class FastModel:
    lexicon: Lexicon
    vocabulary: Keys  # sorted hashes of the words that have an embedding of their own
    embeddings: Floats
    weights: network.Weights

    @classmethod
    def blank(cls, rng: np.random.Generator) -> Self:
        embeddings = rng.normal(0, 0.05, (_UNKNOWN + 1, network.WIDTH)).astype(np.float32)
        return cls(Lexicon(), np.zeros(0, np.uint32), embeddings, network.initial_weights(rng))

    def tag(self, texts: Sequence[str]) -> list[list[Mention]]:
        def tag_chunk(start: int) -> list[list[Mention]]:
            chunk = texts[start : start + _POSTS_AT_ONCE]
            tokens = tokenise(chunk)
            return crf.decode(self.scores(tokens), tokens, chunk)

        chunks = in_threads(tag_chunk, range(0, len(texts), _POSTS_AT_ONCE))
        return [mentions for chunk in chunks for mentions in chunk]

    def add_words(self, words: Sequence[str], vectors: Floats | None = None) -> None:
        """Give new ``words`` embeddings: ``vectors``, or else that of the unknown word."""
        if vectors is None:
            vectors = np.tile(self.embeddings[_UNKNOWN], (len(words), 1))
        keys = np.concatenate([self.vocabulary, hashed(words)])
        self.vocabulary, rows = np.unique(keys, return_index=True)
        table = np.vstack([self.embeddings[_UNKNOWN + 1 :], vectors])
        self.embeddings = np.vstack([self.embeddings[: _UNKNOWN + 1], table[rows]])

    def word_embeddings(self, words: Sequence[str]) -> Floats:
        """The embeddings of words that are in the vocabulary."""
        return self.embeddings[_UNKNOWN + 1 + self.vocabulary.searchsorted(hashed(words))]

    def extend_lexicon(self, posts: Sequence[LabelledPost], background: Sequence[str] = ()) -> None:
        """Add the mentions of ``posts`` to the lexicon, and embed their commoner words."""
        self.lexicon = self.lexicon.extended(posts, background)
        tokens = tokenise([post.text for post in posts])
        counts = Counter(tokens.plain[form] for form in tokens.form[tokens.owned].tolist())
        self.add_words([word for word, count in counts.items() if count >= 3])

    @one_blas_thread()
    def train_epoch(
        self, posts: Sequence[LabelledPost], rng: np.random.Generator, rate: float = 0.002
    ) -> None:
        """Take one pass of gradient descent over ``posts``."""
        from scipy.sparse import csc_array

        optimisers = {name: network.Adam(values) for name, values in self.weights.items()}
        table = network.Adam(self.embeddings)
        for chunk in training_chunks(posts, self.lexicon, 768, rng):
            rows = np.hstack([self._rows(chunk.tokens)[chunk.tokens.form], chunk.cues])
            # Hiding words, in names above all, teaches it to read context and spelling.
            rows[rng.random(len(rows)) < np.where(chunk.tags > 0, 0.2, 0.04), 0] = _UNKNOWN
            for batch, lengths, rate_scale in chunk.batches:
                used, inverse = np.unique(rows[batch].ravel(), return_inverse=True)
                bounds = np.arange(len(batch) + 1) * rows.shape[1]
                uses = csc_array((np.ones(len(inverse), np.float32), inverse, bounds))
                dropout = (
                    rng.random((len(batch), network.WIDTH), np.float32) < _KEEP_PROBABILITY
                ) / _KEEP_PROBABILITY
                packing = crf.Packing(lengths)
                embedded = (uses.T @ self.embeddings[used]) * dropout
                scores, backward = network.forward(self.weights, embedded, packing)
                d_embedded, gradients = backward(crf.gradient(scores, chunk.tags[batch], packing))
                for name, gradient in gradients.items():
                    optimisers[name].step(gradient, rate * rate_scale)
                table.step(uses @ (d_embedded * dropout), 2 * rate * rate_scale, used)

    def to_arrays(self) -> Arrays:
        scales = np.maximum(np.abs(self.embeddings).max(1, keepdims=True), 1e-6) / 31
        return {
            **self.lexicon.to_arrays(),
            **{f"network.{name}": values for name, values in self.weights.items()},
            "vocabulary": self.vocabulary,
            "embeddings": np.rint(self.embeddings / scales).astype(np.int8),
            "embedding_scales": scales,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        # Reshaping refuses an array of the wrong size now, rather than in the middle of a job.
        blank = network.initial_weights(np.random.default_rng(0))
        weights = {name: arrays[f"network.{name}"].reshape(blank[name].shape) for name in blank}
        vocabulary = arrays["vocabulary"]
        table = arrays["embeddings"].reshape(_UNKNOWN + 1 + len(vocabulary), network.WIDTH)
        embeddings = table * arrays["embedding_scales"]
        return cls(Lexicon.from_arrays(arrays), vocabulary, embeddings, weights)

    @one_blas_thread()
    def scores(self, tokens: Tokens) -> Floats:
        """Each token's score for each tag."""
        codes = cues(tokens, self.lexicon)
        by_form = self._summed(self._rows(tokens))
        return network.scores(
            self.weights,
            tokens,
            lambda batch: by_form[tokens.form[batch]] + self._summed(codes[batch]),
        )

    def _summed(self, rows: Ints) -> Floats:
        total: Floats = self.embeddings[rows[:, 0]]
        for column in rows.T[1:]:
            total += self.embeddings[column]
        return total

    def _rows(self, tokens: Tokens) -> Ints:
        """For each form, the embeddings of its word and then of the word's parts."""
        words = np.full(len(tokens.forms), _UNKNOWN)
        known, rows = find(self.vocabulary, hashed(tokens.plain))
        words[known] += 1 + rows
        parts = hashed(
            part
            for word in tokens.plain
            for part in (
                f"<{word[:2]}",
                f"<{word[:4]}",
                f"{word[-2:]}>",
                f"{word[-4:]}>",
                _VOWELS_AND_DOUBLES.sub("", word[:12]),  # what misspellings tend to keep
            )
        )
        return np.column_stack([words, CUE_CODES + parts.reshape(-1, 5) % _PARTS])
