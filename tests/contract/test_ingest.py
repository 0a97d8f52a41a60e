"""How records add up, on every engine."""

import io
import json
import random

import polars as pl
import pytest

import overheard
from overheard.indexer import documents
from overheard.records import INCOMING_POST, Batch, conform
from tests.made_up import answers, found, frame, posts_by, random_posts, tf

TAGS = frame(
    {"artist": "Miles Davis", "tag": "jazz", "count": 100},
    {"artist": "Björk", "tag": "indie rock", "count": 50},
    {"artist": "Nobody Posted", "tag": "delta blues", "count": 70},
)


def exported(collection, what="posts"):
    out = io.BytesIO()
    collection.export(what, out)
    return sorted(map(json.loads, out.getvalue().splitlines()), key=lambda row: row["id"])


def test_any_order_and_batching_gives_the_answers_of_one_ingest(collection, tmp_path):
    rows = random_posts(150)
    whole = overheard.open(tmp_path)
    whole.ingest(frame(*rows), tags=TAGS)

    random.Random(1).shuffle(rows)
    collection.ingest(frame(*rows[:4]))
    collection.ingest([frame(*rows[2:60]), frame(*rows[50:90])], tags=TAGS)
    collection.ingest(frame(*rows[80:], *rows[:10]))

    assert answers(collection) == answers(whole)
    assert exported(collection) == exported(whole)
    collection.rebuild()
    assert answers(collection) == answers(whole)


def test_ingesting_again_changes_nothing(collection):
    posts = frame({"text": "calm piano", "artist": "A"}, {"text": "loud guitar", "artist": "B"})
    (first,) = collection.ingest(posts)
    revision = collection.revision()
    (second,) = collection.ingest(posts)
    assert (first.new, first.repeated, second.new, second.repeated) == (2, 0, 0, 2)
    assert collection.revision() == revision


def test_document_frequency_ignores_rewritten_documents(collection):
    collection.ingest(posts_by(A="jazz", B="rock"))
    for number in range(3):
        collection.ingest(frame({"id": f"more{number}", "artist": "A", "text": "jazz"}))
        assert collection.profile("A").select("term", "tf", "df").rows() == [
            ("jazz", number + 2, 1)
        ]


def test_a_known_id_with_another_text_needs_replace_or_another_source(collection):
    collection.ingest(frame({"id": "1", "artist": "A", "text": "first"}))
    other = frame({"id": "1", "artist": "B", "text": "second"})
    with pytest.raises(overheard.InputError, match=r"'1'.*--source.*--replace"):
        collection.ingest(other)
    assert tf(collection) == {"A": {"first": 1}}

    collection.ingest(other, source="forum")
    assert tf(collection) == {"A": {"first": 1}, "B": {"second": 1}}
    collection.ingest(other, replace=True)
    assert tf(collection) == {"B": {"second": 2}}
    assert found(collection, "first") == []
    assert collection.artists()["artist"].to_list() == ["B"]


def test_posts_find_artists_that_become_known_later(collection):
    posts = frame({"id": "1", "text": "Mr P!nk live"}, {"id": "2", "text": "the Fabs"})
    collection.ingest(posts, find_artists=False)
    assert tf(collection) == {}
    collection.ingest(artists=frame({"artist": "P!nk"}))
    assert list(tf(collection)) == ["P!nk"]

    later = frame({"artist": "Mr P!nk"}, {"artist": "The Beatles", "aliases": "Fabs"})
    collection.ingest(artists=later)
    assert tf(collection, "artist_names") == {
        "Mr P!nk": {"mr p!nk": 1, "p!nk": 1},
        "The Beatles": {},
    }
    assert found(collection, "live", artist="P!nk") == []


def test_a_new_artist_becomes_a_term_in_older_documents(collection):
    collection.ingest(posts_by(A="better than Zorn", B="unrelated"))
    collection.ingest(posts_by(Zorn="sax"))
    assert tf(collection, "artist_names")["A"] == {"zorn": 1}


def test_a_document_in_parts_answers_as_one(collection, tmp_path, monkeypatch):
    posts = frame(*random_posts(80, seed=2))
    whole = overheard.open(tmp_path)
    whole.ingest(posts)
    monkeypatch.setattr(documents, "PART_BYTES", 60)
    monkeypatch.setattr(documents, "BATCH_BYTES", 900)
    collection.ingest(posts)
    assert answers(collection) == answers(whole)

    # A rewrite that needs fewer parts leaves none of the old ones behind.
    monkeypatch.undo()
    more = frame(*({**row, "id": f"more-{row['id']}"} for row in random_posts(30, seed=3)))
    collection.ingest(more)
    whole.ingest(more)
    assert answers(collection) == answers(whole)


def test_every_field_comes_back_from_a_copy_and_an_export(collection, tmp_path):
    post = {
        "id": "x" * 700,
        "artist": "Earth, Wind & Fire",
        "text": "🎻  Dvořák!\n=1+1",
        "created_at": "2024-03-01T10:00:00.123456+01:00",
        "author": "listener",
        "station": "one",
        "lang": "cs",
        "place": "Brno",
        "likes": 3,
    }
    play = {"start": "2024-03-01T09:00:00Z", "title": "Humoresque", "performers": "A; B"}
    source = overheard.open(tmp_path / "source")
    source.ingest(
        frame(post, {"id": "2", "text": "bare"}),
        plays=frame(play),
        tags=TAGS,
        artists=frame({"artist": "Björk", "genre": "pop", "aliases": "Bjork Gudmundsdottir"}),
        terms={"moods": frame({"term": "bare"})},
    )
    source.copy(collection)
    back = overheard.open(tmp_path / "back")
    collection.copy(back)
    with pytest.raises(overheard.InputError, match="already"):
        source.copy(back)

    stored = exported(collection)[1]
    assert (stored["text"], stored["created_at"]) == (post["text"], "2024-03-01T09:00:00.123456Z")
    assert (stored["artists"], stored["extra"]) == (["Earth, Wind & Fire"], {"likes": 3})
    for other in (collection, back):
        assert answers(other) == answers(source)
        assert other.artists().equals(source.artists())
        assert exported(other) == exported(source)
        assert exported(other, "plays") == exported(source, "plays")


def test_forgotten_posts_leave_every_answer_and_stay_away(collection, tmp_path):
    kept = [{"id": "4", "artist": "A", "text": "jazz stays", "created_at": "2024-05-01T00:00Z"}]
    doomed = [
        {"id": "1", "artist": "A", "text": "secret jazz"},
        {"id": "2", "artist": "B", "text": "rock", "author": "@Someone"},
        {"id": "3", "artist": "A", "text": "old", "created_at": "2020-01-01T00:00Z"},
    ]
    repost = frame({"source": "file", "id": "1r", "text": "secret jazz", "repost_of": "1"})
    collection.ingest([frame(*kept, *doomed), Batch(conform(repost, INCOMING_POST), "x", "x")])
    assert collection.forget("1") == 2
    assert collection.forget(author="someone") == 1
    assert collection.forget(before="2021-01-01") == 1
    assert collection.forget("unknown") == 0
    (tally,) = collection.ingest(frame(*kept, *doomed))
    assert (tally.new, tally.left_out.total()) == (0, 3)

    never_had_them = overheard.open(tmp_path)
    never_had_them.ingest(frame(*kept))
    assert answers(collection) == answers(never_had_them)


def test_plays_are_found_by_time_and_corrected_by_id(collection):
    def play(id, minute, title, station="one"):
        return {"id": id, "station": station, "start": f"2024-03-01T10:{minute}Z", "title": title}

    log = [play("1", 10, "Aria"), play("2", 20, "Fuge"), play("1", 30, "Song", "two")]
    collection.ingest(plays=frame(*log, play("9", 40, "Anywhere", None)))
    (tally,) = collection.ingest(plays=frame(play("1", 10, "Aria"), play("2", 21, "Fugue")))
    assert (tally.new, tally.changed, tally.repeated) == (0, 1, 1)
    with pytest.raises(overheard.InputError, match="another play"):
        collection.ingest(plays=frame(play("1", 59, "Something else")))

    assert collection.info()["plays"].item() == 4
    with collection.view() as snapshot:
        starts = snapshot.plays()["start"]
        assert snapshot.plays(station="one")["title"].to_list() == ["Aria", "Fugue", "Anywhere"]
        assert snapshot.plays(starts[1], starts[3])["title"].to_list() == ["Fugue", "Song"]


def test_a_collection_exists_from_its_first_ingest_until_it_is_dropped(collection):
    for ask in (collection.info, collection.rebuild, collection.drop):
        with pytest.raises(overheard.NotFoundError):
            ask()
    collection.ingest(pl.DataFrame({"text": []}, {"text": pl.String}), bookmarks={"crawl": "7"})
    assert collection.bookmark("crawl") == "7"
    assert collection.info().select("posts", "artists", "plays").row(0) == (0, 0, 0)
    for rows in (collection.search("piano"), collection.similar(), collection.tags()):
        assert rows.is_empty()
    assert found(collection, "piano") == []
    collection.drop()
    assert not collection.exists()
