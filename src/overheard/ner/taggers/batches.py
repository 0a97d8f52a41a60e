"""The gazetteer and shape features ("cues") of tokens, and labelled posts cut into batches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from overheard.ner.taggers.crf import Spans, length_buckets
from overheard.ner.taggers.lexicon import HINT_CODES, NO_HINTS, Lexicon
from overheard.progress import report
from overheard.sources.labelled import LabelledPost
from overheard.text.tokens import Ints, Tokens, ranges, tokenise

_LOWER, _TITLE, _CAPITALS, _MIXED, _INITIAL, _NUMBER, _PART_NUMBER, _UNCASED, _SIGN = range(9)
_STYLES = 5
CUE_CODES = HINT_CODES + 9 * 2 * _STYLES

_CHUNK = 2048
_HINT_DROPOUT = 0.15  # the share of windows that are trained without the lexicon's hints


def cues(tokens: Tokens, lexicon: Lexicon, own: Spans | None = None) -> Ints:
    """For each token, the lexicon's hints and then a code for how it is written.

    A capital means more in a sentence than in A Headline, so the code includes the window's style.
    """
    shape = np.array([_shape(form.lstrip()) for form in tokens.forms], np.int64)[tokens.form]
    firsts = tokens.firsts
    spaced = np.array([form[0].isspace() for form in tokens.forms], bool)[tokens.form]
    spaced[firsts] = True
    later = np.ones(len(shape), bool)
    later[firsts] = False
    words, capitalised, capitals = (
        np.bincount(tokens.window, counted, len(firsts))
        for counted in (
            shape <= _MIXED,
            later & (shape > _LOWER) & (shape <= _MIXED),
            shape == _CAPITALS,
        )
    )
    style = np.select(
        [capitals > 0.7 * words, capitalised > 0.6 * words, capitalised > 0, shape[firsts] > 0],
        [4, 3, 2, 1],
    )
    writing = (shape * 2 + spaced) * _STYLES + style[tokens.window]
    return np.column_stack([lexicon.hints(tokens, own), HINT_CODES + writing])


@dataclass(frozen=True)
class TrainingChunk:
    """A run of labelled posts, as a network takes them."""

    tokens: Tokens
    cues: Ints
    tags: Ints
    batches: list[
        tuple[Ints, Ints, float]
    ]  # tokens, windows' lengths and the share of the peak rate


def training_chunks(
    posts: Sequence[LabelledPost],
    lexicon: Lexicon,
    batch_size: int,
    rng: np.random.Generator,
    sizes: Callable[[Tokens], Ints] = lambda tokens: tokens.lengths,
) -> Iterator[TrainingChunk]:
    """One pass over ``posts``, in batches of about ``batch_size`` tokens.

    The learning rate peaks after a twentieth of the pass, and then falls to nothing.
    """
    # A short pass takes smaller batches, so that it still has a few hundred steps.
    batch_size = min(batch_size, max(64, sum(len(post.text) for post in posts) // 1500))
    for start in range(0, len(posts), _CHUNK):
        report("Training", start, len(posts))
        chunk = posts[start : start + _CHUNK]
        tokens = tokenise([post.text for post in chunk])
        spans = Spans.of(chunk, tokens)
        codes = cues(tokens, lexicon, spans)
        codes[(rng.random(len(tokens.lengths)) < _HINT_DROPOUT)[tokens.window], :-1] = NO_HINTS
        groups = length_buckets(sizes(tokens), batch_size)
        batches = []
        for number, group in enumerate(rng.permutation(len(groups))):
            done = (start + len(chunk) * (number + 0.5) / len(groups)) / len(posts)
            lengths = tokens.lengths[groups[group]]
            rate_scale = min(done / 0.05, (1 - done) / 0.95)
            batches.append((ranges(tokens.firsts[groups[group]], lengths), lengths, rate_scale))
        yield TrainingChunk(tokens, codes, spans.tags(len(tokens.form)), batches)
    report("Training", len(posts), len(posts))


def _shape(word: str) -> int:
    if word.isdigit():
        return _NUMBER
    if not word[0].isalnum() or "/" in word:
        return _SIGN
    if word.isalnum() and not word.isalpha():
        return _PART_NUMBER
    if word.islower():
        return _LOWER
    if word.isupper():
        return _CAPITALS if len(word) > 1 else _INITIAL
    return _TITLE if word.istitle() else _UNCASED if word.lower() == word else _MIXED
