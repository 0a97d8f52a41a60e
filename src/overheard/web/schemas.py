"""The bodies that the API takes and gives. Rows have the command line's fields."""

from datetime import date, datetime
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from overheard.records import Label
from overheard.web.parameters import MAX_TEXT_LENGTH, MAX_TEXTS

Opinion = Literal["positive", "neutral", "negative"]
Row = TypeVar("Row")


class Rows(BaseModel, Generic[Row]):
    rows: list[Row]
    next_offset: int | None = Field(description="The offset of the next page, if there is one.")


class Change(BaseModel):
    typed: str
    searched: list[str]
    reason: str


class Found(Rows[Row], Generic[Row]):
    total: int | None = Field(description="How many posts match, in a search of posts.")
    changes: list[Change] = Field(description="What was searched for other than as typed.")


class Count(BaseModel):
    field: str | None
    value: str | None
    posts: int


class ArtistCount(BaseModel):
    field: str | None
    value: str | None
    artists: int


class Failure(BaseModel):
    detail: str


class Health(BaseModel):
    status: Literal["ok"]


class Texts(BaseModel):
    model_config = ConfigDict(extra="forbid")

    texts: list[Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]] = Field(max_length=MAX_TEXTS)


class Info(BaseModel):
    engine: str
    posts: int
    artists: int
    plays: int
    term_sets: list[str]
    format: int


class Artist(BaseModel):
    artist: str
    genre: str | None
    aliases: list[str]
    mbid: str | None
    posts: int
    origin: Literal["listed", "column", "found"]


class Attribution(BaseModel):
    post_id: str
    artist: str
    mention: str | None
    score: float
    because: str
    text: str
    source: str


class FoundArtist(BaseModel):
    artist: str
    score: float
    snippet: str
    posts: int
    matched: list[str]
    because: list[str]


class FoundPost(BaseModel):
    id: str
    text: str
    created_at: datetime | None
    score: float
    source: str
    artists: list[str]
    author: str | None
    opinion: list[str] = Field([], description="Unless opinions=false.")


class Post(BaseModel):
    id: str
    text: str
    created_at: datetime | None
    author: str | None
    source: str


class Activity(BaseModel):
    period: datetime
    unit: Literal["hour", "day", "week", "month", "year"]
    posts: int


class Term(BaseModel):
    term: str
    tf: int
    df: int
    weight: float


class SliceTerm(BaseModel):
    term: str
    score: float = Field(description="The z-score of the log-odds ratio.")
    posts: int
    other_posts: int
    example: str
    post_id: str


class Neighbour(BaseModel):
    artist: str
    similar: str
    rank: int
    score: float
    because: list[str]
    posts: int


class Tag(BaseModel):
    artist: str
    tag: str
    rank: int
    score: float
    posts: int
    because: list[str]


class PeriodTrend(BaseModel):
    artist: str
    period: date | datetime
    posts: int
    expected: float | None
    rise: float | None
    positive: int
    negative: int
    positive_share: float | None
    positive_low: float | None
    positive_high: float | None
    negative_share: float | None
    negative_low: float | None
    negative_high: float | None


class RisingTrend(PeriodTrend):
    works: list[str]
    words: list[str]


class FieldTrend(BaseModel):
    """Also has the value, under the name of the field."""

    artist: str
    posts: int
    expected: float
    rise: float
    positive: int
    negative: int
    positive_share: float | None
    positive_low: float | None
    positive_high: float | None
    negative_share: float | None
    negative_low: float | None
    negative_high: float | None


class Point(BaseModel):
    artist: str
    x: float
    y: float
    posts: int
    group: str | None


class Entity(BaseModel):
    post_id: str
    start: int
    end: int
    text: str
    label: Label
    name: str | None
    score: float
    source: str | None
    name_score: float | None
