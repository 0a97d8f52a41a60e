"""The search page: artists or posts, with facets."""

from contextlib import suppress
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Query, Request, Response

from overheard.collection import Collection
from overheard.errors import InputError, NotFoundError, UnavailableError
from overheard.indexer.slices import parse_where
from overheard.records import ALL_TERMS
from overheard.search import facets
from overheard.search.query import any_of
from overheard.search.words import Change
from overheard.web.answers import answer
from overheard.web.failures import without_options
from overheard.web.parameters import MAX_DEPTH, Name, OnlyArtist, Searched, Terms, Tests, Time
from overheard.web.rendering import marked, page_within, render

PAGE_SIZE = 20

router = APIRouter(include_in_schema=False)


@router.get("/search")
def search(
    request: Request,
    q: Name = "",
    chosen: Annotated[Searched | None, Query(alias="in")] = None,
    terms: Terms = ALL_TERMS,
    artist: OnlyArtist = None,
    since: Time = None,
    until: Time = None,
    where: Tests = [],  # noqa: B006
    read: bool = False,
    page: int = 1,
) -> Response:
    given = {"artist": artist, "since": since, "until": until, "terms": terms}
    asked: dict[str, Any] = {name: value for name, value in given.items() if value}
    asked["where"] = parse_where(where)
    annotated = annotate_if_quick(request.app.state.collection, read)

    def results(collection: Collection, within: Searched) -> dict[str, Any]:
        depth = min(max(page, 1) * PAGE_SIZE + 1, MAX_DEPTH)
        found = collection.search(q, within, n=depth, opinions=True, **asked)
        number = page_within(page, found.height, PAGE_SIZE)
        rows = found.slice((number - 1) * PAGE_SIZE, PAGE_SIZE)
        if within == "posts":
            words, texts = q, rows["text"].to_list()
        else:
            words, texts = any_of(rows["matched"].explode().drop_nulls()), rows["snippet"].to_list()
            behind = pl.Series(map(any_of, rows["matched"]), dtype=pl.String)
            rows = rows.with_columns(behind=behind)
        posts = collection.count(words, **asked)["posts"].item()
        total = (
            posts if within == "posts" else collection.count(q, within=within, **asked).item(0, 2)
        )
        with collection.view() as snapshot:
            fields = facets.facet_fields(snapshot, annotated, asked["where"])
        # The artists that are listed need no list of themselves beside them.
        fields = [field for field in fields if (field, within) != ("artists", "artists")]
        counted = fields if total and posts <= facets.MOST_FACETED_POSTS else []
        counts = collection.count(q, counted, within=within, n=facets.MOST_VALUES, **asked)
        spans = collection.highlights(words, texts, terms=terms)
        return {
            "results": list(zip(rows.to_dicts(), map(marked, texts, spans), strict=True)),
            "changes": [Change(*row) for row in collection.explain(q, within, terms=terms).rows()],
            "total": total,
            "facets": facets.useful_facets(counts.drop_nulls(), total),
            "can_read": bool(counted) and not annotated,
            "page": number,
            "has_more": found.height > number * PAGE_SIZE,
        }

    def build(collection: Collection) -> Response:
        info = collection.info().row(0, named=True)
        within = chosen or ("artists" if info["artists"] else "posts")
        try:
            found, status = results(collection, within), 200
        except (InputError, NotFoundError) as error:  # shown under the form, to be mended there
            found, status = {"results": [], "problem": without_options(str(error), ())}, 400
        named = collection.suggest(q, n=4).to_dicts() if page == 1 else []
        shown = {"q": q, "within": within, "terms": terms, "where": where, "chosen": asked["where"]}
        response = render(request, "search.html", info=info, named=named, **shown, **found)
        response.status_code = status
        return response

    return answer(request, build, list(asked["where"]))


def annotate_if_quick(collection: Collection, asked: bool = False) -> bool:
    """Make the annotated facets ready, if the reader ``asked`` or it is quick. Say if they are."""
    with collection.view() as snapshot:
        wanted = asked or facets.is_quick_to_annotate(snapshot)
    if wanted:
        # A server that may not write cannot index them.
        with suppress(UnavailableError), collection.view_by(facets.ANNOTATED_FACETS):
            return True
    return False
