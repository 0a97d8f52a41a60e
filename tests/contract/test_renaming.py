"""A change redoes only the posts that it can touch, and ends as a new build would.

The posts are made up.
"""

import pytest

import overheard
from overheard.indexer.annotations.links import LINKS
from overheard.indexer.annotations.mentions import MENTIONS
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


@pytest.fixture
def annotated(monkeypatch):
    """The ids of the posts that each annotator has been given."""
    ids = {"mentions": set(), "links": set()}
    for annotator in (MENTIONS, LINKS):

        def noting(view, posts, name=annotator.name, annotate=annotator.annotate):
            ids[name].update(posts["id"])
            return annotate(view, posts)

        monkeypatch.setattr(annotator, "annotate", noting)
    return ids


def test_each_change_reaches_its_posts_and_no_others(collection, annotated, tmp_path):
    collection.ingest(frame(*POSTS), plays=frame(*PLAYS), find_artists=True)
    before = answers(collection)
    for number, (change, reached, spared) in enumerate(CHANGES):
        for ids in annotated.values():
            ids.clear()
        collection.ingest(**change)
        if number % 2:
            collection.close()  # so that only what is on disk is left of earlier answers
        after = answers(collection)
        assert spared not in annotated["mentions"], change
        assert "catalogue" in change or "4" not in annotated["links"], change
        assert any(
            not old.filter(post_id=reached).equals(new.filter(post_id=reached))
            for old, new in zip(before, after, strict=True)
        ), change

        collection.copy(anew := overheard.open(tmp_path / str(number)))
        for own, expected in zip(after, answers(anew), strict=True):
            assert own.rows() == expected.rows(), change
        before = after
