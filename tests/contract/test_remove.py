"""Putting right a mistaken ingest. All records are made up."""

import io
import json

import pytest

import overheard
from tests.made_up import answers, frame


@pytest.fixture
def folder(tmp_path):
    return overheard.open(tmp_path / "folder")


def exported(collection, field):
    collection.export("posts", out := io.BytesIO())
    return {post["id"]: post[field] for post in map(json.loads, out.getvalue().splitlines())}


def test_a_file_is_taken_back_and_can_come_again(collection, folder, tmp_path):
    right, wrong = tmp_path / "right.csv", tmp_path / "wrong.csv"
    right.write_text("id,artist,text\n1,Can,krautrock\n")
    wrong.write_text("id,artist,text,likes\n1,Can,krautrock,3\n2,Air,dreamy,4\n")
    folder.ingest(right)
    for file in (right, wrong):
        collection.ingest(file)
    moved = wrong.rename(tmp_path / "moved.csv")
    assert collection.remove(wrong).count == 1
    assert answers(collection) == answers(folder)
    with pytest.raises(overheard.NotFoundError, match="first came from"):
        collection.remove(wrong)
    assert collection.ingest(moved)[0].new == 1


def test_one_name_is_taken_back_an_ingest_at_a_time(folder, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    for day in "123":
        (inbox / "today.csv").write_text(f"id,text\n{day},hello\n")
        folder.ingest(inbox)
    assert "added 2 more" in folder.remove(inbox / "today.csv").note
    folder.copy(copy := overheard.open(tmp_path / "copy"))
    copy.remove(inbox)
    assert list(exported(copy, "text")) == ["1"]


def test_a_copy_knows_which_ingest_is_the_latest(folder, tmp_path):
    file, copy = tmp_path / "today.csv", overheard.open(tmp_path / "copy")
    for day, collection in enumerate([folder, folder, folder, copy]):
        if collection is copy:
            folder.copy(copy)
        file.write_text(f"id,artist,text\n{day},Can,hello\n")
        collection.ingest(file)
    assert copy.remove(file, dry_run=True).rows["id"].to_list() == ["3"]


def test_removing_a_file_again_leaves_its_earlier_ingests(collection, tmp_path):
    for day in "123":
        (file := tmp_path / "today.csv").write_text(f"id,text\n{day},hello\n")
        collection.ingest(file)
    shown = collection.remove(file, dry_run=True)
    assert (shown.count, shown.rows["id"].to_list()) == (1, ["3"])
    assert [collection.remove(file).count for _ in range(2)] == [1, 0]
    earlier = int(collection.remove(file).note.rpartition("--ingest ")[2])
    assert [collection.remove(file, ingest=earlier).count for _ in range(2)] == [1, 0]
    assert list(exported(collection, "text")) == ["1"]
    collection.ingest(file)
    assert collection.remove(file).count == 1


@pytest.mark.parametrize("station", [None, "one"])
def test_removing_plays_again_does_not_go_on_to_another_station(folder, station):
    for name in ("One", station):
        folder.ingest(plays=frame({"start": "2024-07-01T10:00Z", "title": "Spoon"}), station=name)
    assert folder.remove(plays=True, station=station, dry_run=True).rows.height == 1
    assert folder.remove(plays=True, station=station).count == 1
    with pytest.raises(overheard.NotFoundError, match="of: One"):
        folder.remove(plays=True, station=station)


def test_a_source_is_taken_back_with_its_collectors_place(folder):
    marks = {"X at api.x.com": "{}", "Bluesky at bsky.social": "{}"}
    for source in ("x", "bluesky"):
        folder.ingest(frame({"id": source, "text": "hello"}), source=source, bookmarks=marks)
    assert folder.remove(source="x").count == 1
    assert list(exported(folder, "text")) == ["bluesky"]
    assert list(map(folder.bookmark, marks)) == [None, "{}"]
    with pytest.raises(overheard.NotFoundError, match="There are: bluesky"):
        folder.remove(source="x")


def test_a_stations_plays_are_taken_back(collection):
    log = [
        {"station": station, "start": f"2024-07-0{day}T10:00Z", "title": f"{station} {day}"}
        for station in ("One", "Two", None)
        for day in (1, 2)
    ]
    collection.ingest(plays=frame(*log))
    assert collection.remove(plays=True, station="one", since="2024-07-02T00:00Z").count == 1
    assert collection.remove(plays=True).count == 2
    with pytest.raises(overheard.NotFoundError, match="One, Two"):
        collection.remove(plays=True)
    assert sorted(collection.plays()["title"]) == ["One 1", "Two 1", "Two 2"]
    assert collection.info()["plays"].item() == 3


def test_a_listed_artist_is_taken_back(collection, folder):
    posts = frame({"text": "Miles Davis plays"}, {"text": "Chet Baker sings"})
    folder.ingest(posts, artists=frame({"artist": "Miles Davis"}))
    collection.ingest(posts, artists=frame({"artist": "Miles Davis"}, {"artist": "Chet Baker"}))
    collection.ingest(tags=frame({"artist": "chet baker", "tag": "cool"}))
    collection.remove(artist="CHET BAKER")
    assert answers(collection) == answers(folder)


@pytest.mark.parametrize(
    "given", [{}, {"source": "x", "plays": True}, {"source": "x", "station": "a"}]
)
def test_what_to_remove_must_be_plain(folder, given):
    folder.ingest(frame({"text": "hello"}), source="x")
    with pytest.raises(overheard.InputError):
        folder.remove(**given)


def test_replace_puts_the_right_artist_in_place_of_the_wrong(collection):
    post = {"id": "1", "text": "hello"}
    collection.ingest(frame(post), artist="Wrong")
    collection.ingest(frame(post), artist="Right", replace=True)
    collection.ingest(frame(post), replace=True)
    assert collection.artists()["artist"].to_list() == ["Right"]
    collection.ingest([frame(post | {"artist": name}) for name in ("Right", "Too")], replace=True)
    assert exported(collection, "artists") == {"1": ["Right", "Too"]}


def test_a_new_column_joins_a_known_post(folder):
    post = {"id": "1", "text": "hello"}
    folder.ingest(frame(post | {"likes": 3, "big": "a"}))
    assert folder.ingest(frame(post | {"mood": "glad", "likes": 4}))[0].changed == 1
    assert exported(folder, "extra") == {"1": {"likes": 3, "big": "a", "mood": "glad"}}
    assert folder.ingest(frame(post | {"mood": "glad", "big": "a"}))[0].repeated == 1
    folder.ingest(frame(post | {"likes": 4}), replace=True)
    assert exported(folder, "extra") == {"1": {"likes": 4, "big": "a", "mood": "glad"}}
