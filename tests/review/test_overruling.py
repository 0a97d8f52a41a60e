"""An answer mends its own row, which is still measured against the model's guess."""

import polars as pl
import pytest

import overheard

PLAYS = [
    {"id": id, "start": f"2024-07-01T{time}:00Z", "duration": 600, "title": title, "artist": artist}
    for id, time, title, artist in [
        ("a", "19:00", "Karma Police", "Radiohead"),
        ("b", "19:10", "Waterloo", "ABBA"),
    ]
]
TEXTS = {
    "praise": "I love Karma Police so much, Radiohead are amazing",
    "traffic": "the motorway is closed at junction 4 after an accident",
    "wish": "please play Dancing Queen by ABBA",
}


@pytest.fixture
def station(tmp_path):
    posts = [{"id": id, "text": t, "created_at": "2024-07-01T19:05:00Z"} for id, t in TEXTS.items()]
    with overheard.open(tmp_path) as collection:
        collection.ingest(posts, plays=PLAYS)
        yield collection


def answer(collection, what, **answers):
    rows = collection.review(what, sample="random")
    given = pl.col("post_id").replace_strict(answers, default=pl.col("guess"))
    collection.answer_review(what, rows.with_columns(answer=given))
    return {row["value"]: row for row in collection.review_status(what).rows.to_dicts()}


@pytest.mark.parametrize(("typed", "play"), [("yes", "a"), ("b", "b")])
def test_links(station, typed, play):
    assert station.links()["post_id", "play_id"].rows() == [("praise", "a")]
    status = answer(station, "links", praise="no", traffic=typed)
    assert station.links()["post_id", "play_id"].rows() == [("traffic", play)]
    assert [status["yes"][name] for name in ("reviewed", "precision", "estimate")] == [1, 0, 1]
    assert status[play]["estimate"] == 1
    station.undo_review("links")
    assert station.links()["post_id", "play_id"].rows() == [("praise", "a")]


def test_requests(station):
    assert "wish" in station.requests()["post_id"]
    status = answer(station, "requests", wish="no", praise="no", traffic="yes")
    assert station.requests()["post_id"].to_list() == ["traffic"]
    assert [status["yes"][name] for name in ("found", "precision", "estimate")] == [1, 0, 1]


def test_works(station):
    assert "Karma Police" in station.works()["work"]
    assert answer(station, "works", praise="no")["Karma Police"]["precision"] == 0
    assert "Karma Police" not in station.works()["work"]
    assert station.review_status("works", where={"work": "Karma Police"}).rows["reviewed"][0] == 1


def test_the_report_shows_corrected_shares(station):
    assert not station.report().notes
    answer(station, "opinions", praise="negative")
    assert station.links()["opinion"].item() == "negative"
    [note] = station.report().notes
    assert "negative 100% as read and 100% (100 to 100) corrected" in note
    assert note.encode() in station.report().content("html")


def test_artists(station):
    assert answer(station, "artists", praise="no")["Radiohead"]["precision"] == 0
    station.rename_artist("ABBA", "Festfolk")
    assert station.opinions()["artist"].to_list() == ["Festfolk"]
    station.undo_review("artists")
    assert station.posts("Radiohead")["id"].to_list() == ["praise"]
