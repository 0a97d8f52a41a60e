"""The default opinion model: a weight for each feature and opinion."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any, Self

import numpy as np

from overheard.ner.opinion.features import Features, features
from overheard.ner.opinion.regression import Floats, fit


@dataclass(frozen=True)
class FastOpinions:
    columns: dict[str, int] = field(default_factory=dict)  # each feature's row of the weights
    weights: Floats = field(default_factory=lambda: np.zeros((0, 3)))

    def logits(self, masked: Sequence[str]) -> Floats:
        """The log odds of each opinion, for each masked post."""
        rows, columns, values = self._entries(features(masked))
        terms = self.weights[columns] * values[:, None]
        return np.column_stack([np.bincount(rows, each, len(masked)) for each in terms.T])

    def fitted(self, masked: Sequence[str], labels: Floats, penalty: float, rarest: int) -> Self:
        """A copy fitted to these posts, with any feature that ``rarest`` of them have."""
        from scipy.sparse import csr_array

        found = list(features(masked))
        counts = Counter(chain.from_iterable(found))
        names = dict.fromkeys([*self.columns, *(f for f, n in counts.items() if n >= rarest)])
        start = np.pad(self.weights, [(0, len(names) - len(self.columns)), (0, 0)])
        grown = type(self)({name: column for column, name in enumerate(names)}, start)
        rows, columns, values = grown._entries(found)
        inputs = csr_array((values, (rows, columns)), shape=(len(found), len(names)))
        return type(self)(grown.columns, fit(inputs, labels, start, penalty))

    def to_arrays(self) -> dict[str, Any]:
        # Features that hardly move the odds are most of the file.
        kept = np.abs(self.weights).max(axis=1) >= 0.004
        names = "\0".join(name for name, keep in zip(self.columns, kept, strict=True) if keep)
        return {
            "features": np.frombuffer(names.encode(), np.uint8),
            "weights": self.weights[kept].astype(np.float16),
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
