"""A rule that keeps posts for so many days."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from starlette.testclient import TestClient

import overheard
from overheard.indexer.erasing import retention
from overheard.web import server
from tests.made_up import found, frame

START = datetime(2024, 3, 31, 15, tzinfo=UTC)


@pytest.fixture
def wait(monkeypatch):
    """Sets the clock to so many days after ``START``."""

    def set_clock(days):
        monkeypatch.setattr(retention, "_now", lambda: START + timedelta(days))

    set_clock(0)
    return set_clock


def aged(**ages):
    """Posts by id, each so many days old at ``START``."""
    times = {id: None if days is None else START - timedelta(days) for id, days in ages.items()}
    return frame(
        *({"id": id, "artist": "A", "text": "jazz", "created_at": t} for id, t in times.items())
    )


def test_later_ingests_and_refreshes_apply_the_rule_until_it_is_lifted(collection, wait):
    collection.ingest(aged(old=11, ten=10, five=5, new=0, undated=None))
    assert collection.retain(10) == 1
    assert found(collection, "jazz") == ["five", "new", "ten", "undated"]
    assert collection.retention().rows() == [(None, 10, datetime(2024, 3, 21, tzinfo=UTC))]

    wait(1)
    (tally,) = collection.ingest(aged(ten=10, two=2))
    assert tally.left_out == {"older than the retention cut-off": 1}
    assert found(collection, "jazz") == ["five", "new", "two", "undated"]
    wait(6)
    collection.refresh()
    assert found(collection, "jazz") == ["new", "two", "undated"]

    collection.unblock(retention=True)
    wait(100)
    collection.ingest(aged(old=11))
    assert found(collection, "jazz") == ["new", "old", "two", "undated"]
    assert collection.retention().is_empty()


def test_a_rule_may_be_for_one_source_and_is_copied(collection, wait, tmp_path):
    collection.ingest(aged(a=5, b=1), source="sms")
    collection.ingest(aged(c=5))
    collection.forget(before=START - timedelta(50))
    assert collection.retain(3, source="sms") == 1
    assert collection.retention().select("source", "days").rows() == [(None, None), ("sms", 3)]
    with overheard.open(tmp_path / "copy") as copy:
        collection.copy(copy)
        wait(3)
        copy.ingest()
        assert found(copy, "jazz") == ["c"]


def test_a_question_is_not_answered_with_an_expired_post(collection, wait):
    collection.ingest(aged(ten=10, new=0))
    collection.retain(10)
    wait(1)
    assert found(collection, "jazz") == ["new"]
    assert collection._backend.state().posts == 1


@pytest.mark.parametrize("process", ["serve", "follow"])
def test_an_idle_process_erases_at_midnight(tmp_path, wait, monkeypatch, process):
    collection = overheard.open(tmp_path / "collection")
    collection.ingest(aged(ten=10, new=0))
    collection.retain(10)

    def pass_midnight():
        wait(1)
        deadline = time.monotonic() + 60
        while collection._backend.state().posts == 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        return collection._backend.state().posts

    if process == "serve":
        monkeypatch.setattr(server, "_IDLE_SECONDS", 0.05)
        with TestClient(server._worker(tmp_path / "collection")):
            left = pass_midnight()
    else:
        (inbox := tmp_path / "inbox").mkdir()
        with ThreadPoolExecutor() as pool:
            outcome = pool.submit(next, collection.follow(inbox, interval=0.05))
            left = pass_midnight()
            (inbox / "last.csv").write_text("artist,text\nA,the end\n")
            outcome.result()
    assert left == 1


def said(id, days, text, author="bo"):
    when = None if days is None else START - timedelta(days)
    return {"id": id, "created_at": when, "text": f"{text} jazz", "author": author, "artist": "A"}


@pytest.mark.parametrize("rule_comes_first", [False, True])
def test_typed_retweets_expire_with_their_posts(collection, wait, rule_comes_first):
    old = [said("old", 20, "drums", "ann"), said("said", 20, "morning", "ann")]
    new = [said("typed", 1, "RT @ann: drums"), said("undated", None, "RT @ann: drums", "cy")]
    kept = [said("twice", 2, "morning", "ann"), said("typed twice", 1, "RT @ann: morning")]
    collection.ingest(frame(*kept))
    if rule_comes_first:
        collection.retain(10)
    collection.ingest(frame(*old, *new))
    collection.retain(10)
    collection.ingest(frame(*new, said("later", 0, "RT @ann: drums", "di")))
    assert found(collection, "jazz") == ["twice", "typed twice"]
    collection.unblock(retention=True)
    assert collection.ingest(frame(*old, *new))[0].new == 4


def test_a_post_goes_when_a_later_file_shows_how_old_it_is(collection, wait):
    collection.ingest(frame(said("1", None, "drums"), said("2", None, "bass")))
    collection.retain(10)
    collection.ingest(frame(said("1", 20, "drums"), said("2", 20, "another file's second row")))
    assert found(collection, "jazz") == ["2"]


def test_the_command_sets_shows_and_lifts_a_rule(command, tmp_path):
    aged(old=0).write_csv(tmp_path / "posts.csv")
    command("ingest", "posts.csv")
    assert "Give 1 to" in command("retention", "--days", 0, status=1).stderr
    assert "Forgot 1 post" in command("retention", "--days", 90).stderr
    assert [row["days"] for row in command("retention", "--format", "jsonl").rows] == [90]
