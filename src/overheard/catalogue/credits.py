"""Read the contributors out of a credit, however a log or catalogue writes it."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

import polars as pl

from overheard.catalogue.names import NameIndex
from overheard.catalogue.vocabulary import ENSEMBLES, NAME_PARTICLES, NAME_SUFFIXES, ROLES
from overheard.text.everyday import everyday_words

Role = Literal["composer", "artist", "performer", "work"]
Credited = tuple[tuple[str, Role], ...]

#: The columns of a play that say what it was.
CREDIT_COLUMNS = ["title", "composer", "artist", "performers"]
#: No real credit is longer; the rest of such a text is not read.
MAX_CREDIT_LENGTH = 1000
#: The most pieces that one name is cut into by its own punctuation: Crosby, Stills, Nash & Young.
_MAX_PIECES = 5

_JOINS = (
    r"feat\.?|ft\.?|featuring|with|vs\.?|(?-i:x)|cond\.|conducted by|dir\.|arr\.|arranged by|orch\."
)
_SEPARATOR = re.compile(
    rf"(\s*[;/|]\s*|,?(?:\s|^)(?:{_JOINS})\s|,?\s(?:and|&|\+)\s|(?<!\d),\s*|,\s+)", re.IGNORECASE
)
_GUEST_IN_BRACKETS = re.compile(
    r"[(\[]((?:feat|ft|featuring|with)\b[^()\[\]]*)[)\]]", re.IGNORECASE
)
_GUEST_IN_TITLE = re.compile(r"[\s(\[](?:feat\.?|ft\.|featuring)\s([^()\[\]]+)", re.IGNORECASE)
_ASIDE = re.compile(r"\s[(\[][^()\[\]]*[)\]]")
_TRAILING_THE = re.compile(r"^(.+), the$", re.IGNORECASE)
_AND = {"&", "and", ", and", ", &"}
_WORD = re.compile(r"[^\W\d_]+")
_NOBODY = re.compile(r"anon(?:ymous)?|trad(?:itional)?|unknown|various(?: artists)?|n/a|none")


class Credits:
    """Reads who is on each play. Credits recur, and each is read once."""

    def __init__(self, index: NameIndex) -> None:
        self._index = index
        self._names: dict[str, list[str]] = {}

    def of(self, plays: pl.DataFrame) -> list[Credited]:
        """The names and roles on each play, composer first."""
        credits = [list(_credits(*play)) for play in plays.select(CREDIT_COLUMNS).iter_rows()]
        new = list({text for listed in credits for text, _ in listed if text not in self._names})
        self._names |= zip(new, split_credits(new, self._index), strict=True)
        return [
            tuple((name, role) for text, role in listed for name in self._names[text])
            for listed in credits
        ]


def split_credits(credits: Sequence[str], index: NameIndex) -> list[list[str]]:
    """The names in each credit, in natural order and case. A known name is never split.

    "BACH, Johann Sebastian" is one name, "Ann Lee (piano) feat. Earth, Wind & Fire" is two.
    """
    cut = list(map(_cut, credits))
    wordings = list({wording for pieces in cut for wording in _wordings(pieces)})
    known = {
        wording: formal
        for wording, formal in zip(wordings, index.known(wordings), strict=True)
        if formal
    }
    return [
        list(dict.fromkeys(_recased(name, known) for name in _names(pieces, known)))
        for pieces in cut
    ]


def natural_order(name: str) -> str:
    """One person's or group's name as it is said: "Bartok [Bartók], Béla" is "Béla Bartók"."""
    name = re.sub(r"\S+ \[([^\[\]]+)\]", r"\1", name).strip(", ")
    surname, _, given = name.partition(", ")
    given, _, suffix = given.partition(", ")
    is_inverted = (
        given[:1].isupper()
        and not re.search(r"&|\band\b", name)
        and not _is_suffix(given)
        and (not suffix or _is_suffix(suffix))
        and len(surname.split()) <= 3
    )
    return f"{given} {surname} {suffix}".strip() if is_inverted else name


def _credits(
    title: str, composer: str | None, artist: str | None, performers: list[str]
) -> Iterator[tuple[str, Role]]:
    if composer:
        yield composer, "composer"
    if artist:
        yield artist, "artist"
    for performer in filter(None, [*performers, *_GUEST_IN_TITLE.findall(title)]):
        yield performer, "performer"


def _cut(credit: str) -> list[str]:
    return _SEPARATOR.split(_without_asides(credit))


def _without_asides(credit: str) -> str:
    credit = _GUEST_IN_BRACKETS.sub(r" \1", " ".join(credit[:MAX_CREDIT_LENGTH].split()))
    credit = _ASIDE.sub("", credit).strip()
    return credit.strip('"') if '"' not in credit.strip('"') else credit


def _wordings(pieces: list[str]) -> Iterator[str]:
    """Every run of pieces that might be one name. Odd positions hold the separators."""
    for first in range(0, len(pieces), 2):
        for last in range(first, min(len(pieces), first + 2 * _MAX_PIECES), 2):
            yield "".join(pieces[first : last + 1])
        if first + 2 < len(pieces):
            yield f"{pieces[first + 2]} {pieces[first]}"


def _names(pieces: list[str], known: dict[str, str]) -> Iterator[str]:
    at = 0
    while at < len(pieces):
        name, at = _next_name(pieces, at, known)
        name = name.strip()
        is_name = name in known or (
            any(map(str.isalnum, name))
            and not _is_role(name)
            and not _NOBODY.fullmatch(name.lower().rstrip("."))
        )
        if is_name:
            yield _TRAILING_THE.sub(r"The \1", name).removeprefix("the ")


def _next_name(pieces: list[str], at: int, known: dict[str, str]) -> tuple[str, int]:
    """The name that starts at piece ``at``, and where the next one starts."""
    for last in range(min(len(pieces) - 1, at + 2 * _MAX_PIECES - 2), at, -2):
        whole = "".join(pieces[at : last + 1])
        if whole in known and all(pieces[at : last + 1]):
            return whole, last + 2
    name = pieces[at]
    while at + 2 < len(pieces) and name and not _is_role(name):
        separator, following = pieces[at + 1].strip().lower(), pieces[at + 2]
        if separator == "," and _is_suffix(following):
            name = f"{name} {following}"
        elif separator == "," and _is_inverted(name, following, pieces[at + 3 : at + 4], known):
            name = f"{following} {name}"
        elif _runs_on(name, separator, following, known, _is_list(pieces)):
            name = f"{name}{pieces[at + 1]}{following}"
        else:
            break
        at += 2
    return name, at + 2


def _is_inverted(surname: str, given: str, then: list[str], known: dict[str, str]) -> bool:
    if f"{given} {surname}" in known or given.lower() == "the":
        return True
    is_full_name = known.get(surname, "").lower() == surname.lower()
    if not given or _is_role(given) or is_full_name or given in known:
        return False
    family = [
        word for word in surname.lower().split() if word not in NAME_PARTICLES | NAME_SUFFIXES
    ]
    if " " not in given and then and then[0].strip() in {"&", "and"}:
        return False  # a list of single words, as in "Wind, Rain & Snow"
    return len(family) == 1 or (len(family) == 2 and (" " not in given or "." in given))


def _is_list(pieces: list[str]) -> bool:
    """The credit "A, B & C" names three, unless they are three plain words: "Salt, Sand & Iron"."""
    separators = {separator.strip().lower() for separator in pieces[1::2]}
    is_plain = all(piece.lower() in everyday_words() for piece in pieces[::2])
    return "," in separators and not separators.isdisjoint(_AND) and not is_plain


def _runs_on(
    name: str, separator: str, following: str, known: dict[str, str], is_list: bool
) -> bool:
    """Whether an unknown name goes on past a separator: "Ada & the Waves", "Salt & Iron"."""
    words = following.lower().split()
    if not words or following in known:
        return False
    if separator == "/":
        return len(name) <= 2 or len(following) <= 2
    if separator not in {"&", "and", "+", ","}:
        return False
    if separator != "," and words[0] in {"the", "his", "her"}:
        return words[0] != "the" or ENSEMBLES.isdisjoint(words)
    if separator == "," and _is_role(following):
        return False
    is_other_name = " " in name and not ("," in name or words[0] in everyday_words())
    return name not in known and len(words) == 1 and not is_list and not is_other_name


def _is_role(text: str) -> bool:
    words = _WORD.findall(text.lower())
    return bool(words) and ROLES.issuperset(words)


def _is_suffix(text: str) -> bool:
    return text.lower().rstrip(".") in NAME_SUFFIXES


def _recased(name: str, known: dict[str, str]) -> str:
    """Undo a log's capitals, but not those of ABBA, the BBC or Strauss II."""
    formal = known.get(name, "")
    if formal.lower() == name.lower():
        return formal
    words = name.split()
    is_shouted = name.isupper() and (len(words) > 1 or len(name) > 4)

    def recased(match: re.Match[str]) -> str:
        word = match[0]
        if not word.isupper() or _is_suffix(word) or not re.search("[^B-DF-HJ-NP-TV-XZ]", word):
            return word
        if match.start() and word.lower() in NAME_PARTICLES | {"of", "the", "and", "in"}:
            return word.lower()
        return word.capitalize() if is_shouted or (len(word) > 3 and len(words) > 1) else word

    return _WORD.sub(recased, name)
