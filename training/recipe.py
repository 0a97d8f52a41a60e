"""The stages that make the shipped taggers. Each saves what it made in a work folder.

No stage before the finish sees MusicRecoNER, so their results can serve all four of its folds.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import orjson

from overheard.hub import fetch_encoder
from overheard.ner.taggers import crf
from overheard.ner.taggers.augment import names_in, retyped, swapped
from overheard.ner.taggers.fast import FastModel
from overheard.ner.taggers.lexicon import Lexicon
from overheard.ner.taggers.network import WIDTH
from overheard.ner.taggers.tagger import Model, read_tagger, save_tagger, text_hashes
from overheard.ner.taggers.training import augmented
from overheard.progress import report
from overheard.records import Mention
from overheard.sources.labelled import LabelledPost
from overheard.text.tokens import tokenise
from training.corpus import MUSICAL, Corpus, part_of
from training.made_up import MadeUp

if TYPE_CHECKING:
    from overheard.ner.taggers.neural import NeuralModel

Posts = list[LabelledPost]

_ASKED_OF_TEACHER = 16_000
#: The whole way, a model passes over nearly all other people, but also over musicians in chat.
_OFF_TOPIC_SHARE = 0.45


@dataclass
class Recipe:
    corpus: Corpus
    work: Path
    seed: int = 0

    def __post_init__(self) -> None:
        self.random, self.rng = Random(self.seed), np.random.default_rng(self.seed)

    def draft(self) -> None:
        """Train a first fast model, and then again with its own labels in its lexicon."""
        model = self._blank_fast([])
        model.train_epoch(self._passes(3, [], [], made_up=15_000), self.rng)
        texts = list(self.corpus.unlabelled)
        guessed = list(map(LabelledPost, texts, map(tuple, model.tag(texts))))
        model.lexicon = self._lexicon(guessed)
        model.train_epoch(self._passes(1, [], [], made_up=15_000), self.rng, 0.001)
        save_tagger(self.work / "draft", "fast", model, self._trained_on)

    def teacher(self) -> None:
        """Adapt the encoder, ending on the real posts."""
        from overheard.ner.taggers.lora import LoraEncoder
        from overheard.ner.taggers.neural import ENCODER, NeuralModel

        posts = self._shuffled(
            self._retyped(self._real, lower=0.6),
            self._retyped(self._made_up.posts(3300)),
            self._retyped(self._some(self.corpus.other_sets, 1300), lower=0.2),
            self._retyped(self._some(self._bare_credits, 500), lower=0.5),
        )
        posts += self._shuffled(
            self._real, self._retyped(self.corpus.reddit), self._retyped(self._made_up.posts(1200))
        )
        model = NeuralModel(LoraEncoder(ENCODER, self.rng), self._fast_of("draft"))
        model.adapter.train_epoch(posts, model.fast.lexicon, self.rng, 0.001)
        save_tagger(self.work / "teacher", "neural", model, self._trained_on)

    def label(self) -> None:
        """Label every post: by the teacher where the draft is least sure, else by the draft."""
        teacher = cast("NeuralModel", read_tagger(self.work / "teacher").model)
        texts = list(self.corpus.unlabelled)
        found = teacher.fast.tag(texts)
        doubts = _doubts(teacher.fast, texts)
        # The rest of the posts are mostly "Artist - Title", of which there are plenty.
        doubts *= [0.4 if " - " in text else 1 for text in texts]
        hardest = np.argsort(-doubts, kind="stable")[:_ASKED_OF_TEACHER].tolist()
        for start in range(0, len(hardest), 2000):
            report("Labelling", start, len(hardest))
            rows = hardest[start : start + 2000]
            for row, mentions in zip(rows, teacher.tag([texts[row] for row in rows]), strict=True):
                found[row] = mentions
        asked = set(hardest)
        draft = self.work / "label.part"
        with draft.open("wb") as out:
            for row, (text, mentions) in enumerate(zip(texts, found, strict=True)):
                line = {"text": text, "entities": list(map(asdict, mentions)), "hard": row in asked}
                out.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
        draft.replace(self.work / "label")

    def student(self) -> None:
        """Train the fast model afresh, on the labelled sets and on all those labels."""
        rows = list(map(orjson.loads, (self.work / "label").read_bytes().splitlines()))
        hard, easy = ([_post(row) for row in rows if row["hard"] is each] for each in (True, False))
        model = self._blank_fast([*hard, *easy])
        model.train_epoch(self._passes(14, hard, easy, made_up=20_000), self.rng)
        save_tagger(self.work / "student", "fast", model, self._trained_on)

    def fast(self, fold: int) -> None:
        """Finish the student on all the real posts, with the training part of one fold."""
        model, requests = self._fast_of("student"), self.corpus.musicreconer(fold, "train")
        model.extend_lexicon([*requests, *self.corpus.reddit_held_out])
        posts = []
        for _ in range(4):
            posts += self._shuffled(
                augmented(requests, 2, self.random),
                augmented([*self._real, *self.corpus.reddit_held_out], 1, self.random),
                self._retyped(self._made_up.posts(3000)),
                # Posts about anything else, so that a capital alone does not make a name.
                self._retyped(self._made_up.posts(2000, {"decoy": 1}), lower=0.2),
                self._retyped(self.corpus.unmusical, lower=0.2),
            )
        model.train_epoch(posts, self.rng, 0.0006)
        self._save_finished("fast", fold, model)

    def neural(self, fold: int) -> None:
        """Finish the teacher likewise, and pair it with that fold's fast model."""
        corpus = self.corpus
        model = cast("NeuralModel", read_tagger(self.work / "teacher").model)
        model.fast = self._fast_of(f"fast-fold{fold}")
        requests = corpus.musicreconer(fold, "train")
        posts = self._shuffled(
            augmented(requests, 2, self.random),
            self._retyped([*corpus.reddit_held_out, *self._some(self._real, 500)]),
            self._retyped(self._made_up.posts(400)),
        )
        posts += self._shuffled(
            augmented(requests, 1, self.random),
            requests,
            corpus.reddit_held_out,
            self._some(corpus.reddit, 700),
            self._made_up.posts(300),
        )
        model.adapter.train_epoch(posts, model.fast.lexicon, self.rng, 0.0006)
        self._save_finished("neural", fold, model)

    def fast_off_topic(self, fold: int) -> None:
        """Teach the finished fast model what is not music, while it revises what is."""
        model, requests = self._fast_of(f"fast-fold{fold}"), self.corpus.musicreconer(fold, "train")
        texts = [
            text for text, channel in self.corpus.unlabelled.items() if part_of(channel) != "test"
        ]
        music = list(map(LabelledPost, texts, map(tuple, model.tag(texts))))
        others = self._unmusical(model, music)
        mistaken = [post for post, found in others if found]
        passed = [post for post, found in others if not found]
        model.lexicon = model.lexicon.extended([], [post.text for post, _ in others])
        talk = [post for post in music if " - " not in post.text]
        posts = []
        for _ in range(4):
            posts += self._shuffled(
                augmented(requests, 2, self.random),
                augmented([*self._real, *self.corpus.reddit_held_out], 1, self.random),
                self._retyped(self._made_up.posts(3000)),
                self._retyped(self._some(self.corpus.other_sets, 2000), lower=0.2),
                self._retyped(self._some(talk, 9000) + self._some(music, 4000)),
                self._retyped(self._some(mistaken, 7000) + self._some(passed, 3000), lower=0.15),
                self._retyped(self.corpus.unmusical, lower=0.2),
            )
        model.train_epoch(posts, self.rng, 0.0006)
        keep_part_of_change(model, self._fast_of(f"fast-fold{fold}"), _OFF_TOPIC_SHARE)
        self._save_finished("fast", fold, model, "fast_off_topic")

    def neural_off_topic(self, fold: int) -> None:
        """The same for the neural model, which is paired with the new fast one."""
        corpus, earlier = self.corpus, self._fast_of(f"fast-fold{fold}")
        model = cast("NeuralModel", read_tagger(self.work / f"neural-fold{fold}").model)
        model.fast = self._fast_of(f"fast_off_topic-fold{fold}")
        texts = list(corpus.unlabelled)[::3]
        music = list(map(LabelledPost, texts, map(tuple, earlier.tag(texts))))
        mistaken = [post for post, found in self._unmusical(earlier, music) if found]
        posts = self._shuffled(
            self._some(corpus.musicreconer(fold, "train"), 900),
            self._retyped(self._some(self._real, 900)),
            self._retyped(self._made_up.posts(200)),
            self._retyped(self._some(mistaken, 800), lower=0.15),
        )
        trained = [each for each in model.adapter.parameters() if each.requires_grad]
        before = [each.detach().clone() for each in trained]
        model.adapter.train_epoch(posts, model.fast.lexicon, self.rng, 0.0002)
        for old, new in zip(before, trained, strict=True):
            new.data = old + _OFF_TOPIC_SHARE * (new.data - old)
        model.least_doubt = 0.02  # the highest that costs no F1 on the development set
        self._save_finished("neural", fold, model, "neural_off_topic")

    def replay(self) -> None:
        """Write the made-up posts that are replayed when a user fine-tunes a model."""
        posts = self._retyped(self._made_up.posts(2500), lower=0.2)
        lines = "".join(f"{post.text.strip()}\n" for post in posts)
        (self.work / "replay").write_text(lines, encoding="utf-8")

    def thesis(self, fold: int | None = None) -> None:
        """The SVM with its author's gazetteers, on the Reddit posts or on one fold alone."""
        from overheard.ner.taggers.thesis import ThesisModel, read_gazetteers

        corpus = self.corpus
        reddit = [*corpus.reddit, *corpus.reddit_held_out]
        posts = corpus.musicreconer(fold, "train") if fold else reddit
        model = ThesisModel.fit(posts, read_gazetteers(corpus.folder / "porcaro-gazetteers"))
        folder = self.work / (f"thesis-fold{fold}" if fold else "thesis")
        save_tagger(folder, "thesis", model, text_hashes([post.text for post in posts]))

    def _save_finished(self, kind: str, fold: int, model: Model, stage: str = "") -> None:
        new = [*self.corpus.musicreconer(fold, "train"), *self.corpus.reddit_held_out]
        folder = self.work / f"{stage or kind}-fold{fold}"
        save_tagger(
            folder, kind, model, np.r_[self._trained_on, text_hashes([p.text for p in new])]
        )

    def _unmusical(self, model: FastModel, music: Posts) -> list[tuple[LabelledPost, bool]]:
        """Off-topic posts with no spans, and whether ``model`` finds any in each.

        A few do name a musician. So a post is left out if it speaks of music, or if the model
        finds a name in it that is commoner in the ``music`` posts.
        """
        texts = [
            text for text, _ in self.corpus.off_topic("tagger") if not MUSICAL.search(text.lower())
        ]
        found = model.tag(texts)
        here = Counter(mention.text.lower() for mentions in found for mention in mentions)
        there = Counter(
            m.text.lower() for post in music for m in post.mentions if m.label == "Contributor"
        )
        return [
            (LabelledPost(text, ()), bool(mentions))
            for text, mentions in zip(texts, found, strict=True)
            if all(there[m.text.lower()] <= here[m.text.lower()] for m in mentions)
        ]

    def _fast_of(self, stage: str) -> FastModel:
        return cast("FastModel", read_tagger(self.work / stage).model)

    def _blank_fast(self, labelled: Posts) -> FastModel:
        model = FastModel.blank(self.rng)
        model.add_words(*_word_vectors())
        model.extend_lexicon(
            [*labelled, *self._real, *self.corpus.other_sets, *self._made_up.posts(30_000)]
        )
        model.lexicon = self._lexicon(labelled)
        return model

    def _passes(self, count: int, hard: Posts, easy: Posts, made_up: int) -> Posts:
        """What a fast model learns from, typed afresh for each pass."""
        named = [post for post in (*self._real, *hard) if post.mentions]
        names = names_in([*named, *self._bare_credits])
        posts = []
        for _ in range(count):
            others = self._some(named, 8000)
            posts += self._shuffled(
                self._retyped(hard, lower=0.3),
                self._retyped(self._some(easy, 20_000), lower=0.4),
                self._retyped([swapped(post, names, self.random) for post in others]),
                self._retyped(self._some(self._bare_credits, 3000), lower=0.5),
                self._retyped(self._made_up.posts(made_up)),
                self._retyped(self.corpus.other_sets, lower=0.2),
                self._retyped(self._real * 2),
                self._real,
            )
        return posts

    @cached_property
    def _real(self) -> Posts:
        return [*self.corpus.reddit, *self.corpus.hard_posts]

    @cached_property
    def _bare_credits(self) -> Posts:
        return list(filter(_is_bare_credit, self.corpus.credits.values()))

    def _some(self, posts: Posts, count: int) -> Posts:
        return self.random.sample(posts, min(count, len(posts)))

    @cached_property
    def _made_up(self) -> MadeUp:
        return MadeUp(self.corpus, self.random)

    @cached_property
    def _trained_on(self) -> np.ndarray:
        return text_hashes([post.text for post in (*self._real, *self.corpus.other_sets)])

    def _lexicon(self, labelled: Posts) -> Lexicon:
        """Count the names in all the data. A model's labels replace those made by rule."""
        corpus = self.corpus
        posts = corpus.credits | {post.text: post for post in labelled}
        return Lexicon().extended(
            [*posts.values(), *self._real, *corpus.other_sets, *self._made_up.known_names()],
            background=[text for text in corpus.unlabelled if text not in posts],
        )

    def _retyped(self, posts: Sequence[LabelledPost], lower: float = 0.35) -> Posts:
        return [retyped(post, self.random, lower) for post in posts]

    def _shuffled(self, *sets: Sequence[LabelledPost]) -> Posts:
        posts = [post for each in sets for post in each]
        self.random.shuffle(posts)
        return posts


def keep_part_of_change(model: FastModel, earlier: FastModel, share: float) -> None:
    """Move weights back towards earlier ones, against forgetting (Wortsman et al. 2022)."""
    model.embeddings += (1 - share) * (earlier.embeddings - model.embeddings)
    for name, values in model.weights.items():
        values += (1 - share) * (earlier.weights[name] - values)


def _post(row: dict[str, Any]) -> LabelledPost:
    return LabelledPost(row["text"], tuple(Mention(**span) for span in row["entities"]))


def _doubts(model: FastModel, texts: Sequence[str]) -> np.ndarray:
    """For each text, the tags that the model can expect to get wrong, for its length."""
    tokens = tokenise(texts)
    scores = model.scores(tokens)
    wrong = np.bincount(tokens.post, crf.doubts(scores, tokens), len(texts))
    return np.minimum(wrong, 2) / (np.bincount(tokens.post, minlength=len(texts)) + 20)


def _word_vectors() -> tuple[list[str], np.ndarray]:
    """The main components of the encoder's embeddings, for the whole words in its vocabulary."""
    from overheard.ner.taggers.neural import ENCODER

    tokenizer, encoder = fetch_encoder(ENCODER, "the shipped weights")
    pieces = sorted(tokenizer.get_vocab().items())
    rows = {piece: row for piece, row in pieces if piece.isalnum() and piece.isascii()}
    vectors = encoder.get_input_embeddings().weight.detach().float().numpy()[list(rows.values())]
    vectors -= vectors.mean(0)
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -WIDTH:]
    return list(rows), vectors * np.float32(0.2 / vectors.std())


def _is_bare_credit(post: LabelledPost) -> bool:
    """Whether the rule's two spans are all that the post names."""
    artist, title = post.mentions
    alone = not any(sign in artist.text for sign in ("&", ",", " and ", "/"))
    return alone and post.text == f"{artist.text} - {title.text}" and title.text[-1].isalnum()
