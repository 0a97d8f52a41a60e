"""Edits over HTTP are off by default, and are never taken from another site's page."""

import polars as pl
import pytest

import overheard

LINK, OPINION = "/api/corrections/link", "/api/corrections/opinion"
REJECT = {"post": "1", "plays": []}


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    collection = overheard.open(tmp_path_factory.mktemp("edits"))
    post = {"id": ["1"], "text": "I love Coldplay", "created_at": "2024-07-01T10:01Z"}
    play = {"id": ["p"], "start": "2024-07-01T10:00Z", "artist": "Coldplay", "title": "Yellow"}
    collection.ingest(pl.DataFrame(post), plays=pl.DataFrame(play))
    return collection


def test_a_server_is_read_only_by_default(station, client_of):
    client, before = client_of(station), station.revision()
    for path, body in ((LINK, REJECT), (OPINION, {"post": "1", "opinion": "negative"})):
        reply = client.post(path, json=body)
        assert (reply.status_code, "serve --edit" in reply.json()["detail"]) == (403, True)
    assert "data-post" not in client.get("/on-air").text
    assert station.revision() == before


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Origin": "http://localhost:3000"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "text/plain"}, 415),  # all that a form can send
    ],
)
def test_another_sites_page_cannot_edit_even_with_the_password(station, client_of, headers, status):
    token, before = "a long enough secret", station.revision()
    client = client_of(station, edit=True, token=token)
    reply = client.post(LINK, json=REJECT, headers=headers, auth=("producer", token))
    assert (reply.status_code, station.revision()) == (status, before)
    asked = client.options(LINK, headers={"Origin": "http://localhost:3000"})
    assert "access-control-allow-origin" not in asked.headers


def test_edits_are_corrections_that_can_be_undone(station, client_of):
    client = client_of(station, edit=True)
    own = {"Origin": "http://localhost"}
    client.post(OPINION, json={"post": "1", "play": "p", "opinion": "neutral"}, headers=own)
    assert [row["opinion"] for row in client.get("/api/links").json()["rows"]] == ["neutral"]
    number = client.post(LINK, json=REJECT).json()["number"]
    assert station.links().is_empty()
    station.undo(number)
    assert station.links()["play_id"].to_list() == ["p"]
    assert client.post(LINK, json={"post": "2", "plays": []}).status_code == 404
    assert client.post(OPINION, json={"post": "1", "opinion": "angry"}).status_code == 422
    assert LINK in client.get("/api").text


def test_a_correction_made_twice_running_is_stored_once(station):
    number = station.correct_link("1", None)
    assert station.correct_link("1", None) == number
    station.undo()
    assert station.links()["play_id"].to_list() == ["p"]
