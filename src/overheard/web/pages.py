"""The pages. Everything that a page shows follows from its URL, so any can be shared."""

import sys
from contextlib import suppress
from http import HTTPStatus
from typing import Any

import polars as pl
from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from overheard.artists.browse import completion
from overheard.collection import Collection
from overheard.errors import NotFoundError
from overheard.records import ALL_TERMS, IDENTITY
from overheard.web import charts
from overheard.web.answers import answer
from overheard.web.parameters import (
    MAX_TEXT_LENGTH,
    Name,
    OnlyArtist,
    OnlyTag,
    Terms,
)
from overheard.web.rendering import page_within, render, url, with_entities
from overheard.web.search_page import annotate_if_quick

PAGE_SIZE = 20
ARTISTS_PER_PAGE = 120
TYPICAL_TERMS = 5

router = APIRouter(include_in_schema=False)


def welcome(request: Request) -> Response:
    """What stands in for any page until something has been ingested."""
    return render(request, "welcome.html")


def failure(request: Request, status: int, detail: str) -> Response:
    response = render(request, "failure.html", heading=HTTPStatus(status).phrase, detail=detail)
    response.status_code = status
    return response


@router.get("/")
def home(request: Request) -> Response:
    def build(collection: Collection) -> Response:
        info = collection.info().row(0, named=True)
        if not info["posts"] and not info["plays"]:
            return welcome(request)
        artists = collection.artists(n=24).filter(pl.col("posts") > 0)
        stations = collection.days().unique("station", keep="last", maintain_order=True)
        return render(
            request,
            "home.html",
            info=info,
            artists=artists.to_dicts(),
            stations=stations.to_dicts(),
        )

    return answer(request, build)


@router.get("/artists")
def artists(
    request: Request, tag: OnlyTag = None, artist: OnlyArtist = None, page: int = 1
) -> Response:
    """Everyone, or those with a tag. The ``artist`` whose tag was followed is always shown."""

    def build(collection: Collection) -> Response:
        known = collection.tags(tag=tag) if tag else collection.artists(n=sys.maxsize)
        number = page_within(page, known.height, ARTISTS_PER_PAGE)
        shown = known.slice((number - 1) * ARTISTS_PER_PAGE, ARTISTS_PER_PAGE)
        visitor = known.filter(pl.col("artist") == (artist or ""))
        return render(
            request,
            "artists.html",
            tag=tag,
            artists=shown.to_dicts(),
            visitor=visitor.join(shown, on="artist", how="anti").to_dicts(),
            total=known.height,
            page=number,
            has_more=known.height > number * ARTISTS_PER_PAGE,
        )

    return answer(request, build)


def _which_artist(request: Request, collection: Collection, name: str) -> Response:
    """Go to the artist whose name starts like this, if one stands out; or else offer some."""
    near = collection.suggest(name, n=12)
    if completed := completion(name, near):
        return RedirectResponse(url("/artist", name=completed))
    response = render(request, "which_artist.html", name=name, artists=near.to_dicts())
    response.status_code = 404
    return response


def _typical(collection: Collection, artist: str, opinion: str) -> list[dict[str, Any]]:
    """The first few terms that set an opinion apart, without those that share a word or a post."""
    rows = collection.profile(artist, where={"opinion": opinion}, n=50).filter(pl.col("posts") > 1)
    shown: list[dict[str, Any]] = []
    for row in rows.unique("post_id", keep="first", maintain_order=True).to_dicts():
        if not any(set(row["term"].split()) & set(other["term"].split()) for other in shown):
            shown.append(row)
    return shown[:TYPICAL_TERMS]


@router.get("/artist")
def artist(request: Request, name: Name = "", terms: Terms = ALL_TERMS, page: int = 1) -> Response:
    if not name.strip():
        return RedirectResponse("/artists")
    is_annotated = annotate_if_quick(request.app.state.collection)

    def build(collection: Collection) -> Response:
        try:
            artist = collection.artist(name).row(0, named=True)
        except NotFoundError:
            return _which_artist(request, collection, name.strip())
        if not artist["posts"]:
            return render(request, "artist.html", artist=artist)
        number = page_within(page, artist["posts"], PAGE_SIZE)
        posts = collection.posts(name, n=PAGE_SIZE, offset=(number - 1) * PAGE_SIZE)
        texts = posts["text"].to_list()
        entities = collection.entities(texts, model=request.app.state.model)
        opinions = collection.opinions(artist=name).rename({"post_id": "id"})
        posts = posts.join(
            opinions.select(*IDENTITY, "opinion"), on=IDENTITY, how="left", maintain_order="left"
        )
        is_reviewed = not collection.reviews("opinions").is_empty()
        liked, disliked = (_typical(collection, name, side) for side in ("positive", "negative"))
        return render(
            request,
            "artist.html",
            artist=artist,
            works=collection.works(name, n=8).to_dicts() if is_annotated else [],
            liked=liked,
            disliked=disliked,
            doubts=collection.why(name, n=3).drop_nulls("mention").to_dicts(),
            tags=collection.tags(name).to_dicts(),
            similar=collection.similar(name).to_dicts(),
            profile=collection.profile(name, terms=terms, n=15).to_dicts(),
            terms=terms.lower(),
            term_sets=collection.info()["term_sets"][0].to_list(),
            opinions=dict(opinions["opinion"].drop_nulls().value_counts().rows()),
            checked=is_reviewed and collection.review_status("opinions", artist=name),
            activity=collection.activity(name).to_dicts(),
            posts=list(zip(posts.to_dicts(), with_entities(texts, entities), strict=True)),
            page=number,
            has_more=artist["posts"] > number * PAGE_SIZE,
        )

    return answer(request, build)


@router.get("/map")
def artist_map(request: Request, artist: OnlyArtist = None) -> Response:
    """For a name that is not on the map, others are offered, and none is chosen."""

    def build(collection: Collection) -> Response:
        points, chosen, near, offered = collection.map(), None, [], []
        if artist and artist.strip():
            with suppress(NotFoundError):
                name = collection.artist(artist)["artist"].item()
                if name in points["artist"]:
                    near, chosen = collection.similar(name)["similar"].to_list(), name
            if chosen is None:
                alike = collection.suggest(artist, n=6)["artist"]
                offered = alike.filter(alike.is_in(points["artist"].implode())).to_list()
        plot = charts.plot(points, [*near, *filter(None, [chosen])])
        return render(request, "map.html", map=plot, chosen=chosen, near=near, offered=offered)

    return answer(request, build)


@router.get("/entities")
def entities(request: Request, text: str = "") -> Response:
    if len(text) > MAX_TEXT_LENGTH:
        problem = f"The text has {len(text):,} characters, and this page takes {MAX_TEXT_LENGTH:,}."
        shown = {"text": text, "pieces": [], "entities": [], "problem": problem}
        response = render(request, "entities.html", **shown)
        response.status_code = 400
        return response
    found = request.app.state.collection.entities([text], model=request.app.state.model)
    [pieces] = with_entities([text], found)
    return render(request, "entities.html", text=text, pieces=pieces, entities=found.to_dicts())
