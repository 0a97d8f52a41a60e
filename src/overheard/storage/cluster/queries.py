"""The few forms of query in use. Users' text only ever fills a value."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from overheard.storage.cluster.connection import Json
from overheard.storage.fields import FACETS, term
from overheard.storage.folder.sqlite import microseconds
from overheard.storage.interface import PostFilter, Query
from overheard.storage.sharing import Bound, Slice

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


def within(field: str, since: int | str | None = None, until: int | str | None = None) -> Json:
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


def post_filter(where: PostFilter, backdated: Sequence[tuple[int, int]]) -> Json:
    """``backdated`` is the head's."""
    listed = {"id": where.ids, "repost_of": where.reposts_of, "people": where.people}
    return all_of(
        *(any_of(field, values) for field, values in listed.items() if values is not None),
        *(_has_value(field, values) for field, values in where.facets),
        *([_changed_since(where.changed_since, backdated)] if where.changed_since else []),
        *on_air("created_us", where.since, where.until, where.station),
        *([lacks("named")] if where.unnamed else []),
        *([_between(where.start, where.end)] if isinstance(where, Slice) else []),
    )


def _changed_since(write: int, backdated: Sequence[tuple[int, int]]) -> Json:
    earlier = any_of("changed", [number for adopter, number in backdated if adopter > write])
    return either(within("changed", since=write + 1), all_of(earlier, but=[lacks("named")]))


def _between(start: Bound | None, end: Bound | None) -> Json:
    (first, first_id), (last, last_id) = start or (-(2**62), ""), end or (None, None)
    if first == last:
        return _at(first, first_id, last_id)
    assert first is not None
    later = within("created_us", first + 1, last)
    return either(_at(first, first_id, None), later, _at(last, "", last_id))


def _at(time: int | None, since: str, until: str | None) -> Json:
    """The posts of one time, or of none, whose ids are in a range."""
    when = lacks("created_us") if time is None else any_of("created_us", [time])
    return all_of(when, *([within("id", since, until)] if since or until is not None else []))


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
