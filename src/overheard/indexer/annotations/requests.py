"""The requests among a collection's posts. They follow from the stored readings."""

from datetime import datetime
from functools import partial
from itertools import chain
from typing import Any

import orjson
import polars as pl

from overheard.errors import InputError
from overheard.indexer.annotated import annotated_posts
from overheard.indexer.annotations.catalogues import full_catalogue
from overheard.indexer.annotations.credited import (
    ARTIST_MERGES,
    WORK_MERGES,
    contributors,
    corrected_plays,
    merges,
)
from overheard.indexer.annotations.link_corrections import marked_accounts
from overheard.indexer.annotations.links import tracks
from overheard.indexer.annotations.refits import request_scores
from overheard.indexer.corrections import find_post
from overheard.indexer.reviews import answers_to
from overheard.indexer.snapshot import Snapshot
from overheard.ner.version import models_version
from overheard.onair import requests
from overheard.onair.accounts import is_repost, is_stations_own, person
from overheard.onair.spellings import merged
from overheard.records import IDENTITY, PLAY, STORED_POST, json_rows
from overheard.storage.interface import EVERY_POST, PostFilter

KIND = "request"

_COLUMNS = [*IDENTITY, "text", "created_at", "author", "station", "repost_of", "reading"]


def collection_requests(
    snapshot: Snapshot,
    station: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    threshold: float | None = None,
) -> pl.DataFrame:
    """A row for each post of this period and each thing that it asks for, in order of time."""
    where = PostFilter(since=since, until=until, station=station)
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"The threshold is {threshold:g}. Give a number from 0 to 1.")
    find = partial(
        _requests, snapshot, where, requests.THRESHOLD if threshold is None else threshold
    )
    is_usual = (where, threshold) == (EVERY_POST, None)
    return snapshot.cached(f"requests {models_version()}", find) if is_usual else find()


def request_correction(
    snapshot: Snapshot,
    post_id: str,
    artist: str | None,
    work: str | None,
    reject: bool,
    source: str | None,
) -> dict[str, Any]:
    """The fields of a ``CORRECTION`` whose value lists what the post asks for, as JSON."""
    wish = {"artist": artist, "work": work}
    wish = {name: " ".join((typed or "").split()) or None for name, typed in wish.items()}
    if reject and any(wish.values()):
        raise InputError("Give an artist or a work, or --reject, but not both.")
    source = find_post(snapshot, post_id, source, [])["source"]
    wishes = [] if reject else [wish]
    if not reject and not any(wish.values()):
        post = _posts(snapshot, PostFilter(ids=[post_id]), 0).filter(source=source)
        wishes = requests.asked_for(post, full_catalogue(snapshot)).drop("post").to_dicts()
    value = orjson.dumps(wishes).decode()
    return {"kind": KIND, "source": source, "post_id": post_id, "value": value}


def _requests(snapshot: Snapshot, where: PostFilter, threshold: float) -> pl.DataFrame:
    posts, catalogue = _posts(snapshot, where, threshold), full_catalogue(snapshot)
    is_corrected = posts["wishes"].is_not_null()
    is_listeners = ~posts.select(is_repost()).to_series()
    is_listeners &= ~is_stations_own(posts, marked_accounts(snapshot))
    posts = posts.filter(is_listeners | is_corrected).sort("created_at", *IDENTITY, nulls_last=True)
    found = requests.asked_for(posts, catalogue)
    found = found.filter(posts["wishes"].gather(found["post"]).is_null())
    wishes = pl.concat([found, json_rows(posts["wishes"], requests.WISH).select(found.columns)])
    wishes = wishes.sort("post", maintain_order=True).with_columns(
        pl.col("artist").map_batches(partial(merged, merges=merges(snapshot, ARTIST_MERGES))),
        pl.col("work").map_batches(partial(merged, merges=merges(snapshot, WORK_MERGES))),
    )

    times = posts["created_at"].drop_nulls()
    plays = PLAY.to_frame()
    if len(times):
        plays = corrected_plays(snapshot, times[0], times[-1] + requests.HORIZON)
    logged = plays.select(artist=contributors(snapshot, plays).list.first(), work="title")
    wishes = requests.grouped_by_song(wishes, logged, catalogue).unique(maintain_order=True)
    asked = posts[wishes["post"]].hstack(wishes.drop("post"))
    answers = requests.first_plays(asked, plays, tracks(snapshot))
    is_named = pl.col("artist").is_not_null() | pl.col("work").is_not_null()
    people = pl.when(is_named).then(person("id").n_unique().over("artist", "work")).otherwise(1)
    return asked.select(
        post_id="id",
        text="text",
        artist="artist",
        work="work",
        played_at=plays["start"].gather(answers),
        people=people.cast(pl.Int64),
        play_id=plays["id"].gather(answers),
        station=pl.col("station").fill_null(plays["station"].gather(answers)),
        source="source",
        author="author",
        created_at="created_at",
        score="score",
    )


def _posts(snapshot: Snapshot, where: PostFilter, threshold: float) -> pl.DataFrame:
    """Those whose ``score`` reaches the threshold, and those whose ``wishes`` a user has set."""
    corrected = (
        snapshot.table("corrections")
        .filter(kind=KIND)
        .unique(["source", "post_id"], keep="last")
        .select("source", id="post_id", wishes="value")
    )
    answers = answers_to(snapshot, "requests").select(
        "source", id="post_id", answered=(pl.col("answer") != "no").cast(pl.Float64)
    )
    score = (
        pl.when(pl.col("wishes").is_null()).then(pl.coalesce("answered", "score")).otherwise(1.0)
    )
    return pl.concat(
        posts.select(_COLUMNS)
        .with_columns(request_scores(snapshot, posts))
        .join(answers.unique(IDENTITY, keep="last"), on=IDENTITY, how="left")
        .join(corrected, on=IDENTITY, how="left")
        .with_columns(score=score)
        .filter(pl.col("score") >= threshold)
        for posts in chain([STORED_POST.to_frame()], annotated_posts(snapshot, _COLUMNS, where))
    )
