"""The public sets, as examples of opinion, kind and topic."""

import re
from dataclasses import dataclass
from functools import cached_property
from random import Random
from zlib import crc32

import numpy as np
import polars as pl

from overheard.ner.taggers.tagger import text_hashes
from training.corpus import MUSICAL, Corpus, part_of
from training.reader.examples import Example
from training.reader.labels import LABELS, labelled, whole_posts

_EMOTIONS = {
    "positive": "admiration approval excitement joy love gratitude pride optimism relief amusement",
    "neutral": "neutral curiosity confusion realization",
    "negative": "anger annoyance disappointment disapproval disgust sadness fear embarrassment",
}
# Feelings that are only half an opinion, and the share of each that counts as neutral.
_MILD = {
    "amusement": 0.45,
    "approval": 0.4,
    "optimism": 0.35,
    "gratitude": 0.2,
    "disapproval": 0.25,
    "fear": 0.3,
    "sadness": 0.2,
}
_ASKING = (
    r"(?i)\b(add|can (you|i|we)|could|how about|want|would like|i'd like|looking|need|more|some)\b"
)
_DEATH = re.compile(r"\b(rip|r\.i\.p|rest in|passed away|died|dies|condolences|your loss)\b", re.I)


@dataclass
class PublicSets:
    corpus: Corpus
    random: Random

    @cached_property
    def emotions(self) -> list[Example]:
        """GoEmotions' comments whose emotions agree."""
        names = self.corpus.lines("goemotions/labels.txt")
        meanings = {name: opinion for opinion, group in _EMOTIONS.items() for name in group.split()}
        examples = []
        for line in self.corpus.lines("goemotions/train.tsv"):
            text, numbers, id = line.split("\t")
            felt = [names[int(number)] for number in numbers.split(",")]
            opinions = {meanings.get(name) for name in felt}
            if (
                len(opinions) > 1
                or None in opinions
                or _DEATH.search(text)
                or id in self._labelled_ids
            ):
                continue
            mild = min(_MILD.get(name, 0.0) for name in felt)
            odds = [(1 - mild) * (each in opinions) for each in ("negative", "neutral", "positive")]
            odds[1] += mild
            text = re.sub(r"\[NAME]", lambda _: self.random.choice(self._people), text)
            examples.append(
                Example(
                    text.replace("[RELIGION]", "Christian"),
                    odds,
                    **(
                        _off_topic(text)
                        if part_of(f"comments {crc32(id.encode()) % 40}") == "tagger"
                        else {}
                    ),
                )
            )
        return examples

    @cached_property
    def _labelled_ids(self) -> set[str]:
        return set(pl.read_csv(LABELS)["id"])

    def rated(self, name: str) -> list[Example]:
        """One of VADER's sets, whose ratings run from -4 to 4."""
        [path] = (self.corpus.folder / "vader-tweets").glob(f"{name}.jsonl*")
        examples = []
        for text, score in pl.read_ndjson(path).select("text", "score").iter_rows():
            strength = float(np.clip((abs(score) - 0.3) / 0.9, 0, 1))
            odds = [strength * (score < 0), 1 - strength, strength * (score > 0)]
            is_review = name in ("movies", "amazon")
            examples.append(
                Example(text, odds, subject=odds if is_review else None, **_off_topic(text))
            )
        return examples

    @cached_property
    def dynasent(self) -> list[Example]:
        rows = pl.read_ndjson(sorted((self.corpus.folder / "dynasent").glob("*.jsonl")))
        return [Example(text, label, **_off_topic(text)) for text, label in rows.iter_rows()]

    @cached_property
    def news(self) -> list[Example]:
        rows = pl.read_ndjson(self.corpus.folder / "newsmtsc/train.jsonl.gz")
        return [
            Example(
                text,
                targets=sorted({(t["start"], t["end"], t["label"]) for t in targets}),
                topic="other",
                weight=0.6,
            )
            for text, targets in rows.iter_rows()
        ]

    @cached_property
    def targets(self) -> list[Example]:
        """The training split of ``labels.csv``."""
        examples = []
        for source, _, text, artist, opinion in labelled(self.corpus.folder, "train").iter_rows():
            if (start := text.find(artist)) >= 0:
                topic = "music" if source == "reddit" else None
                whole = opinion if source == "reddit" else None
                examples.append(
                    Example(text, whole, [(start, start + len(artist), opinion)], topic=topic)
                )
        return examples

    @cached_property
    def judged(self) -> list[Example]:
        """Real tweets and comments, with a language model's labels of the whole post."""
        corpus = self.corpus
        tweets = [post.text for post in corpus.tweets + corpus.unmusical]
        on_music = [*corpus.video_comments, *corpus.unlabelled]
        return [
            *(Example(text, odds, **_off_topic(text)) for text, odds, _ in whole_posts(tweets)),
            *(Example(t, odds, kind=kind, subject=odds) for t, odds, kind in whole_posts(on_music)),
        ]

    @cached_property
    def requests(self) -> list[Example]:
        """People asking for music. Half of CPCD's conversations are kept for testing."""
        turns = pl.read_ndjson(self.corpus.folder / "cpcd/turns.jsonl")
        asked = turns.filter(
            pl.col("dialog").str.contains("[89a-f]$"), pl.col("text").str.contains(_ASKING)
        )
        posts = self.corpus.musicreconer(1, "train")
        posts = posts + self.random.sample(self.corpus.commands, 500)
        texts = [*asked["text"].to_list() * 3, *(post.text for post in posts)]
        return [Example(text, kind="request", topic="music") for text in texts]

    @cached_property
    def topics(self) -> list[Example]:
        """As many posts from forums on music as from others."""
        corpus = self.corpus
        music = [
            text
            for text, channel in corpus.unlabelled.items()
            if part_of(channel) != "test" and text not in corpus.credits
        ]
        others = [text for text, _ in corpus.off_topic("tagger")]
        count = min(len(music), len(others))
        return [
            Example(text, topic=topic, weight=2)
            for topic, texts in (("music", music), ("other", others))
            for text in self.random.sample(texts, count)
        ]

    @cached_property
    def asides(self) -> list[str]:
        """Clauses of real posts on other subjects."""
        texts = [
            text for text, _ in self.corpus.off_topic("tagger")
        ] + self.corpus.foreign_titles * 3
        clauses = (each.strip() for text in texts for each in re.split(r"[.,!?:] ", text))
        return [
            each
            for each in clauses
            if 8 < len(each) < 60 and "[" not in each and not MUSICAL.search(each.lower())
        ]

    @cached_property
    def shop_talk(self) -> list[Example]:
        """Clauses of real posts on music that ask for nothing, though they speak of songs."""
        texts = [text for text in self.corpus.unlabelled if " - " not in text]
        asking = re.compile(rf"{_ASKING}|\?|like|similar|recommend|suggest|please|any|this|http")
        clauses = (
            each.strip()
            for text in texts
            if not asking.search(text) and not self.is_tested(text)
            for each in re.split(r"[.,!:] ", text)
        )
        return [
            Example(
                each.lower() if self.random.random() < 0.6 else each, kind=(0.15, 0, 0, 0.1, 0.75)
            )
            for each in clauses
            if 15 < len(each) < 90
        ]

    def fragments(self, count: int) -> list[Example]:
        """A few words of an aside, so that shortness alone makes no reaction or request."""
        examples = []
        for aside in self.random.sample(self.asides, count):
            words = aside.split()
            is_whole = len(words) > 3 and self.random.random() < 0.5
            start = self.random.randrange(len(words))
            text = aside if is_whole else " ".join(words[start : start + self.random.randint(1, 5)])
            text = text.lower() if self.random.random() < 0.5 else text
            kind = (0, 0, 0.7, 0, 0.3) if "?" in text else (0.1, 0, 0.02, 0.02, 0.86)
            examples.append(Example(text, kind=kind, topic="other"))
        return examples

    @cached_property
    def credits(self) -> list[Example]:
        """Posts that are only "Artist - Title" announce it, whatever its words."""
        return [
            Example(
                post.text,
                "neutral",
                [(m.start, m.end, "neutral") for m in post.mentions],
                "announcement",
                "music",
            )
            for post in self.corpus.credits.values()
            if len(post.text) - sum(len(m.text) for m in post.mentions) < 12
        ]

    def is_tested(self, text: str) -> bool:
        """Whether a post is in the test split of ``labels.csv``, or in a thread that is."""
        return text_hashes([text])[0] in self._tested

    @cached_property
    def _tested(self) -> set[int]:
        test = labelled(self.corpus.folder, "test")
        thread = pl.col("id").str.split("-").list.first()
        threads = test.filter(set="reddit").select(thread).to_series()
        posts = pl.read_ndjson(self.corpus.folder / "reddit-unlabelled/posts.jsonl.gz")
        texts = [*test["text"], *posts.filter(thread.is_in(threads.implode()))["text"]]
        return set(text_hashes(texts).tolist())

    @cached_property
    def _people(self) -> list[str]:
        people = pl.read_csv(self.corpus.folder / "wikidata-musicians/people.csv.gz")["name"]
        names = people.filter(people.str.contains(r"^[A-Z][a-z]+ [A-Z][a-z]+$")).sample(
            5000, seed=0
        )
        return [part for name in names for part in (name, *name.split())]


def _off_topic(text: str) -> dict:
    """The labels of a post from a set on other subjects. A short one could be said of music too."""
    if len(text.split()) < 5 or MUSICAL.search(text.lower()):
        return {}
    if len(text.split()) < 8:
        return {"topic": "other"}
    return {"topic": "other", "kind": None if "?" in text else "other"}
