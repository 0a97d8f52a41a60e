"""Made-up chat messages and comments in seven languages, with their spans, opinions and kinds.

``grammar/chat`` has a file for each language, and each file has the rules of ``_STYLES``.

``posts`` has whole posts, written and labelled by a language model, under headings such as
``== positive negative / other``: the opinion of [A], perhaps that of [B], and perhaps the kind.
[A] and [B] stand for artists, [W] for a title and [E] for an event.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from overheard.ner.taggers.augment import Parts, retyped
from overheard.sources.labelled import LabelledPost
from training.corpus import Corpus
from training.made_up import Act, MadeUp, read_rules, tidied
from training.reader.examples import Answer, Example

_GRAMMAR = Path(__file__).parents[1] / "grammar/chat"
_POSTS = Path(__file__).with_name("posts")
_SLOTS = {"A": "{A}", "B": "{A}", "W": "{S}", "E": "{EVENT}"}
_LANGUAGES = {"en": 40, "es": 14, "de": 14, "fr": 12, "pt": 11, "it": 5, "nl": 4}
_KEEN, _POLITE = (0, 0.75, 0.25), (0, 0.7, 0.3)


class _Style(NamedTuple):
    share: float
    opinion: Answer
    kind: str
    topic: str | None  # none where the words alone do not tell


_STYLES = {
    "CHEER": _Style(15, "positive", "reaction", None),
    "SMILE": _Style(4, "positive", "reaction", None),
    "LOVING": _Style(10, "positive", "reaction", "music"),
    "GROAN": _Style(9, "negative", "reaction", None),
    "FROWN": _Style(1, "negative", "reaction", None),
    "REMARK": _Style(3, "neutral", "reaction", "music"),
    "ASK": _Style(8, _KEEN, "request", "music"),
    "REFUSE": _Style(4, "negative", "reaction", "music"),
    "QUERY": _Style(3, "neutral", "question", "music"),
    "NEWS": _Style(3, "neutral", "announcement", "music"),
    "DEATH": _Style(2, (0.1, 0.9, 0), "other", None),
    "FAN": _Style(7, "positive", "other", "music"),
    "DISLIKE": _Style(4, "negative", "other", "music"),
    "MENTION": _Style(5, "neutral", "other", None),
    "TALK": _Style(5, "neutral", "other", "music"),
    "HELLO": _Style(4, _POLITE, "other", None),
    "THANKS": _Style(3, "positive", "other", None),
    "CHAT": _Style(6, "neutral", "other", "other"),
    "SIGN": _Style(2, (0, 0.5, 0.5), "other", None),
    "HAPPY": _Style(4, "positive", "other", "other"),
    "UPSET": _Style(5, "negative", "other", "other"),
}
# Two clauses in one post, and which of the two speaks for the whole.
_PAIRS = [
    ("FAN", "{BUT} ", "GROAN", 1),
    ("FAN", "{BUT} ", "GROAN", 1),
    ("DISLIKE", "{.|,|} ", "GROAN", 1),
    ("GROAN", "{.|,|} ", "DISLIKE", 0),
    ("GROAN", "{.|,|} ", "GROAN", 0),
    ("FAN", "{.|,|} ", "LOVING", 1),
    ("DISLIKE", "{BUT} ", "LOVING", 1),
    ("FAN", "{BUT} ", "DISLIKE", 1),
    ("DISLIKE", "{BUT} ", "FAN", 1),
    ("UPSET", "{BUT} ", "LOVING", 1),
    ("UPSET", "{.|,|} ", "MENTION", 0),
    ("MENTION", "{.|,|} ", "UPSET", 1),
    ("MENTION", "{.|,|} ", "FAN", 1),
    ("HELLO", "{!|,|} ", "LOVING", 1),
    ("HELLO", "{!|,|} ", "ASK", 1),
    ("CHEER", "{!|,|} ", "LOVING", 1),
    ("LOVING", "{!|,|} ", "CHEER", 0),
    ("CHEER", "{!|,|} ", "CHEER", 0),
    ("GROAN", "{.|,|} ", "ASK", 1),
    ("LOVING", "{.|!|,} ", "THANKS", 0),
    ("LOVING", "{.|!|,} ", "LOVING", 0),
    ("LOVING", "{.|!|,} ", "REMARK", 0),
    ("LOVING", "{.|!|,} ", "MENTION", 0),
    ("LOVING", "{.|!|,} ", "CHAT", 0),
    ("REMARK", "{.|,} ", "GROAN", 1),
    ("HELLO", "{!|,|} ", "THANKS", 1),
    ("HELLO", "{!|,|} ", "CHAT", 1),
    ("HELLO", "{!|,| -} ", "CHEER", 1),
    ("CHEER", "{!|.| -} ", "HELLO", 0),
    ("CHEER", "{!|.|,} ", "THANKS", 0),
    ("SMILE", "{| }", "SIGN", 0),
    ("SIGN", "{| }", "SMILE", 1),
    ("TALK", "{.|,} ", "FAN", 1),
    ("FAN", "{,|.} ", "DISLIKE", 1),
]


class Chat(MadeUp):
    def __init__(self, corpus: Corpus, rng: Random) -> None:
        super().__init__(corpus, rng)
        english = self._rules | read_rules(_GRAMMAR / "en.txt")
        self._grammars = {
            code: english | read_rules(_GRAMMAR / f"{code}.txt") for code in _LANGUAGES
        }
        titles = [
            mention.text.capitalize()
            for post in corpus.other_languages
            for mention in post.mentions
            if mention.label == "Work"
        ]
        worldwide = [
            Act([name], [rng.choice(titles)])
            for name in rng.sample(corpus.musicians, len(self._acts) // 2)
        ]
        self._acts += worldwide
        self._stars += [Act(act.names, act.works) for act in self._composers[:60] if act.works]

    def examples(self, count: int) -> list[Example]:
        return [example for example, _ in self._labelled(count)]

    def tagged(self, count: int) -> list[LabelledPost]:
        return [post for _, post in self._labelled(count)]

    def famous_names(self) -> list[str]:
        return [act.names[0] for act in [*self._stars, *self._acts[:4000]]]

    def seeking(self, count: int) -> list[Example]:
        """Requests for recommendations, in English."""
        self._rules = self._grammars["en"]
        posts = (retyped(post, self._rng) for post in self.posts(count, {"request": 1}))
        return [Example(post.text, kind="request", topic="music") for post in posts]

    def written(self) -> list[Example]:
        """The whole ``posts`` in every language, with new names in them."""
        return [example for example, _ in self._written()]

    def written_with_spans(self) -> list[LabelledPost]:
        return [post for _, post in self._written()]

    def _written(self) -> Iterator[tuple[Example, LabelledPost]]:
        self._rules = self._grammars["en"]
        for path in sorted(_POSTS.glob("*.txt")):
            for section in path.read_text("utf-8").split("== ")[1:]:
                heading, *lines = section.strip().splitlines()
                opinions, _, kind = heading.partition(" / ")
                for line in lines:
                    yield self._filled(line, opinions.split(), kind or None, path.stem)

    def _filled(
        self, line: str, opinions: list[str], kind: str | None, language: str
    ) -> tuple[Example, LabelledPost]:
        post = tidied(self._expand(re.sub(r"\[([ABWE])]", lambda slot: _SLOTS[slot[1]], line)))
        post = retyped(post, self._rng, lower=0.2)
        of_slot = {"A": opinions[0], "W": opinions[0], "B": opinions[1] if opinions[1:] else None}
        slots = re.findall(r"\[([ABW])]", line)
        targets = [
            (mention.start, mention.end, of_slot[slot])
            for mention, slot in zip(post.mentions, slots, strict=False)
            if of_slot[slot]
        ]
        subject = opinions[0] if len(set(opinions)) == 1 else None
        # A post that is neutral on its artist may still be angry about the traffic.
        is_aside = subject == "neutral" and kind in ("other", None)
        whole = None if is_aside and slots else subject
        topic = _topic(line, kind, is_aside, language)
        return Example(post.text, whole, targets, kind, topic, subject), post

    def _labelled(self, count: int) -> Iterator[tuple[Example, LabelledPost]]:
        rng = self._rng
        shares = [style.share for style in _STYLES.values()]
        for code in rng.choices(list(_LANGUAGES), list(_LANGUAGES.values()), k=count):
            self._rules = self._grammars[code]
            self._next_act()
            if rng.random() < 0.28:
                first, joint, second, main = rng.choice(_PAIRS)
                names = [first, second]
            else:
                joint, main, names = "", 0, rng.choices(list(_STYLES), shares)
            parts: Parts = []
            answers: list[Answer] = []
            for name in names:
                clause = self._expand(f"{joint if parts else ''}{{{name}}}")
                answers += [_STYLES[name].opinion for _, label in clause if label]
                parts += clause
            style = _STYLES[names[main]]
            parts = self._stretched(parts) + self._expand(self._ending(names[main]))
            post = retyped(tidied(parts), rng, lower=0.45)
            targets = [
                (m.start, m.end, answer) for m, answer in zip(post.mentions, answers, strict=False)
            ]
            kind = "question" if style.kind == "other" and "?" in post.text else style.kind
            subject = None if len(names) > 1 and targets else style.opinion
            yield Example(post.text, style.opinion, targets, kind, style.topic, subject), post

    def _ending(self, name: str) -> str:
        opinion, draw = _STYLES[name].opinion, self._rng.random()
        if name in ("SMILE", "FROWN", "SIGN"):
            return "".join(
                self._rng.choices(
                    [f"{{{name}}}", f" {{{name}}}", "!"], [6, 2, 1], k=self._rng.randrange(4)
                )
            )
        if draw < 0.2 and (opinion == "positive" or name in ("ASK", "HELLO", "THANKS")):
            return "{ | |}{SMILE}{||SMILE|{SMILE}{SMILE}|SIGN| 😭}"
        if draw < 0.12 and opinion == "negative":
            return " {FROWN}"
        if draw < 0.08 and name != "DEATH":
            return " {SIGN}"
        return "{||||.|!|!!!|...}"

    def _stretched(self, parts: Parts) -> Parts:
        """Now and then, with the end of a word drawn out: "niiice"."""
        if self._rng.random() > 0.1:
            return parts
        at = self._rng.randrange(len(parts))
        words, label = parts[at]
        longer = re.sub(
            r"[aeiouy](?=\w{0,2}$)|[a-z]$",
            lambda end: end[0] * self._rng.randint(2, 6),
            words,
            count=1,
        )
        return [*parts[:at], (longer, label), *parts[at + 1 :]]


def _topic(line: str, kind: str | None, is_aside: bool, language: str) -> str | None:
    """The topic of a whole post, if it is known. In English even those with no name are fans'."""
    if "[" in line:
        return None if is_aside else "music"
    if kind == "other" and len(line) > 20:
        return "other" if language != "en" else None if is_aside else "music"
    return None
