"""One contributor's works, and which of them a title means."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from rapidfuzz import process
from rapidfuzz.distance import OSA

from overheard.catalogue.spelling import allowed_edits
from overheard.catalogue.titles import Title, agreement, describe, short_names
from overheard.catalogue.vocabulary import GENRES, MOVEMENTS
from overheard.catalogue.wording import key_of

#: A shorter title is one typo away from too many others.
_MIN_MISSPELT_LENGTH = 7


@dataclass(frozen=True, slots=True, eq=False)
class Work:
    """A work or a part of one. Where sources list the same work, the lowest ``source`` names it."""

    name: str
    whole: str  # the name of the work that this is a part of, or its own
    title: Title
    wordings: tuple[str, ...]  # its names, nicknames and translations, as standard terms
    source: int

    @property
    def is_part(self) -> bool:
        """Whether this is one movement or aria of something larger."""
        return self.name != self.whole


def make_work(name: str, whole: str, title: Title, aliases: Sequence[Title], source: int) -> Work:
    """Put together what a title and its aliases say."""
    wordings = [
        *(title.part if name != whole else title.names),
        *(wording for alias in aliases for wording in alias.names + alias.part),
    ]
    return Work(
        name,
        whole,
        reduce(Title.completed_by, aliases, title),
        tuple(dict.fromkeys(wordings)),
        source,
    )


def name_keys(wordings: Iterable[str]) -> list[str]:
    """The key of each wording and of its short form."""
    return [key_of(short.split()) for wording in wordings for short in short_names(wording)]


class Repertoire:
    """Works indexed by name, by opus and by form, so that a title is compared with few of them."""

    def __init__(self, works: Iterable[Work]) -> None:
        self.by_name: dict[str, list[Work]] = defaultdict(list)
        self.by_whole: dict[str, list[Work]] = defaultdict(list)
        self._by_detail: dict[object, list[Work]] = defaultdict(list)
        for work in sorted(works, key=lambda work: (work.source, work.is_part, work.name)):
            self.by_whole[work.whole].append(work)
            for key in dict.fromkeys(name_keys(work.wordings)):
                self.by_name[key].append(work)
            if not work.is_part:
                title = work.title
                numbered = ((form, title.number or title.item) for form in title.forms)
                for detail in (*title.opus, *title.forms, *numbered):
                    self._by_detail[detail].append(work)

    def find(self, said: Title) -> Work | None:
        """The one work that ``said`` can mean, or None if there is none or there are several."""
        if said.names and said.names[0].removesuffix("th").isdigit():
            return self._named(said, said.names) or self._numbered(said.names[0])
        if said.part and (part := self._named(said, said.part)):
            return part
        work = self._named(said, said.names)
        if not work and (not said.names or said.opus or said.number):
            work = self._described(said)
        return work or self._named(said, said.names, misspelt=True)

    def _named(self, said: Title, wordings: Sequence[str], misspelt: bool = False) -> Work | None:
        for wording, short in ((each, short) for each in wordings for short in short_names(each)):
            key = key_of(short.split())
            works = [
                work
                for work in self.by_name.get(self._respelt(key) if misspelt else key, ())
                if agreement(said, work.title) is not None
                and (short == wording or _can_do_without(wording, short, work))
            ]
            if said.number:
                numbered = [work for work in works if said.number == work.title.number]
                works = numbered or [work for work in works if not work.title.is_plural]
            # A work that goes by just this name comes before those that merely have it in theirs.
            plain = [work for work in works if not work.title.number and not work.is_part]
            if work := _only(works) or (None if said.number else _only(plain)):
                return work
        return None

    def _respelt(self, key: str) -> str:
        if len(key) < _MIN_MISSPELT_LENGTH:
            return ""
        nearest = process.extractOne(
            key, self.by_name.keys(), scorer=OSA.distance, score_cutoff=allowed_edits(len(key))
        )
        return nearest[0] if nearest else ""

    def _numbered(self, number: str) -> Work | None:
        """A number by itself, as in "Mahler 6", is a symphony's."""
        digits = number.removesuffix("th")
        is_number = digits.isascii() and len(digits) <= 3
        return (
            self._described(Title(frozenset({"symphony"}), number=int(digits)))
            if is_number
            else None
        )

    def _described(self, said: Title) -> Work | None:
        if said.opus and (work := _only(self._fitting(said, said.opus, {"opus"}))):
            return work
        if said.number:
            said = said if said.forms else replace(said, forms=frozenset({"symphony"}))
            return _only(self._fitting(said, [(form, said.number) for form in said.forms], set()))
        if said.opus and not said.tonic:
            return None
        # With neither number nor opus, the description must fit no other work in any source.
        needed = {"key"} if said.tonic else {"instrument"} if said.instruments else set()
        works = self._fitting(said, said.forms, needed)
        work = _only(works)
        if not work or any(agreement(work.title, other.title) is None for other in works):
            return None
        if said.tonic:
            return work
        if said.is_plural and not said.instruments:  # "the sonatas" are all of them, and no one set
            return None if work.title.opus or work.title.names else work
        is_one_of_a_kind = said.instruments or "requiem" in said.forms
        return work if is_one_of_a_kind and not (work.title.number or work.title.item) else None

    def _fitting(self, said: Title, details: Iterable[object], needed: set[str]) -> list[Work]:
        works = dict.fromkeys(
            work for detail in details for work in self._by_detail.get(detail, ())
        )
        return [
            work
            for work in works
            if (agreed := agreement(said, work.title)) is not None
            and needed <= agreed
            and (
                said.item == work.title.item or (not said.item and _needs_no_item(said, work.title))
            )
            and ("opus" in agreed or said.is_plural == work.title.is_plural)
            and ("opus" in agreed or _has_forms(work.title, said, agreed))
        ]


def _can_do_without(wording: str, short: str, work: Work) -> bool:
    """The "Egmont Overture" is Egmont, but "Requiem for a Dream" is not Dream."""
    forms = describe(wording).forms - MOVEMENTS - {"suite", "overture"}
    if not forms or not forms.isdisjoint(work.title.forms):
        return True
    is_appended = key_of(wording.split()).startswith(key_of(short.split()))
    return is_appended and (work.is_part or not work.title.forms)


def _has_forms(title: Title, said: Title, agreed: frozenset[str]) -> bool:
    """A form that a title lacks may be one of its movements: "Cello Suite No. 1, Prelude"."""
    lacking = said.forms - title.forms
    return lacking <= MOVEMENTS or (lacking.isdisjoint(GENRES) and "instrument" in agreed)


def _needs_no_item(said: Title, title: Title) -> bool:
    """An opus that is a set, such as Op. 28, names none of its pieces by itself."""
    return bool(said.number or said.tonic or not said.opus) and title.item is not None


def _only(works: Sequence[Work]) -> Work | None:
    """The work, if the best source that has any lists just one."""
    best = [work for work in works if work.source == min(work.source for work in works)]
    return best[0] if len({work.name.casefold() for work in best}) == 1 else None
