"""What a listener might call a play: the cues for its contributors and its work."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache, reduce
from itertools import pairwise
from operator import attrgetter
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from overheard.catalogue.catalogue import Catalogue
from overheard.catalogue.credits import Credited, Credits, Role
from overheard.catalogue.entries import built_in_names
from overheard.catalogue.names import Rank
from overheard.catalogue.repertoire import Repertoire, Work, name_keys
from overheard.catalogue.titles import Title, agreement, describes_only, parse_titles, short_names
from overheard.catalogue.vocabulary import (
    ENSEMBLES,
    MINOR_WORDS,
    NAME_PARTICLES,
    NAME_SUFFIXES,
    TRANSLATIONS,
)
from overheard.catalogue.wording import is_rare, key_of, terms_of
from overheard.text.everyday import FUNCTION_WORDS
from overheard.text.names import name_key

#: A now-playing bot cuts a long title short, and "in E f..." is not in E.
_CUT_SHORT = re.compile(r"(?<=.{12})(?: in [A-G])? ?\S*(?:\.\.\.|…)$")
_SYMBOL = re.compile(r"[&!$]")
_NOT_OF_A_NAME = MINOR_WORDS | NAME_SUFFIXES
_NO_NAME_ALONE = NAME_PARTICLES | FUNCTION_WORDS
_LONGEST_RUN = 4
_MIN_CLIPPED = 4
#: Past this many titles and names, some hundreds of megabytes, they are forgotten and read anew.
_MAX_REMEMBERED = 100_000


class CueKind(IntEnum):
    """How a cue stands for a name, surest first. The model learns what each is worth."""

    WHOLE = 0  # a name, a title or a catalogue's alias
    SURNAME = 1
    SHORTENED = 2  # "Holberg" for the Holberg Suite, "Berlin Phil"
    GIVEN_NAME = 3
    FRAGMENT = 4  # some words of a title
    ONE_WORD = 5
    TRANSLATED = 6
    INITIALS = 7
    CLIPPED = 8  # "Rach"
    DESCRIBED = 9  # "cello concerto"


class Cue(NamedTuple):
    """A wording that stands for a contributor or for the work, whose formal name is ``name``."""

    role: Role | Literal["other_work"]
    name: str
    terms: str
    kind: CueKind = CueKind.WHOLE


Cues = dict[str, Cue]


@dataclass(frozen=True, slots=True, eq=False)
class Credit:
    """One contributor to a play."""

    cues: Cues
    works: Cues  # all that the catalogue has, with the role ``other_work``
    repertoire: Repertoire


@dataclass(frozen=True, slots=True, eq=False)
class Track:
    """A work and its contributors, which all plays of that recording share."""

    name: str
    title: Title  # completed from the catalogue
    cues: Cues  # of the work
    credits: tuple[Credit, ...] = ()
    is_classical: bool = False  # whether the log names a composer


class Tracks:
    """Builds the track of each play. Names and titles recur, and are each read once."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._credits = Credits(catalogue.names)
        self._contributors: dict[tuple[str, Role], Credit] = {}
        self._works: dict[tuple[str, tuple[Repertoire, ...]], Track] = {}

    def of(self, plays: pl.DataFrame) -> list[Track]:
        """The track of each of these rows with ``CREDIT_COLUMNS``."""
        if len(self._works) + len(self._contributors) > _MAX_REMEMBERED:
            self._works, self._contributors = {}, {}
        played = list(zip(plays["title"], self._credits.of(plays), strict=True))
        self._add_contributors(
            {who for _, credited in played for who in credited} - self._contributors.keys()
        )
        works = {play: (play[0], self._repertoires(play[1])) for play in played}
        new = [work for work in set(works.values()) if work not in self._works]
        names = [_CUT_SHORT.sub("", name) for name, _ in new]
        for work, title, terms in zip(new, parse_titles(names), terms_of(names), strict=True):
            self._works[work] = _work(*work, title, terms)
        tracks = {
            play: replace(
                self._works[work],
                credits=tuple(self._contributors[who] for who in play[1]),
                is_classical=any(role == "composer" for _, role in play[1]),
            )
            for play, work in works.items()
        }
        return [tracks[play] for play in played]

    def _repertoires(self, credited: Credited) -> tuple[Repertoire, ...]:
        repertoires = (self._contributors[who].repertoire for who in credited)
        return tuple(repertoire for repertoire in repertoires if repertoire.by_whole)

    def _add_contributors(self, credited: set[tuple[str, Role]]) -> None:
        if not credited:
            return
        catalogue = self._catalogue
        names = list({name for name, _ in credited})
        found = zip(names, catalogue.names.find(names), strict=True)
        formal = {name: who[0] if len(who) == 1 else name for name, who in found}
        members = [member for who in formal.values() for member in catalogue.members(who)]
        wordings = catalogue.wordings([*formal.values(), *members])
        repertoires = catalogue.repertoires(formal.values())
        spelt = [*names, *formal.values(), *members]
        terms = dict(zip(spelt, terms_of(spelt), strict=True))
        plain = dict(zip(names, name_key(pl.Series(names)), strict=True))  # A$AP is also ASAP
        for name, role in credited:
            who = formal[name]
            # "Beethoven" or "J. S. Bach" in a log is short for the catalogue's name.
            shown = who if len(name.split()) < 2 or "." in name else name
            cues = [
                *_name_cues(Cue(role, shown, terms[name])),
                *_name_cues(Cue(role, shown, terms[who])),
                *(Cue(role, shown, alias) for alias in wordings.get(who, ())),
                Cue(role, shown, plain[name]),
            ]
            for member in catalogue.members(who):
                cues += _name_cues(Cue("performer", member, terms[member]))
                cues += (Cue("performer", member, alias) for alias in wordings.get(member, ()))
            works = {
                key: Cue("other_work", work.name, work.wordings[0])
                for key, (work, *_) in repertoires[who].by_name.items()
            }
            self._contributors[name, role] = Credit(_keyed(cues), works, repertoires[who])


def cue_rows(tracks: Sequence[Track], plays: Iterable[int]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The cues of these plays, each under its ``owner``, and each play's owners."""
    numbers: dict[int, int] = {}
    owners: list[tuple[int, int]] = []
    listed: list[Cues] = []
    for play in plays:
        track = tracks[play]
        for cues in (
            track.cues,
            *(each for who in track.credits for each in (who.cues, who.works)),
        ):
            if cues:
                if id(cues) not in numbers:
                    numbers[id(cues)] = len(listed)
                    listed.append(cues)
                owners.append((play, numbers[id(cues)]))
    every = [cue for cues in listed for cue in cues.values()]
    rows = {
        "owner": np.arange(len(listed)).repeat([len(cues) for cues in listed]),
        "key": pl.Series([key for cues in listed for key in cues], dtype=pl.String),
        **{
            name: pl.Series(list(map(attrgetter(name), every)), dtype=pl.String)
            for name in ("role", "name", "terms")
        },
        "kind": np.fromiter(map(attrgetter("kind"), every), np.int64),
    }
    return pl.DataFrame(rows), pl.DataFrame(
        owners, dict.fromkeys(["play", "owner"], pl.Int64), orient="row"
    )


def _keyed(cues: Iterable[Cue]) -> Cues:
    """Each cue under its key, and under all its words run together, as in a hashtag."""
    keyed: Cues = {}
    for cue in sorted(cues, key=attrgetter("kind"))[::-1]:
        words = _SYMBOL.sub(" ", cue.terms).split()
        keyed["".join(words)] = keyed[key_of(words)] = cue
    keyed.pop("", None)
    return keyed


def _name_cues(whole: Cue) -> Iterator[Cue]:
    """A name, and what it is shortened to: a surname, a given name, initials, a first syllable."""

    def cue(words: Sequence[str], kind: CueKind) -> Cue:
        return Cue(whole.role, whole.name, " ".join(words), kind)

    words = [word for word in whole.terms.split() if word not in _NOT_OF_A_NAME]
    yield whole
    if len(words) >= 3 and is_rare(initials := "".join(word[0] for word in words)):
        yield cue([initials], CueKind.INITIALS)
    yield from (cue(words[:length], CueKind.SHORTENED) for length in range(2, len(words)))
    if len(words) > 1 and not ENSEMBLES.isdisjoint(words):
        # The Mahler Chamber Orchestra is not what a listener means by Mahler.
        telling = (word for word in words if word not in ENSEMBLES and word not in _surnames())
        yield from (cue([word], CueKind.ONE_WORD) for word in telling if word not in FUNCTION_WORDS)
        return
    if len(words) > 1:
        yield from (cue(short, CueKind.SHORTENED) for short in (words[-2:], [words[0], words[-1]]))
        for at, word in enumerate(words, 1):
            if len(word) > 2 and word not in _NO_NAME_ALONE:
                yield cue([word], CueKind.SURNAME if at == len(words) else CueKind.GIVEN_NAME)
    for word in filter(is_rare, words[-1:]):
        for length in range(_MIN_CLIPPED, min(len(word) - 1, 8)):
            clipped = (word[:length] + ending for ending in ("", "y"))
            yield from (cue([short], CueKind.CLIPPED) for short in clipped if is_rare(short))


@cache
def _surnames() -> frozenset[str]:
    rows = built_in_names().rows
    return frozenset(rows.filter(pl.col("rank") <= Rank.BUILT_IN_SURNAME.value)["key"])


def _work(name: str, repertoires: Sequence[Repertoire], title: Title, terms: str) -> Track:
    """``terms`` are those of the title as logged, with whoever remixed it or is a guest on it."""
    works = [work for repertoire in repertoires for work in _catalogued(title, repertoire)]
    own = title.names + title.part
    wordings = [*own, *(wording for work in works for wording in work.wordings)]
    found = [
        *((wording, CueKind.WHOLE) for wording in wordings),
        *((short, CueKind.SHORTENED) for each in wordings for short in short_names(each)[1:]),
        *(fragment for wording in own for fragment in _fragments(wording)),
        *((word, CueKind.ONE_WORD) for word in terms.split() if is_rare(word)),
    ]
    cues = (
        Cue("work", name, *each) for each in dict.fromkeys(found) if not _is_description(each[0])
    )
    wholes = (work.title for work in works if not work.is_part)
    return Track(name, reduce(Title.completed_by, wholes, title), _keyed(cues))


def _is_description(terms: str) -> bool:
    """Forms, keys and tempos are weighed as descriptions, but "1999" is a name."""
    words = terms.split()
    return describes_only(words) and not (len(terms) > 2 and terms.isdigit())


def _catalogued(title: Title, repertoire: Repertoire) -> list[Work]:
    """The catalogue's entries for a title: the work, and whichever of its parts is being played."""
    found = repertoire.find(title)
    if not found and title.part:
        found = repertoire.find(replace(title, names=title.names + title.part))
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
    for length in range(min(len(words), _LONGEST_RUN), 0, -1):
        for start in range(len(words) - length + 1):
            if length > 1 or len(words) == 1 or is_rare(words[start]):
                yield "".join(words[start : start + length])


def _fragments(wording: str) -> Iterator[tuple[str, CueKind]]:
    """Pieces of a title that people quote, and its foreign words in English."""
    words = [word for word in wording.split() if word not in MINOR_WORDS]
    for word in words:
        if is_rare(word) and len(word) > 4:
            yield word[:-1] if word.endswith("s") else f"{word}s", CueKind.ONE_WORD
    for length in range(2, _LONGEST_RUN + 1):
        for start in range(len(words) - length + 1):
            run = words[start : start + length]
            if length == _LONGEST_RUN or sum(word not in FUNCTION_WORDS for word in run) >= 2:
                yield " ".join(run), CueKind.FRAGMENT
    english = [TRANSLATIONS.get(word, word) for word in words]
    if english != words:
        yield from (
            (TRANSLATIONS[each], CueKind.TRANSLATED) for each in words if each in TRANSLATIONS
        )
        for first, second in pairwise(english):
            yield f"{first} {second}", CueKind.TRANSLATED
            yield f"{second} {first}", CueKind.TRANSLATED
