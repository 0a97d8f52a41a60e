"""An opinion model of either kind, and the file that it is kept in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

import numpy as np

from overheard.errors import NotFoundError
from overheard.ner.opinion.fast import FastOpinions
from overheard.ner.opinion.neural import Probe, encode
from overheard.ner.opinion.regression import Floats, log_softmax
from overheard.ner.taggers.arrays import save_arrays, saved_arrays

KINDS = ("fast", "neural")
SHIPPED = Path(__file__).parent / "shipped"

_FILE = "opinions.npz"
_PROBE_WEIGHT = 0.7
_FAST_WEIGHT = 0.45  # beside the probe; the two err differently, so the shares add to over 1
_POSTS_AT_ONCE = 10_000


@dataclass(frozen=True)
class OpinionModel:
    """The fast model and, if this is a neural one, the probe that it is weighed with."""

    fast: FastOpinions
    probe: Probe | None = None
    fingerprint: str = ""  # changes with the weights, so it can key what they gave

    def probabilities(self, masked: Sequence[str]) -> Floats:
        """The probability of each of ``OPINIONS``, were the three equally common."""
        parts = [np.zeros((0, 3))]
        for start in range(0, len(masked), _POSTS_AT_ONCE):
            chunk = masked[start : start + _POSTS_AT_ONCE]
            logits = self.fast.logits(chunk)
            if self.probe:
                logits = blend(logits, self.probe.logits(encode(chunk)))
            parts.append(np.exp(log_softmax(logits)))
        return np.vstack(parts)

    def save(self, folder: Path) -> None:
        arrays = self.fast.to_arrays() | (self.probe.to_arrays() if self.probe else {})
        save_arrays(folder / _FILE, arrays)


def blend(fast: Floats, probe: Floats) -> Floats:
    """A neural model's logits, from those of its two parts."""
    return _FAST_WEIGHT * fast + _PROBE_WEIGHT * probe


def load_opinion_model(model: str | Path = "fast") -> OpinionModel:
    """The shipped model of that name, or the one that ``train_opinions`` saved in that folder."""
    path = (SHIPPED if model in KINDS else Path(model).expanduser()) / _FILE
    if not path.is_file():
        raise NotFoundError(
            f"No opinion model {str(model)!r}. Choose fast, neural or a folder that "
            "train --opinions wrote."
        )
    saved = path.stat()
    return _read(path.resolve(), model != "fast", saved.st_mtime_ns, saved.st_size)


@lru_cache(maxsize=4)
def _read(path: Path, with_probe: bool, *_version: int) -> OpinionModel:
    with saved_arrays(path) as (arrays, content):
        probe = Probe.from_arrays(arrays) if with_probe and "head" in arrays else None
        fingerprint = sha256(content + bytes([with_probe])).hexdigest()[:16]
        return OpinionModel(FastOpinions.from_arrays(arrays), probe, fingerprint)
