"""Multinomial logistic regression that starts from earlier weights, and takes soft labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from overheard.threads import one_blas_thread

Floats = NDArray[np.float64]


def log_softmax(logits: Floats) -> Floats:
    """Each row as the logarithms of probabilities."""
    shifted = logits - logits.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


def balanced(labels: Floats) -> Floats:
    """Scale the rows so that each class that occurs weighs the same, and all as much as before."""
    totals = labels.sum(axis=0)
    return np.asarray(labels * totals.sum() / np.count_nonzero(totals) / np.maximum(totals, 1e-9))


@one_blas_thread()
def fit(inputs: Any, labels: Floats, start: Floats, offset: Floats | float = 0) -> Floats:
    """Minimise cross-entropy plus half the squared distance from ``start``.

    ``inputs`` is a dense or sparse matrix. A row of ``labels`` is the weight of each class, and
    ``offset`` is added to the log odds.
    """
    from scipy.optimize import minimize

    weight, offset = labels.sum(axis=1, keepdims=True), offset + inputs @ start

    def loss(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(start.shape)
        logs = log_softmax(offset + inputs @ change)
        gradient = inputs.T @ (weight * np.exp(logs) - labels) + change
        return flat @ flat / 2 - (labels * logs).sum(), gradient.ravel()

    options = {"maxiter": 120, "maxcor": 5}
    best = minimize(loss, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(start + best.x.reshape(start.shape))
