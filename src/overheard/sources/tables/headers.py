"""Which of a table's first rows is its header, if any is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from overheard.sources.layouts.layout import Layout, built_in, own_layouts
from overheard.sources.options import ReadOptions
from overheard.sources.tables.cells import Cells
from overheard.sources.tables.columns import Kind, candidates, header_key

HEADER_ROWS = 50  # how far down the header is looked for
BEYOND_DOUBT = (True, 3, True)  # a header with this score needs no further search


class Header(NamedTuple):
    """A table's headers. A file that has none gets blank ones, or those of its layout."""

    score: tuple[bool, int, bool]  # has the required fields; how many fields; several columns
    place: int  # among the first rows; -1 if it is not in the file
    names: Sequence[str]
    above: dict[str, str] | None = None  # pairs of a name and a value
    layout: Layout | None = None


def is_export(cells: Cells, kind: Kind) -> bool:
    """Whether the headers are those of Overheard's own export."""
    return bool(kind.export_headers) and cells.places.keys() >= {*kind.export_headers}


def fitness(cells: Cells, kind: Kind, options: ReadOptions) -> tuple[bool, int]:
    """Whether headers name the required fields, and how many fields they name."""
    asked = {name: cells.has(path) for name, path in options.columns if path}
    named, free = set(), dict(cells.by_key)
    for field in (each for each in kind.fields if not (each.internal or each.former)):
        found = next(
            (n for n in candidates(field, free, kind.stems) if cells.holds(n[0], field)), []
        )
        # A --column that is not there may be meant for another file, if this one names the field.
        if asked.get(field.name) or (found and (field.name not in asked or field.name in free)):
            named |= {field.name, field.replaces or field.name}
            free.pop(header_key("".join(found[:1])), None)
    return all(field.name in named for field in kind.fields if field.required), len(named)


def known(kinds: Sequence[Kind], options: ReadOptions) -> list[tuple[Layout, Kind]]:
    """The layouts that can be read as one of these kinds. A bot's posts can be plays."""
    every = [*own_layouts(options.layouts), *built_in()]
    by_name = {kind.name: kind for kind in kinds}
    pairs = [(layout, by_name[layout.kind]) for layout in every if layout.kind in by_name]
    for layout in every if kinds[0].name == "plays" else ():
        if layout.kind == "posts" and "title" not in layout.has:
            fields = {n.replace("created_at", "start"): at for n, at in layout.fields.items()}
            pairs.append((replace(layout, fields=fields), kinds[0]))
    return pairs


def find_header(
    rows: Sequence[Sequence[str]], kinds: Sequence[Kind], options: ReadOptions
) -> Header:
    """Find the header among a file's first rows, below any title: the one that fits best."""
    rows = [[cell.strip() for cell in row] for row in rows or [[""]]]
    kind, possible = kinds[0], [layout for layout, _ in known(kinds, options) if layout.header]
    if layout := next((each for each in possible if any(map(each.fits_row, rows[:3]))), None):
        names = [*layout.header, *[""] * (len(rows[0]) - len(layout.header))]
        if not any([*map(header_key, row)] == [*map(header_key, names)] for row in rows[:3]):
            return Header((True, len(names), True), -1, names, layout=layout)
    paths, width = [path for _, path in options.columns if path], len(rows[0])
    if paths and all(path.isdecimal() and int(path) <= width for path in paths):
        is_counted = all(cell == str(at) for at, cell in enumerate(filter(None, rows[0])))  # pandas
        is_header = is_counted or fitness(Cells(rows[0]), kind, ReadOptions())[1]
        even = sum(len(row) == width > 1 for row in rows)
        if width > 1 and even < 0.7 * len(rows):  # as when lines of prose have commas
            even = -1
        return Header((True, even, True), *((0, rows[0]) if is_header else (-1, [""] * width)))
    own, scores = own_layouts(options.layouts), []
    for row in rows:
        complete, count = fitness(cells := Cells(row), kind, options)
        complete = complete or any(each.fits(cells) for each in own)
        scores.append((complete, count, sum(map(bool, row)) > 1))
        if scores[-1] >= BEYOND_DOUBT:
            break
    # The earliest wins a tie, unless it is a lone title above a wider table.
    place = scores.index(max(scores))
    above = {row[0]: row[1] for row in rows[:place] if len(row) > 1}
    return Header(scores[place], place, rows[place], above)
