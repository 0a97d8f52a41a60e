"""Neighbours and tags are worked out by one machine for all, and the health check is prompt."""

import threading

import pytest
from fastapi.testclient import TestClient

import overheard
from overheard.artists import counting
from overheard.artists.fusion import Fusion
from overheard.web import create_app
from tests.cluster.stand_in import failure
from tests.made_up import posts_by

POSTS = posts_by(Abba="disco xylophones", Chic="disco xylophones", Sodom="thrash", Slayer="thrash")


def ask(collection):
    asked = [collection.similar("Abba"), collection.tags(), collection.map()]
    return [rows.to_dicts() for rows in (*asked, collection.search("disco"))]


def stored(server, name):
    server.post(f"{name}.overheard/_refresh").raise_for_status()
    return server.get(f"{name}.overheard/_count?q=table:results").json()["count"]


def test_a_second_machine_works_nothing_out(via, server, name, monkeypatch, tmp_path):
    monkeypatch.setattr("overheard.storage.cluster.results._SLICE_BYTES", 2_000)
    first, second = via()[0], via("9.1.0")[0]
    first.ingest(POSTS)
    expected = ask(first)
    assert "xylophones" in expected[0][0]["because"]
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("OVERHEARD_CACHE", str(tmp_path))
        for owner, work in (Fusion, "link"), (counting, "count_evidence"):
            elsewhere.setattr(owner, work, lambda *_: pytest.fail("worked out again"))
        assert ask(second) == expected

    assert stored(server, name) > 0
    second.forget("Chic0")
    assert stored(server, name) == 0
    assert "xylophones" not in str(first.similar("Abba").rows())


def test_results_of_a_forgotten_post_that_come_late_do_not_stay(direct, server, name, monkeypatch):
    direct.ingest(POSTS)
    nearest = Fusion.nearest

    def forget_meanwhile(*arguments):
        found = nearest(*arguments)
        direct.forget("Chic0")
        return found

    monkeypatch.setattr(Fusion, "nearest", forget_meanwhile)
    direct.similar("Abba", reasons=0)
    assert stored(server, name) == 0


def test_a_reader_who_may_not_write_gets_the_same(via, direct, embedded, server, name):
    direct.ingest(POSTS)
    embedded.ingest(POSTS)
    reader, stand_in = via()
    refusal = failure(403, "security_exception")
    stand_in.answer = lambda asked: refusal if asked.changes_something else stand_in.forward(asked)
    assert ask(reader)[:3] == ask(embedded)[:3]
    assert stored(server, name) == 0


def test_the_health_check_fails_while_the_cluster_hangs_and_then_recovers(via):
    collection, stand_in = via()
    collection.ingest(POSTS)
    client, is_back = TestClient(create_app(collection), "http://localhost"), threading.Event()
    assert client.get("/api/health").status_code == 200
    stand_in.answer = lambda asked: is_back.wait(30) and stand_in.forward(asked)
    assert client.get("/api/health").status_code == 503
    with pytest.raises(overheard.UnavailableError):
        collection.check()
    is_back.set()
    assert client.get("/api/health").status_code == 200
