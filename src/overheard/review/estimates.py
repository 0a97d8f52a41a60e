"""Estimate a count from a random sample, with the model's guesses as strata.

Each stratum's share gets a Wilson interval, and these are added by the method of variance estimates
recovery (MOVER), which keeps its coverage where a stratum has few answers, or none.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_Z = 1.959964


class Estimate(NamedTuple):
    """A count, with its 95% interval."""

    estimate: float
    low: float
    high: float


def corrected_count(sizes: Floats, sampled: Floats, hits: Floats) -> Estimate:
    """How many rows truly have a value, from each stratum's rows, answers, and answers with it.

    Where the strata do not help, the interval is that of the sample taken as a whole.
    """
    stratified = stratified_count(sizes, sampled, hits)
    whole = stratified_count(*(each.sum(keepdims=True) for each in (sizes, sampled, hits)))
    _, low, high = min(stratified, whole, key=lambda each: each.high - each.low)
    return Estimate(min(max(stratified.estimate, low), high), low, high)


def stratified_count(sizes: Floats, sampled: Floats, hits: Floats) -> Estimate:
    """The same by the strata alone. One with no answers is given the whole sample's share."""
    trials = np.maximum(sampled, 1e-9)
    shares = np.where(sampled > 0, hits / trials, hits.sum() / sampled.sum())
    # The rows that have been answered are no longer in doubt.
    spread = _Z**2 / trials * (1 - sampled / np.maximum(sizes, 1))
    middle = (shares + spread / 2) / (1 + spread)
    half = np.sqrt(shares * (1 - shares) * spread + spread**2 / 4) / (1 + spread)
    count = float(sizes @ shares)
    below, above = (float(np.linalg.norm(sizes * (middle + by - shares))) for by in (-half, half))
    return Estimate(count, max(count - below, hits.sum()), count + above)
