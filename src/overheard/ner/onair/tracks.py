"""What a listener might call a play: the cues for its contributors and its work."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import pairwise
from typing import Literal, NamedTuple

import polars as pl

from overheard.ner.catalogue import Catalogue, built_in_names
from overheard.ner.credits import guests_in, split_credits
from overheard.ner.names import Rank
from overheard.ner.onair.remarks import PHRASE_WORDS
from overheard.ner.repertoire import Repertoire, Work, name_keys
from overheard.ner.titles import Title, agreement, is_structural, parse_titles, short_names
from overheard.ner.vocabulary import (
    ENSEMBLES,
    MINOR_WORDS,
    NAME_PARTICLES,
    NAME_SUFFIXES,
    TRANSLATIONS,
)
from overheard.ner.wording import is_rare, key_of, proper_words, terms_of
from overheard.text.everyday import FUNCTION_WORDS

Role = Literal["composer", "artist", "performer", "work"]

# How much less than a whole name each kind of fragment shows, in log-odds.
_SHORTENED = -0.5
_FRAGMENT = -2.0
#: "Kate Bush" is no chance meeting of two ordinary words.
_FULL_NAME = 3.0
_MIN_CLIPPED = 4


class Cue(NamedTuple):
    """A wording that stands for a contributor or for the work, whose formal name is ``name``."""

    role: Role
    name: str
    terms: str
    odds: float = 0.0


Cues = dict[str, Cue]


@dataclass(frozen=True, slots=True, eq=False)
class Billing:
    """One contributor to a play."""

    name: str  # as the log has it, tidied
    formal: str  # as the catalogue has it, or the same
    cues: Cues
    repertoire: Repertoire


@dataclass(frozen=True, slots=True, eq=False)
class Track:
    """What was played, apart from when."""

    name: str
    title: Title  # completed from the catalogue
    is_catalogued: bool
    billings: tuple[Billing, ...]
    cues: Cues
    words: frozenset[str]  # of all its cues


class Tracks:
    """Builds the track of each play. Credits and titles recur, and are each read once."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._credits: dict[str, list[str]] = {}
        self._billings: dict[tuple[str, Role], Billing] = {}
        self._titles: dict[str, Title] = {}
        self._works: dict[tuple[object, ...], tuple[Title, bool, Cues]] = {}
        self._tracks: dict[tuple[str, tuple[tuple[str, Role], ...]], Track] = {}

    def credited(self, plays: pl.DataFrame) -> list[tuple[tuple[str, Role], ...]]:
        """The names and roles on each play, composer first."""
        credits = [
            list(_credits(*play))
            for play in plays["title", "composer", "artist", "performers"].rows()
        ]
        new = list({text for listed in credits for text, _ in listed if text not in self._credits})
        self._credits |= zip(new, split_credits(new, self._catalogue.names), strict=True)
        return [
            tuple((name, role) for text, role in listed for name in self._credits[text])
            for listed in credits
        ]

    def of(self, plays: pl.DataFrame) -> list[Track]:
        """The track of each of these ``PLAY`` rows."""
        played = list(zip(plays["title"], self.credited(plays), strict=True))
        new = {play for play in played if play not in self._tracks}
        titles = list({title for title, _ in new if title not in self._titles})
        self._titles |= zip(titles, parse_titles(titles), strict=True)
        self._bill({who for _, credited in new for who in credited if who not in self._billings})
        self._tracks |= {play: self._track(*play) for play in new}
        return [self._tracks[play] for play in played]

    def _bill(self, credited: set[tuple[str, Role]]) -> None:
        catalogue = self._catalogue
        names = list({name for name, _ in credited})
        found = zip(names, catalogue.names.find(names), strict=True)
        formal = {name: who[0] if len(who) == 1 else name for name, who in found}
        members = [member for who in formal.values() for member in catalogue.members(who)]
        wordings = catalogue.wordings([*formal.values(), *members])
        repertoires = catalogue.repertoires(formal.values())
        spelt = [*names, *formal.values(), *members]
        terms = dict(zip(spelt, terms_of(spelt), strict=True))
        for name, role in credited:
            who = formal[name]
            # "Beethoven" or "J. S. Bach" in a log is short for the catalogue's name.
            shown = who if len(name.split()) < 2 or "." in name else name
            cues = [
                *_name_cues(Cue(role, shown, terms[name])),
                *_name_cues(Cue(role, shown, terms[who])),
                *(Cue(role, shown, alias) for alias in wordings.get(who, ())),
            ]
            for member in catalogue.members(who):
                cues += _name_cues(Cue("performer", member, terms[member]))
                cues += (Cue("performer", member, alias) for alias in wordings.get(member, ()))
            self._billings[name, role] = Billing(shown, who, _keyed(cues), repertoires[who])

    def _track(self, name: str, credited: tuple[tuple[str, Role], ...]) -> Track:
        billings = tuple(self._billings[who] for who in credited)
        repertoires = [billing.repertoire for billing in billings if billing.repertoire.by_whole]
        work = (name, *repertoires)
        if work not in self._works:
            self._works[work] = _work_cues(name, self._titles[name], repertoires)
        title, is_catalogued, of_work = self._works[work]
        cues: Cues = {}
        for listed in (of_work, *(billing.cues for billing in billings)):
            cues |= {
                k: cue for k, cue in listed.items() if k not in cues or cue.odds > cues[k].odds
            }
        words = frozenset(" ".join([cue.terms for cue in cues.values()]).split())
        return Track(name, title, is_catalogued, billings, cues, words)


def _credits(
    title: str, composer: str | None, artist: str | None, performers: list[str]
) -> Iterator[tuple[str, Role]]:
    if composer:
        yield composer, "composer"
    if artist:
        yield artist, "artist"
    for performer in filter(None, [*performers, guests_in(title)]):
        yield performer, "performer"


def _keyed(cues: Iterable[Cue]) -> Cues:
    """Each cue under its key. A long one is found by its first few words or its last."""
    keyed: Cues = {}
    for cue in sorted(cues, key=lambda cue: cue.odds):
        words = [word for word in cue.terms.split() if word not in MINOR_WORDS]
        for part in (
            words[:PHRASE_WORDS],
            words[-PHRASE_WORDS:],
            words,
            [cue.terms.replace(" ", "")],
        ):
            keyed["".join(part)] = cue
    keyed.pop("", None)
    return keyed


def _name_cues(whole: Cue) -> Iterator[Cue]:
    """A name, and what it is shortened to: a surname, a given name, initials, a first syllable."""

    def cue(words: Sequence[str], odds: float) -> Cue:
        return whole._replace(terms=" ".join(words), odds=odds)

    words = [word for word in whole.terms.split() if word not in MINOR_WORDS | NAME_SUFFIXES]
    is_person = len(words) > 1 and words[0] in proper_words() and not whole.terms.startswith("the ")
    yield whole._replace(odds=_FULL_NAME if is_person else 0.0)
    if len(words) >= 3 and is_rare(initials := "".join(word[0] for word in words)):
        yield cue([initials], _FRAGMENT)
    if len(words) > 1 and not ENSEMBLES.isdisjoint(words):
        for length in range(2, len(words)):
            yield cue(words[:length], _SHORTENED)
        # The Mahler Chamber Orchestra is not what a listener means by Mahler.
        telling = (word for word in words if word not in ENSEMBLES and word not in famous())
        yield from (cue([word], _FRAGMENT if is_rare(word) else _SHORTENED) for word in telling)
        return
    if len(words) > 1:
        yield cue(words[-1:], _SHORTENED if whole.role == "performer" else 0)
        yield cue(words[-2:], 0)
        yield cue([words[0], words[-1]], 0)
        for word in words[:-1]:
            if len(word) > 2 and word not in NAME_PARTICLES | FUNCTION_WORDS:
                yield cue([word], _FRAGMENT if is_rare(word) else _given_name_odds(word))
    for word in filter(is_rare, words[-1:]):
        for length in range(_MIN_CLIPPED, min(len(word) - 1, 8)):
            clipped = (word[:length] + ending for ending in ("", "y"))
            yield from (cue([short], _FRAGMENT) for short in clipped if is_rare(short))


def _given_name_odds(word: str) -> float:
    """A common given name is seldom a coincidence while its bearer is on air."""
    return 1.0 if word in proper_words() else _SHORTENED


def _work_cues(name: str, title: Title, repertoires: list[Repertoire]) -> tuple[Title, bool, Cues]:
    works = [work for repertoire in repertoires for work in _catalogued(title, repertoire)]
    own = title.names + title.part
    listed = [wording for work in works for wording in work.wordings]
    cues = [Cue("work", name, wording) for wording in (*own, *listed)]
    for wording in (*own, *listed):
        cues += (Cue("work", name, short, _SHORTENED) for short in short_names(wording)[1:])
    for wording in own:
        cues += (Cue("work", name, terms, odds) for terms, odds in _fragments(wording))
    wholes = (work.title for work in works if not work.is_part)
    title = reduce(Title.completed_by, wholes, title)
    return title, bool(works), _keyed(cue for cue in cues if not _is_description(cue.terms))


def _is_description(terms: str) -> bool:
    """Forms, keys and tempos are weighed as descriptions, but "1999" is a name."""
    words = terms.split()
    is_structure = all(is_structural(word) or word in MINOR_WORDS for word in words)
    return is_structure and not (len(words) == 1 and len(terms) > 2 and terms.isdigit())


def _catalogued(title: Title, repertoire: Repertoire) -> list[Work]:
    """The catalogue's entries for a title: the work, and whichever of its parts is being played."""
    found = repertoire.find(title) or repertoire.find(
        replace(title, names=title.names + title.part)
    )
    inside = (
        work
        for wording in title.names + title.part
        for key in _runs(wording)
        for work in repertoire.by_name.get(key, ())
        if agreement(title, work.title) is not None
    )
    named = [work for work in (found, *inside) if work]
    if not named:
        return []
    family = repertoire.by_whole[named[0].whole]
    parts = [work for work in named if work.is_part and work.whole == named[0].whole]
    said_parts = set(name_keys(title.part))
    parts += [work for work in family if not said_parts.isdisjoint(name_keys(work.wordings))]
    if not parts and not title.part:
        return family
    return [work for work in family if not work.is_part or work in parts]


def _runs(wording: str) -> Iterator[str]:
    """The keys of the runs of words in a title that are telling enough to identify a work."""
    words = [word for word in wording.split() if word not in MINOR_WORDS]
    for length in range(min(len(words), PHRASE_WORDS), 0, -1):
        for start in range(len(words) - length + 1):
            if length > 1 or len(words) == 1 or is_rare(words[start]):
                yield "".join(words[start : start + length])


def _fragments(wording: str) -> Iterator[tuple[str, float]]:
    """Pieces of a title that people quote, and its foreign words in English."""
    words = [word for word in wording.split() if word not in MINOR_WORDS]
    for word in words:
        if is_rare(word) and len(word) > 4:
            yield word, _FRAGMENT
    for length in (2, 3):
        for start in range(len(words) - length + 1):
            run = words[start : start + length]
            if sum(word not in FUNCTION_WORDS for word in run) >= 2:
                yield " ".join(run), _SHORTENED if length == 3 else -1.5
    english = [TRANSLATIONS.get(word, word) for word in words]
    if english != words:
        yield from ((TRANSLATIONS[word], _SHORTENED) for word in words if word in TRANSLATIONS)
        for first, second in pairwise(english):
            yield f"{first} {second}", _SHORTENED
            yield f"{second} {first}", _SHORTENED


@cache
def famous() -> Cues:
    """The built-in contributors and works, by which a post can be seen to be about other music."""
    people = built_in_names().rows.filter(pl.col("rank") <= Rank.BUILT_IN_SURNAME.value)
    people = people.sort("rank", "contributor", descending=True)
    repertoires = Catalogue().repertoires(people["contributor"])
    cues = {
        key_of(wording.split()): Cue("work", who, wording)
        for who, repertoire in sorted(repertoires.items())
        for works in repertoire.by_whole.values()
        for work in works
        for wording in work.wordings
        if not _is_description(wording) and not FUNCTION_WORDS.issuperset(wording.split())
    }
    for who, terms, rank, key in people.iter_rows():
        role: Role = "composer" if repertoires[who].by_whole else "performer"
        cues[key] = Cue(role, who, key if rank == Rank.BUILT_IN_SURNAME else terms)
    return cues
