"""Posts with whichever labels are known, and the arrays that a network learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from overheard.ner.reader import heads
from overheard.ner.taggers.arrays import Floats
from overheard.records import OPINIONS
from overheard.text.tokens import Ints, Tokens, ranges, tokenise_with_emoji

#: A class's name, or each class's probability.
Answer = str | Sequence[float] | None
#: A start, an end and the opinion of what stands there.
Target = tuple[int, int, Answer]

_SMOOTHING = 0.04  # of labels, so that made-up posts do not teach certainty
_TOPICS = ("other", "music")


@dataclass(frozen=True)
class Example:
    text: str
    opinion: Answer = None
    targets: Sequence[Target] = ()  # in order, and not overlapping
    kind: Answer = None
    topic: Answer = None
    subject: Answer = None  # by default, the mean of the targets' opinions
    weight: float = 1.0


@dataclass(frozen=True)
class Labelled:
    """Examples as tokens. A long one is cut to its first window, so each is one window."""

    tokens: Tokens
    posts: Floats  # by window, as ``Pooling.gradient`` wants them
    first: Ints  # by target
    last: Ints
    spans: Floats

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Labelled":
        tokens = tokenise_with_emoji([each.text.replace("\n", " ") for each in examples])
        post, windows = np.unique(tokens.post[tokens.firsts], return_index=True)
        tokens = tokens.of_windows(windows)
        targets = [(n, each, *target) for n, each in enumerate(examples) for target in each.targets]
        span, first, last = tokens.covering([(n, start, end) for n, _, start, end, _ in targets])
        spans = np.array(
            [each.weight * shares(answer, OPINIONS) for _, each, _, _, answer in targets],
            np.float32,
        )
        posts = np.array([_row(examples[number]) for number in post.tolist()], np.float32)
        return cls(tokens, posts, first, last, spans.reshape(-1, 3)[span])

    def batch(self, windows: Ints) -> tuple[Ints, Ints, Ints, Ints, heads.Logits]:
        """Those windows' tokens and lengths, their targets' first and last tokens, and labels."""
        starts, lengths = self.tokens.firsts[windows], self.tokens.lengths[windows]
        low, high = self.first.searchsorted(starts), self.first.searchsorted(starts + lengths)
        spans = ranges(low, high - low)
        shift = np.repeat(np.cumsum(lengths) - lengths - starts, high - low)
        wanted = heads.Logits(self.posts[windows], self.spans[spans])
        return (
            ranges(starts, lengths),
            lengths,
            self.first[spans] + shift,
            self.last[spans] + shift,
            wanted,
        )


def _row(example: Example) -> Floats:
    subject = shares(example.subject, OPINIONS)
    if example.subject is None and example.targets:
        subject = 0.5 * np.mean(
            [shares(answer, OPINIONS) for *_, answer in example.targets], axis=0
        )
    kind, topic = shares(example.kind, heads.KINDS), shares(example.topic, _TOPICS)
    return (
        example.weight * np.r_[shares(example.opinion, OPINIONS), subject, 0.6 * kind, 0.3 * topic]
    )


def shares(answer: Answer, names: Sequence[str] = OPINIONS) -> Floats:
    """The probability of each of ``names``, or zeros for no answer."""
    if answer is None or isinstance(answer, str):
        is_named = np.array([name == answer for name in names], np.float32)
        return (1 - _SMOOTHING) * is_named + _SMOOTHING * is_named.mean()
    return np.asarray(answer, np.float32)
