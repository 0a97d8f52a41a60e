"""The network of the fast tagger and the classifier, forwards and backwards, in NumPy.

Summed embeddings, a convolution over three tokens, an LSTM in each direction, and one hidden layer.
"""

from collections.abc import Callable

import numpy as np

from overheard.ner.taggers.arrays import Floats
from overheard.ner.taggers.crf import TAGS, Packing, length_buckets
from overheard.text.tokens import Ints, Tokens, ranges

Weights = dict[str, Floats]

WIDTH = 64

_TOKENS_AT_ONCE = 2048  # small enough for a layer's values to stay in the processor's cache


def initial_weights(
    rng: np.random.Generator, local: int = 128, lstm: int = 64, hidden: int = 96, scores: int = TAGS
) -> Weights:
    """Random weights for layers of those widths."""
    shapes = {
        "local": (3 * WIDTH, local),
        "gates": (2, local, 4 * lstm),
        "recurrent": (2, lstm, 4 * lstm),
        "hidden": (local + 2 * lstm, hidden),
        "tags": (hidden, scores),
    }
    weights = {}
    for name, shape in shapes.items():
        weights[name] = rng.normal(0, shape[-2] ** -0.5, shape).astype(np.float32)
        if name != "recurrent":
            weights[f"{name}_bias"] = np.zeros((*shape[:-2], 1, shape[-1]), np.float32)
    weights["gates_bias"][..., lstm : 2 * lstm] = 0.5  # begin by remembering
    return weights


def scores(weights: Weights, tokens: Tokens, embed: Callable[[Ints], Floats]) -> Floats:
    """Each token's scores. ``embed`` gives the inputs for a batch of tokens, by their numbers."""
    found = np.empty((len(tokens.form), weights["tags"].shape[1]), np.float32)
    for group in length_buckets(tokens.lengths, _TOKENS_AT_ONCE):
        lengths = tokens.lengths[group]
        batch = ranges(tokens.firsts[group], lengths)
        found[batch], _ = forward(weights, embed(batch), Packing(lengths))
    return found


def forward(
    weights: Weights, embedded: Floats, packing: Packing
) -> tuple[Floats, Callable[[Floats], tuple[Floats, Weights]]]:
    """Each token's scores, and a function from their gradient to those of the inputs."""
    ends = np.cumsum(packing.lengths)
    trigrams = np.hstack([np.roll(embedded, 1, 0), embedded, np.roll(embedded, -1, 0)])
    trigrams[ends - packing.lengths, :WIDTH] = trigrams[ends - 1, -WIDTH:] = 0

    def layer(name: str, inputs: Floats) -> Floats:
        outputs = inputs @ weights[name]
        outputs += weights[f"{name}_bias"]
        return outputs

    local = np.maximum(layer("local", trigrams), 0)
    packed = local[packing.order]
    gates = layer("gates", packed)
    states, cells = _lstm(gates, weights["recurrent"], packing)
    context = np.hstack([local, states[0, packing.place[0]], states[1, packing.place[1]]])
    hidden = np.maximum(layer("hidden", context), 0)

    def backward(d_scores: Floats) -> tuple[Floats, Weights]:
        gradients = {}

        def back(name: str, inputs: Floats, d_outputs: Floats) -> Floats:
            gradients[name] = inputs.mT @ d_outputs
            gradients[f"{name}_bias"] = d_outputs.sum(-2, keepdims=True)
            return d_outputs @ weights[name].mT

        d_context = back("hidden", context, back("tags", hidden, d_scores) * (hidden > 0))
        d_local, d_both = np.split(d_context, [local.shape[1]], axis=1)
        d_ahead, d_behind = np.split(d_both, 2, axis=1)
        d_states = np.stack([d_ahead[packing.order[0]], d_behind[packing.order[1]]])
        d_gates = _lstm_backward(d_states, gates, cells, weights["recurrent"], packing)
        gradients["recurrent"] = _previous(states, packing).mT @ d_gates
        d_packed = back("gates", packed, d_gates)
        d_local = d_local + d_packed[0, packing.place[0]] + d_packed[1, packing.place[1]]
        d_before, d_own, d_after = np.split(back("local", trigrams, d_local * (local > 0)), 3, 1)
        d_before[ends - packing.lengths] = d_after[ends - 1] = 0
        return d_own + np.roll(d_before, -1, 0) + np.roll(d_after, 1, 0), gradients

    return layer("tags", hidden), backward


def _lstm(gates: Floats, recurrent: Floats, packing: Packing) -> tuple[Floats, Floats]:
    """Run both directions at once, leaving the squashed values in ``gates``.

    A gate opens by (1 + tanh x) / 2, a sigmoid that lets one call squash all four parts.
    """
    half = np.float32(0.5)
    width = recurrent.shape[1]
    states = np.empty((2, gates.shape[1], width), gates.dtype)
    cells = np.empty_like(states)
    state = cell = np.zeros((2, len(packing.lengths), width), gates.dtype)
    for step in packing.steps:
        alive = step.stop - step.start
        now = gates[:, step]
        now += state[:, :alive] @ recurrent
        np.tanh(now, out=now)
        input_gate, forget_gate, output_gate, candidate = _parts(now)
        kept = cell[:, :alive] * (1 + forget_gate)
        kept += candidate * (1 + input_gate)
        cell = np.multiply(kept, half, out=cells[:, step])
        state = np.tanh(cell, out=states[:, step])
        state *= half * (1 + output_gate)
    return states, cells


def _lstm_backward(
    d_states: Floats, gates: Floats, cells: Floats, recurrent: Floats, packing: Packing
) -> Floats:
    input_gate, forget_gate, output_gate, candidate = _parts(gates)
    squashed = np.tanh(cells)
    d_gates = np.concatenate(
        [candidate, _previous(cells, packing), squashed, 1 + input_gate], axis=2
    )
    d_gates *= 0.5 * (1 - gates * gates)
    state_by_cell = 0.5 * (1 + output_gate) * (1 - squashed * squashed)
    cell_by_cell = 0.5 * (1 + forget_gate)
    transposed = np.ascontiguousarray(recurrent.mT)
    d_state, d_cell = np.zeros((2, 2, len(packing.lengths), cells.shape[2]), gates.dtype)
    for step in reversed(packing.steps):
        alive = step.stop - step.start
        state = d_state[:, :alive] + d_states[:, step]
        cell = d_cell[:, :alive] + state * state_by_cell[:, step]
        d_gates[:, step] *= np.concatenate([cell, cell, state, cell], axis=2)
        d_state[:, :alive] = d_gates[:, step] @ transposed
        d_cell[:, :alive] = cell * cell_by_cell[:, step]
    return d_gates


def _parts(gates: Floats) -> list[Floats]:
    width = gates.shape[-1] // 4
    return [gates[..., part * width : (part + 1) * width] for part in range(4)]


def _previous(values: Floats, packing: Packing) -> Floats:
    """The packed values of the step before; zero at a window's first step."""
    sizes: Ints = np.array([step.stop - step.start for step in packing.steps])
    earlier = values[:, np.arange(values.shape[1]) - np.repeat(np.roll(sizes, 1), sizes)]
    earlier[:, packing.steps[0]] = 0
    return earlier


class Adam:
    """Adam (Kingma and Ba 2015) on an array, or on just the rows of it that a batch used."""

    def __init__(self, values: Floats) -> None:
        self._values = values
        self._mean, self._square = np.zeros_like(values), np.zeros_like(values)

    def step(self, gradient: Floats, rate: float, rows: Ints | slice = slice(None)) -> None:
        mean = self._mean[rows] = 0.9 * self._mean[rows] + 0.1 * gradient
        # The floor keeps the average clear of denormal numbers, which are slow.
        square = self._square[rows] = 0.99 * self._square[rows] + 0.01 * gradient**2 + 1e-8
        self._values[rows] -= rate * mean / np.sqrt(square)
