"""Everything known about contributors and works: built in, given by the user, and seen on air."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cache

import polars as pl

from overheard.catalogue.builtin import built_in
from overheard.catalogue.entries import (
    added_entries,
    built_in_entries,
    built_in_names,
    merged,
    people,
    revised_entries,
)
from overheard.catalogue.lookups import digests
from overheard.catalogue.names import NameIndex, Rank, name_digests, name_rows
from overheard.catalogue.repertoire import Repertoire, make_work
from overheard.catalogue.titles import parse_titles, whole_of
from overheard.catalogue.wording import keys_of, standard_terms
from overheard.records import CATALOGUE

#: Gives the frame that is kept under a name, or else computes it.
FrameCache = Callable[[str, Callable[[], pl.DataFrame]], pl.DataFrame]

#: How the lookups of ``wordings``, ``repertoires`` and ``makers`` begin.
WORDINGS_OF, WORKS_OF, MAKERS_OF = "wordings of ", "works of ", "makers of "

# What a work is found by when no contributor is named: its title up to the first detail, a quoted
# nickname, the part after a colon, and a number in a catalogue that only one composer has.
_FINDABLE_BY = (
    r"^(.+)$",
    r"^(.+?)(?:,| \(|:| [Nn]o\.| in [A-G]\b)",
    r"[\"“]([^\"“”]+)[\"”]",
    r": (?:[IVX]+\. )?(.+)$",
    r"(?i)\b((?:BWV|HWV|RV|KV?)\.? ?\d+)",
)


class Catalogue:
    """The built-in catalogue joined with the user's.

    ``given`` and ``seen`` have the columns of ``records.CATALOGUE``. A contributor is spelt as
    ``given`` spells them in full, else as built in, else as ``seen``: the artists and plays of a
    collection, and a work takes its title in the same order. Indexing a million
    names takes seconds, so a ``store`` may keep the result, to be ``revised`` later.
    """

    def __init__(
        self,
        given: pl.DataFrame | None = None,
        seen: pl.DataFrame | None = None,
        store: FrameCache = lambda _, compute: compute(),
    ) -> None:
        added = added_entries(given, seen)
        if added.is_empty():
            self._take(built_in_entries({}), built_in_names())
        else:
            rows = store("entries", lambda: merged(added))
            self._take(rows, NameIndex(store("names", lambda: name_rows(people(rows)))))

    def revised(self, seen: pl.DataFrame) -> "Catalogue | None":
        """The same with other ``seen`` rows, or none if a new catalogue is as quick to make."""
        if (revision := revised_entries(self._entries, added_entries(None, seen))) is None:
            return None
        rows, changed = revision
        other, theirs = copy(self), _of(rows, changed)
        other._take(rows, self.names.revised(changed, name_rows(people(theirs))))
        other.changed, other._base = changed, self
        return other

    def _take(self, entries: pl.DataFrame, names: NameIndex) -> None:
        self._entries, self.names, self._works = entries, names, entries.drop_nulls("work")
        respelt = entries.filter(pl.col("contributor") != pl.col("built_in"))
        self._built_in_name: dict[str, str] = dict(respelt["contributor", "built_in"].iter_rows())
        self._repertoires: dict[str, Repertoire] = {}
        self._keys: pl.DataFrame | None = None
        #: The contributors in whom it differs from the catalogue that it is a revision of.
        self.changed = pl.Series(dtype=pl.String)
        self._base: Catalogue | None = None

    def members(self, group: str) -> list[str]:
        """The best-known members of a group."""
        return built_in().members.get(self._built_in_name.get(group, group), [])

    def wordings(self, contributors: Iterable[str]) -> dict[str, list[str]]:
        """The formal name and the aliases of each contributor, as standard terms."""
        rows = self.names.rows.filter(
            pl.col("contributor").is_in(list(contributors)), pl.col("rank") <= Rank.ALIAS.value
        )
        return dict(rows.group_by("contributor").agg(pl.col("terms").unique().sort()).iter_rows())

    def meanings(self, names: Sequence[str]) -> list[list[str]]:
        """Whom each name means, or else that name itself, and then the members of that group."""
        found = zip(names, self.names.find(names), strict=True)
        formal = (who[0] if len(who) == 1 else name for name, who in found)
        return [[who, *self.members(who)] for who in formal]

    def repertoires(self, contributors: Iterable[str]) -> dict[str, Repertoire]:
        """The works of each contributor. Titles are parsed only when they are first asked for."""
        contributors = set(contributors)
        new = contributors - self._repertoires.keys()
        if self._base is not None:
            self._repertoires |= self._base.repertoires(new.difference(self.changed))
        if new := new - self._repertoires.keys():
            self._repertoires |= _repertoires(list(new), self._works)
        return {who: self._repertoires[who] for who in contributors}

    def makers(self, keys: Iterable[str]) -> dict[str, list[str]]:
        """Who has a work that each key is a title, nickname or catalogue number of."""
        rows = self._work_keys().filter(pl.col("key").is_in(list(keys)))
        return dict(rows.group_by("key").agg(pl.col("contributor").sort()).iter_rows())

    def digests(self, contributors: pl.Series | None = None) -> pl.DataFrame:
        """Of what each lookup finds of these contributors, or of all."""
        names = _of(self.names.rows, contributors)
        works = _of(self._works, contributors).select(*CATALOGUE, "source").unique()
        wordings = names.filter(pl.col("rank") <= Rank.ALIAS.value).select("contributor", "terms")
        parts = [
            name_digests(names),
            digests(wordings.unique(), WORDINGS_OF + pl.col("contributor")),
            digests(works, WORKS_OF + pl.col("contributor")),
            digests(_of(self._work_keys(), contributors), MAKERS_OF + pl.col("key")),
        ]
        return pl.concat(parts)

    def _work_keys(self) -> pl.DataFrame:
        if self._keys is None:
            if self._base is None:
                self._keys = _work_keys(self._works)
            else:
                is_changed = pl.col("contributor").is_in(self.changed.implode())
                own = _work_keys(self._works.filter(is_changed))
                self._keys = pl.concat([self._base._work_keys().remove(is_changed), own])
        return self._keys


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


def _of(rows: pl.DataFrame, contributors: pl.Series | None) -> pl.DataFrame:
    return (
        rows
        if contributors is None
        else rows.filter(pl.col("contributor").is_in(contributors.implode()))
    )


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
