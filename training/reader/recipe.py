"""The stages that make the reader's teacher and classifier. Each saves its result in a folder."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import cast

import numpy as np

from overheard.ner.reader import heads
from overheard.ner.reader.classifier import Classifier, spellings
from overheard.ner.reader.teacher import Teacher
from overheard.ner.taggers import load_tagger
from overheard.ner.taggers.arrays import save_arrays
from overheard.ner.taggers.fast import FastModel
from overheard.text.tokens import tokenise_with_emoji
from training.corpus import Corpus
from training.on_air.days import Days
from training.reader import lessons, student, vectors
from training.reader.chat import Chat
from training.reader.examples import Example
from training.reader.public import PublicSets
from training.reader.teaching import train_teacher
from training.reader.word_model import fit_words, with_second_opinions

STAGES = ("draft", "words", "labels", "classifier", "teacher")

_ASKED_OF_TEACHER = 24_000
_POSTS_AT_ONCE = 8000
_PROSE = re.compile(
    r"\b(?:I|is|was|are|my|me|this|that|it|you|so|not|but|he|they|his|just|has|have)\b"
)

#: Added to the log odds of each opinion, so that a rare one is found about as often as a common
#: one. They were chosen on the development parts of the test sets.
_BALANCE = {"classifier": ((1.5, 0, 0.75), (1.25, 0, 0.65)), "teacher": ((0, 0, 0), (0, 0, 0))}


@dataclass
class Recipe:
    corpus: Corpus
    work: Path
    seed: int = 0

    def __post_init__(self) -> None:
        self.random, self.rng = Random(self.seed), np.random.default_rng(self.seed)
        self.public, self.chat = (
            PublicSets(self.corpus, self.random),
            Chat(self.corpus, self.random),
        )

    def draft(self) -> None:
        """Adapt the encoder to the public sets, and then also to made-up chat."""
        public, chat, teacher = self.public, self.chat, Teacher(self.rng)
        real = [
            *self._emotions(3300, 2200, 3000),
            *public.rated("tweets"),
            *self._some(public.rated("movies"), 1500),
            *self._some(public.rated("amazon"), 700),
            *self._some(public.rated("nyt"), 500),
            *self._some(public.dynasent, 3500),
            *self._some(public.news, 900),
            *self._some(public.targets, 3000, longest=220),
            *self._some(public.requests, 600),
        ]
        self._teach(teacher, real, lambda done: 8e-4 * (1 - 0.3 * done))
        mixed = [
            *self._some(real, 10_000, longest=160),
            *chat.examples(12_000),
            *chat.written(),
            *chat.written(),
            *self._some(public.topics, 1400),
            *self._some(public.credits, 400),
        ]
        self._teach(teacher, mixed, lambda done: 6e-4 * min(1, 1.3 * (1 - done)))
        save_arrays(self.work / "draft.npz", teacher.to_arrays())

    def words(self) -> None:
        """Have the draft read each word alone: the common ones, and those of the training posts."""
        spelt = {folded: word.spelling for folded, word in vectors.common_words().items()}
        examples = [*self.chat.examples(15_000), *self.chat.written(), *self.public.emotions]
        texts = [each.text for each in [*examples, *self.public.rated("tweets")]]
        tokens = tokenise_with_emoji(texts + [text for _, text in self._unlabelled()])
        counts: Counter[str] = Counter()
        for words, count in zip(spellings(tokens), np.bincount(tokens.form).tolist(), strict=True):
            counts.update(dict.fromkeys(words, count))
        for word, count in counts.items():
            if word[0] == ":" and word[1:].isalnum():
                spelt[word] = f"{word}_of:"  # a shortcode with just that word in it
            elif count >= 4:
                spelt.setdefault(word, "http://a" if word == "://" else word)
        states = vectors.word_states(self._draft, list(spelt.values()))
        words = np.array("\0".join(spelt))
        save_arrays(self.work / "words.npz", {"words": words, "states": states})

    def labels(self) -> None:
        """Have the draft score real posts that have no labels."""
        posts = self.random.sample(self._unlabelled(), _ASKED_OF_TEACHER)
        scores = self._draft.scores(tokenise_with_emoji([text for _, text in posts]))
        save_arrays(self.work / "labels.npz", {"posts": np.array(posts), "scores": scores})

    def classifier(self) -> None:
        """Train the small network on the public sets, made-up posts and both teachers' labels."""
        saved, common = np.load(self.work / "words.npz"), vectors.common_words()
        words, states = str(saved["words"]).split("\0"), saved["states"]
        head = self._draft.head.weight.detach().numpy()
        model = Classifier.blank(words, vectors.word_vectors(words, states, head), self.rng)
        swaps = student.translations(model, common, states[: len(common)], self.rng)
        taught, chunks = self._taught(), []
        for _ in range(3):
            examples = lessons.one_pass(self.public, self.chat, taught, self._on_air, self.random)
            chunks += [
                student.Chunk.of(examples[start : start + _POSTS_AT_ONCE], model, self._tagger)
                for start in range(0, len(examples), _POSTS_AT_ONCE)
            ]
        student.train(model, chunks * 2, swaps, self.rng)
        model.weights["tags_bias"][0] += _balance("classifier")
        save_arrays(self.work / "classifier.npz", model.to_arrays())

    def teacher(self) -> None:
        """Finish the draft on mostly real posts."""
        public, teacher = self.public, self._draft
        examples = [
            *self._emotions(3000, 1500, 2200),
            *self._some(public.rated("tweets"), 2500, longest=280),
            *self._some(public.rated("movies"), 800),
            *self._some(public.rated("nyt"), 500),
            *self._some(public.dynasent, 2500),
            *self._some(public.targets, 1200, longest=160),
            *self._some(public.requests, 150),
            *public.fragments(700),
            *self.chat.written(),
            *self.chat.examples(1500),
            *self._some(self._on_air, 1200),
        ]
        self._teach(teacher, examples, lambda done: 4e-4 * (1 - done))
        arrays = teacher.to_arrays()
        arrays["head.bias"] += _balance("teacher")
        save_arrays(self.work / "teacher.npz", arrays)

    def _taught(self) -> list[Example]:
        """What the draft says of real posts, blended for English with what the word model says."""
        public, saved = self.public, np.load(self.work / "labels.npz")
        taught = lessons.teachers_labels(saved["posts"].tolist(), saved["scores"], self._tagger)
        foreign, seen = set(self.corpus.foreign_titles), {each.text for each in taught}
        talk = [
            text
            for text in self._talk
            if text not in seen and len(text) < 260 and _PROSE.search(text)
        ]
        more = lessons.unjudged(self.random.sample(talk, min(20_000, len(talk))), self._tagger)
        words = fit_words(
            self.random.sample(public.emotions, 20_000), public.targets + self.chat.written()
        )
        english = [
            each
            for each in taught + more
            if each.text not in foreign and not public.is_tested(each.text)
        ]
        return [each for each in taught if each.text in foreign] + with_second_opinions(
            english, words
        )

    def _unlabelled(self) -> list[tuple[str, str]]:
        """Short real posts of one line, each after the name of its set."""
        corpus, off_topic = self.corpus, self.corpus.off_topic("tagger")
        sets = [
            ("music", [text for text in self._talk if _PROSE.search(text)], 15_000, 150),
            ("music", [text for text in self._talk if not _PROSE.search(text)], 5000, 100),
            ("tweets", [post.text for post in corpus.tweets + corpus.unmusical], 9000, 170),
            ("foreign", corpus.foreign_titles, 7500, 120),
            ("videos", corpus.video_comments, 1400, 160),
            ("titles", [text for text, forum in off_topic if " " not in forum], 4000, 100),
            ("comments", [text for text, forum in off_topic if " " in forum], 7000, 70),
        ]
        posts = []
        for name, texts, count, longest in sets:
            short = [text.replace("\n", " ") for text in texts if 2 < len(text) < longest]
            posts += [(name, text) for text in self.random.sample(short, min(count, len(short)))]
        return posts

    def _teach(
        self, teacher: Teacher, examples: list[Example], rate: Callable[[float], float]
    ) -> None:
        train_teacher(teacher, self.random.sample(examples, len(examples)), rate, self.rng)

    def _emotions(self, *counts: int) -> list[Example]:
        """So many negative, neutral and positive comments."""
        return [
            example
            for opinion, count in enumerate(counts)
            for example in self._some(
                [each for each in self.public.emotions if np.argmax(each.opinion) == opinion], count
            )
        ]

    def _some(self, examples: Sequence[Example], count: int, longest: int = 110) -> list[Example]:
        """The encoder's time goes by length, so short posts teach it most for that time."""
        short = [each for each in examples if len(each.text) < longest]
        return self.random.sample(short, min(count, len(short)))

    @cached_property
    def _talk(self) -> list[str]:
        return [text for text in self.corpus.unlabelled if text not in self.corpus.credits]

    @cached_property
    def _on_air(self) -> list[Example]:
        days = Days(self.corpus, self.random)
        days.add_made_up()
        return lessons.on_air((post.text, post.kind) for post in days.posts)

    @cached_property
    def _draft(self) -> Teacher:
        return Teacher.from_arrays(dict(np.load(self.work / "draft.npz")))

    @property
    def _tagger(self) -> FastModel:
        return cast("FastModel", load_tagger("fast").model)


def _balance(model: str) -> np.ndarray:
    change = np.zeros(heads.SCORES, np.float32)
    change[heads.OPINION], change[heads.SUBJECT] = _BALANCE[model]
    return change
