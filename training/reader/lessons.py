"""The mix of posts that the classifier learns from."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from overheard.ner.reader import heads
from overheard.ner.reader.reader import find_spans
from overheard.ner.taggers import crf
from overheard.ner.taggers.arrays import Floats
from overheard.ner.taggers.fast import FastModel
from overheard.text.tokens import tokenise_with_emoji
from training.reader.chat import Chat
from training.reader.examples import Example
from training.reader.public import PublicSets

#: The topic of the unlabelled sets for which it is known.
_TOPICS = {"music": "music", "titles": "other", "foreign": "other"}
_RULES = {
    **dict.fromkeys(["named", "described", "several", "named_after"], "reaction"),
    **dict.fromkeys(["pointing", "pointing_bare", "pointing_after"], "reaction"),
    "request": "request",
    "bot": "announcement",
    "chatter": "other",
}


def teachers_labels(
    posts: Sequence[tuple[str, str]], scores: Floats, tagger: FastModel
) -> list[Example]:
    """Short posts, each after the name of its set, as the teacher's ``scores`` label them."""
    tokens = tokenise_with_emoji([text for _, text in posts])
    first, last, _, chance = find_spans(tagger, tokens)
    places = tokens.post[first], tokens.start[first], tokens.end[last]
    kept = crf.without_overlaps(*places, chance)
    kept = kept[chance[kept] > 0.15]
    said = heads.probabilities(
        heads.Pooling(scores, tokens.lengths, first[kept], last[kept]).logits
    )
    targets: list[list] = [[] for _ in posts]
    for post, start, end, odds in zip(
        *(each[kept].tolist() for each in places), said.spans, strict=True
    ):
        targets[post].append((start, end, odds))
    examples = []
    for post, row in zip(tokens.post[tokens.firsts].tolist(), said.posts, strict=True):
        source, text = posts[post]
        topic = _TOPICS.get(source, row[heads.MUSIC]) if len(text) > 25 else row[heads.MUSIC]
        examples.append(
            Example(
                text, row[heads.OPINION], targets[post], row[heads.KIND], topic, row[heads.SUBJECT]
            )
        )
    return examples


def on_air(posts: Iterable[tuple[str, str]]) -> list[Example]:
    """Made-up posts to a station, each with the name of its rule in ``on_air/posts.txt``."""
    return [
        Example(text, kind=_RULES[rule], topic=None if rule == "chatter" else "music", weight=1.5)
        for text, rule in posts
        if rule in _RULES
    ]


def spliced(texts: Sequence[str], count: int, rng: Random) -> list[str]:
    """The start of one post and the end of another: more text for the teacher to label."""
    words = [text.split() for text in texts if text.strip()]
    pairs = (rng.sample(words, 2) for _ in range(count))
    return [
        " ".join(first[: rng.randint(1, len(first))] + second[rng.randrange(len(second)) :])
        for first, second in pairs
    ]


def teachers_pass(
    public: PublicSets, chat: Chat, station: list[Example], rng: Random
) -> list[Example]:
    """The encoder's time goes by length, so short posts teach it most for that time."""

    def some(examples: Sequence[Example], count: int, longest: int = 120) -> list[Example]:
        short = [each for each in examples if len(each.text) < longest]
        return rng.sample(short, min(count, len(short)))

    negative, neutral, positive = (
        [each for each in public.emotions if np.argmax(each.opinion) == n] for n in range(3)
    )
    examples = [
        *some(negative, 2600),
        *some(neutral, 1200),
        *some(positive, 1600),
        *some(public.rated("tweets"), 2800, longest=280),
        *some(public.rated("movies"), 900),
        *some(public.rated("amazon"), 300),
        *some(public.rated("nyt"), 300),
        *some(public.dynasent, 2400),
        *some(public.news, 400),
        *some(public.targets, 1800, longest=220),
        *some(public.judged, 9500, longest=200),
        *some(public.requests, 400),
        *some(public.topics, 900),
        *some(public.credits, 250),
        *public.fragments(500),
        *chat.written(),
        *chat.examples(4000),
        *some(station, 900),
    ]
    return rng.sample(examples, len(examples))


def students_pass(
    public: PublicSets, chat: Chat, taught: list[Example], station: list[Example], rng: Random
) -> list[Example]:
    def some(examples: Sequence[Example], count: int) -> list[Example]:
        return rng.sample(examples, min(count, len(examples)))

    reviews = public.rated("movies") + public.rated("amazon")
    made_up, written = chat.examples(20_000), chat.written()
    reactions = [each for each in made_up + written if each.kind == "reaction" and not each.targets]
    examples = [
        *some(taught, 90_000),
        *public.judged,
        *some(public.emotions, 14_000),
        *public.rated("tweets"),
        *some(reviews, 6000),
        *_joined(reviews, 800, rng),
        *some(public.rated("nyt"), 1500),
        *some(public.dynasent, 4000),
        *some(public.news, 1500),
        *public.targets * 2,
        *public.requests,
        *some(public.topics, 9000),
        *some(public.credits, 3000),
        *made_up,
        *(_with_credit(each, rng.choice(public.credits), rng) for each in some(reactions, 3000)),
        *(_with_aside(each, rng.choice(public.asides), rng) for each in chat.examples(4000)),
        *some(station, 14_000),
        *public.fragments(7000),
        *some(public.shop_talk, 7000),
        *chat.seeking(1000),
        *written,
        *chat.written(),
    ]
    rng.shuffle(examples)
    return [
        replace(each, text=each.text.lower())
        if rng.random() < 0.1 and each.text.isascii()
        else each
        for each in examples
    ]


def _with_aside(example: Example, aside: str, rng: Random) -> Example:
    """Real listeners say more than a rule does. That changes neither the kind nor a target."""
    kind = example.kind if example.kind in ("reaction", "request") else None
    return _beside(Example(example.text, targets=example.targets, kind=kind), aside, rng)


def _with_credit(reaction: Example, credit: Example, rng: Random) -> Example:
    """A reaction beside "Artist - Title" is an opinion of both."""
    targets = [(start, end, reaction.opinion) for start, end, _ in credit.targets]
    judged = Example(credit.text, reaction.opinion, targets, "reaction", "music")
    return _beside(judged, reaction.text, rng)


def _beside(example: Example, words: str, rng: Random) -> Example:
    """The example with some more words before or after it."""
    joint = rng.choice([". ", ", ", " "])
    if rng.random() < 0.5:
        return replace(example, text=example.text + joint + words)
    shift = len(words + joint)
    targets = [(start + shift, end + shift, answer) for start, end, answer in example.targets]
    return replace(example, text=words + joint + example.text, targets=targets)


def _joined(sentences: Sequence[Example], count: int, rng: Random) -> list[Example]:
    """Longer reviews, whose opinion is the balance of their sentences'."""
    examples = []
    for _ in range(count):
        chosen = rng.sample(sentences, rng.randint(2, 4))
        negative, _, positive = np.mean([each.opinion for each in chosen], axis=0)
        odds = heads.softmax(
            np.array([[5 * (negative - positive), 0.7, 5 * (positive - negative)]])
        )[0]
        examples.append(
            Example(" ".join(each.text for each in chosen), odds, subject=odds, kind="other")
        )
    return examples
