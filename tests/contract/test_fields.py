"""Filters and counts, which every engine must give alike."""

from collections import Counter
from datetime import UTC, datetime

import polars as pl
import pytest

from overheard.storage.interface import Period, PostFilter, Query
from tests.made_up import frame, random_posts

ROWS = [
    {
        **row,
        "forum": f"forum {int(row['id'][1:]) % 3}",
        "lang": "en" if "a" in row["text"] else None,
    }
    for row in random_posts(120)
]
POSTS = list({row["id"]: row for row in ROWS}.values())


@pytest.fixture(scope="module")
def snapshot(new_collection):
    collection = new_collection()
    collection.ingest(frame(*ROWS))
    with collection.view() as snapshot:
        yield snapshot


def test_posts_are_filtered_by_our_fields_and_by_the_users_own(snapshot):
    where = PostFilter(values={"forum": ["forum 0", "forum 2"], "lang": ["en"]})
    wanted = [post for post in POSTS if post["forum"] != "forum 1" and post["lang"]]
    assert snapshot.state.columns == ["forum"]
    assert {id for posts in snapshot.reader.posts(where, ["id"]) for id in posts["id"]} == {
        post["id"] for post in wanted
    }
    jazz = {post["id"] for post in wanted if "jazz" in post["text"].split()}
    assert {hit.id for hit in snapshot.reader.search_posts(Query([["jazz"]]), where, None)} == jazz
    assert snapshot.reader.count_posts([], where, Query([["jazz"]])).rows() == [(len(jazz),)]


@pytest.mark.parametrize("word", [None, "rock"])
def test_posts_are_counted_by_value(snapshot, word):
    stored = pl.concat(snapshot.posts(columns=["id", "artists"]))
    artists = dict(stored.iter_rows())
    wanted = Counter(
        (artist, post["forum"])
        for post in POSTS
        for artist in artists[post["id"]]
        if word in (None, *post["text"].split())
    )
    counted = snapshot.reader.count_posts(["artists", "forum"], query=word and Query([[word]]))
    assert {(artist, forum): posts for artist, forum, posts in counted.rows()} == wanted


def test_a_period_follows_the_calendar_of_its_zone(snapshot):
    counted = snapshot.reader.count_posts([Period("month", "Pacific/Auckland")])
    assert counted.rows() == [(datetime(2024, 2, 29, 11, tzinfo=UTC), len(POSTS))]
