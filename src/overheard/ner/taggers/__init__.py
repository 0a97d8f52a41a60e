"""Taggers find the Contributors and Works in posts. Three kinds share one interface."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from overheard.ner.taggers.fast import FastModel
from overheard.ner.taggers.storage import read_arrays
from overheard.records import Mention


@dataclass(frozen=True)
class Tagger:
    model: FastModel
    fingerprint: str

    def tag(self, texts: Sequence[str]) -> list[list[Mention]]:
        return self.model.tag(texts)


@lru_cache
def load_tagger(model: str | Path = "fast") -> Tagger:
    arrays, fingerprint = read_arrays(Path(__file__).parent / "shipped" / "fast")
    return Tagger(FastModel.from_arrays(arrays), fingerprint)
