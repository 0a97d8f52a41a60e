"""An opinion model: a shipped reader, or what a user's labelled posts have made of one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from overheard.errors import NotFoundError
from overheard.ner.opinion.masking import with_stand_ins
from overheard.ner.opinion.probe import Probe, encode
from overheard.ner.opinion.regression import Floats, log_softmax
from overheard.ner.opinion.words import WordWeights
from overheard.ner.reader import READERS, load_reader, opinions_of, unpack
from overheard.ner.taggers.arrays import save_arrays, saved_arrays
from overheard.records import OPINIONS

_FILE = "opinions.npz"
_PROBE_WEIGHT = 0.7
_WORDS_WEIGHT = 0.45  # beside the probe; the two err differently, so the shares add to over 1
_POSTS_AT_ONCE = 10_000


@dataclass(frozen=True)
class OpinionModel:
    """A reader's log odds, plus a weight for each word that a user's posts have taught.

    One that was trained from nothing has no reader, and a ``probe`` if it is a neural one.
    """

    reader: str | None
    words: WordWeights = field(default_factory=WordWeights)
    probe: Probe | None = None

    def probabilities(self, masked: Sequence[str]) -> Floats:
        """The probability of each of ``OPINIONS``, or NaN where the language is beyond it."""
        parts = [np.zeros((0, 3))]
        for start in range(0, len(masked), _POSTS_AT_ONCE):
            chunk = masked[start : start + _POSTS_AT_ONCE]
            logits = self.readers_logits(chunk)
            if self.words.columns:
                # The user's own posts may be in a language that the reader lacks.
                logits = np.nan_to_num(logits) + self.words.logits(chunk)
            if self.probe:
                logits = _WORDS_WEIGHT * logits + _PROBE_WEIGHT * self.probe.logits(encode(chunk))
            parts.append(np.exp(log_softmax(logits)))
        return np.vstack(parts)

    def readers_logits(self, masked: Sequence[str]) -> Floats:
        if not self.reader:
            return np.zeros((len(masked), 3))
        texts, places = with_stand_ins(masked)
        readings = unpack(load_reader(self.reader).read(texts))
        targets = pl.select(post=pl.int_range(len(texts)), places=places)
        logits: Floats = np.log(opinions_of(readings, targets).select(OPINIONS).to_numpy())
        return logits

    def save(self, folder: Path) -> None:
        arrays = self.words.to_arrays() | (self.probe.to_arrays() if self.probe else {})
        save_arrays(folder / _FILE, arrays | {"reader": np.array(self.reader or "")})


def load_opinion_model(model: str | Path = "fast") -> OpinionModel:
    """The shipped model of that name, or the one that ``train_opinions`` saved in that folder."""
    if model in READERS:
        return OpinionModel(str(model))
    path = Path(model).expanduser() / _FILE
    if not path.is_file():
        raise NotFoundError(
            f"No opinion model {str(model)!r}. Choose fast, neural or a folder that "
            "train --opinions wrote."
        )
    saved = path.stat()
    return _read(path.resolve(), saved.st_mtime_ns, saved.st_size)


@lru_cache(maxsize=4)
def _read(path: Path, *_version: int) -> OpinionModel:
    with saved_arrays(path) as (arrays, _):
        probe = Probe.from_arrays(arrays) if "head" in arrays else None
        reader = str(arrays.get("reader", "")) or None
        return OpinionModel(reader, WordWeights.from_arrays(arrays), probe)
