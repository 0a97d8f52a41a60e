"""Real artists and titles to make logs of, and the ways in which listeners write them."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random

import polars as pl

from overheard.catalogue.catalogue import Catalogue
from overheard.catalogue.credits import natural_order
from overheard.catalogue.titles import parse_titles
from overheard.catalogue.wording import is_rare, proper_words
from overheard.onair.tracks import CueKind, Tracks
from overheard.records import PLAY, conform
from overheard.text.everyday import FUNCTION_WORDS
from training.corpus import Corpus
from training.made_up import listed_acts

_NOT_A_CREDIT = re.compile(r"[.!] |--|/|:|\b(EP|LP|[Mm]ix|Live|Remix|VIP|\d{4})\b")
_ORDINALS = ["First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth", "Ninth"]


@dataclass
class Recording:
    maker: str
    title: str
    others: list[str] = field(default_factory=list)  # titles by the same maker
    nicknames: list[str] = field(default_factory=list)  # of the maker
    performers: list[str] = field(default_factory=list)
    is_classical: bool = False


def _phrases(text: str) -> Iterator[str]:
    words = re.findall(r"[a-z']+", text.lower())
    runs = (words[at : at + size] for size in (1, 2, 3) for at in range(len(words) - size + 1))
    return (" ".join(run) for run in runs if run[-1] not in FUNCTION_WORDS and len(run[-1]) > 2)


class Library:
    """Most of its popular music is from Reddit titles, and unknown to the built-in catalogue."""

    def __init__(self, corpus: Corpus, rng: Random) -> None:
        self.rng = rng
        titles = defaultdict(list)
        for text, post in corpus.credits.items():
            if not _NOT_A_CREDIT.search(text[: post.mentions[-1].end]):
                titles[post.mentions[0].text].append(post.mentions[1].text)
        self._posted = [Recording(artist, "", others) for artist, others in titles.items()]
        self._often_posted = [each for each in self._posted if len(each.others) > 2]
        self._stars = [
            Recording(act.names[0], "", act.works, act.names[1:])
            for act in listed_acts("popular.txt")
            if act.works
        ]
        formal = defaultdict(list)
        for row in corpus.table("openopus/works.csv"):
            if row["recommended"] == "1" or row["popular"] == "1":
                formal[row["composer"]].append(" ".join(row["title"].split()))
        self._composers = [
            *(Recording(name, "", works, is_classical=True) for name, works in formal.items()),
            *(
                Recording(act.names[0], "", act.works, act.names[1:], is_classical=True)
                for act in listed_acts("classical.txt")
                if act.works
            ),
        ]
        logged = [(each.maker, title) for each in self._composers for title in each.others]
        plays = pl.DataFrame(logged, ["composer", "title"], orient="row")
        self._nicknames = {
            track.name: [cue.terms for cue in track.cues.values() if cue.kind <= CueKind.SHORTENED]
            for track in Tracks(Catalogue()).of(conform(plays, PLAY))
        }
        texts = [text for text, _ in corpus.off_topic("tagger") if len(text) < 120]
        counts = Counter(phrase for text in texts for phrase in _phrases(text))
        self._named = named = {
            name.lower() for artist, own in titles.items() for name in (artist, *own)
        }
        self._everyday = {
            phrase
            for phrase, count in counts.items()
            if count >= (2 if phrase in named else 8 if " " in phrase else 3)
        }
        self.everyday = sorted(self._everyday & named)
        self._performers = [
            natural_order(row["name"])
            for row in corpus.table("nyphil/people.csv")
            if row["role"] != "composer" and int(row["count"]) > 3
        ]

    def draw(self, is_classical: bool, same_maker_as: Recording | None = None) -> Recording:
        rng = self.rng
        if is_classical:
            (act,) = rng.choices(self._composers, [len(each.others) for each in self._composers])
        else:
            act = rng.choice(rng.choice([self._posted, self._often_posted] * 2 + [self._stars]))
        act = same_maker_as or act
        title = rng.choice(act.others or [act.title])
        others = [other for other in act.others if other.lower() != title.lower()]
        performers = rng.sample(self._performers, rng.randint(1, 3)) if is_classical else []
        if not is_classical and rng.random() < 0.1:
            performers = [rng.choice(self._often_posted).maker]
        return Recording(act.maker, title, others, act.nicknames, performers, is_classical)

    def everyday_phrases(self, text: str) -> list[str]:
        """The phrases of a text that others use too. Real names and titles come up most."""
        phrases = [phrase for phrase in _phrases(text) if phrase in self._everyday]
        return [each for each in phrases for _ in range(4 if each in self._named else 1)]

    def someone_on(self, recording: Recording, may_be_performer: bool = True) -> str:
        """A contributor's name as a listener might write it."""
        rng = self.rng
        is_performer = may_be_performer and recording.performers and rng.random() < 0.3
        name = rng.choice(recording.performers) if is_performer else recording.maker
        words = name.split()
        is_person = recording.is_classical or words[0].lower() in proper_words()
        ways = {name: 10.0, self._misspelt(name): 1.8}
        if recording.nicknames and not is_performer:
            ways[rng.choice(recording.nicknames)] = 8
        if len(words) > 1 and (is_person or is_rare(words[-1].lower())):
            ways[words[-1]] = 25 if recording.is_classical else 2
            ways[self._misspelt(words[-1])] = ways[words[-1]] if len(words[-1]) < 6 else 1
        if len(words) > 1 and (is_person or is_rare(words[0].lower())):
            ways[words[0]] = 1.2
        if len(words) > 2:
            ways["".join(word[0] for word in words if word.istitle()).upper() or name] = 1.5
            ways[" ".join(words[:-1]).removesuffix(" &")] = 0.7
        if words[0] == "The":
            ways[" ".join(words[1:])] = 2
        return rng.choices(list(ways), list(ways.values()))[0]

    def has_nickname(self, title: str) -> bool:
        return bool(self._nicknames.get(title))

    def title(self, title: str) -> str:
        """A title as a listener might write it."""
        rng = self.rng
        if self._nicknames.get(title) and rng.random() < 0.8:
            nickname = string.capwords(rng.choice(self._nicknames[title]))
            takes_article = " " not in nickname and rng.random() < 0.6
            return "the " * takes_article + (
                self._misspelt(nickname) if rng.random() < 0.1 else nickname
            )
        title = re.split(r" \(|, (?:op|Op|K|BWV|D)\b", title)[0]
        words = title.split()
        if len(words) > 3 and rng.random() < 0.3:
            return " ".join(rng.choice([words[:2], words[:3], words[-2:], words[-3:]]))
        return self._misspelt(title) if rng.random() < 0.1 else title

    def description(self, title: str) -> str:
        """Such as "cello concerto" or "Fifth", or else the title."""
        (parsed,) = parse_titles([title])
        if not parsed.forms or parsed.names:
            return self.title(title)
        form, number = min(parsed.forms), parsed.number
        ways = [form, *[" ".join([*sorted(parsed.instruments)[:1], form])] * 3]
        if number:
            nth = _ORDINALS[number - 1] if number <= len(_ORDINALS) else f"{number}th"
            ways += [f"{nth} {ways[-1]}", f"{ways[-1]} no. {number}", f"{nth} {form}", nth]
        ways += [f"{name.title()} {value}" for name, value in sorted(parsed.opus)]
        return self.rng.choice(ways)

    def _misspelt(self, text: str) -> str:
        if len(text) < 6:
            return text
        at = self.rng.randrange(2, len(text) - 1)
        typos = ["", text[at] * 2, self.rng.choice("aeiouy"), text[at + 1] + text[at]]
        typo = self.rng.choice(typos)
        return text[:at] + typo + text[at + 1 + (typo == typos[-1]) :]
