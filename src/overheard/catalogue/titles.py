"""Take a title apart: form, instruments, number, key, opus, and the names that it goes by."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from overheard.catalogue.vocabulary import (
    ANY_FORM,
    CATALOGUES,
    FORMS,
    GENRES,
    GERMAN_NOTES,
    INSTRUMENTS,
    MINOR_WORDS,
    PLURAL_FORMS,
    TITLE_GLUE,
    word_set,
)
from overheard.catalogue.wording import terms_of

#: No real title is longer; the rest of such a text is not read.
MAX_TITLE_LENGTH = 400

_EDITION = (
    r"\b(?:re-?master\w*|live|edit|version|(?:re)?mix|mono|stereo|acoustic|excerpts?|extracts?"
    r"|explicit|feat|ft|featuring|arr|arranged|orch|transc\w*|rev|complete)\b"
)
_EDITION_NOTE = re.compile(
    rf"(?<=.)[(\[][^()\[\]]*{_EDITION}[^()\[\]]*[)\]]|\s[-–—]\s[^-–—]*{_EDITION}.*"
    r"|\s(?:feat|ft|arr)\.\s.*|(?<=.)[(\[](?:1[5-9]|20)\d\d[)\]]",
    re.IGNORECASE,
)
_PART_FOLLOWS = re.compile(r":\s|\s[-–—]\s|,\s(?=[IVX]+\.\s)")
_WHOLE_FOLLOWS = re.compile(r"(?:,\s|\s?\()from\s|\sfrom\s(?=[\"“‘'])")
_SEGMENT_BREAK = re.compile(r"[,;:()\[\]\"“”«»„]|\s[-–—/]\s|(?:^|\s)['‘]|['’](?:$|(?=[,:)]))")
_BEFORE_S = re.compile(r"(?<=\w)['’](?=[sS] )")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_MOVEMENT_NUMBER = re.compile(r"^\W*(?:[IVX]+|\d{1,2})\.\s")

_NOTE = r"[a-g](?: flat| sharp|b)?"
_KEY = re.compile(
    rf"\b(?:in )?({_NOTE}|{'|'.join(GERMAN_NOTES)}) (major|minor)\b"
    rf"|\bin ([b-g](?: flat| sharp|b)?|a (?:flat|sharp)|ab|a(?=$| (?:op|k|d|no|bwv|rv|for) ))\b"
    r"|\b([a-g] (?:flat|sharp))\b"
)
_OPUS = re.compile(
    rf"\b({'|'.join(sorted(CATALOGUES))}) (?:posth )?(?:([ivx]+[a-c]?) )?(\d+)[a-z]?\b"
    r"(?: (?:no )?(\d{1,2})\b)?"
)
_NUMBER = re.compile(r"\b(?:no (\d{1,3}|one)|(\d{1,3})th|(\d{1,3}))\b")
_NUMBERED = re.compile(r"\bno \d+\b")
_BEFORE_A_MOVEMENT = re.compile(r" movement (?:\d+|[iv]+(?= *$))\b")
_COUNTED = word_set("movement act scene book variation hands voices part parts")
_PLURAL_INSTRUMENTS = {f"{instrument}s": instrument for instrument in INSTRUMENTS}
_KEYBOARDS = word_set("piano harpsichord keyboard")
STRUCTURAL = frozenset().union(FORMS, PLURAL_FORMS, INSTRUMENTS, _PLURAL_INSTRUMENTS, TITLE_GLUE)
_UNTELLING = STRUCTURAL | MINOR_WORDS


@dataclass(frozen=True, slots=True)
class Title:
    """The parts of a title. ``names`` and ``part`` hold standard terms; anything may be missing."""

    forms: frozenset[str] = frozenset()
    instruments: frozenset[str] = frozenset()
    number: int | None = None
    tonic: str | None = None
    mode: str | None = None
    opus: frozenset[tuple[str, str]] = frozenset()  # ("op", "27"), ("bwv", "1007")
    item: int | None = None  # the 2 of "Op. 27 No. 2"
    is_plural: bool = False
    names: tuple[str, ...] = ()
    part: tuple[str, ...] = ()  # the names of a movement or aria, if the title is of just that

    def completed_by(self, other: "Title") -> "Title":
        """This title with what only ``other``, a title of the same work, says about it."""
        return replace(
            self,
            forms=self.forms | other.forms,
            instruments=self.instruments | other.instruments,
            number=self.number or other.number,
            tonic=self.tonic or other.tonic,
            mode=self.mode or other.mode,
            opus=self.opus | other.opus,
            item=self.item or other.item,
        )


def agreement(said: Title, work: Title) -> frozenset[str] | None:
    """The details on which two titles agree, or None if any shows them to be of different works.

    Names are not compared, and a detail that only one title gives is neither for nor against.
    """
    agreed: set[str] = set()
    genres = said.forms & GENRES, work.forms & GENRES
    instruments = _families(said.instruments), _families(work.instruments)
    catalogues = {name for name, _ in said.opus} & {name for name, _ in work.opus}
    numbers = {work.number, work.item} - {None}
    for detail, is_given, is_same in (
        ("form", all(genres), not genres[0].isdisjoint(genres[1])),
        ("instrument", all(instruments), not instruments[0].isdisjoint(instruments[1])),
        ("opus", catalogues, not said.opus.isdisjoint(work.opus)),
        ("item", said.item and work.item, said.item == work.item),
        ("number", said.number and work.number, said.number == work.number),
        ("key", said.tonic and work.tonic, said.tonic == work.tonic),
        ("mode", said.mode and work.mode, said.mode == work.mode),
    ):
        if is_given and not is_same:
            return None
        if is_given:
            agreed.add(detail)
    if not said.forms.isdisjoint(work.forms):
        agreed.add("form")
    if said.number in numbers:
        agreed.add("number")
    return frozenset(agreed)


def _families(instruments: frozenset[str]) -> frozenset[str]:
    """A harpsichord concerto is still itself when it is played on a piano."""
    return instruments if instruments.isdisjoint(_KEYBOARDS) else instruments | _KEYBOARDS


def describes_only(words: Sequence[str]) -> bool:
    """Whether all these words are structural or minor, so that they name no work."""
    return all(word in _UNTELLING or word[0].isdigit() for word in words)


@lru_cache(maxsize=65_536)
def describe(terms: str) -> Title:
    """The form, instruments, number, key and opus in some standard terms."""
    opus = _OPUS.findall(terms)
    terms = _OPUS.sub("|", terms)
    tonic = mode = None
    if key := _KEY.search(terms):
        note, mode = key[1] or key[3] or key[4], key[2]
        tonic = GERMAN_NOTES.get(note, f"{note[0]} flat" if note[1:] == "b" else note)
    words = terms.split()
    return Title(
        forms=frozenset(PLURAL_FORMS.get(word, word) for word in words) & FORMS,
        instruments=frozenset(_PLURAL_INSTRUMENTS.get(word, word) for word in words) & INSTRUMENTS,
        number=_number(terms),
        tonic=tonic,
        mode=mode,
        opus=frozenset((name, volume + number) for name, volume, number, _ in opus),
        item=next((int(item) for *_, item in opus if item), None),
        is_plural=not PLURAL_FORMS.keys().isdisjoint(words),
    )


def _number(terms: str) -> int | None:
    for match in _NUMBER.finditer(terms):
        before = terms[: match.start()].split()[-1:]
        after = terms[match.end() :].split()[:1]
        if match[1]:
            return 1 if match[1] == "one" else int(match[1])
        if _BEFORE_A_MOVEMENT.match(terms, match.end()) and _COUNTED.isdisjoint(before):
            return int(match[2] or match[3])
        counts_something = not _COUNTED.isdisjoint(before + after)
        if match[3] and after:  # "3 Romances", "for 2 Violins", "9 to 5"
            counts_something |= after[0] not in {"in", "for", "|", "movement"} and not (
                FORMS.intersection(before)
            )
        if not counts_something:
            return int(match[2] or match[3])
    return None


def parse_titles(titles: Sequence[str]) -> list[Title]:
    """Parse each title, whether a catalogue's or a listener's.

    >>> title = parse_titles(["Pno Sonata No. 14 in C# minor, Op. 27/2 'Moonlight'"])[0]
    >>> title.number, title.tonic, set(title.opus), title.item, title.names
    (14, 'c sharp', {('op', '27')}, 2, ('moonlight',))
    """
    layouts = {title: _layout(title[:MAX_TITLE_LENGTH]) for title in dict.fromkeys(titles)}
    pieces = list({piece for layout in layouts.values() for side in layout for piece in side})
    terms = dict(zip(pieces, terms_of(pieces), strict=True))
    parsed = {
        title: _parse([terms[piece] for piece in whole], [terms[piece] for piece in part])
        for title, (whole, part) in layouts.items()
    }
    return [parsed[title] for title in titles]


def whole_of(title: str) -> str:
    """The title of the work that ``title`` is a part of, or else ``title`` itself."""
    return _PART_FOLLOWS.split(title, maxsplit=1)[0]


def _layout(title: str) -> tuple[list[str], list[str]]:
    """The wordings of the whole and of the part: all of it first, then each of its segments."""
    title = _EDITION_NOTE.sub(" ", title)
    whole, *rest = _PART_FOLLOWS.split(title, maxsplit=1)
    if not rest:
        *rest, whole = _WHOLE_FOLLOWS.split(title, maxsplit=1)
    return _segments(whole), _segments(_MOVEMENT_NUMBER.sub("", rest[0])) if rest else []


def _segments(text: str) -> list[str]:
    segments = _SEGMENT_BREAK.split(text)
    segments = [text] if len(segments) == 1 else [text, _BRACKETED.sub(" ", text), *segments]
    # Analysis drops the end of "Let's", but not that of "Lets" or "#letsgroove".
    return segments + [_BEFORE_S.sub("", each) for each in segments if _BEFORE_S.search(each)]


def _parse(whole: list[str], part: list[str]) -> Title:
    title = describe(whole[0])
    names = _names(whole)
    if not names and not title.forms and not title.opus and whole[0]:
        names = (whole[0],)
    if names and not title.forms and " no " not in f" {whole[0]} ":
        title = replace(title, number=None)  # the digits of "Song 2" are part of its name
    if part:
        title = title.completed_by(replace(describe(part[0]), number=None, tonic=None, mode=None))
    return replace(title, names=names, part=_names(part) or tuple(part[:1]))


def _names(segments: list[str]) -> tuple[str, ...]:
    """What is left of each segment once keys and numbers are gone, if that describes no work."""
    return tuple(dict.fromkeys(name for segment in segments for name in _names_in(segment)))


@lru_cache(maxsize=65_536)
def _names_in(segment: str) -> tuple[str, ...]:
    pieces = _NUMBERED.sub("|", _KEY.sub("|", _OPUS.sub("|", segment))).split("|")
    return tuple(piece.strip() for piece in pieces if not describes_only(piece.split()))


def short_names(name: str) -> list[str]:
    """A name, and the same without the form at either end: "Holberg Suite" is also "Holberg"."""
    words = name.split()
    if ANY_FORM.isdisjoint(words):
        return [name]
    telling = [at for at, word in enumerate(words) if word not in _UNTELLING]
    if not telling:
        return [name]
    return list(dict.fromkeys([name, " ".join(words[telling[0] : telling[-1] + 1])]))
