"""The most accurate tagger: an ensemble of a LoRA-adapted encoder and a fast model.

The two make different mistakes, so their mean score is better than either's. They also form a
cascade: the encoder, which takes fifty times as long, reads only what the fast model doubts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from overheard.ner.taggers import crf
from overheard.ner.taggers.arrays import Arrays, Floats
from overheard.ner.taggers.batches import cues
from overheard.ner.taggers.fast import FastModel
from overheard.ner.taggers.lora import LoraEncoder
from overheard.records import Mention
from overheard.text.language import detect_languages
from overheard.text.tokens import Tokens, ranges, tokenise

ENCODER = "sentence-transformers/all-mpnet-base-v2"

_POSTS_AT_ONCE = 5000
_ENCODER_WEIGHT = np.float32(0.65)


@dataclass
class NeuralModel:
    adapter: LoraEncoder
    fast: FastModel  # its lexicon serves both
    #: The encoder reads a window if one of its tags is this likely to be wrong. A fast model that
    #: has seen few posts is sure of its mistakes, so by default the encoder reads everything.
    least_doubt: float = 0.0
    english_only: bool = False  # whether the encoder leaves other languages to the fast model

    @classmethod
    def blank(cls, rng: np.random.Generator, encoder: str | None = None) -> Self:
        return cls(LoraEncoder(encoder or ENCODER, rng), FastModel.blank(rng))

    def tag(self, texts: Sequence[str]) -> list[list[Mention]]:
        found = []
        for start in range(0, len(texts), _POSTS_AT_ONCE):
            chunk = texts[start : start + _POSTS_AT_ONCE]
            tokens = tokenise(chunk)
            found += crf.decode(self.scores(tokens), tokens, chunk)
        return found

    def to_arrays(self) -> Arrays:
        cascade = {name: np.array(getattr(self, name)) for name in ("least_doubt", "english_only")}
        return {**self.adapter.to_arrays(), **self.fast.to_arrays(), **cascade}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        cascade = float(arrays.get("least_doubt", 0)), bool(arrays.get("english_only", False))
        return cls(LoraEncoder.from_arrays(arrays), FastModel.from_arrays(arrays), *cascade)

    def scores(self, tokens: Tokens) -> Floats:
        """Each token's score for each tag."""
        scores = self.fast.scores(tokens)
        is_doubtful = crf.doubts(scores, tokens) >= self.least_doubt
        if self.english_only:
            is_english = detect_languages(tokens).fill_null("en") == "en"
            is_doubtful &= is_english.to_numpy()[tokens.post]
        windows = np.unique(tokens.window[is_doubtful])
        if len(windows):
            rows = ranges(tokens.firsts[windows], tokens.lengths[windows])
            doubtful = tokens.of_windows(windows)
            encoded = self.adapter.scores(doubtful, cues(doubtful, self.fast.lexicon))
            scores[rows] += _ENCODER_WEIGHT * (encoded - scores[rows])
        return scores
