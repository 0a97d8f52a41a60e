"""The parameters that pages and endpoints take, with their limits."""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field

from overheard.search.query import MAX_QUERY_LENGTH

MAX_RANKED = 100
MAX_LISTED = 1_000
MAX_DEPTH = 1_000  # how far a search can be paged
MAX_TEXT_LENGTH = 20_000
MAX_TEXTS = 100

Name = Annotated[str, Query(max_length=MAX_QUERY_LENGTH, description="A name or alias.")]
_Text = Annotated[str, Field(max_length=MAX_QUERY_LENGTH)]
Words = Annotated[
    list[_Text],
    Query(
        max_length=MAX_TEXTS, description='Words, "a phrase", -without, a OR b. May be repeated.'
    ),
]
AnyWords = Annotated[
    str | None, Query(max_length=MAX_QUERY_LENGTH, description="Only the posts that match this.")
]
Tests = Annotated[
    list[_Text], Query(max_length=MAX_TEXTS, description="FIELD=VALUE. May be repeated.")
]
Fields = Annotated[list[_Text], Query(max_length=20, description="A field. May be repeated.")]
Grouping = Annotated[
    str, Query(max_length=MAX_QUERY_LENGTH, description="hour, day, week, month, year or a field.")
]
OnlyTag = Annotated[str | None, Query(max_length=MAX_QUERY_LENGTH, description="Only this tag.")]
Searched = Literal["artists", "posts"]
Within = Annotated[Searched, Query(alias="in")]
OnlyArtist = Annotated[
    str | None, Query(max_length=MAX_QUERY_LENGTH, description="Only this artist.")
]
Station = Annotated[str | None, Query(max_length=MAX_QUERY_LENGTH, description="A station.")]
PlayId = Annotated[str | None, Query(max_length=MAX_QUERY_LENGTH, description="A play's id.")]
OnlyTerms = Annotated[str | None, Query(max_length=100, description="Only this term set.")]
Terms = Annotated[str, Query(max_length=100, description="A term set.")]
Time = Annotated[str | None, Query(max_length=100, description="An ISO 8601 date or time.")]
Zone = Annotated[str | None, Query(max_length=100, description="For times that name no zone.")]
Ranked = Annotated[int, Query(ge=0, le=MAX_RANKED)]
Listed = Annotated[int, Query(ge=0, le=MAX_LISTED)]
Depth = Annotated[int, Query(ge=0, le=MAX_DEPTH)]
Offset = Annotated[int, Query(ge=0, le=1_000_000_000)]
Method = Literal["default", "paper"]  # the neural one would let a request start a download
SimilarityMethod = Literal["default", "paper", "fans"]
SearchMethod = Literal["default", "bm25"]
ReportTable = Literal["tracks", "artists", "shows", "presenters"]
