"""The few forms of query in use. Users' text only ever fills a value."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from overheard.storage.cluster.connection import Json
from overheard.storage.fields import FACETS, term
from overheard.storage.folder.sqlite import microseconds
from overheard.storage.interface import PostFilter, Query

#: Below ``index.max_terms_count``.
_MOST_TERMS = 60_000


def all_of(*tests: Json, but: Iterable[Json] = ()) -> Json:
    return {"bool": {"filter": list(tests), "must_not": list(but)}}


def either(*tests: Json) -> Json:
    if not tests:
        return {"match_none": {}}
    return tests[0] if len(tests) == 1 else {"bool": {"should": list(tests)}}


def any_of(field: str, values: Sequence[str] | Sequence[int]) -> Json:
    runs = range(0, len(values), _MOST_TERMS)
    return either(*({"terms": {field: values[start : start + _MOST_TERMS]}} for start in runs))


def within(field: str, since: int | None = None, until: int | None = None) -> Json:
    bounds = {"gte": since, "lt": until}
    return {"range": {field: {side: n for side, n in bounds.items() if n is not None}}}


def on_air(
    field: str, since: datetime | None, until: datetime | None, station: str | None
) -> list[Json]:
    """The tests of time and station that posts and plays share."""
    tests = []
    if since or until:
        tests.append(within(field, *(microseconds(t) if t else None for t in (since, until))))
    if station is not None:
        tests.append(either(any_of("station", [station]), lacks("station")))
    return tests


def post_filter(where: PostFilter) -> Json:
    listed = {
        "id": where.ids,
        "repost_of": where.reposts_of,
        "parent": where.parents,
        "people": where.people,
    }
    changed = where.changed
    return all_of(
        *(any_of(field, values) for field, values in listed.items() if values is not None),
        *(_has_value(field, values) for field, values in where.facets),
        *([] if changed is None else [within("changed", changed.start, changed.stop)]),
        *on_air("created_us", where.since, where.until, where.station),
        *([] if where.holding is None else [either(*map(holding, where.holding))]),
        *([lacks("named")] if where.unnamed else []),
    )


def _has_value(field: str, values: Sequence[str]) -> Json:
    if field in FACETS:
        return any_of(field, list(values))
    return any_of("columns", [term(field, value) for value in values])


def lacks(field: str) -> Json:
    return all_of(but=[{"exists": {"field": field}}])


def holding(phrase: str) -> Json:
    if " " not in phrase:
        return {"term": {"terms": phrase}}
    return {"match_phrase": {"terms": {"query": phrase, "analyzer": "terms"}}}


def matching(query: Query) -> Json:
    return {
        "bool": {
            "must": [either(*map(holding, clause)) for clause in query.clauses],
            "must_not": [holding(phrase) for phrase in query.excluded],
        }
    }
