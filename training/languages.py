"""The taggers' last stage, which teaches them chat, lower case and other languages."""

import re
from copy import deepcopy
from typing import TYPE_CHECKING, cast

import numpy as np

from overheard.ner.taggers.arrays import hashed
from overheard.ner.taggers.augment import parts_of, post_of, swapped
from overheard.ner.taggers.fast import FastModel
from overheard.ner.taggers.lexicon import Lexicon
from overheard.ner.taggers.tagger import read_tagger
from overheard.ner.taggers.training import augmented
from overheard.sources.labelled import LabelledPost
from training.corpus import part_of
from training.reader.chat import Chat
from training.reader.vectors import Word, common_words, nearest, word_states
from training.recipe import Posts, Recipe, keep_part_of_change

if TYPE_CHECKING:
    from overheard.ner.taggers.neural import NeuralModel

_PASSES = 5
_ON_MUSIC = re.compile(r"(?i)m[uú]si[ckq]| - |chanson|canci[oó]n|band|album|song|lied")
#: How common a word must be to get an embedding. Russian has none: no made-up post is in it.
_LEAST_SHARE = {"en": 1.2e-5, "ru": 1} | dict.fromkeys(["es", "de", "fr", "pt", "it", "nl"], 5e-6)


class FullRecipe(Recipe):
    def fast_languages(self, fold: int) -> None:
        """Teach the fast model chat in seven languages, while it revises what it knows."""
        corpus, chat = self.corpus, Chat(self.corpus, self.random)
        model = self._fast_of(f"fast_off_topic-fold{fold}")
        texts = [text for text, channel in corpus.unlabelled.items() if part_of(channel) != "test"]
        texts = self.random.sample(texts, min(70_000, len(texts)))
        music = list(map(LabelledPost, texts, map(tuple, model.tag(texts))))
        talk = [post for post in music if " - " not in post.text]
        others = self._unmusical(model, music)
        mistaken, passed = (
            [post for post, found in others if found is each] for each in (True, False)
        )

        words = _add_foreign_words(model, self.rng)
        tweets = [post.text for post in corpus.tweets]
        background = [*texts, *(post.text for post, _ in others), *corpus.foreign_titles, *tweets]
        names = [name for name in corpus.musicians if " " in name or name.lower() not in words]
        model.lexicon = _with_names(model.lexicon, names, background)
        nameless = [
            post.text for post in [*chat.tagged(30_000), *corpus.general] if not post.mentions
        ]
        model.lexicon = model.lexicon.extended([], corpus.foreign_titles * 2 + nameless)
        model.extend_lexicon(corpus.other_languages)

        # Real sentences about other people, with a musician put in their place.
        famous = chat.famous_names()
        foreign = self._foreign(model, {*corpus.musicians, *famous})
        of_people = [post for post in corpus.general if _names_only_people(post)]
        tweeted = [
            post
            for post in corpus.tweets
            if _names_only_people(post)
            and all(" " in m.text and "@" not in m.text for m in post.mentions)
        ]

        def starring(posts: Posts) -> Posts:
            return [swapped(post, {"Contributor": famous}, self.random) for post in posts]

        plain = corpus.unmusical + [post for post in corpus.tweets if not post.mentions]
        posts = []
        for _ in range(_PASSES):
            posts += self._shuffled(
                augmented(corpus.musicreconer(fold, "train"), 2, self.random),
                augmented([*self._real, *corpus.reddit_held_out], 2, self.random),
                self._retyped(self._made_up.posts(6000)),
                self._retyped(self._some(corpus.other_sets, 1000), lower=0.2),
                self._retyped(self._some(talk, 7000) + self._some(music, 3000)),
                self._retyped(self._some(mistaken, 1500) + self._some(passed, 2000), lower=0.15),
                self._retyped(self._some(plain, 2000) + self._some(foreign, 4000), lower=0.2),
                chat.tagged(20_000),
                self._retyped(list(map(_capitalised, corpus.other_languages))),
                self._retyped(list(map(_capitalised, starring(self._some(of_people, 1500)))), 0.25),
                self._retyped(starring(tweeted), lower=0.25),
            )
        earlier = deepcopy(model)
        model.train_epoch(posts, self.rng, 0.0007)
        keep_part_of_change(model, earlier, 0.95)
        self._save_finished("fast", fold, model, "fast_languages")

    def neural_languages(self, fold: int) -> None:
        """Pair the English encoder with that fast model, which alone reads other languages."""
        model = cast("NeuralModel", read_tagger(self.work / f"neural_off_topic-fold{fold}").model)
        model.fast, model.english_only = self._fast_of(f"fast_languages-fold{fold}"), True
        self._save_finished("neural", fold, model, "neural_languages")

    def _foreign(self, model: FastModel, musicians: set[str]) -> Posts:
        """Titles in other languages that neither speak of music nor name a musician."""
        texts = self.corpus.foreign_titles
        return [
            LabelledPost(text, ())
            for text, mentions in zip(texts, model.tag(texts), strict=True)
            if not _ON_MUSIC.search(text)
            and not any(m.label == "Contributor" and m.text in musicians for m in mentions)
        ]


def _add_foreign_words(model: FastModel, rng: np.random.Generator) -> dict[str, Word]:
    """Start each common word at the embeddings of the English ones most like it."""
    from overheard.ner.reader.teacher import Teacher

    words = {
        folded: word
        for folded, word in common_words().items()
        if word.share > _LEAST_SHARE.get(word.language, 2e-5)
    }
    folded = np.array(list(words))
    states = word_states(Teacher(rng), [word.spelling for word in words.values()])
    is_known = np.isin(hashed(words), model.vocabulary)
    is_english = is_known & [word.language == "en" and word.share > 2e-5 for word in words.values()]
    rows, cosines = nearest(states[~is_known], states[is_english], 4)
    weights = np.exp(20 * cosines)
    weights /= weights.sum(1, keepdims=True)
    vectors = (model.word_embeddings(folded[is_english])[rows] * weights[..., None]).sum(1)
    is_close = cosines.max(1) > 0.7
    model.add_words(folded[~is_known][is_close].tolist(), vectors[is_close])
    return words


def _with_names(lexicon: Lexicon, names: list[str], background: list[str]) -> Lexicon:
    """Add the names that it lacks, leaving the counts of the others as they are."""
    added = Lexicon().extended([post_of([(name, "Contributor")]) for name in names], background)
    keys, rows = np.unique(np.r_[lexicon.keys, added.keys], return_index=True)
    return Lexicon(keys, np.vstack([lexicon.counts, added.counts])[rows])


def _names_only_people(post: LabelledPost) -> bool:
    return {mention.label for mention in post.mentions} == {"Contributor"}


def _capitalised(post: LabelledPost) -> LabelledPost:
    """MultiCoNER is all in lower case."""
    (first, _), *rest = [
        (words.title() if label else words, label) for words, label in parts_of(post)
    ]
    return post_of([(first[:1].upper() + first[1:], None), *rest])
