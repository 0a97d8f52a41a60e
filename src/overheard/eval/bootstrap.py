"""Percentile bootstrap intervals, for one system and for the difference between two.

A system's results are an array with one row for each item that is resampled: an artist, or a post.
A row is one score (for ``mean``), or the item's true positives, false positives and false negatives
(for ``precision``, ``recall``, ``f1`` and ``macro_f1``). The draws are seeded, so they repeat.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

#: From the mean row of each resample, stacked along a first axis, to each resample's score.
Statistic = Callable[[Floats], Floats]

CONFIDENCE = 0.95
RESAMPLES = 2000
_DRAWS_AT_ONCE = 2_000_000


@dataclass(frozen=True, slots=True)
class Interval:
    """A score on the items as they are, and the bounds of its 95% interval."""

    value: float
    low: float
    high: float


def mean(scores: Floats) -> Floats:
    """The mean of one score for each item."""
    return scores


def precision(counts: Floats) -> Floats:
    """tp / (tp + fp), or 0 if nothing was predicted."""
    return _ratio(counts[..., 0], counts[..., 0] + counts[..., 1])


def recall(counts: Floats) -> Floats:
    """tp / (tp + fn), or 0 if there was nothing to find."""
    return _ratio(counts[..., 0], counts[..., 0] + counts[..., 2])


def f1(counts: Floats) -> Floats:
    """2 tp / (2 tp + fp + fn), for results of shape (items, 3)."""
    return _ratio(2 * counts[..., 0], 2 * counts[..., 0] + counts[..., 1] + counts[..., 2])


def macro_f1(counts: Floats) -> Floats:
    """The mean of each label's F1, for results of shape (items, labels, 3)."""
    return np.asarray(f1(counts).mean(axis=-1))


def interval(results: ArrayLike, statistic: Statistic = mean) -> Interval:
    """The statistic of ``results`` and its interval. No items at all score 0."""
    return _bootstrap(np.asarray(results, dtype=np.float64), statistic)


def paired_interval(
    results: ArrayLike, baseline: ArrayLike, statistic: Statistic = mean
) -> Interval:
    """How far ``results`` score above ``baseline``, with the same items drawn for both."""
    pairs = np.stack([np.asarray(side, dtype=np.float64) for side in (results, baseline)], axis=1)
    return _bootstrap(pairs, lambda means: statistic(means[:, 0]) - statistic(means[:, 1]))


def _bootstrap(rows: Floats, statistic: Statistic) -> Interval:
    items = len(rows)
    if not items:
        return Interval(0.0, 0.0, 0.0)
    random = np.random.default_rng(0)
    at_once = max(1, _DRAWS_AT_ONCE // rows.size)
    scores = []
    for start in range(0, RESAMPLES, at_once):
        drawn = random.integers(items, size=(min(at_once, RESAMPLES - start), items))
        scores.append(statistic(rows[drawn].mean(axis=1)))
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(np.concatenate(scores), [tail, 1 - tail])
    return Interval(float(statistic(rows.mean(axis=0, keepdims=True))[0]), float(low), float(high))


def _ratio(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, 1)
