"""A second teacher for English: a regression on the words around each target.

It knows scope, negation and a list of opinion words, and errs differently from the encoder. It is
also quick enough to label every post.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from overheard.ner.opinion.masking import OTHER, TARGET
from overheard.ner.opinion.regression import Floats, balanced
from overheard.ner.opinion.words import WordWeights
from overheard.ner.reader.heads import softmax
from training.reader.examples import Answer, Example, Target, shares

_EMOTIONS_SAY = 0.6  # a feeling in a comment is not always an opinion of whoever it names
_WORDS_SAY, _ENCODERS_SAY = 0.55, 0.6


def fit_words(emotions: Sequence[Example], targeted: Sequence[Example]) -> WordWeights:
    """Begin with the feelings in whole comments, and go on to the opinions of targets."""
    feelings = np.array([shares(each.opinion) for each in emotions])
    start = WordWeights().fitted([each.text for each in emotions], balanced(feelings) / 3, 0)
    start = replace(start, weights=_EMOTIONS_SAY * start.weights)
    opinions = np.array([shares(answer) for each in targeted for *_, answer in each.targets])
    return start.fitted(_masked(targeted), balanced(opinions) / 6, 0)


def with_second_opinions(examples: Sequence[Example], model: WordWeights) -> list[Example]:
    """Blend the model's opinions, of each post and its targets, with any that they have."""
    of_targets = iter(model.logits(_masked(examples)))
    of_posts = model.logits([_marked(each, each.targets) for each in examples])
    return [
        replace(
            each,
            opinion=_blend(whole, each.opinion),
            targets=[
                (start, end, _blend(next(of_targets), said)) for start, end, said in each.targets
            ],
            subject=None if each.targets else _blend(whole, each.subject),
        )
        for each, whole in zip(examples, of_posts, strict=True)
    ]


def _blend(logits: Floats, answer: Answer) -> Floats:
    if answer is not None:
        logits = _WORDS_SAY * logits + _ENCODERS_SAY * np.log(np.maximum(shares(answer), 1e-3))
    return softmax(logits[None])[0]


def _masked(examples: Sequence[Example]) -> list[str]:
    """A text for each target."""
    return [_marked(each, [target]) for each in examples for target in each.targets]


def _marked(example: Example, chosen: Sequence[Target]) -> str:
    text = example.text
    for target in reversed(example.targets):
        start, end, _ = target
        mark = TARGET if any(target is each for each in chosen) else OTHER
        text = text[:start] + mark + text[end:]
    return text
