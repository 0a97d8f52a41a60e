"""Templates, and text cut into pieces for them. No markup is made here: templates escape it all."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any
from urllib.parse import urlencode

import polars as pl
from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from overheard._version import __version__
from overheard.messages import counted
from overheard.reports.stations import UNNAMED

#: A stretch of text, with what marks it: nothing, True for a highlight, or an entity's row.
Piece = tuple[str, Any]


def url(path: str, **parameters: Any) -> str:
    """Names go in the query, where ``AC/DC``, ``?`` and ``..`` mean nothing special."""
    given = {name: value for name, value in parameters.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


def page_within(page: int, rows: int, size: int) -> int:
    """The number of the nearest page that there is."""
    return max(min(page, -(-rows // size)), 1)


def _day(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


_TEMPLATES = Environment(
    loader=ChoiceLoader([PackageLoader("overheard.web"), PackageLoader("overheard.reports")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(url=url, version=__version__, unnamed=UNNAMED)
_TEMPLATES.filters.update(counted=counted, day=_day, number="{:,}".format)


def render(request: Request, template: str, **context: Any) -> Response:
    """Templates also get ``path``, ``query``, and ``here(changes)`` for a link to this page."""
    path, query = request.scope["path"], dict(request.query_params)

    def here(changes: dict[str, Any]) -> str:
        pairs = [pair for pair in request.query_params.multi_items() if pair[0] not in changes]
        kept = [pair for pair in (*pairs, *changes.items()) if pair[1] not in (None, "")]
        return f"{path}?{urlencode(kept, doseq=True)}"

    context["edits"] = request.app.state.edits
    context["is_catching_up"] = bool(getattr(request.state, "as_of", None))
    page = _TEMPLATES.get_template(template).render(context, path=path, query=query, here=here)
    return HTMLResponse(page)


def _pieces(text: str, marks: Iterable[tuple[int, int, Any]]) -> list[Piece]:
    pieces: list[Piece] = []
    done = 0
    for start, end, mark in marks:
        if start >= done:
            pieces += [(text[done:start], None), (text[start:end], mark)]
            done = end
    return [*pieces, (text[done:], None)]


def marked(text: str, spans: Iterable[tuple[int, int]]) -> list[Piece]:
    """``text`` cut at the ends of its highlights."""
    return _pieces(text, ((start, end, True) for start, end in spans))


def with_entities(texts: Sequence[str], entities: pl.DataFrame) -> list[list[Piece]]:
    """Each text cut at the ends of its entities, whose ``post_id`` numbers the texts from 1."""
    marks = defaultdict(list)
    for entity in entities.sort("start").to_dicts():
        marks[int(entity["post_id"])].append((entity["start"], entity["end"], entity))
    return [_pieces(text, marks[number]) for number, text in enumerate(texts, 1)]
