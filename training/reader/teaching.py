"""Gradient descent for the teacher, in PyTorch."""

from collections.abc import Sequence

import numpy as np
import torch

from overheard.ner.reader.heads import Pooling
from overheard.ner.reader.teacher import Teacher
from overheard.ner.taggers.crf import length_buckets
from overheard.ner.taggers.lora import piece_counts
from overheard.progress import report
from training.reader.examples import Example, Labelled

_POSTS_AT_ONCE = 3000
_PIECES_AT_ONCE = 640
_RATE, _WARM_UP_STEPS = 7e-4, 30


def train_teacher(teacher: Teacher, examples: Sequence[Example], rng: np.random.Generator) -> None:
    """Take one pass over ``examples``. The learning rate holds, and then falls to nothing."""
    groups = [
        {"params": [*teacher.down, *teacher.up], "scale": 1},
        {"params": list(teacher.head.parameters()), "scale": 2.5},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
    steps = 0
    with teacher.low_rank.training():
        for start in range(0, len(examples), _POSTS_AT_ONCE):
            report("Training the teacher", start, len(examples))
            chunk = Labelled.of(examples[start : start + _POSTS_AT_ONCE])
            pieces = teacher.pieces(chunk.tokens)
            buckets = length_buckets(piece_counts(pieces, chunk.tokens), _PIECES_AT_ONCE)
            for number, bucket in enumerate(rng.permutation(len(buckets))):
                batch, lengths, first, last, wanted = chunk.batch(buckets[bucket])
                words = [pieces[form] for form in chunk.tokens.form[batch]]
                scores = teacher.head(teacher(words, lengths))
                slope = Pooling(scores.detach().numpy(), lengths, first, last).gradient(wanted)
                scores.backward(torch.from_numpy(slope / 20))
                torch.nn.utils.clip_grad_norm_(teacher.trained().values(), 1.0)

                steps += 1
                done = (start + len(chunk.posts) * number / len(buckets)) / len(examples)
                rate = _RATE * min(1, steps / _WARM_UP_STEPS, 1.3 * (1 - done))
                for group in optimiser.param_groups:
                    group["lr"] = group["scale"] * rate
                optimiser.step()
                optimiser.zero_grad()
