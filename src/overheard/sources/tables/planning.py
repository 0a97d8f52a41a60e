"""Where a file's fields are: as --column says, or else its layout, or else its headers."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from overheard.errors import InputError
from overheard.sources.io.row_log import RowLog, WrongKindError, quoted
from overheard.sources.layouts.layout import Layout
from overheard.sources.options import ReadOptions
from overheard.sources.tables.cells import Cells, Column
from overheard.sources.tables.choosing import Chooser
from overheard.sources.tables.columns import Field, Kind, candidates, header_key
from overheard.sources.tables.headers import fitness, is_export

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_LOG_LINE = re.compile(r"\W*[\d/.T -]*\d:\d\d\S*\s+\S+\s+\S|@[\w-]+=|# Start")


class Pick(NamedTuple):
    """Columns that are joined, or put into a template where all of them have a value."""

    columns: tuple[Column, ...]
    template: str = ""


Picks = dict[str, list[Pick]]  # for each field; in a row, the first with a value counts


class Plan:
    """One file's ``picks``. A platform's reader is ``trusted`` to use our own names."""

    def __init__(
        self, kind: Kind, layout: Layout, options: ReadOptions, row_log: RowLog, trusted: bool
    ) -> None:
        self._kind, self._layout, self._options = kind, layout, options
        self._row_log, self._trusted = row_log, trusted
        self._seen: set[str] = set()
        self.picks: Picks = {}
        self.headers: dict[str, str] = {}  # each field's headers, for messages
        self.claimed: set[str] = set()  # the columns that do not go into ``extra``
        self.other_authors: list[Pick] = []  # from which another run may have read the author
        self.is_own = trusted  # our own export or reader, whose values stay as they are

    def cover(self, cells: Cells) -> None:
        """Plan for new headers. A key that only later records have is used just to fill gaps."""
        if self._seen and self._seen.issuperset(cells.places):
            return
        is_own = self.is_own = self._trusted or is_export(cells, self._kind)
        asked = {} if self._trusted else self._asked(cells)
        stated = {**self._layout.fields, **self._layout.keep}
        if self._options.station:
            stated.pop("station", None)
        picks = {name: [*_stated(paths, cells)] for name, paths in stated.items()} | asked
        self._by_headers(cells, picks, is_own)
        self.claimed |= {name for name in cells.places if re.fullmatch(self._layout.drop, name)}
        if not (self._seen or is_own):
            self._require(cells, picks)
            picks |= self._former(cells, asked)
        self._seen |= {"", *cells.places}
        for name, more in picks.items():
            if found := [*dict.fromkeys(self.picks.get(name, []) + more)]:
                self.picks[name] = found
                self.headers[name] = " or ".join(" + ".join(map(str, p.columns)) for p in found)
        if not is_own:
            self._describe(cells, asked)

    def _asked(self, cells: Cells) -> Picks:
        """What ``--column`` says. A pair without a header says that the file has no such field."""
        asked: dict[str, list[Column]] = {}
        for name, path in self._layout.within(self._options.columns):
            if not any(field.name == name for field in self._kind.fields):
                continue
            if not path:
                asked[name] = []
            elif cells.has(path) and (column := cells.find(path)):
                asked.setdefault(name, []).append(column)
            elif header_key(name) not in cells.by_key and not self._seen:  # else for another file
                raise self.refusal(cells, f"no column {quoted(path)} for --column {name}=")
        return {name: [Pick(tuple(each))] if each else [] for name, each in asked.items()}

    def _by_headers(self, cells: Cells, picks: Picks, is_own: bool) -> None:
        """Choose columns for the fields that have none yet, among the unused ones."""
        taken = {*_names(chain(*picks.values()))}
        free = {key: [n for n in names if n not in taken] for key, names in cells.by_key.items()}
        has_zone = bool(self._options.tz or self._layout.zone)
        chooser = Chooser(cells, self._kind, free, self._row_log.origin, has_zone)
        chooser.text = [*_names(picks.get("text", [])[:1])]
        for field in self._kind.fields:
            if field.name in picks or field.former or (field.spare and picks[field.replaces or ""]):
                continue
            if is_own:
                found = candidates(field, free)[: None if field.gathers else 1]
            else:
                found = [] if field.internal else chooser.choose(field)
            paths = [path for path in field.synonyms.split() if "." in path and cells.has(path)]
            picks[field.name] = [*map(_named, found)] or [*_stated(paths, cells)]
            for name in chain(*found):
                free[header_key(name)] = [n for n in free.get(header_key(name), ()) if n != name]
        shared = {field.name for field in self._kind.fields if field.shared and not is_own}
        for name, chosen in picks.items():
            # A column that only fills the author's gaps may say more, such as an account's id.
            for column in _names(
                chosen[:1] if name == "author" and not self._layout.name else chosen
            ):
                if name not in shared or header_key(column) == header_key(name):
                    self.claimed.add(column)

    def _require(self, cells: Cells, picks: Picks) -> None:
        fields = self._kind.fields
        found = {
            name for each in fields if picks.get(each.name) for name in (each.name, each.replaces)
        }
        for field in fields:
            if field.required and field.name not in found | self._layout.fields.keys():
                raise self.refusal(cells, f"no {field.name} column", field.name)

    def refusal(self, cells: Cells, problem: str, field: str | None = None) -> InputError:
        """Say why the file cannot be read. In a folder, a file of another kind is skipped."""
        seen = ", ".join(map(quoted, islice(cells.places, 12))) or "none"
        message = f"{self._row_log.origin}: {problem} (found: {seen})."
        if field and _LOG_LINE.match(next(iter(cells.places), "")):
            message += " It looks like a log. Describe its lines in a layout, and pass --layout."
        elif field:
            message += f" Add a header of that name, or pass --column {field}=HEADER (in a file"
            message += f" without a header, the column's number). {self._kind.hint}".rstrip()
        is_kind = not field and fitness(cells, self._kind, ReadOptions())[0]
        return (InputError if is_kind else WrongKindError)(message)

    def _former(self, cells: Cells, asked: Picks) -> Picks:
        """The columns that 0.1.0 took a post's identity from. See ``indexer/identity.py``."""
        former = {}
        for field in self._kind.fields:
            if field.test == "handle":
                found = candidates(field, cells.by_key, self._kind.stems)
                self.other_authors = [*map(_named, found)]
            elif field.former:
                former[field.name] = [*map(_named, candidates(field, cells.by_key)[:1])]
        return former | ({"former_text": asked["text"]} if former and "text" in asked else {})

    def _describe(self, cells: Cells, asked: Picks) -> None:
        """Note for the summary where each field is, and what looks like one that was not found."""
        settled = {*asked, *(name for name, paths in self._layout.fields.items() if not paths)}
        for field in self._kind.fields:
            if field.name in self.picks and not field.former and field.name != "source":
                self._row_log.columns[field.name] = self.headers[field.name]
                self._row_log.notes.pop(field.name, None)
            elif field.name not in settled and (like := [*self._resembling(cells, field)][:3]):
                self._row_log.notes[field.name] = (
                    f"No {field.name} was read. If it is in {' or '.join(map(quoted, like))}, "
                    f"pass --column {quoted(f'{field.name}={like[0]}')}."
                )

    def _resembling(self, cells: Cells, field: Field) -> Iterator[str]:
        """The unread columns, and keys of objects, that look like the field."""
        for name in islice(cells.places, 100 if field.resembles else 0):
            first = cells.values(name)[:5]
            has_shape = field.shape and any(re.match(field.shape, str(cell)) for cell in first)
            if name not in self.claimed and (has_shape or _is_like(name, field)):
                yield name
            elif len(first) and isinstance(inner := first[0], dict) and not self._layout.name:
                yield from (f"{name}.{key}" for key in inner if _is_like(key, field))


def _is_like(header: str, field: Field) -> bool:
    return bool(re.search(field.resembles, header_key(header)))


def _named(names: Iterable[str]) -> Pick:
    return Pick(tuple(map(Column, names)))


def _names(picks: Iterable[Pick]) -> Iterator[str]:
    return (column.name for pick in picks for column in pick.columns)


def _stated(paths: str | list[str], cells: Cells) -> Iterator[Pick]:
    """What a layout says of a field, as far as there are such columns."""
    for path in [paths] if isinstance(paths, str) else paths:
        inner = _PLACEHOLDER.findall(path)
        if all(columns := [cells.find(each) for each in inner or [path]]):
            yield Pick(tuple(filter(None, columns)), _PLACEHOLDER.sub("{}", path) if inner else "")
