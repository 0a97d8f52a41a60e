"""The catalogue that ships with Overheard, read from ``data/catalogue``.

An entry is a formal name and its aliases: ``Electric Light Orchestra = ELO``. Semicolons separate
entries. A line at the margin gives a fame, then contributors, and after ``|`` the members of a
group. Indented lines list the works of the contributor above, and after ``>`` the parts of a work.

Fame is a rough guess. 4 is a household name in much of the world, 3 a star in several countries or
among the biggest of one, 2 well known in one country or genre, and 1 known to specialists.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from operator import attrgetter

import polars as pl

from overheard.records import CATALOGUE

_ROW = {**CATALOGUE, "section": pl.String(), "fame": pl.Int8()}


@dataclass(frozen=True, slots=True)
class BuiltIn:
    """``rows`` has the catalogue's columns, the contributor's ``fame`` and the file's name as
    ``section``.
    """

    rows: pl.DataFrame
    members: dict[str, list[str]]


@cache
def built_in() -> BuiltIn:
    """Read the files, once."""
    rows: list[tuple[str, str | None, str, str, int]] = []
    members: dict[str, list[str]] = {}
    contributor, fame = "", 0
    for section, line in _lines():
        if line.startswith(" "):
            rows += [(contributor, work, aliases, section, fame) for work, aliases in _works(line)]
            continue
        tier, _, names = line.partition(": ")
        listed, _, line_up = names.partition(" | ")
        fame = int(tier)
        for contributor, aliases in _entries(listed):
            rows.append((contributor, None, aliases, section, fame))
        for member, aliases in _entries(line_up):
            members.setdefault(contributor, []).append(member)
            rows.append((member, None, aliases, section, max(1, fame - 1)))
    table = pl.DataFrame(rows, {**_ROW, "aliases": pl.String()}, orient="row").with_columns(
        pl.col("aliases").str.split(" = ").list.filter(pl.element() != ""),
        pl.col("fame").max().over("contributor"),
    )
    return BuiltIn(table, members)


def _lines() -> Iterator[tuple[str, str]]:
    """Each line that is no comment, after the name of its file."""
    folder = files("overheard") / "data" / "catalogue" / "musicians"
    for source in sorted(folder.iterdir(), key=attrgetter("name")):
        for line in source.read_text(encoding="utf-8").splitlines():
            if not line.startswith("#"):
                yield source.name.removesuffix(".txt"), line


def _entries(text: str) -> Iterator[tuple[str, str]]:
    """Each name, and its aliases as they are written."""
    for entry in filter(None, text.strip().split("; ")):
        name, _, aliases = entry.partition(" = ")
        yield name, aliases


def _works(line: str) -> list[tuple[str, str]]:
    listed, _, parts = line.partition(" > ")
    works = list(_entries(listed))
    return works + [(f"{works[-1][0]}: {part}", aliases) for part, aliases in _entries(parts)]
