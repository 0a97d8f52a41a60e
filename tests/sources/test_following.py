"""Ingesting folders, files and pipes while they are being written."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

import overheard
from overheard.collection import following


def texts(collection):
    with collection.view() as snapshot:
        return sorted(text for posts in snapshot.posts() for text in posts["text"])


def append(path, text):
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


@pytest.fixture
def between_looks(monkeypatch):
    """Things to do, one in each pause between two looks. A longer wait fails the test."""
    steps, idle = [], iter(range(20))

    def sleep(_):
        if steps:
            steps.pop(0)()
        elif next(idle, None) is None:
            pytest.fail("nothing more was ingested")

    monkeypatch.setattr(following, "time", SimpleNamespace(sleep=sleep))
    return steps


@pytest.mark.usefixtures("between_looks")
def test_a_folder_gives_its_files_as_they_come_and_a_bad_one_stops_nothing(collection, write):
    inbox = write("id,text\n1,first\n", "inbox/a.csv").parent
    write("id,text\n9,half a download", "inbox/b.csv.part")
    outcomes = collection.follow(inbox)
    assert [tally.new for tally in next(outcomes)] == [1]

    write(b"\x1f\x8b cut short", "inbox/b.csv.gz")
    write("id,text,created_at\n2,second,\n3,third,never\n", "inbox/new/c.csv")
    assert "b.csv.gz: damaged" in str(next(outcomes))
    (tally,) = next(outcomes)
    assert "c.csv, line 3" in tally.bad_rows[0]
    assert texts(collection) == ["first", "second"]
    assert collection.remove(inbox / "a.csv").count == 1


def test_a_growing_file_gives_only_whole_records(collection, write, between_looks):
    log = write("id,text\n", "posts.csv")
    between_looks.append(lambda: append(log, '1,a 12" single\n2,"two\nli'))
    outcomes = collection.follow(log)
    next(outcomes)
    assert texts(collection) == ['a 12" single']
    between_looks.extend([lambda: append(log, 'nes"\n3,thr'), lambda: None, lambda: None])
    next(outcomes)
    assert texts(collection) == ['a 12" single', "two\nlines"]
    between_looks.append(lambda: append(log, "ee\n"))
    assert [tally.new for tally in next(outcomes)] == [1]
    assert texts(collection) == ['a 12" single', "three", "two\nlines"]


@pytest.mark.usefixtures("between_looks")
def test_a_log_is_followed_too_and_a_busy_collection_is_waited_for(collection, write, monkeypatch):
    log = write("start,artist,title\n2024-07-01 20:00,Can,Spoon\n", "log.csv")
    faults, ingest = [overheard.UnavailableError("busy")], collection.ingest

    def busy_once(posts, **given):
        if faults:
            raise faults.pop()
        return ingest(posts, **given)

    monkeypatch.setattr(collection, "ingest", busy_once)
    outcomes = collection.follow(plays=log, tz="Europe/London", station="FM")
    assert str(next(outcomes)) == "busy"
    next(outcomes)
    assert collection.plays()["station", "title"].rows() == [("FM", "Spoon")]


@pytest.mark.parametrize(
    "pieces",
    [
        ['id,text\n1,one\n2,"t', 'wo"\n3,three'],
        ['{"text": "one"}\n{"text": "t', 'wo"}\nnot JSON\n{"text": "three"}'],
    ],
)
def test_a_pipe_is_committed_before_it_ends(collection, tmp_path, pieces):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = os.open(pipe, os.O_RDWR)
    os.write(writer, pieces[0].encode())
    outcomes = collection.follow(pipe, interval=0.01)
    next(outcomes)
    assert texts(collection) == ["one"]
    os.write(writer, pieces[1].encode())
    os.close(writer)
    list(outcomes)
    assert texts(collection) == ["one", "three", "two"]


def test_the_command_follows_standard_input(tmp_path):
    where = tmp_path / "collection"
    arguments = ["-m", "overheard", "ingest", "-", "--follow", "--interval", "0.1", "-c", where]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, *arguments], text=True, **pipes) as process:
        print('{"text": "one"}', file=process.stdin, flush=True)
        assert process.stderr.readline().startswith("standard input (JSON Lines, posts): 1 new")
        assert texts(overheard.open(where)) == ["one"]
        process.communicate('{"text": "two"}\n')
    assert process.returncode == 0
    assert texts(overheard.open(where)) == ["one", "two"]


def test_what_cannot_be_followed(collection, tmp_path):
    with pytest.raises(overheard.InputError, match="no such file or folder"):
        next(collection.follow(tmp_path / "nowhere"))
    with pytest.raises(overheard.InputError, match="Give a folder, a file or a pipe"):
        next(collection.follow())


def test_a_last_line_without_an_end_waits_until_its_file_is_left_alone(
    collection, write, between_looks, monkeypatch
):
    paused = write("text\nwhole\nI do not", "inbox/a.csv")
    write("text\nfirst\nlast", "inbox/b.csv")
    write('{"text": "closed"}', "inbox/c.jsonl")
    outcomes = collection.follow(paused.parent)
    next(outcomes)
    assert texts(collection) == ["closed", "first", "whole"]

    append(paused, " want this to end\n")
    monkeypatch.setattr("overheard.sources.following._PAUSE", 0)
    next(outcomes)
    assert texts(collection) == ["I do not want this to end", "closed", "first", "last", "whole"]
