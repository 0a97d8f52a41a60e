r"""Made-up posts in styles that the public data lacks, drawn from the grammar in ``grammar/``.

A rule is ``= name`` and then a line for each way to say it. In a line, ``{a|b}`` is a choice. A
choice that is a rule's name stands for that rule, unless it is written ``\name``. The rules in
``MadeUp._entities`` write the labelled names.
"""

import re
import string
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from random import Random

from overheard.ner.taggers.augment import Parts, hashtagged, post_of
from overheard.records import Label
from overheard.sources.labelled import LabelledPost
from training.corpus import Corpus

_HERE = Path(__file__).parent
_MORE_THAN_A_NAME = re.compile(r"[.!] |\.$|--|/|\b(EP|LP|[Mm]ix|Live|Remix|VIP|\d{4})\b")
_STYLES = {"classical": 26, "listener": 26, "popular": 17, "request": 21, "plain": 10}


@dataclass
class Act:
    """A composer or artist: their names, formal one first, and their works."""

    names: list[str]
    works: list[str] = field(default_factory=list)
    albums: list[str] = field(default_factory=list)


def listed_acts(name: str) -> Iterator[Act]:
    def items(text: str) -> list[str]:
        return [item.strip() for item in text.split(";") if item.strip()]

    for line in (_HERE / "names" / name).read_text(encoding="utf-8").splitlines():
        names, _, titles = line.partition(":")
        works, _, albums = titles.partition(" / ")
        if titles:
            yield Act(items(names), items(works), items(albums))
        else:
            yield from (Act([one]) for one in items(names))


def read_rules(*paths: Path) -> dict[str, list[str]]:
    rules = {}
    for path in paths:
        for rule in re.split(r"^= ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            name, *lines = rule.strip().splitlines()
            rules[name] = lines
    return rules


def _turned(name: str) -> str:
    last, _, first = name.partition(", ")
    return f"{first} {last}".strip(" ,")


class MadeUp:
    def __init__(self, corpus: Corpus, rng: Random) -> None:
        self._rng = rng
        self._rules = read_rules(*sorted((_HERE / "grammar").glob("*.txt")))
        self._rules["genre"] = [
            *corpus.lines("terms/corpora-genres.txt"),
            *["rock", "indie", "hip hop", "jazz", "metal", "pop", "folk", "rap", "techno"] * 40,
        ]
        self._rules["year"] = [str(year) for year in range(1955, 2026)]
        self._rules["number"] = [str(number) for number in [*range(1, 135), *range(135, 1080, 9)]]

        self._composers = list(listed_acts("classical.txt"))
        self._stars = list(listed_acts("popular.txt"))
        self._musicians = {act.names[0]: act.works for act in listed_acts("performers.txt")}
        self._formal: dict[str, list[str]] = defaultdict(list)
        for row in corpus.table("openopus/works.csv"):
            title = " ".join(row["title"].split())
            if len(title) < 60:
                self._formal[row["composer"]] += [title] * (1 + 5 * (row["recommended"] == "1"))
        self._people: dict[str, list[str]] = defaultdict(list)
        for row in corpus.table("nyphil/people.csv"):
            if row["instrument"] not in ("Dancer", "Actor", "Narrator", "Speaker"):
                is_group = "," not in row["name"]
                self._people["group" if is_group else row["role"]].append(_turned(row["name"]))
        self._catalogued = [
            *(row["nickname"] for row in corpus.table("openopus/nicknames.csv")),
            *(
                string.capwords(re.split(r" \(|, (?:OP|THE)\b|:", row["title"])[0])
                for row in corpus.table("nyphil/works.csv")
                if int(row["count"]) > 2
            ),
        ]
        pairs = [[mention.text for mention in post.mentions] for post in corpus.credits.values()]
        times = Counter(artist for artist, _ in pairs)
        self._acts = [
            Act([artist], [title])
            for artist, title in pairs
            if (times[artist] > 1 or rng.random() < 0.3)
            and not _MORE_THAN_A_NAME.search(title)
            and (times[artist] > 5 or not re.search(r"[&,/+:]| and | with ", artist))
        ]
        self._composer, self._act = self._composers[0], self._stars[0]

    def posts(self, count: int, styles: Mapping[str, int] = _STYLES) -> list[LabelledPost]:
        """``styles`` weighs the rules that a post may come from."""
        made = []
        for style in self._rng.choices(list(styles), list(styles.values()), k=count):
            self._next_composer()
            self._next_act()
            parts = self._expand(f"{{{style}}}")
            if self._rng.random() < 0.12:
                parts = [*self._expand("{chatter|reaction} "), *parts]
            if self._rng.random() < 0.08:
                parts += self._expand(" {chatter|reaction|hashtag}")
            made.append(tidied(parts))
        return made

    def known_names(self) -> list[LabelledPost]:
        """A post for each name in the lists, for the lexicon. Famous ones come several times."""
        famous = [*self._composers, *self._stars]
        people = [name for names in self._people.values() for name in names]
        surnames = [name.split()[-1] for name in (*self._formal, *self._people["composer"])]
        performers = [name for names in self._musicians.values() for name in names]
        surnames += [name.split()[-1] for name in self._musicians["conductors"] * 2]
        surnames += [name.split()[-1] for name in self._musicians["soloists"] * 2]
        contributors = [*(name for act in famous for name in act.names), *performers] * 5
        works = [title for act in famous for title in (*act.works, *act.albums)] * 4
        works += [title for titles in self._formal.values() for title in dict.fromkeys(titles)]
        works += dict.fromkeys(title.split(",")[0] for title in works if "," in title)
        names: Parts = [
            *((name, "Contributor") for name in (*contributors, *people, *surnames, *self._formal)),
            *((title, "Work") for title in (*works, *self._catalogued)),
        ]
        return [post_of([name]) for name in names]

    def _expand(self, line: str) -> Parts:
        parts: Parts = []
        for piece in _pieces(line):
            if not piece.startswith("{"):
                parts.append((piece, None))
                continue
            choice = self._rng.choice(_choices(piece[1:-1]))
            if choice in self._entities:
                label, draw = self._entities[choice]
                parts.append((draw(), label))
            elif choice in self._rules:
                parts += self._expand(self._rng.choice(self._rules[choice]))
            else:
                parts += self._expand(choice.removeprefix("\\"))
        return parts

    def _words(self, line: str) -> str:
        return "".join(words for words, _ in self._expand(line))

    @cached_property
    def _entities(self) -> dict[str, tuple[Label, Callable[[], str]]]:
        pick = self._rng.choice
        return {
            "C": ("Contributor", lambda: self._spelt(pick(self._next_composer().names))),
            "Cfull": ("Contributor", lambda: self._next_composer().names[0]),
            "P": ("Contributor", lambda: self._musician("soloists", "soloist")),
            "D": ("Contributor", lambda: self._musician("conductors", "conductor")),
            "E": ("Contributor", lambda: self._musician("ensembles", "group")),
            "A": ("Contributor", lambda: pick(self._next_act().names)),
            "W": ("Work", lambda: pick([self._named] * 5 + [self._informal] * 4 + [self._full])()),
            "named": ("Work", self._named),
            "formal": ("Work", self._full),
            "symphony_number": ("Work", lambda: self._words("{small}")),
            "ordinal_work": ("Work", lambda: self._words("{ordinal}")),
            "S": ("Work", lambda: pick(self._act.works or pick(self._acts).works)),
            "L": ("Work", lambda: pick(self._act.albums or pick(self._acts).works)),
        }

    def _next_composer(self) -> Act:
        draw = self._rng.random()
        if draw < 0.65:  # the list starts with the best known
            self._composer = self._composers[int(len(self._composers) * self._rng.random() ** 1.7)]
        else:
            name = self._rng.choice(list(self._formal) if draw < 0.85 else self._people["composer"])
            self._composer = Act([name, *name.split()[-1:] * 2])
        return self._composer

    def _next_act(self) -> Act:
        self._act = self._rng.choice(self._stars if self._rng.random() < 0.35 else self._acts)
        return self._act

    def _musician(self, famous: str, role: str) -> str:
        if self._rng.random() < 0.35:
            return self._rng.choice(self._people[role])
        name = self._rng.choice(self._musicians[famous])
        return self._spelt(
            name.split()[-1] if role != "group" and self._rng.random() < 0.3 else name
        )

    def _named(self) -> str:
        if self._rng.random() < 0.2:
            return self._rng.choice(self._catalogued)
        works = self._composer.works or self._rng.choice(self._composers[:60]).works
        return self._spelt(self._rng.choice(works))

    def _informal(self) -> str:
        return self._words("{informal_work}")

    def _full(self) -> str:
        name = self._composer.names[0]
        titles = self._formal[
            name if name in self._formal else self._rng.choice(list(self._formal))
        ]
        return self._rng.choice(titles)

    def _spelt(self, name: str) -> str:
        """Half the time, without its accents."""
        if self._rng.random() < 0.5:
            return name
        return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))


@cache
def _pieces(line: str) -> list[str]:
    """A line's plain runs and outermost braces."""
    pieces, depth, start = [], 0, 0
    for at, sign in enumerate(line):
        depth += (sign == "{") - (sign == "}")
        if sign == "{" and depth == 1:
            pieces.append(line[start:at])
            start = at
        elif sign == "}" and depth == 0:
            pieces.append(line[start : at + 1])
            start = at + 1
    return [*pieces, line[start:]]


@cache
def _choices(inside: str) -> list[str]:
    choices = [""]
    for piece in _pieces(inside):
        first, *rest = [piece] if piece.startswith("{") else piece.split("|")
        choices[-1] += first
        choices += rest
    return choices


def tidied(parts: Parts) -> LabelledPost:
    """Close up the gaps that empty choices leave, and the words of a hashtag."""
    tidy: Parts = []
    text = ""
    for words, label in parts:
        if label and text.endswith("#"):
            words = hashtagged(words)
        if text[-1:] in ("", " "):
            words = words.lstrip(" ")
        if not text and not label:
            words = words[:1].upper() + words[1:]
        tidy.append((words, label))
        text += words
    return post_of(tidy)
