"""Everything known about contributors and works: built in, given by the user, and seen on air."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cache

import polars as pl

from overheard.catalogue.builtin import built_in
from overheard.catalogue.entries import (
    built_in_entries,
    built_in_names,
    given_entries,
    people,
    seen_entries,
)
from overheard.catalogue.names import NameIndex, Rank, name_rows
from overheard.catalogue.repertoire import Repertoire, make_work
from overheard.catalogue.titles import parse_titles, whole_of
from overheard.catalogue.wording import keys_of, standard_terms
from overheard.records import CATALOGUE

#: Gives the frame that is kept under a name, or else computes it.
FrameCache = Callable[[str, Callable[[], pl.DataFrame]], pl.DataFrame]

# What a work is found by when no contributor is named: its title up to the first detail, a quoted
# nickname, the part after a colon, and a number in a catalogue that only one composer has.
_FINDABLE_BY = (
    r"^(.+)$",
    r"^(.+?)(?:,| \(|:| [Nn]o\.| in [A-G]\b)",
    r"[\"“]([^\"“”]+)[\"”]",
    r": (?:[IVX]+\. )?(.+)$",
    r"(?i)\b((?:BWV|HWV|RV|KV?)\.? ?\d+)",
)


def _uncached(_: str, compute: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    return compute()


class Catalogue:
    """The built-in catalogue joined with the rows that a user has ``given``.

    A contributor is spelt as ``given`` spells them in full, or else as built in, and a work takes
    its title in the same order. Indexing a million rows takes many seconds, so a ``store`` may
    keep the result, and ``given`` may be a function that reads the rows only if it has not.
    """

    def __init__(
        self,
        given: pl.DataFrame | Callable[[], pl.DataFrame] | None = None,
        store: FrameCache = _uncached,
    ) -> None:
        if given is None or (isinstance(given, pl.DataFrame) and given.is_empty()):
            entries, store, self.names = built_in_entries({}), _uncached, built_in_names()
        else:
            entries = store("entries", lambda: given_entries(given() if callable(given) else given))
            self.names = NameIndex(store("names", lambda: name_rows(people(entries))))
        #: The entries that are works.
        self.works = entries.drop_nulls("work")
        self._work_keys = store("work keys", lambda: _work_keys(self.works))
        respelt = entries.filter(pl.col("contributor") != pl.col("built_in"))
        self._built_in_name: dict[str, str] = dict(respelt["contributor", "built_in"].iter_rows())
        self._repertoires: dict[str, Repertoire] = {}

    def extended(self, seen: pl.DataFrame, store: FrameCache = _uncached) -> "Catalogue":
        """A copy with the rows ``seen`` in a collection's artists and plays, whose spelling ranks
        last. They change often, so they are indexed apart.
        """
        if seen.is_empty():
            return self
        respelt = {old: new for new, old in self._built_in_name.items()}
        entries = store("entries", lambda: seen_entries(seen, self.names, respelt))
        names = store("names", lambda: name_rows(people(entries)))
        other, works = copy(self), entries.drop_nulls("work")
        other.names = NameIndex(pl.concat([self.names.rows, names]))
        other.works = pl.concat([self.works, works])
        other._work_keys = pl.concat([self._work_keys, _work_keys(works)])
        other._repertoires = {}
        return other

    def members(self, group: str) -> list[str]:
        """The best-known members of a group."""
        return built_in().members.get(self._built_in_name.get(group, group), [])

    def wordings(self, contributors: Iterable[str]) -> dict[str, list[str]]:
        """The formal name and the aliases of each contributor, as standard terms."""
        rows = self.names.rows.filter(
            pl.col("contributor").is_in(list(contributors)), pl.col("rank") <= Rank.ALIAS.value
        )
        return dict(rows.group_by("contributor").agg(pl.col("terms").unique().sort()).iter_rows())

    def repertoires(self, contributors: Iterable[str]) -> dict[str, Repertoire]:
        """The works of each contributor. Titles are parsed only when they are first asked for."""
        contributors = set(contributors)
        if new := contributors - self._repertoires.keys():
            self._repertoires |= _repertoires(list(new), self.works)
        return {who: self._repertoires[who] for who in contributors}

    def makers(self, keys: Iterable[str]) -> dict[str, list[str]]:
        """Who has a work that each key is a title, nickname or catalogue number of."""
        rows = self._work_keys.filter(pl.col("key").is_in(list(keys)))
        return dict(rows.group_by("key").agg(pl.col("contributor").unique().sort()).iter_rows())


@cache
def built_in_catalogue() -> Catalogue:
    """The built-in catalogue alone. It is shared, so that each title is parsed only once."""
    return Catalogue()


def _work_keys(works: pl.DataFrame) -> pl.DataFrame:
    titles = works.select("contributor", title=pl.concat_list("work", "aliases")).explode("title")
    wordings = pl.concat(
        titles.with_columns(pl.col("title").str.extract(pattern)) for pattern in _FINDABLE_BY
    )
    wordings = wordings.drop_nulls().unique()
    return wordings.select("contributor", key=keys_of(standard_terms(wordings["title"]))).unique()


def _repertoires(contributors: Sequence[str], works: pl.DataFrame) -> dict[str, Repertoire]:
    rows = works.filter(pl.col("contributor").is_in(contributors))
    listed: dict[tuple[str, str, int], list[str]] = defaultdict(list)
    for contributor, work, aliases, source in rows.select(*CATALOGUE, "source").iter_rows():
        listed[contributor, work, source] += aliases
        listed[contributor, _whole(work), source] += []
    texts = list({text for (_, work, _), aliases in listed.items() for text in (work, *aliases)})
    titles = dict(zip(texts, parse_titles(texts), strict=True))
    made = defaultdict(list)
    for (contributor, work, source), aliases in listed.items():
        others = [titles[alias] for alias in aliases]
        made[contributor].append(make_work(work, _whole(work), titles[work], others, source))
    return {contributor: Repertoire(made[contributor]) for contributor in contributors}


def _whole(work: str) -> str:
    """In "Cantata No. 21: Ich hatte viel Bekümmernis, BWV 21" the colon starts no part."""
    return work if re.search(r"(?i): .*\b(?:op|bwv)\b", work) else whole_of(work)
