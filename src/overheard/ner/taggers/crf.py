"""From scores for each token to spans with probabilities.

A conditional random field over begin, inside, end and single tags. Its only transitions are the
grammar of those tags; the networks below it learn everything else.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, get_args

import numpy as np

from overheard.ner.taggers.arrays import Floats
from overheard.records import Label, Mention
from overheard.sources.labelled import LabelledPost
from overheard.text.tokens import Ints, Tokens, ranges

LABELS: tuple[Label, ...] = get_args(Label)
_BEGIN, _INSIDE, _END, _SINGLE = 1, 2, 3, 4  # plus 4 for each label; tag 0 is outside any span
TAGS = 1 + 4 * len(LABELS)

#: The best cut for F1 is about half the F1 that can be reached (Lipton et al. 2014).
THRESHOLD = 0.4

_TOKENS_AT_ONCE = 8192  # few enough to stay in the processor's cache

_part = np.r_[0, np.tile([_BEGIN, _INSIDE, _END, _SINGLE], len(LABELS))]
_label = (np.arange(TAGS) - 1) // 4
_OPENS = np.isin(_part, [0, _BEGIN, _SINGLE])
_CLOSES = np.isin(_part, [0, _END, _SINGLE])
_FOLLOWS = (
    np.outer(_CLOSES, _OPENS) | np.outer(~_CLOSES, ~_OPENS) & np.equal.outer(_label, _label)
).astype(np.float64)
_ONES = np.ones((TAGS, 1))  # a product adds up so short a row far sooner than sum does


@dataclass(frozen=True)
class Packing:
    """A packed sequence: one step of a recurrence takes one token from each window."""

    lengths: Ints

    @cached_property
    def steps(self) -> list[slice]:
        """Where each step lies in :attr:`order`. The windows that end first come last in it."""
        alive = np.cumsum(np.bincount(self.lengths)[:0:-1])[::-1]
        return [slice(*bounds) for bounds in pairwise([0, *np.cumsum(alive).tolist()])]

    @cached_property
    def order(self) -> Ints:
        """Token numbers, step by step: one row reading forwards and one backwards."""
        longest_first = np.argsort(-self.lengths, kind="stable")
        lengths, ends = self.lengths[longest_first], np.cumsum(self.lengths)[longest_first]
        step, window = np.nonzero(np.arange(len(self.steps))[:, None] < lengths)
        return np.stack([(ends - lengths)[window] + step, ends[window] - 1 - step])

    @cached_property
    def place(self) -> Ints:
        """The inverse of :attr:`order`."""
        place = np.empty_like(self.order)
        np.put_along_axis(place, self.order, np.arange(self.order.shape[1]), axis=1)
        return place


@dataclass(frozen=True)
class Spans:
    """Labelled spans as token numbers."""

    first: Ints
    last: Ints
    label: Ints

    @classmethod
    def of(cls, posts: Sequence[LabelledPost], tokens: Tokens) -> "Spans":
        mentions = [(n, mention) for n, post in enumerate(posts) for mention in post.mentions]
        span, first, last = tokens.covering([(n, m.start, m.end) for n, m in mentions])
        labels = np.array([LABELS.index(mention.label) for _, mention in mentions], np.int64)
        return cls(first, last, labels[span])

    def tags(self, tokens: int) -> Ints:
        base = 4 * self.label
        changes = np.zeros(tokens + 1, np.int64)
        changes[self.first] += base + _INSIDE
        changes[self.last + 1] -= base + _INSIDE
        tags = np.cumsum(changes[:-1])
        tags[self.first] = base + _BEGIN
        tags[self.last] = base + np.where(self.first == self.last, _SINGLE, _END)
        return tags


def length_buckets(lengths: Ints, batch_size: int) -> list[Ints]:
    """Group windows of like length, about ``batch_size`` tokens to a group."""
    order = np.argsort(lengths, kind="stable")
    cuts = np.flatnonzero(np.diff(np.cumsum(lengths[order]) // batch_size)) + 1
    return np.split(order, cuts) if len(order) else []


def gradient(scores: Floats, tags: Ints, packing: Packing) -> Floats:
    """The gradient, by ``scores``, of the negative log-likelihood of ``tags``."""
    marginals, _ = posterior(scores, packing)
    marginals[np.arange(len(tags)), tags] -= 1
    return marginals


def doubts(scores: Floats, tokens: Tokens) -> Floats:
    """For each token, the probability that its likeliest tag is wrong."""
    marginals, _ = posterior(scores, Packing(tokens.lengths))
    wrong: Floats = np.maximum(1 - marginals.max(1), 0)
    return wrong


class Candidates(NamedTuple):
    """Spans that may overlap, each with the probability of that exact span and label."""

    first: Ints  # tokens
    last: Ints
    label: Ints
    score: Floats


def candidates(scores: Floats, tokens: Tokens, least: float) -> Candidates:
    """Every span that is more likely than ``least``."""
    scores = scores.copy()
    scores[np.ix_(tokens.follows_gap, ~_OPENS)] = -np.inf
    marginals, onwards = np.empty_like(scores), np.empty_like(scores)
    for group in length_buckets(tokens.lengths, _TOKENS_AT_ONCE):
        batch = ranges(tokens.firsts[group], tokens.lengths[group])
        marginals[batch], onwards[batch] = posterior(scores[batch], Packing(tokens.lengths[group]))
    found: list[tuple[Ints, Ints, Ints, Floats]] = []

    def offer(first: Ints, last: Ints, chance: Floats, label: int) -> None:
        likely = chance > least
        found.append((first[likely], last[likely], np.full(likely.sum(), label), chance[likely]))

    owned = np.flatnonzero(tokens.owned)
    for label in range(len(LABELS)):
        base = 4 * label
        offer(owned, owned, marginals[owned, base + _SINGLE], label)
        first, last, chance = owned, owned, marginals[owned, base + _BEGIN]
        while (likely := chance > least).any():
            first, last, chance = first[likely], last[likely] + 1, chance[likely]
            inside, end = onwards[last, base + _INSIDE], onwards[last, base + _END]
            offer(first, last, chance * end / (inside + end), label)
            chance = chance * inside / (inside + end)
    return Candidates(*map(np.concatenate, zip(*found, strict=True)))


def decode(scores: Floats, tokens: Tokens, texts: Sequence[str]) -> list[list[Mention]]:
    """The mentions in each text."""
    first, last, label, score = candidates(scores, tokens, THRESHOLD)
    columns = (tokens.post[first], tokens.start[first], tokens.end[last], score, label)
    kept = without_overlaps(*columns[:4])
    found: list[list[Mention]] = [[] for _ in texts]
    for post, start, end, chance, kind in zip(*(c[kept].tolist() for c in columns), strict=True):
        words = texts[post][start:end]
        found[post].append(Mention(start, end, words, LABELS[kind], round(min(chance, 1.0), 3)))
    return found


def without_overlaps(post: Ints, start: Ints, end: Ints, score: Floats) -> Ints:
    """The spans to keep, in order. Of two that overlap, the likelier stays."""
    kept = np.lexsort([end, start, post])
    while True:
        before, after = kept[:-1], kept[1:]
        clashes = np.flatnonzero((post[before] == post[after]) & (end[before] > start[after]))
        if not len(clashes):
            return kept
        kept = np.delete(kept, clashes + (score[before] >= score[after])[clashes])


def posterior(scores: Floats, packing: Packing) -> tuple[Floats, Floats]:
    """Each tag's probability at each token, and the weight of all that may follow from it."""
    weights = np.exp(np.maximum(scores - scores.max(1, keepdims=True), -30), dtype=np.float64)
    packed = weights[packing.order]
    moves = np.stack([_FOLLOWS, _FOLLOWS.T])
    reach = np.empty_like(packed)
    state = np.stack([_OPENS, _CLOSES])[:, None, :].astype(np.float64)
    for step in packing.steps:
        reach[:, step] = state[:, : step.stop - step.start]
        state = (reach[:, step] * packed[:, step]) @ moves
        state /= state @ _ONES
    onwards = weights * reach[1, packing.place[1]]
    marginals = onwards * reach[0, packing.place[0]]
    marginals /= marginals @ _ONES
    return marginals.astype(np.float32), onwards.astype(np.float32)
