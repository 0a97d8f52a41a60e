"""After a write, a server answers from earlier results, says so, and catches up."""

import gc
import threading
import time
import weakref

import pytest

import overheard
from overheard.artists.fusion import Fusion
from overheard.web import answers, background
from overheard.web.answers import AS_OF
from tests.made_up import posts_by

QUESTIONS = [
    "/api/similar?artist=Abba",
    "/api/tags?artist=Abba",
    "/api/tags?tag=disco",
    "/api/search?q=disco",
    "/api/map",
]


@pytest.fixture
def gate(monkeypatch):
    """Everyone's neighbours are worked out only while it is set."""
    gate, link = threading.Event(), Fusion.link
    gate.set()

    def link_when_allowed(fusion):
        assert gate.wait(30), "a request waited for everyone's neighbours"
        return link(fusion)

    monkeypatch.setattr(Fusion, "link", link_when_allowed)
    monkeypatch.setattr(answers, "QUICK_POSTS", 0)
    monkeypatch.setattr(background, "_REST", 0)
    return gate


@pytest.fixture
def live(tmp_path):
    with overheard.open(tmp_path) as collection:
        collection.ingest(
            posts_by(
                Abba="disco glitter xylophones",
                Chic="disco funk xylophones",
                Sodom="thrash metal riffs",
                Kreator="thrash metal speed",
            )
        )
        yield collection


@pytest.fixture
def app(live, client_of, gate):
    with client_of(live) as client:
        client.before = {question: client.get(question) for question in QUESTIONS}
        gate.clear()
        yield client
        gate.set()


def caught_up(client, question):
    for _ in range(600):
        if AS_OF not in (reply := client.get(question)).headers:
            return reply
        time.sleep(0.1)
    pytest.fail(f"{question} never caught up")


def column(reply, name):
    return [row[name] for row in reply.json()["rows"]]


def test_earlier_answers_name_their_state_until_the_new_ones_are_ready(app, live, gate):
    earlier = live.revision()
    assert not any(AS_OF in reply.headers for reply in app.before.values())
    live.ingest(posts_by(Sylvester="disco glitter"))
    tags = {}
    for question, before in app.before.items():
        reply = app.get(question)
        assert reply.headers[AS_OF] == earlier
        assert "search" in question or reply.json() == before.json()
        tags[question] = {"If-None-Match": reply.headers["etag"]}
        assert app.get(question, headers=tags[question]).status_code == 304
    assert "catching up" in app.get("/artist?name=Abba").text
    assert AS_OF not in app.get("/api/profile?artist=Sylvester").headers

    gate.set()
    for question in QUESTIONS:
        assert "Sylvester" in caught_up(app, question).text or "tags?artist" in question
        assert app.get(question, headers=tags[question]).status_code == 200
    assert app.get(QUESTIONS[0]).json()["rows"] == live.similar("Abba").to_dicts()


def test_a_new_artist_waits_for_neighbours_and_tags_and_is_found(app, live, gate):
    live.ingest(posts_by(Slayer="thrash metal riffs"))
    gate.set()
    similar, tags = (app.get(f"/api/{what}?artist=Slayer") for what in ("similar", "tags"))
    assert column(similar, "similar") == ["Sodom", "Kreator"]
    assert "thrash metal" in column(tags, "tag")
    for query in ("slayer", "thrash"):
        assert "Slayer" in column(app.get(f"/api/search?q={query}"), "artist")
    assert column(app.get("/api/search?q=like slayer"), "artist")[0] == "Sodom"
    assert column(app.get("/api/similar?artist=Abba&n=50"), "similar") == ["Chic"]
    assert app.get("/map?artist=Slayer").status_code == 200


def test_nothing_of_a_forgotten_post_is_served(app, live, gate):
    assert "xylophones" in app.before[QUESTIONS[0]].text
    live.ingest([{"id": "other", "artist": "Chic", "text": "disco bass"}])
    live.forget(post="Chic0")
    gate.set()
    for question in ("/api/similar?artist=Abba", "/api/tags?artist=Chic", "/api/search?q=funk"):
        reply = app.get(question)
        assert AS_OF not in reply.headers
        assert "xylophones" not in reply.text
    assert column(reply, "artist") == []
    assert caught_up(app, QUESTIONS[0]).json()["rows"] == live.similar("Abba").to_dicts()


def test_an_artist_who_has_gone_is_in_no_earlier_answer(app, live):
    live.rename_artist("Chic", "Chic Organization")
    for question in QUESTIONS:
        assert '"Chic"' in app.before[question].text or "tags?artist" in question
        assert '"Chic"' not in app.get(question).text


def test_a_new_server_starts_from_saved_results_and_no_cache_waits(app, live, gate, client_of):
    earlier = live.revision()
    live.ingest(posts_by(Sylvester="disco glitter"))
    with client_of(live) as restarted:
        assert restarted.get(QUESTIONS[0]).headers[AS_OF] == earlier
        gate.set()
        reply = restarted.get(QUESTIONS[0], headers={"Cache-Control": "no-cache"})
    assert AS_OF not in reply.headers
    assert "Sylvester" in reply.text


def test_a_stream_of_writes_leaves_no_more_files_and_no_old_matrices(app, live, gate, tmp_path):
    gate.set()
    files, matrices = [], []
    gc.disable()
    try:
        for number in range(3):
            live.ingest([{"artist": "Abba", "text": f"disco {number}", "lang": "en"}])
            for question in QUESTIONS:
                caught_up(app, question)
            live.trends("lang")
            with live.view() as snapshot:
                matrices.append(weakref.ref(Fusion(snapshot).vectors))
            files.append(len(list(tmp_path.glob("cache-*/*.frame"))))
        assert matrices[0]() is None
    finally:
        gc.enable()
    assert files[2] == files[1]
