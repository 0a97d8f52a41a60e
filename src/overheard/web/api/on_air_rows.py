"""The rows that the on-air endpoints give. They have the command line's fields."""

from datetime import date, datetime

from pydantic import BaseModel

from overheard.web.schemas import Opinion


class Play(BaseModel):
    id: str
    station: str | None
    start: datetime
    end: datetime
    title: str
    contributors: list[str]
    posts: int
    zone: str | None
    reposts: int


class Link(BaseModel):
    post_id: str
    play_id: str
    score: float
    because: str
    source: str
    station: str | None
    title: str
    text: str
    author: str | None
    created_at: datetime
    repost: bool
    opinion: Opinion | None


class MusicRequest(BaseModel):
    post_id: str
    text: str
    artist: str | None
    work: str | None
    played_at: datetime | None
    people: int
    play_id: str | None
    station: str | None
    source: str
    author: str | None
    created_at: datetime | None
    score: float


class Unlinked(BaseModel):
    post_id: str
    text: str
    created_at: datetime | None
    author: str | None
    station: str | None
    source: str


class Rates(BaseModel):
    plays: int
    reactions: int
    people: int
    reposts: int
    positive: int
    negative: int
    positive_people: int
    negative_people: int
    per_play: float
    usual: float | None
    ratio: float | None
    ratio_low: float | None
    ratio_high: float | None
    love: float | None
    love_low: float | None
    love_high: float | None
    hate: float | None
    hate_low: float | None
    hate_high: float | None
    positive_post: str | None
    negative_post: str | None
    neutral_post: str | None


class TrackRates(Rates):
    title: str
    artist: str | None


class ArtistRates(Rates):
    artist: str


class ShowRates(Rates):
    show: str


class PresenterRates(Rates):
    presenter: str


AnyRates = TrackRates | ArtistRates | ShowRates | PresenterRates


class Day(BaseModel):
    station: str | None
    day: date
    plays: int


class Reaction(BaseModel):
    play_id: str
    station: str | None
    start: datetime
    local_start: str
    title: str
    contributors: list[str]
    posts: int
    post_id: str | None
    created_at: datetime | None
    author: str | None
    text: str | None
    score: float | None
    because: str | None
    local_created_at: str | None
    opinion: Opinion | None
