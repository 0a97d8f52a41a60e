"""Opinions are stored, indexed and corrected alike on every engine."""

import polars as pl
import pytest

import overheard
from overheard.indexer.annotated import is_current
from tests.made_up import frame

POSTS = [
    ("1", "2024-07-01T09:00Z", "love Blur, can't stand Oasis"),
    ("2", "2024-07-01T10:01Z", "Oasis are wonderful"),
    ("3", "2024-07-02T10:00Z", "Blur announce a tour"),
    ("4", "2024-07-01T10:02Z", "I hate this song"),
]


@pytest.fixture
def filled(collection):
    collection.ingest(
        frame(*({"id": id, "created_at": time, "text": text} for id, time, text in POSTS)),
        artists=frame({"artist": "Blur"}, {"artist": "Oasis"}),
        plays=frame({"id": "p", "start": "2024-07-01T10:00Z", "artist": "Oasis", "title": "Lyla"}),
    )
    return collection


def said(collection, **chosen):
    return collection.opinions(**chosen).select("post_id", "artist", "opinion").rows()


def linked(collection):
    return dict(collection.links().select("post_id", "opinion").rows())


def test_opinions_are_stored_and_can_be_filtered_by(filled):
    assert said(filled) == [
        ("1", "Blur", "positive"),
        ("1", "Oasis", "negative"),
        ("2", "Oasis", "positive"),
        ("3", "Blur", "neutral"),
    ]
    with filled.view() as snapshot:
        assert is_current(snapshot, ["opinions"])
    assert said(filled, where={"opinion": "Negative"}) == [("1", "Oasis", "negative")]
    assert said(filled, artist="blur", since="2024-07-02") == [("3", "Blur", "neutral")]
    assert linked(filled) == {"2": "positive", "4": "negative"}
    assert filled.search("hate", "posts", where={"opinion": "negative"})["id"].to_list() == ["4"]


def test_trends_count_the_posts_for_and_against_each_artist(filled):
    assert filled.trends("month")["artist", "posts", "positive", "negative"].rows() == [
        ("Blur", 2, 1, 0),
        ("Oasis", 2, 1, 1),
    ]
    assert filled.trends("source", artist="Oasis")["positive", "negative"].rows() == [(1, 1)]
    assert "positive" not in filled.trends(opinions=False).columns


def test_a_correction_wins_until_it_is_undone(filled):
    filled.correct_opinion("1", "Neutral", artist="oasis")
    filled.correct_opinion("3", None)
    number = filled.correct_opinion("2", "negative", play="p")
    filled.rebuild()
    assert said(filled) == [
        ("1", "Blur", "positive"),
        ("1", "Oasis", "neutral"),
        ("2", "Oasis", "negative"),
    ]
    assert (linked(filled)["2"], filled.opinions()["score"][-1]) == ("negative", 1)
    filled.undo(number)
    assert (linked(filled)["2"], said(filled)[-1][2]) == ("positive", "positive")

    with pytest.raises(overheard.InputError, match="is not about 'Blur', but Oasis, p"):
        filled.correct_opinion("2", "neutral", artist="Blur")
    with pytest.raises(overheard.NotFoundError, match="No post has the id '9'"):
        filled.correct_opinion("9", "neutral")


@pytest.mark.parametrize("by", ["month", "show", "opinion"])
def test_the_engine_counts_opinions_in_trends_as_reading_the_posts_does(collection, by):
    texts = ["I love Miles Davis, wonderful", "I hate Miles Davis, awful", "I adore Miles Davis"]
    posts = (
        {"text": text, "artist": "Miles Davis", "show": show, "created_at": time}
        for text in texts
        for show, time in [("Late", "2024-03-01T09:00Z"), ("late", "2024-04-01T09:00Z")]
    )
    collection.ingest(frame(*posts))
    read = collection.trends(by)  # the first question works the opinions out
    assert read.select(pl.sum("positive", "negative")).row(0) == (4, 2)
    assert collection.trends(by, until="2030-01-01T00:00Z").equals(read)
