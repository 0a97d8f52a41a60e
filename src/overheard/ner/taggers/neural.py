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

    @classmethod
    def blank(cls, rng: np.random.Generator, encoder: str | None = None) -> Self:
        return cls(LoraEncoder(encoder or ENCODER, rng), FastModel.blank(rng))

    def tag(self, texts: Sequence[str]) -> list[list[Mention]]:
        found = []
        for start in range(0, len(texts), _POSTS_AT_ONCE):
            chunk = texts[start : start + _POSTS_AT_ONCE]
            tokens = tokenise(chunk)
            found += crf.decode(self._scores(tokens), tokens, chunk)
        return found

    def to_arrays(self) -> Arrays:
        cascade = {"least_doubt": np.array(self.least_doubt)}
        return {**self.adapter.to_arrays(), **self.fast.to_arrays(), **cascade}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        least_doubt = float(arrays.get("least_doubt", 0))
        return cls(LoraEncoder.from_arrays(arrays), FastModel.from_arrays(arrays), least_doubt)

    def _scores(self, tokens: Tokens) -> Floats:
        codes = cues(tokens, self.fast.lexicon)
        scores = self.fast.scores(tokens, codes)
        is_doubtful = crf.doubts(scores, tokens) >= self.least_doubt
        windows = np.unique(tokens.window[is_doubtful])
        if len(windows):
            rows = ranges(tokens.firsts[windows], tokens.lengths[windows])
            encoded = self.adapter.scores(tokens.of_windows(windows), codes[rows])
            scores[rows] += _ENCODER_WEIGHT * (encoded - scores[rows])
        return scores
