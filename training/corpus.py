"""The public data that the shipped taggers learn from, under our two labels."""

import csv
import gzip
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Literal
from zlib import crc32

import orjson
import polars as pl

from overheard.ner.taggers.augment import post_of
from overheard.records import Mention
from overheard.sources.labelled import LabelledPost, read_labelled

Part = Literal["tagger", "decision", "test"]

_NAME = r"[^\W_](?:(?! - | by | vs| x | f(?:ea)?t)[^\"“()\[\]|:*>–—]){1,40}?"
_CREDIT = re.compile(
    rf"(?:[\d.)*> ]*[.)*>] ?)?(?:\[[^]]*\] ?)?(?P<artist>{_NAME})(?: f(?:ea)?t\.? .{{2,30}}?)?"
    rf" ?(?:-|--|–|—) [\"“']?(?P<title>{_NAME})[\"”']?(?: ?[(\[].*| f(?:ea)?t\.? .*)?",
    re.IGNORECASE,
)
MUSICAL = re.compile(r"\b(album|song|single|singer|band|composer|pianist|guitar|rapper|music)")


@dataclass(frozen=True)
class Corpus:
    """The data sets under one folder, each in a subfolder of its usual name."""

    folder: Path

    @cached_property
    def _reddit(self) -> list[tuple[LabelledPost, bool]]:
        path = self.folder / "reddit-entities/train.jsonl"
        threads = [_thread(orjson.loads(line)) for line in path.read_bytes().splitlines()]
        held_out = (crc32(thread.encode()) % 8 == 0 for thread in threads)
        return list(zip(read_labelled(path).posts, held_out, strict=True))

    @property
    def reddit(self) -> list[LabelledPost]:
        return [post for post, held_out in self._reddit if not held_out]

    @property
    def reddit_held_out(self) -> list[LabelledPost]:
        """An eighth of the training threads, for choosing settings. Only the last stage sees it."""
        return [post for post, held_out in self._reddit if held_out]

    def musicreconer(self, fold: int, part: str) -> list[LabelledPost]:
        return read_labelled(self.folder / f"musicreconer/fold{fold}/{part}.bio").posts

    @cached_property
    def hard_posts(self) -> list[LabelledPost]:
        """Posts of the unlabelled set, with the spans that ``hard_posts.txt`` gives them."""
        texts = {row["id"]: row["text"] for row in self._unlabelled_rows}
        posts = []
        for line in Path(__file__).with_name("hard_posts.txt").read_text("utf-8").splitlines():
            if not line.startswith("#"):
                post, *spans = line.split()
                mentions = (_mention(texts[post], span) for span in spans)
                posts.append(LabelledPost(texts[post], tuple(mentions)))
        return posts

    @cached_property
    def unlabelled(self) -> dict[str, str]:
        """Each distinct text that has no labels, with its subreddit."""
        hard = {post.text for post in self.hard_posts}
        rows = self._unlabelled_rows
        return {row["text"]: row["channel"] for row in rows if row["text"] not in hard}

    @cached_property
    def _unlabelled_rows(self) -> list[dict[str, str]]:
        """All but those that share a thread or a text with the labelled set."""
        labelled = [
            orjson.loads(line)
            for part in ("train", "dev")
            for line in (self.folder / f"reddit-entities/{part}.jsonl").read_bytes().splitlines()
        ]
        threads = set(map(_thread, labelled))
        texts = {row["text"].casefold() for row in labelled}
        with gzip.open(self.folder / "reddit-unlabelled/posts.jsonl.gz") as lines:
            return [
                row
                for row in map(orjson.loads, lines)
                if _thread(row) not in threads and row["text"].casefold() not in texts
            ]

    @cached_property
    def credits(self) -> dict[str, LabelledPost]:
        """Unlabelled posts that read "Artist - Title", labelled by that rule."""
        found = {}
        for text in self.unlabelled:
            match = _CREDIT.fullmatch(text)
            if match and all(map(_is_name_like, match.groups())):
                (a, b), (c, d) = match.span("artist"), match.span("title")
                parts = [text[:a], text[a:b], text[b:c], text[c:d], text[d:]]
                found[text] = post_of(
                    zip(parts, [None, "Contributor", None, "Work", None], strict=True)
                )
        return found

    @cached_property
    def other_sets(self) -> list[LabelledPost]:
        """What the general and voice-command sets say about music, and some of what they do not."""
        wikipedia = self._columns("multiconer2-en/train.bio", "multiconer2-en/dev.bio")
        musicians = self._columns("multiconer2-en/train.bio", "multiconer2-en/dev.bio", Artist="O")
        about_music = [
            post
            for post, certain in zip(wikipedia, musicians, strict=True)
            if certain.mentions or (post.mentions and MUSICAL.search(post.text))
        ]
        rng = Random(0)
        return [
            *about_music,
            *rng.sample([post for post in wikipedia if not post.mentions], 600),
            *rng.sample(self.unmusical, 1500),
            *self._columns(*(f"crossner-music/{part}.bio" for part in ("train", "dev", "test"))),
            *self.commands,
        ]

    @cached_property
    def musicians(self) -> list[str]:
        """The names of Wikidata's bands and musicians."""
        paths = ["wikidata-musicians/bands.csv.gz", "wikidata-musicians/people.csv.gz"]
        names = pl.concat(pl.read_csv(self.folder / path)["name"] for path in paths).drop_nulls()
        return names.filter(names.str.contains(r"^\w[\w .'&-]{2,35}$")).unique().sort().to_list()

    @cached_property
    def other_languages(self) -> list[LabelledPost]:
        """Sentences that name a band, a work or a known musician. An "Artist" may be an actor."""
        paths = self.folder.glob("multiconer2-other/*.bio*")
        names = sorted(str(path.relative_to(self.folder)) for path in paths)
        known = {name.lower() for name in self.musicians}
        pairs = zip(self._columns(*names), self._columns(*names, Artist="O"), strict=True)
        return [
            post
            for post, certain in pairs
            if certain.mentions or (post.mentions and all(m.text in known for m in post.mentions))
        ]

    @cached_property
    def unmusical(self) -> list[LabelledPost]:
        """Tweets and comments that name no person, group or work, which might be a musical one."""
        doubtful = dict.fromkeys(["person", "group", "creative-work"], "Work")
        tweets = self._columns("wnut17/train.bio", "wnut17/dev.bio", **doubtful)
        return [post for post in tweets if not post.mentions]

    @cached_property
    def tweets(self) -> list[LabelledPost]:
        """Real tweets on any subject. A person is a Contributor, and any other name a Work."""
        labels = {"PER": "Contributor", "ORG": "Work", "MISC": "Work", "LOC": "O"}
        sets = ["broad-twitter-corpus/train.bio.gz", "tweebank-ner/train.bio"]
        return self._columns(*sets, **labels)

    @cached_property
    def general(self) -> list[LabelledPost]:
        """German, Spanish and Dutch sentences on any subject, labelled as the tweets are."""
        labels = dict.fromkeys(["GRP", "CW", "CORP", "PROD"], "Work")
        sets = [f"multiconer1/{language}-train.bio.gz" for language in ("de", "es", "nl")]
        return self._columns(*sets, PER="Contributor", LOC="O", **labels)

    @cached_property
    def commands(self) -> list[LabelledPost]:
        """Spoken commands to play music."""
        return self._columns("snips-music/PlayMusic.train.bio")

    @cached_property
    def video_comments(self) -> list[str]:
        return pl.read_ndjson(self.folder / "youtube-spam/comments.jsonl")["text"].to_list()

    @cached_property
    def foreign_titles(self) -> list[str]:
        """Reddit titles from nine countries, which are seldom about music."""
        return pl.read_ndjson(self.folder / "reddit-languages/posts.jsonl.gz")["text"].to_list()

    def off_topic(self, *parts: Part) -> list[tuple[str, str]]:
        """The texts and subreddits of titles and comments that are not about music."""
        with gzip.open(self.folder / "reddit-offtopic/posts.jsonl.gz") as lines:
            titles = [(row["text"], row["channel"]) for row in map(orjson.loads, lines)]
        rows = (line.split("\t") for line in self.lines("goemotions/train.tsv"))
        # The comments have no subreddit, so they are dealt out as if they came from forty.
        comments = [(text, f"comments {crc32(id.encode()) % 40}") for text, _, id in rows]
        return [post for post in titles + comments if part_of(post[1]) in parts]

    def table(self, name: str) -> list[dict[str, str]]:
        with (self.folder / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def lines(self, name: str) -> list[str]:
        return (self.folder / name).read_text(encoding="utf-8").splitlines()

    def _columns(self, *names: str, **labels: str) -> list[LabelledPost]:
        posts = read_labelled(*(self.folder / name for name in names), labels=labels).posts
        return list(map(_respaced, posts))


def part_of(subreddit: str) -> Part:
    """Half of the subreddits teach the taggers, a quarter the name decision, a quarter nothing."""
    parts: tuple[Part, ...] = ("test", "decision", "tagger", "tagger")
    return parts[crc32(subreddit.encode()) % 4]


def _thread(row: dict[str, str]) -> str:
    return row["id"].partition("-")[0]


def _mention(text: str, span: str) -> Mention:
    start, end = map(int, span[1:].split("-"))
    return Mention(start, end, text[start:end], "Work" if span[0] == "W" else "Contributor")


def _is_name_like(words: str) -> bool:
    lower = sum(word.islower() for word in words.split())
    return len(words.split()) <= 7 and lower <= 2 and not words.endswith("?")


def _respaced(post: LabelledPost) -> LabelledPost:
    """Take out the spaces that joining tokens put around punctuation."""
    gaps = re.finditer(r" (?=[,.;:!?)]|'s\b|n't\b)|(?<=\() ", post.text)
    dropped = {gap.start() for gap in gaps}
    bounds = [0, *(at for m in post.mentions for at in (m.start, m.end)), len(post.text)]
    labels = [None, *(label for mention in post.mentions for label in (mention.label, None))]
    return post_of(
        ("".join(post.text[at] for at in range(start, end) if at not in dropped), label)
        for start, end, label in zip(bounds, bounds[1:], labels, strict=False)
    )
