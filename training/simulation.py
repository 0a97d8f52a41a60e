"""Collections in which the musicians are known, to fit the name decision on.

Posts with a place for a name are filled from a cast of musicians and of other subjects, and mixed
with real posts about anything else. Collections differ in size, language, typing and list.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from random import Random
from typing import Literal, NamedTuple

import polars as pl

from overheard.catalogue.builtin import built_in
from overheard.catalogue.wording import proper_words
from overheard.ner.taggers.augment import Parts, hashtagged, mistyped, parts_of, post_of, retyped
from overheard.sources.labelled import LabelledPost
from overheard.text.everyday import everyday_words
from overheard.text.frequency import vocabulary

#: In a post to be filled, "Contributor" marks the place for a name, and "Work" for a title.
_NAME, _TITLE = "Contributor", "Work"
_WORD = re.compile(r"[^\W_]+")


class Language(NamedTuple):
    """Posts in one language: on music, on some person, and on anything, with no place to fill."""

    code: str
    music: list[Parts]
    chatter: list[Parts]
    others: list[str]


class Collection(NamedTuple):
    posts: list[LabelledPost]  # whose mentions are the musicians
    listed: list[str]


@dataclass
class Subject:
    name: str
    kind: Literal["musician", "person", "title", "event"]
    on_music: float  # the share of their posts that speak of music
    short: str = ""
    shortened: float = 0  # the share of their mentions that are by that short name
    tagged: float = 0.04  # and the share that are hashtags
    posts: int = 0


class Simulation:
    def __init__(
        self, language: Language, musicians: list[str], people: list[str], random: Random
    ) -> None:
        self._language, self._musicians, self._people = language, musicians, people
        self._random = random

    def collection(self, size: int, per_act: int, on_music: float) -> Collection:
        """About ``size`` posts, with ``per_act`` for each musician and that share ``on_music``."""
        draw, pick = self._random, self._random.choice
        on_musicians = max(2, int(size * pick([0.15, 0.3, 0.5, 0.8, 0.95])))
        self._words_weight = pick([1, 1, 8]) if size > 200 else pick([1, 10, 30])
        self._acts = [self._act(on_music) for _ in range(max(2, on_musicians // per_act))]
        others = [self._other() for _ in range(max(1, len(self._acts) // 2))]
        names = [act.name for act in self._acts]
        listed = self._list(names)

        subjects = [self._popular(self._acts) for _ in range(on_musicians)]
        subjects += [self._popular(others) for _ in range((size - on_musicians) // 4 + size // 12)]
        plain = draw.choices(self._language.others, k=size - on_musicians)
        # Names that are also words are the hard cases, so their other uses are sought out.
        parts = [word for name in names[: 1 + size // 20] if " " in name for word in name.split()]
        for name in [*names, *parts, *draw.sample(listed, min(len(listed), size // 2))]:
            held = self._holding.get(name.lower().removeprefix("the ").lstrip("+"), [])
            if draw.random() < 0.4:  # "The Queen", "Air France"
                held = [text for text in held if name in text and not text.istitle()] * 2
            often = pick([3, per_act // 2, per_act * 2, size // 100]) * (name in names)
            wanted = pick([0, 1, 1, 2, 3, often, often])
            plain += draw.sample(held, min(len(held) // 2, wanted))
        posts = [*map(self._about, subjects), *(LabelledPost(text, ()) for text in plain)]
        for _ in range(pick([0, 1, 3]) if size > 1500 else 0):
            posts = self._with_jargon(posts)
        lower = pick([0, 0, 0.1, 0.3, 0.5, 1])
        return Collection([retyped(post, draw, lower) if lower else post for post in posts], listed)

    def _with_jargon(self, posts: list[LabelledPost]) -> list[LabelledPost]:
        """A forum's own word, such as "EDIT:" or "[FRESH]", is frequent and yet nobody's name."""
        draw = self._random
        word = draw.choice([self._word(3.8), self._word(4.5), self._coined()[:4]])
        form = draw.choice(["{}: ", "[{}] "]).format(word)
        form, share = draw.choice([form.upper(), form.title()]), draw.choice([0.02, 0.05, 0.1])
        return [
            post_of([(form, None), *parts_of(post)]) if draw.random() < share else post
            for post in posts
        ]

    def _act(self, on_music: float) -> Subject:
        draw, pick, words = self._random, self._random.choice, self._words_weight
        kinds = {
            lambda: pick(self._famous): 40,
            lambda: pick(self._musicians): 30,
            lambda: f"{pick(self._people).split()[0]} {self._coined()}": 6,
            self._coined: 8,
            lambda: self._styled(self._word(3.3)): 8 * words,
            lambda: self._styled(self._word(4.8)): 2 * words,
            lambda: pick(self._proper).capitalize(): 2 * words,
            lambda: self._phrase().title(): 3 * words,
            lambda: pick(["", "+", "The "]) + str(draw.randrange(10, 100)): 0.3 * words,
            lambda: pick(["", "The "]) + str(draw.randrange(1960, 2015)): 0.2 * words,
            lambda: "!!!": 0.1 * words,
        }
        name = draw.choices(list(kinds), list(kinds.values()))[0]()
        on_music *= draw.uniform(0.6, 1.6)
        return Subject(name, "musician", on_music, *self._short(name), pick([0, 0.02, 0.05, 0.25]))

    def _other(self) -> Subject:
        """Someone who is no musician, a title that is talked of as one is, or an event."""
        pick, kind = self._random.choice, self._random.random()
        if kind < 0.6:
            name = pick(self._people)
            return Subject(name, "person", 0.02, *self._short(name))
        if kind < 0.9:
            return Subject(pick(self._titles), "title", 0.9)
        return Subject(pick([self._coined(), pick(self._titles)]), "event", 0.8, tagged=0.95)

    def _short(self, name: str) -> tuple[str, float]:
        words, draw = name.split(), self._random
        names = self._aliases.get(name, []) * 2 + words * (len(words) == 2 and words[0] != "The")
        if not names or draw.random() > 0.45:
            return "", 0
        return draw.choice(names), draw.random() * 0.6

    def _list(self, names: list[str]) -> list[str]:
        """None, the acts of a festival, or thousands of names of which few are ever meant."""
        draw = self._random
        kind = draw.choices(["none", "short", "long"], [4, 3 + self._words_weight / 2, 2])[0]
        if kind == "none":
            return []
        listed = [name for name in names if draw.random() < (0.95 if kind == "short" else 0.7)]
        unused = 8 + len(names) // 2 if kind == "short" else draw.choice([2000, 10_000])
        return listed + [self._act(0).name for _ in range(unused)]

    def _about(self, subject: Subject) -> LabelledPost:
        """A post with the subject in one of its places, and others in the rest."""
        draw, language = self._random, self._language
        # A name that is also a word is seldom used bare until the talk has made plain whose it is.
        spelt = subject.name.lower().split()
        is_new_word = subject.posts < 8 and all(map(self._is_common, spelt))
        is_on_music = draw.random() < max(subject.on_music, 0.93 * is_new_word)
        subject.posts += 1
        is_title = subject.kind == "title" and is_on_music and subject.posts % 2 == 1
        on_music = self._with_titles if is_title else language.music
        parts = list(draw.choice(on_music if is_on_music else language.chatter))
        own = draw.choice([at for at, (_, label) in enumerate(parts) if label == _NAME])
        for at, (words, label) in enumerate(parts):
            if label == _TITLE:
                namesake = draw.choice(self._acts).name
                is_alike = " " not in namesake and namesake.lower() in self._holding
                title = self._title_with(namesake) if is_alike and draw.random() < 0.3 else words
                parts[at] = subject.name if is_title else title, None
            elif at == own and not is_title:
                is_musician = subject.kind == "musician"
                parts[at] = self._written(subject, words), _NAME if is_musician else None
            elif label and is_on_music:
                parts[at] = self._written(self._popular(self._acts), words), _NAME
            elif label:
                parts[at] = draw.choice(self._people), None
        return post_of(parts)

    def _title_with(self, word: str) -> str:
        """As "Air" and "Dancing Queen" hold the names of bands."""
        other = self._word(4).title()
        return self._random.choice([word, f"{other} {word}", f"{word} {other}"])

    def _is_common(self, word: str) -> bool:
        return word in everyday_words(self._language.code) or word in proper_words()

    def _written(self, subject: Subject, instead_of: str) -> str:
        draw = self._random
        name = subject.short if draw.random() < subject.shortened else subject.name
        if draw.random() < subject.tagged:
            tag = hashtagged(name) or name
            handle = f"@{tag.lower()}{draw.choice(['', '', 'music', 'official'])}"
            return draw.choices([f"#{tag}", f"#{tag.lower()}", handle], [3, 2, 1])[0]
        if draw.random() < 0.03:
            name = mistyped(name, draw)
        if draw.random() < 0.2:
            name = name.removeprefix("The ")
        return name.lower() if instead_of.islower() else name

    def _popular(self, subjects: list[Subject]) -> Subject:
        """One subject is far more talked about than the next."""
        return subjects[int(len(subjects) * self._random.random() ** 2)]

    def _coined(self) -> str:
        first, second = (self._random.choice(self._people).split()[-1] for _ in range(2))
        return (first[: 1 + len(first) // 2] + second[len(second) // 2 :]).capitalize()

    def _word(self, least_zipf: float) -> str:
        words = self._words
        while True:
            word, zipf = self._random.choice(words)
            if zipf >= least_zipf and self._random.random() < (zipf - 3) / 2:
                return word

    def _styled(self, word: str) -> str:
        styles = [word.upper(), ".".join(word[:4].upper()) + ".", *[f"The {word.title()}"] * 3]
        styles += [word[:3].upper().replace("O", "Ø"), word.title().replace("i", "!")]
        return self._random.choice(styles) if self._random.random() < 0.2 else word.title()

    def _phrase(self) -> str:
        """Two words that people do write side by side, as "no doubt" and "take that" are."""
        return self._random.choice(self._pairs)

    @cached_property
    def _famous(self) -> list[str]:
        rows = built_in().rows.filter(pl.col("work").is_null())
        return [
            name
            for name, fame in rows["contributor", "fame"].rows()
            for _ in range(3 ** (fame - 1))
        ]

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        return dict(
            built_in().rows.filter(pl.col("work").is_null())["contributor", "aliases"].rows()
        )

    @cached_property
    def _words(self) -> list[tuple[str, float]]:
        rows = vocabulary(self._language.code).remove("is_name")
        return rows.filter(pl.col("phrase").str.contains("^[a-z]{1,9}$"), pl.col("zipf") >= 3.3)[
            "phrase", "zipf"
        ].rows()

    @cached_property
    def _pairs(self) -> list[str]:
        return [
            phrase
            for phrase, held in self._holding.items()
            if " " in phrase and 4 <= len(held) < 80
        ]

    @cached_property
    def _proper(self) -> list[str]:
        return sorted(proper_words())

    @cached_property
    def _with_titles(self) -> list[Parts]:
        return [parts for parts in self._language.music if _TITLE in dict(parts).values()]

    @cached_property
    def _titles(self) -> list[str]:
        titles = {
            words for parts in self._language.music for words, label in parts if label == _TITLE
        }
        return sorted(title for title in titles if 5 < len(title) < 25 and title[0].isupper())

    @cached_property
    def _holding(self) -> dict[str, list[str]]:
        """The posts that use each word or pair of words with no musician in mind."""
        nameless = [
            "".join(words if label != _NAME else "them" for words, label in parts)
            for parts in self._language.music
        ]
        holding = defaultdict(list)
        for text in [*self._language.others, *nameless]:
            words = _WORD.findall(text.lower())
            for phrase in dict.fromkeys([*words, *map(" ".join, pairwise(words))]):
                holding[phrase].append(text)
        return holding
