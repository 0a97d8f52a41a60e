"""Everything known about contributors and works: built in, given by the user, and seen on air."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property

import polars as pl

from overheard.catalogue.builtin import built_in
from overheard.catalogue.credits import natural_order
from overheard.catalogue.lookups import digests
from overheard.catalogue.names import NameIndex, Rank, name_rows
from overheard.catalogue.repertoire import Repertoire, make_work
from overheard.catalogue.titles import parse_titles, whole_of
from overheard.catalogue.wording import keys_of, ordinary_words, standard_terms
from overheard.records import CATALOGUE, NAMES, conform
from overheard.text.names import name_key

#: Gives the frame that is kept under a name, or else computes it.
FrameCache = Callable[[str, Callable[[], pl.DataFrame]], pl.DataFrame]

#: How the lookups of a contributor's works, and of a title's makers, begin.
WORKS_OF, MAKERS_OF = "works of ", "makers of "

_GIVEN, _BUILT_IN, _SEEN = range(3)
# What a work is found by when no contributor is named: its title up to the first detail, a quoted
# nickname, the part after a colon, and a number in a catalogue that only one composer has.
_FINDABLE_BY = (
    r"^(.+)$",
    r"^(.+?)(?:,| \(|:| [Nn]o\.| in [A-G]\b)",
    r"[\"“]([^\"“”]+)[\"”]",
    r": (?:[IVX]+\. )?(.+)$",
    r"(?i)\b((?:BWV|HWV|RV|KV?)\.? ?\d+)",
)


@cache
def built_in_names() -> NameIndex:
    """The index of the built-in contributors alone."""
    return NameIndex(name_rows(built_in().rows.filter(pl.col("work").is_null())))


class Catalogue:
    """The built-in catalogue joined with the user's.

    ``given`` and ``seen`` have the columns of ``records.CATALOGUE``. A contributor is spelt as
    ``given`` spells them in full, else as built in, else as ``seen``: the artists and plays of a
    collection, and a work takes its title in the same order. Indexing a million
    names takes seconds, so a ``store`` may keep the result for these same rows.
    """

    def __init__(
        self,
        given: pl.DataFrame | None = None,
        seen: pl.DataFrame | None = None,
        store: FrameCache = lambda _, compute: compute(),
    ) -> None:
        added = pl.concat(
            conform(CATALOGUE.to_frame() if rows is None else rows, CATALOGUE).with_columns(
                source=source
            )
            for source, rows in ((_GIVEN, given), (_SEEN, seen))
        ).drop_nulls("contributor")
        rows = built_in().rows.with_columns(source=_BUILT_IN)
        self._built_in_name: dict[str, str] = {}
        self.names = built_in_names()
        if not added.is_empty():
            rows = store("entries", lambda: _merged(added))
            respelt = rows.filter(pl.col("contributor") != pl.col("built_in"))
            self._built_in_name = dict(respelt["contributor", "built_in"].iter_rows())
            self.names = NameIndex(store("names", lambda: name_rows(_people(rows))))
        self._works = rows.drop_nulls("work")
        self._repertoires: dict[str, Repertoire] = {}

    def members(self, group: str) -> list[str]:
        """The best-known members of a group."""
        return built_in().members.get(self._built_in_name.get(group, group), [])

    def wordings(self, contributors: Iterable[str]) -> dict[str, list[str]]:
        """The formal name and the aliases of each contributor, as standard terms."""
        rows = self.names.rows.filter(
            pl.col("contributor").is_in(list(contributors)), pl.col("rank") <= Rank.ALIAS.value
        )
        return dict(rows.group_by("contributor").agg(pl.col("terms").unique().sort()).iter_rows())

    def descriptions(self, names: Sequence[str]) -> list[str]:
        """For each name, a text that changes with whom it means or with what else they go by."""
        found = zip(names, self.names.find(names), strict=True)
        formal = [who[0] if len(who) == 1 else name for name, who in found]
        groups = [[who, *self.members(who)] for who in formal]
        wordings = self.wordings(who for group in groups for who in group)
        return [str([(who, wordings.get(who)) for who in group]) for group in groups]

    def repertoires(self, contributors: Iterable[str]) -> dict[str, Repertoire]:
        """The works of each contributor. Titles are parsed only when they are first asked for."""
        contributors = set(contributors)
        if new := [who for who in contributors if who not in self._repertoires]:
            self._repertoires |= _repertoires(new, self._works)
        return {who: self._repertoires[who] for who in contributors}

    def makers(self, keys: Iterable[str]) -> dict[str, list[str]]:
        """Who has a work that each key is a title, nickname or catalogue number of."""
        rows = self._work_keys.filter(pl.col("key").is_in(list(keys)))
        return dict(rows.group_by("key").agg(pl.col("contributor").sort()).iter_rows())

    def digests(self) -> pl.DataFrame:
        """Of what each key finds among the names, the ``repertoires`` and the ``makers``."""
        works = self._works.select(*CATALOGUE, "source").unique()
        parts = [
            self.names.digests(),
            digests(works, WORKS_OF + pl.col("contributor")),
            digests(self._work_keys, MAKERS_OF + pl.col("key")),
        ]
        return pl.concat(parts)

    @cached_property
    def _work_keys(self) -> pl.DataFrame:
        titles = self._works.select("contributor", title=pl.concat_list("work", "aliases"))
        titles = titles.explode("title")
        wordings = pl.concat(
            titles.with_columns(pl.col("title").str.extract(pattern)) for pattern in _FINDABLE_BY
        )
        wordings = wordings.drop_nulls().unique()
        return wordings.select(
            "contributor", key=keys_of(standard_terms(wordings["title"]))
        ).unique()


@cache
def built_in_catalogue() -> Catalogue:
    """The built-in catalogue alone. It is shared, so that each title is parsed only once."""
    return Catalogue()


def _people(rows: pl.DataFrame) -> pl.DataFrame:
    makers = rows.drop_nulls("work").unique("contributor").with_columns(aliases=pl.lit([], NAMES))
    return pl.concat([rows.filter(pl.col("work").is_null()), makers])


def _merged(added: pl.DataFrame) -> pl.DataFrame:
    """All rows with one name for each contributor. ``built_in`` has the name that it replaces."""
    built = built_in().rows.with_columns(source=_BUILT_IN, built_in="contributor")
    names = added.group_by("contributor").agg(
        pl.col("source").min(), has_works=pl.col("work").is_not_null().any()
    )
    inverted = names["contributor"].filter(names["contributor"].str.contains(r", |,$| \["))
    index = built_in_names()
    natural = {
        name: natural_order(name)
        for name, known in zip(inverted, index.known(inverted.to_list()), strict=True)
        if not known
    }
    names = names.with_columns(name=pl.col("contributor").replace(natural))
    names = names.with_columns(key=name_key(names["name"]))
    names = names.join(_built_in_keys(), on="key", how="left")

    # Those who bring works are few, and worth a search for initials and other spellings.
    unsure = names.filter(
        "has_works", pl.col("built_in").is_null(), pl.col("name").str.contains(" ")
    )
    found = zip(unsure["name"], index.find(unsure["name"].to_list()), strict=True)
    likely = {name: who[0] for name, who in found if len(who) == 1}
    name, built_in_name = pl.col("name"), pl.col("built_in")
    names = names.with_columns(
        built_in_name.fill_null(name.replace_strict(likely, default=None, return_dtype=pl.String))
    ).sort("source", name == name.str.to_uppercase(), "name")

    is_in_full = name.str.count_matches(" ") >= built_in_name.str.count_matches(" ")
    respelt: dict[str, str] = dict(
        names.filter(
            pl.col("source") == _GIVEN,
            built_in_name.is_not_null(),
            is_in_full & name.str.contains(" ") & ~name.str.contains(r"\."),
            name != name.str.to_uppercase(),
            name != name.str.to_lowercase(),
        )
        .sort(name != built_in_name, maintain_order=True)
        .unique("built_in", keep="first")
        .filter(name != built_in_name)
        .select("built_in", "name")
        .iter_rows()
    )
    formal = built_in_name.replace(respelt).fill_null(name.first().over("key"))
    added = added.join(names.select("contributor", formal=formal), on="contributor")
    old_names = built.filter(pl.col("contributor").is_in(list(respelt)), pl.col("work").is_null())
    built = pl.concat([built, old_names.with_columns(aliases=pl.concat_list("contributor"))])
    rows = [
        built.with_columns(pl.col("contributor").replace(respelt)),
        added.with_columns(contributor="formal").drop("formal"),
    ]
    return pl.concat(rows, how="diagonal")


@cache
def _built_in_keys() -> pl.DataFrame:
    """The keys that can only mean one built-in contributor: a band called Bird is not Parker."""
    rank, key = pl.col("rank"), pl.col("key")
    composers = built_in().rows.filter(pl.col("section") == "composers")["contributor"]
    is_short_name = (rank == Rank.ALIAS.value) | (
        (rank == Rank.BUILT_IN_SURNAME.value) & pl.col("contributor").is_in(composers.implode())
    )
    return (
        built_in_names()
        .rows.filter((rank == Rank.NAME.value) | is_short_name & ~key.is_in(list(ordinary_words())))
        .filter(rank == rank.min().over("key"))
        .filter(pl.col("contributor").n_unique().over("key") == 1)
        .select("key", built_in="contributor")
        .unique()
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
