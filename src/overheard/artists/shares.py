"""How sure a share of some posts is."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_Z = 1.959964


def wilson(shares: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """Wilson's 95% score interval for each share. With no trials there is none: NaN."""
    spread = _Z**2 / np.where(trials > 0, trials, np.nan)
    middle = (shares + spread / 2) / (1 + spread)
    half = np.sqrt(shares * (1 - shares) * spread + spread**2 / 4) / (1 + spread)
    return np.maximum(middle - half, 0), np.minimum(middle + half, 1)
