"""From a network's scores for each token to answers about whole posts and their spans.

Each token scores every class, and also has a weight in its post's mean (attention pooling). The
small network and the large encoder share this arithmetic, forwards and backwards.
"""

from typing import NamedTuple

import numpy as np

from overheard.ner.taggers.arrays import Floats
from overheard.text.tokens import Ints, ranges

KINDS = ("reaction", "request", "question", "announcement", "other")
#: How common each kind was in training, which is the prior that the probabilities assume.
KIND_SHARES = dict(zip(KINDS, (0.3, 0.09, 0.03, 0.07, 0.51), strict=True))

#: A post's classes, as columns. ``SUBJECT`` is the opinion of whoever the post is about, which
#: differs from the whole post's in "awful day, so here is some Chopin".
OPINION, SUBJECT, KIND, MUSIC = slice(0, 3), slice(3, 6), slice(6, 11), slice(11, 13)
POST_CLASSES = 13
_SPAN, _WEIGHT = slice(13, 16), 16
SCORES = 17

#: The logits of a post with no words: neutral, of no kind, and on no topic.
BLANK = np.array([0, 9, 0, 0, 9, 0, 0, 0, 0, 0, 9, 9, 0], np.float32)


class Logits(NamedTuple):
    posts: Floats
    spans: Floats


class Pooling:
    """Means over posts, which are runs of ``lengths`` tokens, and over spans within them."""

    def __init__(self, scores: Floats, lengths: Ints, first: Ints, last: Ints) -> None:
        self._scores = scores
        self._starts = np.cumsum(lengths) - lengths
        self._post = np.repeat(np.arange(len(lengths)), lengths)
        weights = np.exp(np.clip(scores[:, _WEIGHT], -20, 20))
        self._shares = weights / np.add.reduceat(weights, self._starts)[self._post]
        self._widths, self._span_post = last - first + 1, self._post[first]
        self._span_tokens = ranges(first, self._widths)

        posts = self._of_posts(scores[:, :POST_CLASSES])
        self.logits = Logits(
            posts, self._of_spans(scores[:, _SPAN]) + posts[self._span_post, SUBJECT]
        )

    def _of_posts(self, values: Floats) -> Floats:
        return np.add.reduceat(values * self._shares[:, None], self._starts)

    def _of_spans(self, values: Floats) -> Floats:
        sums = np.add.reduceat(values[self._span_tokens], np.cumsum(self._widths) - self._widths)
        return (sums / self._widths[:, None]).astype(np.float32)

    def gradient(self, wanted: Logits) -> Floats:
        """The gradient of the cross-entropy, by the tokens' scores.

        ``wanted`` holds each class's probability times the label's weight, so zeros mean no label.
        """
        given = probabilities(self.logits)
        d_spans = given.spans * wanted.spans.sum(1, keepdims=True) - wanted.spans
        d_posts = -wanted.posts
        for head in (OPINION, SUBJECT, KIND, MUSIC):
            d_posts[:, head] += given.posts[:, head] * wanted.posts[:, head].sum(1, keepdims=True)
        np.add.at(d_posts[:, SUBJECT], self._span_post, d_spans)

        gradient = np.zeros_like(self._scores)
        gradient[:, :POST_CLASSES] = d_posts[self._post] * self._shares[:, None]
        above_mean = self._scores[:, :POST_CLASSES] - self.logits.posts[self._post]
        gradient[:, _WEIGHT] = (gradient[:, :POST_CLASSES] * above_mean).sum(1)
        by_token = np.repeat(d_spans / self._widths[:, None], self._widths, axis=0)
        np.add.at(gradient[:, _SPAN], self._span_tokens, by_token)
        return gradient


def probabilities(logits: Logits) -> Logits:
    posts = [softmax(logits.posts[:, head]) for head in (OPINION, SUBJECT, KIND, MUSIC)]
    return Logits(np.hstack(posts), softmax(logits.spans))


def softmax(logits: Floats) -> Floats:
    odds: Floats = np.exp(logits - logits.max(1, keepdims=True))
    odds /= odds.sum(1, keepdims=True)
    return odds
