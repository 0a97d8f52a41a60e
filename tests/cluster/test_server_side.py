"""What the cluster does and holds, so that a client need not."""

import json
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from tests.made_up import found, frame, posts_by

NOW = datetime(2024, 6, 3, 12, tzinfo=UTC)
PLAY = {"title": "So What", "artist": "Miles Davis", "duration": 540}


def posts_read_through(stand_in):
    """A set that gains the id of each post that is fetched from now on."""
    read = set()

    def note_posts(request):
        reply = stand_in.forward(request)
        if ".posts." in request.path and request.path.endswith("/_search"):
            hits = json.loads(reply.content).get("hits", {}).get("hits", ())
            read.update(hit["_source"].get("id") for hit in hits if "_source" in hit)
        return reply

    stand_in.answer = note_posts
    return read


@pytest.fixture
def station(direct):
    """Two plays a year apart, with two posts on the later and twenty on the earlier."""
    earlier = NOW - timedelta(365)
    said = [(NOW, "ann"), (NOW, "bob"), *((earlier, f"fan{number}") for number in range(20))]
    text = "I love So What by Miles Davis"
    posts = (
        {"id": who, "author": who, "text": text, "created_at": time + timedelta(minutes=2)}
        for time, who in said
    )
    direct.ingest(frame(*posts), plays=frame(*({**PLAY, "start": at} for at in (earlier, NOW))))
    direct.refresh()
    return direct


@pytest.fixture
def elsewhere(station, via, monkeypatch, tmp_path):
    """The collection from a machine with an empty cache, and the ids of the posts that it reads."""
    monkeypatch.setenv("OVERHEARD_CACHE", str(tmp_path / "elsewhere"))
    collection, stand_in = via()
    return collection, posts_read_through(stand_in)


def test_another_machine_works_out_no_annotation(station, elsewhere, monkeypatch):
    def answers(collection):
        asked = (collection.entities, collection.links, collection.opinions, collection.requests)
        return [ask().rows() for ask in asked]

    expected = answers(station)
    assert all(expected[:3])

    def refuse(*_):
        raise AssertionError("a model was run")

    for module in ("annotated", "annotating"):
        monkeypatch.setattr(f"overheard.indexer.{module}.prepared", refuse)
    assert answers(elsewhere[0]) == expected


def test_trends_read_no_post_and_a_report_only_those_of_its_weeks(elsewhere):
    collection, read = elsewhere
    assert collection.trends("year")["posts"].to_list() == [2, 20]
    assert read == set()
    assert collection.report().table("reactions")["post_id"].to_list() == ["ann", "bob"]
    assert read == {"ann", "bob"}


def test_forgetting_an_author_reads_only_posts_that_hold_their_words(via, direct):
    collection, stand_in = via()
    others = ({"id": str(n), "author": f"fan{n}", "text": "jazz"} for n in range(20))
    theirs = [
        {"id": "own", "author": "@Ａnn", "text": "jazz"},
        {"id": "typed", "author": "bob", "text": "RT @ann: jazz"},
        {"id": "column", "sender": "ANN", "text": "jazz"},
    ]
    direct.ingest(frame(*others, *theirs).with_columns(artist=pl.lit("A")))
    read = posts_read_through(stand_in)
    assert collection.forget(author="ann") == 3
    # The last post with a ``sender`` has gone, which only the others' own columns can show.
    assert read - {None} == {"own", "typed", "column"}
    assert len(found(direct, "jazz")) == 20


def test_a_small_write_reads_no_table_again_and_refreshes_only_what_it_changes(via):
    collection, stand_in = via()
    collection.ingest(posts_by(A="jazz"), plays=frame({**PLAY, "start": NOW}))
    collection.ingest(posts_by(B="rock"))
    stand_in.requests.clear()
    collection.ingest(posts_by(C="soul"))
    assert [each for each in stand_in.requests if b'"_source": ["parquet"]' in each.body] == []
    refreshed = [each.path for each in stand_in.requests if each.path.endswith("/_refresh")]
    assert refreshed
    assert [path for path in refreshed if ".plays." in path] == []
