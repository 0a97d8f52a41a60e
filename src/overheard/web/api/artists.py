"""Artists: their posts, terms, neighbours, tags and trends."""

from typing import Annotated, Any

from fastapi import Query, Request, Response

from overheard.artists.recipe import Weighting
from overheard.artists.trends import BASELINES
from overheard.collection import Collection
from overheard.errors import InputError
from overheard.indexer.slices import parse_where
from overheard.records import ALL_TERMS
from overheard.web import schemas
from overheard.web.answers import answer
from overheard.web.api.replies import all_rows, api_router, page_of_rows, rows_reply
from overheard.web.parameters import (
    Grouping,
    Listed,
    Method,
    Name,
    Offset,
    OnlyArtist,
    OnlyTag,
    OnlyTerms,
    Ranked,
    SimilarityMethod,
    Terms,
    Tests,
    Time,
    Zone,
)
from overheard.web.schemas import Rows

router = api_router()


@router.get("/similar", response_model=Rows[schemas.Neighbour])
def similar(
    request: Request,
    artist: Name,
    method: SimilarityMethod = "default",
    terms: OnlyTerms = None,
    weighting: Weighting | None = None,
    n: Ranked = 10,
) -> Response:
    """The artists most like one, with the reasons."""
    return all_rows(
        request,
        lambda collection: collection.similar(
            artist, method=method, terms=terms, weighting=weighting, n=n
        ),
    )


@router.get("/tags", response_model=Rows[schemas.Tag])
def tags(
    request: Request,
    artist: OnlyArtist = None,
    tag: OnlyTag = None,
    method: Method = "default",
    terms: OnlyTerms = None,
    weighting: Weighting | None = None,
    n: Ranked = 10,
    offset: Offset = 0,
) -> Response:
    """What listeners call an artist, or the artists that have a tag among their first ten."""
    if artist is None and tag is None:
        raise InputError("Give an artist or a tag.")
    depth = 10 if artist is None else n
    return page_of_rows(
        request,
        n,
        offset,
        lambda collection: collection.tags(
            artist, method=method, terms=terms, weighting=weighting, n=depth, tag=tag
        ),
    )


@router.get("/profile", response_model=Rows[schemas.Term | schemas.SliceTerm])
def profile(
    request: Request,
    artist: Name,
    terms: Terms = ALL_TERMS,
    weighting: Weighting = "tfidf",
    since: Time = None,
    until: Time = None,
    tz: Zone = None,
    where: Tests = [],  # noqa: B006
    n: Listed = 10,
) -> Response:
    """The heaviest terms in an artist's posts, or those that set a slice of them apart."""
    asked: dict[str, Any] = {"since": since, "until": until, "tz": tz, "where": parse_where(where)}
    asked |= {"terms": terms, "weighting": weighting, "n": n}
    return answer(
        request,
        lambda collection: rows_reply(collection.profile(artist, **asked)),
        [*asked["where"]],
    )


@router.get("/artists", response_model=Rows[schemas.Artist])
def artists(request: Request, n: Listed = 100, offset: Offset = 0) -> Response:
    """The known artists, by name."""
    return page_of_rows(request, n, offset, lambda collection: collection.artists())


@router.get("/why", response_model=Rows[schemas.Attribution])
def why(
    request: Request,
    artist: OnlyArtist = None,
    post: Annotated[str | None, Query(max_length=1000, description="Only this post.")] = None,
    n: Ranked = 10,
) -> Response:
    """The mentions that gave posts their artists, the least sure first."""
    return all_rows(request, lambda collection: collection.why(artist, post=post, n=n))


@router.get("/suggest", response_model=Rows[schemas.Artist])
def suggest(request: Request, q: Name, n: Ranked = 10) -> Response:
    """Artists whose names start like this, or are spelt like it."""
    return all_rows(request, lambda collection: collection.suggest(q, n=n))


@router.get("/posts", response_model=Rows[schemas.Post])
def posts(request: Request, artist: Name, n: Listed = 100, offset: Offset = 0) -> Response:
    """An artist's posts, newest first."""

    def build(collection: Collection) -> Response:
        rows = collection.posts(artist, n=n + 1, offset=offset)
        return rows_reply(rows.head(n), offset + n if 0 < n < rows.height else None)

    return answer(request, build)


@router.get("/activity", response_model=Rows[schemas.Activity])
def activity(request: Request, artist: Name) -> Response:
    """An artist's posts over time."""
    return all_rows(request, lambda collection: collection.activity(artist))


@router.get(
    "/trends", response_model=Rows[schemas.PeriodTrend | schemas.RisingTrend | schemas.FieldTrend]
)
def trends(
    request: Request,
    by: Grouping = "day",
    artist: OnlyArtist = None,
    since: Time = None,
    until: Time = None,
    tz: Zone = None,
    where: Tests = [],  # noqa: B006
    rising: bool = False,
    n: Listed = 100,
    offset: Offset = 0,
) -> Response:
    """The most discussed, or fastest rising, artists of each period or value of a field."""
    values = parse_where(where)
    return page_of_rows(
        request,
        n,
        offset,
        lambda collection: collection.trends(
            by, artist=artist, since=since, until=until, tz=tz, where=values, rising=rising
        ),
        [*values, *([] if by.lower() in BASELINES else [by])],
    )


@router.get("/map", response_model=Rows[schemas.Point])
def map(request: Request, n: Listed = 100, offset: Offset = 0) -> Response:
    """A place on a plane for each artist, near those that are similar."""
    return page_of_rows(request, n, offset, lambda collection: collection.map())
