"""What a user's labelled posts teach: a weight for each word feature and opinion."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any, Self

import numpy as np

from overheard.ner.opinion.features import Features, features
from overheard.ner.opinion.regression import Floats, fit


@dataclass(frozen=True)
class WordWeights:
    columns: dict[str, int] = field(default_factory=dict)  # each feature's row of the weights
    weights: Floats = field(default_factory=lambda: np.zeros((0, 3)))

    def logits(self, masked: Sequence[str]) -> Floats:
        """The log odds of each opinion, for each masked post."""
        rows, columns, values = self._entries(features(masked))
        terms = self.weights[columns] * values[:, None]
        return np.column_stack([np.bincount(rows, each, len(masked)) for each in terms.T])

    def fitted(self, masked: Sequence[str], labels: Floats, offset: Floats) -> Self:
        """A copy fitted to these posts, whose log odds are added to ``offset``."""
        from scipy.sparse import csr_array

        found = list(features(masked))
        names = dict.fromkeys(chain(self.columns, *found))
        start = np.pad(self.weights, [(0, len(names) - len(self.columns)), (0, 0)])
        grown = type(self)({name: column for column, name in enumerate(names)}, start)
        rows, columns, values = grown._entries(found)
        inputs = csr_array((values, (rows, columns)), shape=(len(found), len(names)))
        return type(self)(grown.columns, fit(inputs, labels, start, offset))

    def to_arrays(self) -> dict[str, Any]:
        return {
            "features": np.frombuffer("\0".join(self.columns).encode(), np.uint8),
            "weights": self.weights.astype(np.float16),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> Self:
        names = arrays["features"].tobytes().decode().split("\0")
        weights = arrays["weights"].reshape(len(names), 3).astype(np.float64)
        return cls({name: column for column, name in enumerate(names)}, weights)

    def _entries(self, found: Iterable[Features]) -> tuple[Any, Any, Floats]:
        """The row, column and value of each feature that has a weight."""
        columns: list[int] = []
        values: list[float] = []
        lengths = []
        for post in found:
            columns += map(self.columns.get, post, repeat(-1))
            values += post.values()
            lengths.append(len(post))
        places = np.array(columns, np.int64)
        known = places >= 0
        rows = np.repeat(np.arange(len(lengths)), np.array(lengths, np.int64))
        return rows[known], places[known], np.array(values)[known]
