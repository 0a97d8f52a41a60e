"""A change redoes only the posts that it can touch, and ends as a new build would.

The posts are made up.
"""

import pytest

import overheard
from tests.made_up import frame

TEXTS = [
    "Odile Marchetti - Lanterns on the Estuary [chamber]",
    "Odile Marcheti - Winter Songs",
    "Dorran Whitlock - Paper Harbour [folk]",
    "Dorran Whitlock - paper harbor (live)",
    "Sibelius: Finlandia, glorious",
    "Sibelius - The Fiddler's Ferry",
    "the bus is late again",
    "Vellum Kites and Sons playing Finlandia, superb",
]
POSTS = [
    {"id": str(at), "text": text, "created_at": f"2024-07-{at + 1:02}T10:02:00Z"}
    for at, text in enumerate(TEXTS)
]
POSTS[1]["artist"] = "Marlow Quintrell"  # so only the catalogue can mend its spelling


def play(day, **credits):
    return {"id": f"p{day}", "start": f"2024-07-{day:02}T10:00:00Z", **credits}


def post(id, text):
    return frame({"id": id, "text": text, "created_at": "2024-07-03T10:02:00Z"})


PLAYS = [
    play(5, composer="Sibelius", title="Finlandia"),
    play(8, composer="Sibelius", title="Finlandia", performers="Vellum Kites and Sons"),
]
#: Each change, with a post whose names it must change, and one that it must leave unread.
CHANGES = [
    ({"artists": ["Odile Marchetti"]}, "1", "2"),
    ({"plays": frame(play(20, composer="Sibelius", title="The fiddler's ferry, Op. 9"))}, "5", "0"),
    ({"posts": post("a", "Dorran Whitlock - Paper Harbor [folk]")}, "3", "4"),
    ({"artists": ["Vellum Kites And Sons"]}, "7", "2"),
    ({"plays": frame(play(20, composer="Sibelius", title="Tapiola"))}, "5", "0"),
    ({"catalogue": frame({"contributor": "Dorran Whitlock", "work": "PAPER HARBOUR"})}, "2", "4"),
]


def answers(collection):
    return collection.entities(), collection.links(), collection.opinions()


def test_each_change_reaches_its_posts(collection, tmp_path):
    collection.ingest(frame(*POSTS), plays=frame(*PLAYS), find_artists=True)
    before = answers(collection)
    for number, (change, reached, _) in enumerate(CHANGES):
        collection.ingest(**change)
        if number % 2:
            collection.close()  # so that only what is on disk is left of earlier answers
        after = answers(collection)
        assert any(
            not old.filter(post_id=reached).equals(new.filter(post_id=reached))
            for old, new in zip(before, after, strict=True)
        ), change

        collection.copy(anew := overheard.open(tmp_path / str(number)))
        for own, expected in zip(after, answers(anew), strict=True):
            assert own.rows() == expected.rows(), change
        before = after


EVERY_POST_IS_STALE = pytest.mark.xfail(strict=True, reason="a list or a catalogue bears on all")


@pytest.mark.parametrize(
    ("change", "spared"),
    [
        pytest.param(
            change, spared, marks=[EVERY_POST_IS_STALE] * bool({"artists", "catalogue"} & {*change})
        )
        for change, _, spared in CHANGES
    ],
)
def test_a_change_leaves_other_posts_unread(tmp_path, annotated, change, spared):
    collection = overheard.open(tmp_path)
    collection.ingest(frame(*POSTS), plays=frame(*PLAYS), find_artists=True)
    answers(collection)
    annotated.clear()
    collection.ingest(**change)
    answers(collection)
    assert annotated["mentions"]
    assert spared not in annotated["mentions"]
