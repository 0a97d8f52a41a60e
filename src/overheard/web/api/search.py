"""Searching and counting."""

from typing import Any

from fastapi import Request, Response

from overheard.collection import Collection
from overheard.indexer.slices import parse_where
from overheard.records import ALL_TERMS
from overheard.web import schemas
from overheard.web.answers import answer
from overheard.web.api.replies import api_router, json_reply, rows_reply
from overheard.web.parameters import (
    MAX_DEPTH,
    AnyWords,
    Depth,
    Fields,
    Listed,
    OnlyArtist,
    Ranked,
    SearchMethod,
    Terms,
    Tests,
    Time,
    Within,
    Words,
    Zone,
)
from overheard.web.schemas import Rows

router = api_router()


@router.get("/search", response_model=schemas.Found[schemas.FoundArtist | schemas.FoundPost])
def search(
    request: Request,
    q: Words,
    within: Within = "artists",
    method: SearchMethod = "default",
    terms: Terms = ALL_TERMS,
    artist: OnlyArtist = None,
    since: Time = None,
    until: Time = None,
    tz: Zone = None,
    where: Tests = [],  # noqa: B006
    opinions: bool = True,
    n: Ranked = 10,
    offset: Depth = 0,
) -> Response:
    """The artists that fit a description, or the posts that hold some words, best first.

    With several q, each row starts with its query, and n and offset apply to each. Until a refresh
    has stored them, posts' opinions are read on each request; opinions=false is quicker.
    """
    depth = min(offset + n + 1, max(offset + n, MAX_DEPTH + 1))
    reading: dict[str, Any] = {"method": method, "terms": terms}
    asked = {"artist": artist, "since": since, "until": until, "tz": tz, **reading}
    asked["where"] = parse_where(where)

    def build(collection: Collection) -> Response:
        rows, changes, has_more, total = [], [], False, 0
        for text in q:
            query = text if len(q) == 1 else [text]
            found = collection.search(query, within, n=depth, opinions=opinions, **asked)
            rows += found.slice(offset, n).to_dicts()
            has_more |= found.height > offset + n
            changes += collection.explain(text, within, **reading).to_dicts()
            if within == "posts":
                is_whole = found.height < depth
                total += found.height if is_whole else collection.count(text, **asked).item(0, 2)
        return json_reply(
            {
                "rows": rows,
                "next_offset": offset + n if n and has_more else None,
                "total": total if within == "posts" else None,
                "changes": changes,
            }
        )

    return answer(request, build, [*asked["where"]])


@router.get("/count", response_model=Rows[schemas.Count | schemas.ArtistCount])
def count(
    request: Request,
    q: AnyWords = None,
    by: Fields = [],  # noqa: B006
    within: Within = "posts",
    method: SearchMethod = "default",
    terms: Terms = ALL_TERMS,
    artist: OnlyArtist = None,
    since: Time = None,
    until: Time = None,
    tz: Zone = None,
    where: Tests = [],  # noqa: B006
    n: Listed = 100,
) -> Response:
    """How many posts or artists match, in all or for the n commonest values of each field."""
    asked: dict[str, Any] = {"artist": artist, "since": since, "until": until, "tz": tz}
    asked |= {
        "method": method,
        "terms": terms,
        "where": parse_where(where),
        "n": n,
        "within": within,
    }
    fields = [*by, *asked["where"]]
    return answer(request, lambda collection: rows_reply(collection.count(q, by, **asked)), fields)
