"""Busy servers, lost connections and writers that die."""

import json
import re
import threading
from collections import Counter

import httpx
import pytest

import overheard
from overheard.storage.cluster import bulk, connection, lease
from tests.cluster.stand_in import failure, items_of
from tests.made_up import answers, found, frame, posts_by, random_posts, tf


def hang_up(_):
    raise ConnectionError


@pytest.mark.parametrize("elasticsearch", [None, "8.19.0"])
def test_any_request_may_be_refused_or_lose_its_reply(via, direct, embedded, elasticsearch):
    collection, stand_in = via(elasticsearch)
    tries = Counter()

    def fail_at_first(request):
        """Every change is carried out twice, since its first reply is lost."""
        tries[request.method, request.target, request.body] += 1
        if tries[request.method, request.target, request.body] > 1:
            return stand_in.forward(request)
        if request.changes_something:
            hang_up(stand_in.forward(request))
        return failure(429, "es_rejected_execution_exception")

    stand_in.answer = fail_at_first
    for each in (collection, embedded):
        each.ingest(posts_by(A=["jazz", "calm piano"], B="rock"))
        each.ingest(frame({"id": "A0", "artist": "B", "text": "blues"}), replace=True)
    assert tf(collection) == tf(embedded)
    assert answers(direct) == answers(embedded)


def test_posts_wait_for_replicas_to_start_but_not_for_ever(via):
    collection, stand_in = via()

    def never_settle(request):
        if request.path.startswith("/_cluster/health/"):
            return httpx.Response(408, json={"status": "yellow", "timed_out": True})
        return stand_in.forward(request)

    stand_in.answer = never_settle
    collection.ingest(posts_by(A="jazz"))
    first, second, third, *_ = (each for each in stand_in.requests if ".posts." in each.path)
    assert first.method == "PUT"
    assert "wait_for_no_initializing_shards" in second.parameters
    assert third.is_bulk_of_posts
    assert found(collection, "jazz") == ["A0"]


def test_only_the_busy_item_is_resent_and_the_bad_one_is_named(via, name, command, tmp_path):
    collection, stand_in = via()
    busy = {"status": 429, "error": {"type": "es_rejected_execution_exception"}}
    bad = {"status": 400, "error": {"type": "mapper_parsing_exception", "reason": "no good"}}
    sent = []

    def store_the_first(request):
        if request.is_bulk_of_posts:
            sent.append([document["id"] for _, document in items_of(request)])
        if not request.is_bulk_of_posts or len(sent) > 1:
            return stand_in.forward(request)
        stand_in.forward(request._replace(body=b"".join(request.body.splitlines(True)[:2])))
        items = [{"create": outcome} for outcome in ({"status": 201}, busy, bad)]
        return httpx.Response(200, json={"errors": True, "items": items})

    stand_in.answer = store_the_first
    posts_by(A=["jazz one", "jazz two", "jazz three"]).write_csv(tmp_path / "posts.csv")
    done = command("ingest", "posts.csv", "-c", f"{stand_in.url}/{name}", status=1)
    assert sent == [["A0", "A1", "A2"], ["A1"]]
    assert "'A2' (no good)" in done.stderr
    assert found(collection, "jazz") == ["A0", "A1"]
    assert tf(collection) == {"A": {"jazz": 2, "one": 1, "two": 1}}
    assert collection.info()["posts"].item() == 2


def test_loading_is_parallel_and_waits_for_the_server(via, monkeypatch):
    monkeypatch.setattr(bulk, "_MOST_WAITING", 4)
    monkeypatch.setattr("overheard.storage.interface._BATCH_ROWS", 1)
    collection, stand_in = via()
    together = threading.Barrier(2, timeout=30)
    stored, ahead = [], []

    def store_in_pairs(request):
        if request.is_bulk_of_posts:
            together.wait()
            stored.append(request)
        return stand_in.forward(request)

    def add(self, index, *rest, add=bulk.Bulk.add):
        if ".posts." in index:
            ahead.append(len(ahead) - len(stored))
        add(self, index, *rest)

    monkeypatch.setattr(bulk.Bulk, "add", add)
    stand_in.answer = store_in_pairs
    collection.ingest(frame({"id": str(n), "artist": "A", "text": "jazz"}) for n in range(12))
    assert len(ahead) == 12
    assert max(ahead) <= 4
    assert tf(collection) == {"A": {"jazz": 12}}


@pytest.fixture
def impatient(monkeypatch):
    """Gives up on a server, and on a writer that has gone quiet, at once."""
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(lease, "LEASE_SECONDS", 0.05)
    monkeypatch.setattr(lease.Lease, "_keep_renewing", lambda _: None)


def is_commit(request):
    head = json.loads(request.body)["head"] if request.body.startswith(b'{"head"') else None
    return head is not None and head["committed"] == head["started"]


def dies_after(is_last, stand_in):
    """After its last request a writer gets nothing through, and so cannot tidy up."""
    dead = threading.Event()

    def answer(request):
        if dead.is_set():
            hang_up(request)
        if is_last(request):
            dead.set()
        return stand_in.forward(request)

    return answer


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize("is_first", [True, False])
def test_an_ingest_that_is_cut_short_is_finished_by_running_it_again(
    via, direct, embedded, server, name, is_first
):
    collection, stand_in = via()
    rows = random_posts(30)
    if not is_first:
        direct.ingest(frame(*rows[:20]))
    before = direct.exists() and tf(direct)
    embedded.ingest(frame(*rows))

    for is_last, seen in [
        (lambda request: request.is_bulk_of_posts, before),
        (lambda request: re.search(r"dictionary.*/_bulk", request.path), before),
        (is_commit, tf(embedded)),
    ]:
        stand_in.answer = dies_after(is_last, stand_in)
        with pytest.raises(overheard.UnavailableError, match="Cannot reach"):
            collection.ingest(frame(*rows))
        assert (direct.exists() and tf(direct)) == seen
    direct.ingest(frame(*rows))
    assert answers(direct) == answers(embedded)

    # Nothing of the abandoned writes is left, in an alias or behind one.
    assert server.get(f"{name}.posts/_count").json()["count"] == 30
    indexes = server.get(f"{name}.*/_alias").json()
    assert [len(of["aliases"]) > 0 for of in indexes.values()] == [True] * 5


@pytest.mark.usefixtures("impatient")
def test_a_writer_that_was_taken_for_dead_can_change_nothing(via, direct):
    sleeper, stand_in = via()
    direct.ingest(posts_by(A="jazz", B="rock"))
    overtaken = []

    def overtake(request):
        if request.is_bulk_of_posts and not overtaken:
            overtaken.append(request)
            direct.ingest(frame({"id": "A0", "artist": "A", "text": "soul"}), replace=True)
        return stand_in.forward(request)

    stand_in.answer = overtake
    late = frame(*({"id": id, "artist": "A", "text": "late"} for id in ("A0", "B0", "C0")))
    with pytest.raises(overheard.UnavailableError, match="Another writer took over"):
        sleeper.ingest(late, replace=True)
    assert tf(direct) == {"A": {"soul": 1}, "B": {"rock": 1}}

    direct.ingest(posts_by(C="folk"))
    assert tf(direct) == {"A": {"soul": 1}, "B": {"rock": 1}, "C": {"folk": 1}}
    assert found(direct, "jazz OR rock OR soul OR folk OR late") == ["A0", "B0", "C0"]
