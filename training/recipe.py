"""The stages that make the shipped taggers. Each saves what it made in a work folder.

No stage before ``ship`` sees MusicRecoNER, so their results can serve all four of its folds.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, cast

import numpy as np
import orjson

from overheard.ner.taggers.augment import names_in, retyped, swapped
from overheard.ner.taggers.fast import FastModel
from overheard.ner.taggers.lexicon import Lexicon
from overheard.ner.taggers.network import WIDTH
from overheard.ner.taggers.tagger import read_tagger, save_tagger, text_hashes
from overheard.ner.taggers.training import rehearsal
from overheard.progress import report
from overheard.records import Mention
from overheard.sources.labelled import LabelledPost
from training.corpus import Corpus
from training.made_up import MadeUp

if TYPE_CHECKING:
    from overheard.ner.taggers.neural import NeuralModel

Posts = list[LabelledPost]

# By kind: passes, the learning rate, and the made-up posts in each pass that keep other styles alive.
_FINISH = {"fast": (3, 0.0007, 2000), "neural": (2, 0.0005, 600)}

_TO_LABEL = 64_000
_TALKATIVE = frozenset(
    {"classicalmusic", "ifyoulikeblank", "WhereDoIStart", "Music", "LetsTalkMusic", "hiphopheads"}
    | {"Jazz", "vinyl", "indie", "country", "blues", "Metal", "MusicNews", "progrockmusic", "punk"}
)


@dataclass
class Recipe:
    corpus: Corpus
    work: Path
    seed: int = 0

    def __post_init__(self) -> None:
        self.random, self.rng = Random(self.seed), np.random.default_rng(self.seed)

    def teacher(self) -> None:
        """Train a first adapter on the labelled sets and made-up posts."""
        from overheard.ner.taggers.neural import ENCODER, NeuralModel

        corpus = self.corpus
        plain_credits = [post for post in corpus.credits.values() if _is_bare_credit(post)]
        posts = self._shuffled(
            corpus.reddit,
            self._retyped(corpus.reddit),
            self._retyped(self._made_up.posts(7000)),
            self._retyped(self.random.sample(corpus.other_sets, 3000), lower=0.2),
            self._retyped(self.random.sample(plain_credits, 1500), lower=0.5),
        )
        posts += self._shuffled(
            corpus.reddit, corpus.reddit, self._retyped(self._made_up.posts(1000))
        )
        model = NeuralModel(ENCODER, self._lexicon([]), self.rng)
        model.learn(posts, self.rng)
        save_tagger(self.work / "teacher", "neural", model, self._taught)

    def label(self) -> None:
        """Have the teacher label real posts, all those of the most talkative subreddits first."""
        unlabelled, credits = self.corpus.unlabelled, self.corpus.credits
        texts = self.random.sample(list(unlabelled), len(unlabelled))
        texts.sort(key=lambda text: unlabelled[text] not in _TALKATIVE)
        texts = [text for text in texts if text not in credits or self.random.random() < 0.2]
        teacher = read_tagger(self.work / "teacher")
        draft = self.work / "label.part"
        with draft.open("wb") as out:
            for start in range(0, _TO_LABEL, 4000):
                report("Labelling", start, _TO_LABEL)
                chunk = texts[start : start + 4000]
                for text, mentions in zip(chunk, teacher.tag(chunk), strict=True):
                    row = {"text": text, "entities": list(map(asdict, mentions))}
                    out.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
        draft.replace(self.work / "label")

    def neural(self) -> None:
        """Train the teacher further on its own surest labels, for posts that are now retyped.

        It labelled them with capitals and punctuation to go by, and learns to do without.
        """
        model = cast("NeuralModel", read_tagger(self.work / "teacher").model)
        model.lexicon = self._lexicon(self._labelled)
        talk = [post for post in self._labelled if post.text not in self.corpus.credits]
        sure = [
            post
            for post in talk
            if post.mentions and len(post.text) < 200 and min(m.score for m in post.mentions) > 0.8
        ]
        posts = self._shuffled(
            self._retyped(self.random.sample(sure, 9000), lower=0.85),
            self._retyped(self._made_up.posts(5000)),
            self._retyped(self.random.sample(self.corpus.other_sets, 2000), lower=0.3),
            self.corpus.reddit,
            self._retyped(self.corpus.reddit, lower=0.8),
        )
        model.learn(posts, self.rng, 0.0006)
        save_tagger(self.work / "neural", "neural", model, self._taught)

    def fast(self, passes: int = 10) -> None:
        """Train the fast model on all that the teacher learnt from, and all that it labelled."""
        corpus, labelled = self.corpus, self._labelled
        seen = {post.text for post in labelled}
        credits = [p for p in corpus.credits.values() if p.text not in seen and _is_bare_credit(p)]
        named = [post for post in labelled if post.mentions]
        names = names_in([*labelled, *credits])
        model = FastModel.blank(self.rng)
        model.add_words(*_word_vectors())
        model.study([*labelled, *corpus.reddit, *corpus.other_sets, *self._made_up.posts(50_000)])
        model.lexicon = self._lexicon(labelled)
        posts = []
        for _ in range(passes):
            posts += self._shuffled(
                self._retyped(labelled, lower=0.25),
                self._retyped([swapped(p, names, self.random) for p in self._some(named, 8000)]),
                self._retyped(self._some(credits, 3000), lower=0.5),
                self._retyped(self._made_up.posts(25_000)),
                self._retyped(corpus.other_sets, lower=0.2),
                self._retyped(corpus.reddit * 2),
                corpus.reddit,
            )
        model.learn(posts, self.rng)
        save_tagger(self.work / "fast", "fast", model, self._taught)

    def finish(self, kind: str, fold: int) -> Path:
        """End on the labelled posts: all of Reddit's and the training part of one fold."""
        base = read_tagger(self.work / kind)
        model = cast("FastModel | NeuralModel", base.model)
        requests = self.corpus.musicreconer(fold, "train")
        new = [*requests, *self.corpus.reddit_held_out]
        model.study(new)
        passes, rate, reminders = _FINISH[kind]
        posts = []
        for _ in range(passes):
            posts += self._shuffled(
                rehearsal(requests, 2, self.random),
                rehearsal([*self.corpus.reddit, *self.corpus.reddit_held_out], 1, self.random),
                self._retyped(self._made_up.posts(reminders)),
            )
        model.learn(posts, self.rng, rate)
        folder = self.work / f"{kind}-fold{fold}"
        save_tagger(folder, kind, model, np.r_[base.taught, text_hashes([p.text for p in new])])
        return folder

    def thesis(self, fold: int | None = None) -> Path:
        """The SVM with its author's gazetteers, on the Reddit posts or on one fold alone."""
        from overheard.ner.taggers.thesis import ThesisModel, read_gazetteers

        corpus = self.corpus
        reddit = [*corpus.reddit, *corpus.reddit_held_out]
        posts = corpus.musicreconer(fold, "train") if fold else reddit
        model = ThesisModel.fit(posts, read_gazetteers(corpus.folder / "porcaro-gazetteers"))
        folder = self.work / (f"thesis-fold{fold}" if fold else "thesis")
        save_tagger(folder, "thesis", model, text_hashes([post.text for post in posts]))
        return folder

    @cached_property
    def _labelled(self) -> Posts:
        rows = map(orjson.loads, (self.work / "label").read_bytes().splitlines())
        return [
            LabelledPost(row["text"], tuple(Mention(**span) for span in row["entities"]))
            for row in rows
        ]

    def _some(self, posts: Posts, count: int) -> Posts:
        return self.random.sample(posts, count)

    @cached_property
    def _made_up(self) -> MadeUp:
        return MadeUp(self.corpus, self.random)

    @cached_property
    def _taught(self) -> np.ndarray:
        return text_hashes([post.text for post in (*self.corpus.reddit, *self.corpus.other_sets)])

    def _lexicon(self, labelled: Posts) -> Lexicon:
        """Count the names in all the data. The teacher's labels replace those made by rule."""
        corpus = self.corpus
        posts = corpus.credits | {post.text: post for post in labelled}
        return Lexicon().extended(
            [*posts.values(), *corpus.reddit, *corpus.other_sets, *self._made_up.known_names()],
            background=[text for text in corpus.unlabelled if text not in posts],
        )

    def _retyped(self, posts: Sequence[LabelledPost], lower: float = 0.35) -> Posts:
        return [retyped(post, self.random, lower) for post in posts]

    def _shuffled(self, *sets: Sequence[LabelledPost]) -> Posts:
        posts = [post for each in sets for post in each]
        self.random.shuffle(posts)
        return posts


def _word_vectors() -> tuple[list[str], np.ndarray]:
    """The main components of the encoder's embeddings, for the whole words in its vocabulary."""
    from overheard.ner.taggers.neural import ENCODER, NeuralModel

    blank = NeuralModel(ENCODER, Lexicon(), np.random.default_rng(0))
    table = blank.encoder.get_input_embeddings().weight.float().numpy()
    # Its commonest pieces come first, so a word takes the vector of its usual case.
    rows: dict[str, int] = {}
    for piece, row in sorted(blank.tokenizer.get_vocab().items(), key=lambda item: item[1]):
        if piece.startswith("Ġ") and piece[1:].isalpha() and piece[1:].isascii():
            rows.setdefault(piece[1:].lower(), row)
    vectors = table[list(rows.values())]
    vectors -= vectors.mean(0)
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -WIDTH:]
    return list(rows), vectors * np.float32(0.2 / vectors.std())


def _is_bare_credit(post: LabelledPost) -> bool:
    """Whether the rule's two spans are all that the post names."""
    artist, title = post.mentions
    alone = not any(sign in artist.text for sign in ("&", ",", " and ", "/"))
    return alone and post.text == f"{artist.text} - {title.text}" and title.text[-1].isalnum()
