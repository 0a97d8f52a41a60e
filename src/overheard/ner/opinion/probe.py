"""A linear probe on a frozen encoder's reading of the clauses that bear on the target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np

from overheard.hub import fetch_encoder
from overheard.ner.opinion.masking import OTHER, TARGET, TITLE
from overheard.ner.opinion.regression import Floats, fit
from overheard.ner.opinion.scope import clauses
from overheard.ner.opinion.wording import CAPITAL, words_of
from overheard.progress import report

ENCODER = "sentence-transformers/all-mpnet-base-v2"

_WIDTH = 768
_LAYERS = 6  # of twelve: the upper ones learnt topic, and tell opinion no better
_MOST_TOKENS = 96
_BATCH = 32
_STAND_INS = str.maketrans({TARGET: "alex", OTHER: "sam", TITLE: "the song", CAPITAL: "", "_": " "})


@dataclass(frozen=True)
class Probe:
    mean: Floats
    scale: Floats
    head: Floats  # the last row is the bias

    @classmethod
    def blank(cls, vectors: Floats) -> Self:
        """A probe that knows nothing, but standardises ``vectors``."""
        scale = (vectors.std(axis=0) + 1e-3) * _WIDTH**0.5
        return cls(vectors.mean(axis=0), scale, np.zeros((_WIDTH + 1, 3)))

    def logits(self, vectors: Floats) -> Floats:
        """The log odds of each opinion, for what ``encode`` gave."""
        return self._inputs(vectors) @ self.head

    def fitted(self, vectors: Floats, labels: Floats) -> Self:
        """A copy fitted to these posts."""
        return replace(self, head=fit(self._inputs(vectors), labels, self.head))

    def to_arrays(self) -> dict[str, Any]:
        return {name: values.astype(np.float32) for name, values in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> Self:
        mean, scale = (arrays[name].reshape(_WIDTH) for name in ("mean", "scale"))
        return cls(mean, scale, arrays["head"].reshape(_WIDTH + 1, 3))

    def _inputs(self, vectors: Floats) -> Floats:
        return np.column_stack([(vectors - self.mean) / self.scale, np.ones(len(vectors))])


def encode(masked: Sequence[str]) -> Floats:
    """The mean of each post's token states."""
    tokenizer, encoder = _encoder()
    import torch

    texts = [_about_target(words) for words in words_of(masked)]
    order = np.argsort([len(text) for text in texts], kind="stable")  # so that little is padding
    vectors = np.empty((len(texts), _WIDTH))
    for start in range(0, len(texts), _BATCH):
        report("Reading opinions", start, len(texts))
        rows = order[start : start + _BATCH]
        batch = [texts[row] for row in rows]
        tokens = tokenizer(
            batch, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
        )
        present = tokens["attention_mask"][..., None]
        with torch.inference_mode():
            states = encoder(**tokens).last_hidden_state.float() * present
        vectors[rows] = (states.sum(dim=1) / present.sum(dim=1)).numpy()
    return vectors


def _about_target(words: list[str]) -> str:
    kept = (word for clause in clauses(words) if clause.scope != "other" for word in clause.words)
    return " ".join(word for word in kept if word not in ("httplink", "atuser")).translate(
        _STAND_INS
    )


@cache
def _encoder() -> tuple[Any, Any]:
    tokenizer, encoder = fetch_encoder(ENCODER, "--model fast")
    del encoder.encoder.layer[_LAYERS:]
    return tokenizer, encoder.eval()
