"""Train a tagger of any kind on a user's labelled posts."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, cast

import numpy as np

from overheard.errors import InputError
from overheard.ner.taggers.augment import names_in, retyped, swapped
from overheard.ner.taggers.fast import FastModel
from overheard.ner.taggers.tagger import (
    KINDS,
    SHIPPED,
    Tagger,
    load_tagger,
    model_class,
    read_tagger,
    save_tagger,
    text_hashes,
)
from overheard.sources.labelled import LabelledPost

if TYPE_CHECKING:
    from overheard.ner.taggers.neural import NeuralModel
    from overheard.ner.taggers.thesis import Gazetteers, ThesisModel

#: Made-up posts in many styles. Fine-tuning replays them with the model's own labels, against
#: catastrophic forgetting.
REPLAY_POSTS = SHIPPED / "replay.txt"

# By network, and whether it starts from nothing: passes, the fewest posts to see, the learning
# rate, and the replayed posts for each of those posts.
_PLANS = {
    ("fast", False): (10, 3000, 0.0005, 2.0),
    ("fast", True): (30, 20_000, 0.003, 0.0),
    ("adapter", False): (3, 400, 0.0004, 0.3),
    ("adapter", True): (6, 3000, 0.0007, 0.0),
}


def train_tagger(
    posts: Sequence[LabelledPost],
    folder: str | Path,
    model: str | Path = "fast",
    *,
    scratch: bool = False,
    epochs: int | None = None,
    seed: int = 0,
    encoder: str | None = None,
    gazetteers: str | Path | None = None,
    schedule: Iterable[str] = (),
) -> Tagger:
    r"""Teach labelled posts to a copy of a tagger, save it and return it.

    Args:
        posts: As ``read_labelled`` gives them.
        folder: Where to save it.
        model: The one to start from: ``fast``, ``neural``, ``thesis`` or a folder.
        scratch: Forget all that it knew first. A thesis model always does, but for its gazetteers.
        epochs: Passes over the posts; by default more for fewer posts.
        seed: The same seed gives the same weights.
        encoder: For ``neural``: start from nothing on this BERT-like encoder.
        gazetteers: For ``thesis``: a folder of word lists, in place of its own.
        schedule: For ``thesis``: contributors' names to add to its gazetteers.

    >>> from overheard.sources.labelled import read_labelled
    >>> _ = Path("labels.bio").write_text("more O\nRavel B-Contributor\n")
    >>> train_tagger(read_labelled("labels.bio").posts, "ours", epochs=1).kind
    'fast'
    """
    if not any(post.mentions for post in posts):
        raise InputError("There is nothing to learn: no post has a Contributor or a Work.")
    folder, schedule = Path(folder).expanduser(), list(schedule)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the model.")
    kind = str(model) if model in KINDS else load_tagger(model).kind
    for option, given, needed in (
        ("--encoder", encoder, "neural"),
        ("--gazetteers", gazetteers, "thesis"),
        ("--schedule", schedule, "thesis"),
    ):
        if given and kind != needed:
            raise InputError(f"{option} is only for --model {needed}, and this one is {kind}.")

    trained_on = text_hashes([post.text for post in posts])
    if kind == "thesis":
        lists = thesis_gazetteers(model, gazetteers, schedule)
        fitted = cast("type[ThesisModel]", model_class(kind)).fit(posts, lists)
        save_tagger(folder, kind, fitted, trained_on)
        return load_tagger(folder)

    rng, fresh = np.random.default_rng(seed), scratch or encoder is not None
    network: FastModel | NeuralModel
    if fresh:
        network = FastModel.blank(rng) if kind == "fast" else _blank_neural(encoder, rng)
        unseen = list(posts)
    else:
        start = read_tagger(model)
        network = cast("FastModel | NeuralModel", start.model)
        # Counting a post's names twice would let them hint at themselves in training.
        counted = np.isin(trained_on, start.trained_on)
        unseen = [post for post, seen in zip(posts, counted, strict=True) if not seen]
        trained_on = np.concatenate([trained_on, start.trained_on])

    fast = network if isinstance(network, FastModel) else network.fast
    known = [] if fresh else _replayed(fast)

    def training_set(part: str) -> tuple[list[LabelledPost], float]:
        passes, fewest, rate, replay_ratio = _PLANS[part, fresh]
        passes = epochs or max(passes, min(-(-fewest // len(posts)), 10 * passes))
        random = Random(seed)
        examples = augmented(posts, passes, random)
        examples += random.choices(known, k=min(int(replay_ratio * len(examples)), 4 * len(known)))
        random.shuffle(examples)
        return examples, rate

    fast.extend_lexicon(unseen)
    examples, rate = training_set("fast")
    fast.train_epoch(examples, rng, rate)
    if not isinstance(network, FastModel):
        examples, rate = training_set("adapter")
        network.adapter.train_epoch(examples, fast.lexicon, rng, rate)
        # The shipped cascade was measured for the shipped weights alone.
        network.least_doubt, network.english_only = 0, False
    save_tagger(folder, kind, network, trained_on)
    return load_tagger(folder)


def augmented(posts: Sequence[LabelledPost], passes: int, rng: Random) -> list[LabelledPost]:
    """``posts`` several times over, shuffled, and now and then retyped or with other names."""
    names = names_in(posts)

    def varied(post: LabelledPost) -> LabelledPost:
        post = swapped(post, names, rng) if rng.random() < 0.15 else post
        return retyped(post, rng) if rng.random() < 0.35 else post

    return [varied(post) for _ in range(passes) for post in rng.sample(posts, len(posts))]


def thesis_gazetteers(
    model: str | Path, folder: str | Path | None, schedule: Iterable[str]
) -> "Gazetteers":
    """The word lists in ``folder``, or else those of a thesis model, with a schedule's names."""
    known = cast("ThesisModel", load_tagger(model).model).gazetteers
    from overheard.ner.taggers.thesis import read_gazetteers, with_schedule

    return with_schedule(read_gazetteers(Path(folder)) if folder else known, schedule)


def _replayed(model: FastModel) -> list[LabelledPost]:
    texts = REPLAY_POSTS.read_text(encoding="utf-8").splitlines()
    return list(map(LabelledPost, texts, map(tuple, model.tag(texts))))


def _blank_neural(encoder: str | None, rng: np.random.Generator) -> "NeuralModel":
    return cast("type[NeuralModel]", model_class("neural")).blank(rng, encoder)
