"""The stages that make the reader's teacher and classifier. Each saves its result in a folder."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import cast

import numpy as np
import polars as pl

from overheard.ner.reader import heads
from overheard.ner.reader.classifier import Classifier, spellings
from overheard.ner.reader.reader import SHIPPED
from overheard.ner.reader.teacher import Teacher
from overheard.ner.taggers import load_tagger
from overheard.ner.taggers.arrays import save_arrays
from overheard.ner.taggers.fast import FastModel
from overheard.text.language import detect_languages
from overheard.text.tokens import tokenise_with_emoji
from training.corpus import Corpus
from training.on_air.days import Days
from training.reader import lessons, student, vectors
from training.reader.chat import Chat
from training.reader.examples import Example
from training.reader.public import PublicSets
from training.reader.teaching import train_teacher

STAGES = ("teacher", "words", "labels", "classifier")

_TEACHERS_PASSES, _STUDENTS_PASSES = 3, 14
_SPLICES = {"en": 12_000, "es": 10_000, "de": 10_000, "pt": 10_000, "fr": 8000, "it": 3000}
_POSTS_AT_ONCE = 8000
_PROSE = re.compile(
    r"\b(?:I|is|was|are|my|me|this|that|it|you|so|not|but|he|they|his|just|has|have)\b"
)

#: Added to the log odds of each opinion, so that a rare one is found about as often as a common
#: one. They were chosen on the development parts of the test sets. Few posts dislike their artist,
#: so there a false "negative" is made less likely.
_POST_BALANCE, _SUBJECT_BALANCE = (1.2, 0, 0.5), (0.8, 0, 0.6)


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

    def teacher(self) -> None:
        """Adapt the encoder to the public sets and made-up posts."""
        teacher, examples = Teacher(self.rng), []
        for _ in range(_TEACHERS_PASSES):
            examples += lessons.teachers_pass(self.public, self.chat, self._on_air, self.random)
        train_teacher(teacher, examples, self.rng)
        save_arrays(self.work / "teacher.npz", teacher.to_arrays())

    def words(self) -> None:
        """Have the teacher read each word alone: the common ones, and the training posts' own."""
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
        states = vectors.word_states(self._teacher, list(spelt.values()))
        words = np.array("\0".join(spelt))
        save_arrays(self.work / "words.npz", {"words": words, "states": states})

    def labels(self) -> None:
        """Have the teacher score posts that have no labels."""
        posts = self._unlabelled()
        scores = self._teacher.scores(tokenise_with_emoji([text for _, text in posts]))
        save_arrays(self.work / "labels.npz", {"posts": np.array(posts), "scores": scores})

    def classifier(self) -> None:
        """Train the small network on the labelled posts, and on those that the teacher scored."""
        saved, common = np.load(self.work / "words.npz"), vectors.common_words()
        words, states = str(saved["words"]).split("\0"), saved["states"]
        head = self._teacher.head.weight.detach().numpy()
        model = Classifier.blank(words, vectors.word_vectors(words, states, head), self.rng)
        swaps = student.translations(model, common, states[: len(common)], self.rng)
        labels, chunks = np.load(self.work / "labels.npz"), []
        taught = lessons.teachers_labels(labels["posts"].tolist(), labels["scores"], self._tagger)
        for _ in range(_STUDENTS_PASSES):
            examples = lessons.students_pass(
                self.public, self.chat, taught, self._on_air, self.random
            )
            chunks += [
                student.Chunk.of(examples[start : start + _POSTS_AT_ONCE], model, self._tagger)
                for start in range(0, len(examples), _POSTS_AT_ONCE)
            ]
        student.train(model, chunks, swaps, self.rng)
        save_arrays(self.work / "classifier.npz", model.to_arrays())

    def ship(self) -> None:
        """Put both models in the package, with their opinions' odds balanced."""
        for model, bias in ("classifier", "network.tags_bias"), ("teacher", "head.bias"):
            arrays = dict(np.load(self.work / f"{model}.npz"))
            arrays[bias][..., heads.OPINION] += _POST_BALANCE
            arrays[bias][..., heads.SUBJECT] += _SUBJECT_BALANCE
            save_arrays(SHIPPED / f"{model}.npz", arrays)

    def _unlabelled(self) -> list[tuple[str, str]]:
        """Short posts of one line, each after the name of its set. Most are real."""
        corpus, off_topic = self.corpus, self.corpus.off_topic("tagger")
        tweets = [post.text for post in corpus.tweets + corpus.unmusical]
        prose = [text for text in self._talk if _PROSE.search(text)]
        written = [each.text for each in self.chat.written()]
        by_language = pl.DataFrame({"text": written + corpus.foreign_titles}).group_by(
            detect_languages(tokenise_with_emoji(written + corpus.foreign_titles)),
            maintain_order=True,
        )
        splices = [
            text
            for (language,), rows in by_language
            if language in _SPLICES
            for text in lessons.spliced(rows["text"].to_list(), _SPLICES[language], self.random)
        ]
        sets = [
            ("music", prose, 30_000, 200),
            ("music", [text for text in self._talk if not _PROSE.search(text)], 8000, 100),
            ("tweets", tweets, 11_000, 200),
            ("foreign", corpus.foreign_titles, 9000, 150),
            ("videos", corpus.video_comments, 1400, 160),
            ("titles", [text for text, forum in off_topic if " " not in forum], 6000, 100),
            ("comments", [text for text, forum in off_topic if " " in forum], 18_000, 130),
            ("spliced", lessons.spliced(tweets, 14_000, self.random), 14_000, 160),
            ("spliced", splices, len(splices), 160),
        ]
        posts = []
        for name, texts, count, longest in sets:
            short = [text.replace("\n", " ") for text in texts if 2 < len(text) < longest]
            posts += [(name, text) for text in self.random.sample(short, min(count, len(short)))]
        return [(name, text) for name, text in posts if not self.public.is_tested(text)]

    @cached_property
    def _talk(self) -> list[str]:
        return [text for text in self.corpus.unlabelled if text not in self.corpus.credits]

    @cached_property
    def _on_air(self) -> list[Example]:
        days = Days(self.corpus, self.random)
        days.add_made_up()
        return lessons.on_air((post.text, post.kind) for post in days.posts)

    @cached_property
    def _teacher(self) -> Teacher:
        return Teacher.from_arrays(dict(np.load(self.work / "teacher.npz")))

    @property
    def _tagger(self) -> FastModel:
        return cast("FastModel", load_tagger("fast").model)
