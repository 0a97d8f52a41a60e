"""The requests among a collection's posts."""

from datetime import datetime
from functools import partial

import polars as pl

from overheard.indexer.annotated import annotated_posts
from overheard.indexer.annotations.link_corrections import marked_accounts
from overheard.indexer.annotator import Annotator
from overheard.indexer.view import View
from overheard.onair.accounts import is_repost, is_stations_own
from overheard.onair.model import model_version
from overheard.records import IDENTITY, PLAY, STORED_POST
from overheard.storage.interface import EVERY_POST, PostFilter
from overheard.text.names import name_key

_COLUMNS = [*IDENTITY, "text", "created_at", "author", "station", "repost_of", "requests"]


def _find(posts: pl.DataFrame) -> pl.DataFrame:
    """It rests on a post's text alone. Names and plays are looked up when they are asked for."""
    from overheard.onair.requests import find_requests

    return find_requests(posts).to_frame("requests")


ANNOTATOR = Annotator[View](
    "Finding requests", ["text", "spans"], lambda _: _find, lambda _: model_version()
)


def collection_requests(
    view: View,
    station: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> pl.DataFrame:
    """A row for each post of this period and each thing that it asks for, in order of time."""
    where = PostFilter(since=since, until=until, station=station)
    if where == EVERY_POST:
        return view.cached(f"requests {model_version()}", partial(_requests, view, where))
    return _requests(view, where)


def _requests(view: View, where: PostFilter) -> pl.DataFrame:
    from overheard.indexer.annotations.catalogues import full_catalogue
    from overheard.indexer.annotations.links import tracks
    from overheard.onair.requests import HORIZON, asked_for, first_plays

    batches = annotated_posts(view, _COLUMNS, where)
    parts = (batch.select(_COLUMNS).drop_nulls("requests") for batch in batches)
    posts = pl.concat([STORED_POST.to_frame().select(_COLUMNS), *parts])
    posts = posts.filter(~is_repost(), ~is_stations_own(posts, marked_accounts(view)))
    posts = posts.sort("created_at", *IDENTITY, nulls_last=True)
    wishes = asked_for(posts, full_catalogue(view))
    asked = posts[wishes["post"]].hstack(wishes.drop("post"))
    times = asked["created_at"].drop_nulls()
    plays = view.plays(times[0], times[-1] + HORIZON) if len(times) else PLAY.to_frame()
    answers = first_plays(asked, plays, tracks(view))
    return asked.select(
        post_id="id",
        text="text",
        artist="artist",
        work="work",
        played_at=plays["start"].gather(answers),
        people=_people(asked),
        play_id=plays["id"].gather(answers),
        station=pl.col("station").fill_null(plays["station"].gather(answers)),
        source="source",
        author="author",
        created_at="created_at",
    )


def _people(asked: pl.DataFrame) -> pl.Series:
    """How many people asked for the same. A post with no author is a person of its own."""
    names = {name: name_key(asked[name].fill_null("")) for name in ("artist", "work")}
    person = pl.struct(
        "source", pl.coalesce(pl.col("author").str.to_lowercase(), " " + pl.col("id"))
    )
    is_named = (pl.col("artist") != "") | (pl.col("work") != "")
    people = pl.when(is_named).then(person.n_unique().over("artist", "work")).otherwise(1)
    return asked.with_columns(**names).select(people.cast(pl.Int64)).to_series()
