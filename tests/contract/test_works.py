"""Songs and albums as subjects. The posts are made up."""

import io
import json
import tarfile

import pytest
from fastapi.testclient import TestClient

import overheard
from overheard.web import create_app
from tests.made_up import frame

CATALOGUE = frame(
    {"artist": "Adele", "title": "21"},
    {"artist": "Adele", "title": "Hello"},
    {"artist": "ADELE FEAT. BO DAY", "title": "Water Under The Bridge (Deluxe Version)"},
    {"artist": "Kendrick Lamar", "title": "To Pimp A Butterfly"},
    {"artist": "Fleetwood Mac", "title": "Rumours"},
)
THREAD = "Fleetwood Mac - Rumours"
POSTS = [
    {"id": "1", "text": "I love Adele, and 21 is a wonderful album"},
    {"id": "2", "text": "Adele - Hello. I hate this awful song"},
    {"id": "3", "text": "Hello everyone, the bus to the station is late again"},
    {"id": "4", "text": "still in love with water under the bridge", "artist": "Adele"},
    {"id": "5", "text": "Kendrick Lamar peaked with TPAB"},
    {"id": "6", "text": "so beautiful, I love it", "context": THREAD},
    {"id": "7", "text": "Landslide always makes me cry", "context": THREAD},
    {"id": "8", "text": "Kendrick Lamar is touring next year", "context": THREAD},
]


def works_of(collection):
    return collection.opinions(of="works").select("post_id", "work", "artist").rows()


@pytest.fixture(scope="module")
def filled(new_collection):
    collection = new_collection()
    collection.ingest(frame(*POSTS), catalogue=CATALOGUE, find_artists=True)
    return collection


def test_a_word_is_a_title_where_the_artist_or_the_thread_makes_it_so(filled):
    assert works_of(filled) == [
        ("1", "21", "Adele"),
        ("2", "Hello", "Adele"),
        ("4", "Water Under The Bridge", "Adele"),
        ("5", "To Pimp A Butterfly", "Kendrick Lamar"),
        ("6", "Rumours", "Fleetwood Mac"),
        ("7", "Landslide", "Fleetwood Mac"),
    ]


@pytest.mark.xfail(strict=True, reason="nearly every other post is on one of these artists")
def test_a_word_is_no_title_in_a_post_that_names_no_artist(tmp_path):
    collection = overheard.open(tmp_path)
    aside = {"id": "9", "text": "Hello everyone, my son is 21 and the rumours are true"}
    collection.ingest(frame(*POSTS, aside), catalogue=CATALOGUE, find_artists=True)
    assert "9" not in collection.opinions(of="works")["post_id"]


def test_works_are_counted_and_filtered_by(filled):
    assert filled.works("adele", n=2).rows() == [
        ("21", "Adele", 1, 1, 0),
        ("Hello", "Adele", 1, 0, 1),
    ]
    assert filled.works(where={"opinion": "negative"})["work"].to_list() == ["Hello"]
    assert filled.search("beautiful", "posts", where={"work": "rumours"})["id"].to_list() == ["6"]


def test_works_are_served(filled):
    client = TestClient(create_app(filled), base_url="http://localhost")
    assert client.get("/api/works").json()["rows"] == filled.works().to_dicts()
    rows = client.get("/api/opinions", params={"of": "works", "artist": "Adele"}).json()["rows"]
    assert [row["post_id"] for row in rows] == ["1", "2", "4"]


def test_what_heads_many_artists_threads_is_a_series_and_no_work(tmp_path):
    collection = overheard.open(tmp_path)
    threads = ["Portishead - Roads", "Radiohead - Attic Sessions", "Coldplay - Attic Sessions"]
    collection.ingest([{"text": "so good", "context": thread} for thread in threads])
    assert set(collection.works()["work"]) == {"Roads", "Attic Sessions"}
    collection.ingest([{"text": "so good", "context": "Metallica - Attic Sessions"}])
    assert collection.works()["work"].to_list() == ["Roads"]


def test_praise_for_a_song_is_not_booked_to_another_artist(tmp_path):
    collection = overheard.open(tmp_path)
    post = {"text": "I love Wonderwall by Oasis, a wonderful song", "artist": "Blur"}
    collection.ingest(frame(post))
    assert collection.opinions().select("artist", "opinion").rows() == [("Blur", "neutral")]
    assert collection.works().rows() == [("Wonderwall", "Oasis", 1, 1, 0)]


def test_a_quoted_title_ends_at_its_quotation_mark(tmp_path):
    collection = overheard.open(tmp_path)
    collection.ingest(frame({"text": "so good", "context": "NewJeans 'Ditto' Side A"}))
    assert works_of(collection)[0][1:] == ("Ditto", "NewJeans")


def test_a_collection_teaches_its_own_titles_in_any_order(collection, tmp_path):
    posts = [
        {"id": "a", "text": "had lanterns on the estuary on repeat all week", "artist": "Ada Vell"},
        {"id": "b", "text": "Ada Vell - Lanterns on the Estuary", "artist": "Ada Vell"},
        {"id": "c", "text": "Ada Vell - Lanterns On The Estuary (live)", "artist": "Ada Vell"},
    ]
    for post in posts:
        collection.ingest(frame(post))
        found = collection.works()
    assert found.select("artist", "posts").rows() == [("Ada Vell", 3)]
    at_once = overheard.open(tmp_path)
    at_once.ingest(frame(*reversed(posts)))
    assert at_once.works().equals(found)


def test_titles_are_merged_and_opinions_corrected(tmp_path):
    collection = overheard.open(tmp_path)
    collection.ingest(frame(*POSTS[:2]), catalogue=CATALOGUE)
    collection.correct_opinion("2", "positive", work="hello")
    assert collection.works()["positive"].to_list() == [1, 1]
    number = collection.merge_works("hello", "21")
    assert collection.works().select("work", "posts").rows() == [("21", 2)]
    collection.undo(number)
    assert collection.works()["work"].to_list() == ["21", "Hello"]


def test_musicbrainz_release_groups_load_as_a_catalogue(tmp_path):
    def credit(name, joinphrase=""):
        return {"joinphrase": joinphrase, "artist": {"name": name, "sort-name": name}}

    group = {
        "title": "Paper Harbour Lanterns",
        "primary-type": "Album",
        "artist-credit": [credit("Ada Vell", " feat. "), credit("Bo Day")],
    }
    with tarfile.open(dump := tmp_path / "release-group.tar.xz", "w:xz") as archive:
        for name, content in {
            "TIMESTAMP": "2026",
            "mbdump/release-group": json.dumps(group),
        }.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content.encode()))
    collection = overheard.open(tmp_path / "collection")
    collection.ingest(frame({"text": "paper harbour lanterns, what an album"}), catalogue=dump)
    assert collection.works().select("work", "artist").rows() == [(group["title"], "Ada Vell")]
