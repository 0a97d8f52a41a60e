"""Lay a graph out in the plane, so that a small change to the graph moves its nodes little.

Each node starts near a home that the caller gives, and stays tied to it. Nothing is random, and
nothing depends on a node's place in the list. All nodes push each other apart at once, through a
grid, as in FIt-SNE.
"""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import fft, sparse

from overheard.artists.ranking import best_in_rows
from overheard.artists.weighting import scale_rows, shares
from overheard.progress import report

#: A point is a complex number, which halves the arithmetic.
Points = NDArray[np.complex128]

#: How many of its nearest a node is drawn to.
LINKS = 30
_SMOOTHINGS, _STEPS, _STEP, _GRID = 20, 100, 0.9, 96
#: How hard all nodes together push one, and how hard its home pulls it.
_PUSH, _PULL_HOME = 2.0, 0.02
#: A home is moved this much of the way to those of the node's links, and by this much noise.
_LINKS_SHARE, _NOISE = 0.7, 0.1


def layout(
    graph: sparse.csr_array, names: Sequence[str], is_anchor: NDArray[np.bool_], homes: Points
) -> NDArray[np.float64]:
    """Points in the unit square. Anchors are laid out, and the rest put beside their nearest."""
    count, noise = len(names), _noise(names)
    near = best_in_rows(graph, LINKS)
    # A link fades as it nears the end of the list, so none comes or goes with a jolt.
    last = np.zeros(count)
    np.maximum.at(last, near.rows, near.scores * (near.ranks == LINKS))
    weights = near._replace(scores=near.scores - 0.99 * last[near.rows]).matrix(count, count)

    anchors = np.flatnonzero(is_anchor)
    among = weights[anchors][:, anchors]
    points = np.zeros(count, complex)
    points[anchors] = _settled(shares((among + among.T).tocsr()), homes[anchors], noise[anchors])
    closest = shares(scale_rows(weights, ~is_anchor).power(4))
    scatter = np.where(np.diff(closest.indptr), 0.3, np.abs(points).max())
    points = np.where(is_anchor, points, closest @ points + scatter * noise)

    plane = np.column_stack([points.real, points.imag])
    plane -= (plane.min(axis=0) + plane.max(axis=0)) / 2
    return np.asarray(0.5 + plane / (2 * np.abs(plane).max() or 1)).clip(0, 1)


def _noise(names: Sequence[str]) -> Points:
    """A point in the unit disc for each name, the same in every collection."""
    digests = b"".join(hashlib.blake2b(name.encode(), digest_size=4).digest() for name in names)
    area, turn = np.frombuffer(digests, "<u2").reshape(-1, 2).T / 2**16
    return np.asarray(np.sqrt(area) * np.exp(2j * np.pi * turn))


def _settled(links: sparse.csr_array, homes: Points, noise: Points) -> Points:
    """Each node is drawn to its links and its home, and pushed from everyone."""
    count = len(noise)
    homes = own = homes + _NOISE * noise
    for _ in range(_SMOOTHINGS):
        homes = (1 - _LINKS_SHARE) * own + _LINKS_SHARE * (links @ homes)
    homes = count**0.25 * (homes - homes.mean()) / (np.std(homes) or 1)
    points = homes + 0.1 * noise
    starts, ends = links.tocoo().coords
    totals = sparse.csr_array((links.data, np.arange(links.nnz), links.indptr), (count, links.nnz))
    for step in range(_STEPS):
        towards = points[ends] - points[starts]
        pull = totals @ (towards / np.hypot(1, np.abs(towards)))
        pull += _PULL_HOME * (homes - points)
        points += _STEP * (pull + _PUSH / np.sqrt(count) * _pushes(points))
        report("Laying out the map", step + 1, _STEPS)
    # The grid is too coarse to part close neighbours, whose dots would hide each other.
    return np.asarray(points + 0.04 * np.std(points) * noise)


def _pushes(points: Points) -> Points:
    """The sum of the pushes on each point: spread the points on a grid, convolve, and read back."""
    reach = np.abs(points).max() + 1
    cell = 2 * reach / (_GRID - 1)
    x, y = (points.real + reach) / cell, (points.imag + reach) / cell
    corners = [
        (
            (x.astype(int) + right) * _GRID + y.astype(int) + up,
            np.abs(1 - right - x % 1) * np.abs(1 - up - y % 1),
        )
        for right in (0, 1)
        for up in (0, 1)
    ]
    density = np.sum([np.bincount(at, share, _GRID**2) for at, share in corners], axis=0)
    steps = fft.fftfreq(2 * _GRID, 1 / (2 * _GRID)) * cell
    away = steps[:, None] + 1j * steps
    kernel = away / (1 + np.abs(away) ** 2) ** 1.5
    field = fft.ifft2(fft.fft2(density.reshape(_GRID, _GRID), kernel.shape) * fft.fft2(kernel))
    pushes = field[:_GRID, :_GRID].ravel()
    return np.asarray(np.sum([pushes[at] * share for at, share in corners], axis=0))
