"""Finding artists in raw posts, and correcting them, on every engine. The posts are made up."""

import random

import polars as pl
import pytest

import overheard
from overheard import InputError, NotFoundError
from tests.made_up import found, frame, tf

POSTS = {
    "Marlow Quintrell - Paper Harbour [indie folk, 2019]": ["Marlow Quintrell"],
    "the new Marlow Quintrell album is out on vinyl": ["Marlow Quintrell"],
    "Marlow Quintrell - paper harbour (live)": ["Marlow Quintrell"],
    "Marlow Quintrell - Paper Harbour": ["Marlow Quintrell"],
    "Saw Marlow Quintrell live last night, what a band": ["Marlow Quintrell"],
    "Marlow Quintrell - Salt Lines": ["Marlow Quintrell"],
    "Quintrell's second album is still my favourite": ["Marlow Quintrell"],
    "Marlow Quintrel - Salt Lines": ["Marlow Quintrell"],
    "cannot stop listening to #marlowquintrell": ["Marlow Quintrell"],
    "@marlowquintrellmusic great gig": ["Marlow Quintrell"],
    "The Vellum Kites - Undertow": ["The Vellum Kites"],
    "The Vellum Kites announce a tour": ["The Vellum Kites"],
    "love the drums on this vellum kites record": ["The Vellum Kites"],
    "Marlow Quintrell & The Vellum Kites - Undertow": ["Marlow Quintrell", "The Vellum Kites"],
    "RHCP - Californication": ["Red Hot Chili Peppers"],
    "Beethoven - Symphony No. 7": ["Ludwig van Beethoven"],
    "Dorran Whitlock scores twice as United win the cup": [],
    "Dorran Whitlock is out for the season with a knee injury": [],
    "my train is late again": [],
}
ROWS = [{"id": f"{number:02}", "text": text} for number, text in enumerate(POSTS)]


def artists_of(collection):
    with collection.view() as snapshot:
        return dict(pl.concat(snapshot.posts(columns=["text", "artists"])).rows())


def counts(collection):
    return dict(collection.artists().select("artist", "posts").rows())


@pytest.fixture(scope="module")
def dump(new_collection):
    collection = new_collection()
    [tally] = collection.ingest(frame(*ROWS))
    assert tally.no_artist == 3
    return collection


def test_artists_are_found_and_their_spellings_grouped(dump):
    assert artists_of(dump) == POSTS
    assert dump.artists(n=1).select("artist", "posts", "origin").rows() == [
        ("Marlow Quintrell", 11, "found")
    ]
    assert found(dump, "undertow", artist="vellum kites") == ["10", "13"]


def test_a_post_says_why_it_belongs_to_an_artist(dump):
    [row] = dump.why(post="14").to_dicts()
    assert (row["artist"], row["mention"]) == ("Red Hot Chili Peppers", "RHCP")
    assert row["score"] > 0.5
    assert row["because"].startswith('"RHCP" is tagged as a musician in')
    with pytest.raises(NotFoundError, match="No post"):
        dump.why(post="99")


def test_works_are_grouped_under_their_artist_and_indexed(dump):
    named = dump.entities().filter(label="Work", text="paper harbour")
    assert named["name"].to_list() == ["Paper Harbour"]
    with dump.view_by(["works"]) as snapshot:
        works = snapshot.reader.count_posts(["artists", "works"]).rows()
    assert ("Marlow Quintrell", "Paper Harbour", 3) in works
    assert ("Ludwig van Beethoven", "Symphony No. 7 in A major, Op. 92", 1) in works


def test_any_order_and_batching_finds_the_same(dump, collection):
    rows = random.Random(0).sample(ROWS, len(ROWS))
    collection.ingest(
        frame({"id": "x", "text": "Dorran Whitlock - Paper Harbour [folk]"}, *rows[:6])
    )
    collection.ingest([frame(*rows[4:12]), frame(*rows[10:14])])
    collection.entities()
    collection.ingest(frame(*rows[14:]))
    collection.forget("x")
    assert collection.why(n=99).equals(dump.why(n=99))
    assert collection.entities().equals(dump.entities())
    assert tf(collection, "artist_names") == tf(dump, "artist_names")


def test_corrections_outlast_rebuilds_and_copies_and_can_be_undone(collection, tmp_path):
    collection.ingest(frame(*ROWS, {"id": "c", "text": "on stage", "artist": "Beethoven"}))
    before = counts(collection)
    collection.merge_artists("vellum kites", "Marlow Quintrell")
    collection.rename_artist("Quintrell", "The Quintrell Band")
    rejected = collection.reject_artist("Beethoven")
    with pytest.raises(InputError, match="correct merge"):
        collection.rename_artist("RHCP", "Marlow Quintrell")
    collection.rebuild()
    collection.copy(copy := overheard.open(tmp_path))
    assert (
        counts(copy) == counts(collection) == {"Red Hot Chili Peppers": 1, "The Quintrell Band": 14}
    )
    assert collection.corrections()["kind"].to_list() == ["merge", "rename", "reject"]
    for number in (1, rejected, None):
        collection.undo(number)
    assert counts(collection) == before


def test_a_list_turns_finding_off_but_details_of_found_artists_do_not(tmp_path):
    collection = overheard.open(tmp_path)
    collection.ingest(frame(*ROWS))
    collection.ingest(artists=frame({"artist": "The Vellum Kites", "aliases": "TVK"}))
    collection.ingest(tags=frame({"artist": "Marlow Quintrell", "tag": "folk"}))
    assert len(counts(collection)) == 4
    collection.ingest(artists=["Nina Simone"])
    assert counts(collection) == {"Marlow Quintrell": 11, "Nina Simone": 0, "The Vellum Kites": 4}
    collection.ingest(find_artists=True)
    assert collection.artists()["origin"].to_list() == [
        "found",
        "found",
        "listed",
        "found",
        "listed",
    ]


def test_assignments_are_scored_against_a_labelled_file(dump, tmp_path):
    labels = frame(
        {"id": "00", "artist": "marlow quintrell"},
        {"id": "13", "artist": "Vellum Kites"},
        {"id": "18", "artist": "The Late Trains"},
        {"id": "14", "artist": None},
        {"id": "16", "artist": None},
    )
    scores = dump.evaluate_artists(labels).tables["scores"]
    assert scores["measure", "of", "value"].rows() == [
        ("recall", 3, pytest.approx(2 / 3)),
        ("precision", 4, 0.5),
        ("false_alarms", 2, 0.5),
    ]
    texts = frame({"text": "Radiohead - Creep", "artist": "Radiohead"})
    assert overheard.open(tmp_path).evaluate_artists(texts).tables["scores"]["value"][0] == 1
