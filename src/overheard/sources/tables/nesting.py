"""Where a JSON file's records are: at its top, or in an array or object inside."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from overheard.errors import InputError
from overheard.sources.io.files import File
from overheard.sources.io.row_log import quoted
from overheard.sources.layouts.layout import PLAIN, Layout
from overheard.sources.options import ReadOptions
from overheard.sources.tables.cells import Records
from overheard.sources.tables.columns import Kind, candidates
from overheard.sources.tables.headers import fitness, known
from overheard.sources.tables.objects import children

_MOST_PATHS = 200


def find_records(first: list[Any], kinds: Sequence[Kind], file: File) -> tuple[Layout, Kind] | None:
    """The layout of a file that starts with these objects: a known one, or else the likeliest."""
    possible, kind = known(kinds, file.options), kinds[0]
    top = PLAIN.sample(first)
    for layout, each in possible:
        is_inside = any(path.split(".")[0] in top.places for path in layout.records)
        if layout.fits(layout.sample(first) if is_inside else top) and _has_asked(
            layout, first, each, file.options
        ):
            return layout, each
    scored = ((_score(each, first, kind, file.options), each) for each in _places(first))
    fits = sorted((pair for pair in scored if pair[0]), key=lambda pair: pair[0], reverse=True)
    if not fits:
        # A page may have nothing on it.
        lists = [key for page in first[:1] if len(page) < 5 for key in page if page[key] == []]
        pages = (Layout("", records=paths) for paths in (lists, *(p[0].records for p in possible)))
        return next(((each, kind) for each in pages if not each.sample(first).places), None)
    (best, layout), *others = fits
    for score, other in others[:1]:
        path, field = "".join(other.records), kind.fields[0].name
        remedy = f"as in --column {field}={path}.KEY."
        if score[:3] + score[4:] == best[:3] + best[4:]:
            raise InputError(
                f"{file.origin}: {kind.name} could be in {quoted(layout.records[0])} or "
                f"{quoted(path)}. Name the field with its path, {remedy}"
            )
        inner = [each for value in first for each in children(value, path.split("."))]
        nested = Records([each for each in inner if isinstance(each, dict)])
        if score[2] and path and fitness(nested, kind, ReadOptions())[0]:
            note = f"{quoted(path)} may hold {kind.name} too. To read those, name them, {remedy}"
            file.row_log.notes[path] = note
    return layout, kind


def _places(first: list[Any]) -> Iterator[Layout]:
    """A plain layout for each path that leads to objects, the shallowest first."""
    pending = deque([PLAIN])
    for _ in range(_MOST_PATHS):
        if pending:
            yield (layout := pending.popleft())
            cells = layout.sample(first[:20])
            for key in islice(cells.places, _MOST_PATHS):
                values = (v[0] if isinstance(v, list) and v else v for v in cells.values(key))
                if any(isinstance(value, dict) for value in values):
                    pending.append(Layout("", records=[".".join([*layout.records, key])]))


def _has_asked(layout: Layout, first: list[Any], kind: Kind, options: ReadOptions) -> bool:
    asked = (path for name, path in layout.within(options.columns) if name == kind.fields[0].name)
    return all(map(layout.sample(first).has, asked))


def _score(layout: Layout, first: list[Any], kind: Kind, options: ReadOptions) -> tuple[int, ...]:
    """Empty unless a place has the required fields. A post comes before the replies inside it."""
    cells = layout.sample(first)
    complete, count = fitness(cells, kind, replace(options, columns=layout.within(options.columns)))
    texts = (cells.values(names[0]) for names in candidates(kind.fields[0], cells.by_key))
    is_top = not layout.records and count + len(first) > 2
    is_own = is_top and any(str in map(type, values) for values in texts)
    depth = sum(1 + path.count(".") for path in layout.records)
    score = _has_asked(layout, first, kind, options), is_own, len(cells.lines) > 1, count, -depth
    return score if complete else ()
