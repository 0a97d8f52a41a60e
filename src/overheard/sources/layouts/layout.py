"""A tool's export as data: how to recognise it, where its fields are, and what is escaped."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import polars as pl

from overheard.errors import InputError
from overheard.sources.layouts.escapes import Escape
from overheard.sources.tables.cells import Cells, Records
from overheard.sources.tables.objects import children, dig


@dataclass(frozen=True)
class Layout:
    """One entry of a file of layouts. The manual's page on layouts explains each key."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    name: str
    kind: Literal["posts", "plays", "artists", "tags"] = "posts"
    has: Sequence[str] = ()
    lacks: Sequence[str] = ()
    records: Sequence[str] = ()
    header: Mapping[str, str] = field(default_factory=dict)
    line: str = ""
    fields: Mapping[str, str | list[str]] = field(default_factory=dict)
    keep: Mapping[str, str | list[str]] = field(default_factory=dict)
    drop: str = ""
    source: str = ""
    zone: str = ""
    date_order: Literal["dmy", "mdy"] | None = None
    escapes: Sequence[Escape] = ()
    remove: str = ""
    leave_out: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    repeats: bool = False

    def fits(self, cells: Cells) -> bool:
        """Whether rows bear the layout's marks."""
        has = (any(map(cells.has, mark.split("|"))) for mark in self.has)
        return bool(self.has) and all(has) and not any(map(cells.has, self.lacks))

    def fits_row(self, row: Sequence[str]) -> bool:
        """Whether a row has the cells of a layout that has no header."""
        patterns = self.header.values()
        is_as_wide = 0 < len(patterns) <= len(row) and not any(row[len(patterns) :])
        return is_as_wide and all(map(re.fullmatch, patterns, row))

    def within(self, columns: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
        """The user's pairs of a field and a path, with the paths starting at a record."""
        prefix = "".join(f"{path}." for path in self.records[:1])
        return [(name, path.removeprefix(prefix)) for name, path in columns]

    def sample(self, values: Iterable[Any]) -> Records:
        """The first records that these JSON values would hold in this layout."""
        found = islice((each for value in values for each in self.records_in(value)), 100)
        return Records([each for each in found if isinstance(each, dict)])

    def records_in(self, value: Any) -> Iterator[Any]:
        """The records in a JSON value, which is one itself unless it holds others."""
        paths = [path.split(".") for path in self.records] if isinstance(value, dict) else []
        paths = [path for path in paths if isinstance(value.get(path[0]), dict | list)]
        marks = ([path.split(".") for path in mark.split("|")] for mark in self.has)
        if not paths or (self.has and all(any(dig(value, at) for at in each) for each in marks)):
            yield value
            return
        for path in paths:
            for child in children(value, path):
                yield from self.records_in(child) if self.has else [child]


#: The layout of a plain table: its headers say it all.
PLAIN = Layout("")


def own_layouts(paths: Sequence[str | os.PathLike[str]]) -> list[Layout]:
    """The layouts in the user's files."""
    return [layout for path in paths for layout in _read(Path(path))]


@cache
def built_in() -> list[Layout]:
    """The layouts that come with Overheard."""
    paths = sorted((files("overheard.data") / "layouts").iterdir(), key=str)
    tables = (tomllib.loads(path.read_text("utf-8"))["layout"] for path in paths)
    return [Layout(**entry) for entries in tables for entry in entries]


def _read(path: Path) -> list[Layout]:
    from pydantic import TypeAdapter, ValidationError

    try:
        entries = tomllib.loads(path.read_text("utf-8-sig")).get("layout")
        read = TypeAdapter(list[Layout]).validate_python(entries)
        for each in read:
            if not (each.has or each.header or each.line):
                raise ValueError(f"{each.name} needs has, header or line to be recognised by")
            rules = [pattern for rule in each.leave_out.values() for pattern in rule.values()]
            pl.select(
                pl.any_horizontal(map(pl.lit("").str.contains, [each.line, each.remove, *rules]))
            )
            re.compile("|".join([each.drop, *each.header.values()]))
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc'][1:])) or '[[layout]]'}: {first['msg']}"
    except (OSError, ValueError, re.error, pl.exceptions.PolarsError) as error:
        problem = getattr(error, "strerror", None) or " ".join(str(error).split())[:200]
    else:
        return read
    raise InputError(f"--layout {path}: {problem}. The manual's page on layouts shows the keys.")
