"""Posts from an index that someone else keeps."""

import json
from contextlib import closing

import httpx
import pytest

import overheard
from overheard.indexer import index_feed
from overheard.storage.cluster import connection, tail
from tests.cluster.stand_in import StandIn, failure
from tests.made_up import found, tf

COLUMNS = {"text": "said.words", "artist": "said.bands.name", "author": "by.nick"}


def document(words, band="A", **more):
    return {"said": {"words": words, "bands": [{"name": band}]}, "by.nick": "ana", **more}


@pytest.fixture
def put(server, name):
    """Stores documents by id in one of the team's indexes, which has three shards."""

    def put(documents, suffix="1"):
        index = f"{name}-theirs-{suffix}"
        server.put(index, json={"settings": {"number_of_shards": 3, "max_result_window": 7}})
        lines = (each for id, body in documents.items() for each in ({"index": {"_id": id}}, body))
        stored = server.post(
            f"{index}/_bulk?refresh=true",
            content="".join(json.dumps(line) + "\n" for line in lines),
            headers={"content-type": "application/x-ndjson"},
        )
        assert not stored.json()["errors"]
        return index

    return put


def numbered(count):
    return {f"document-{number:03}": document(f"jazz w{number}") for number in range(count)}


def read(collection, url, **options):
    (tally,) = collection.ingest(url, columns=COLUMNS, **options)
    return tally.new, tally.changed, tally.repeated


@pytest.mark.parametrize("elasticsearch", [None, "8.19.0"])
def test_a_pattern_is_read_once_and_then_only_what_it_gains(
    via, embedded, put, name, elasticsearch
):
    _, stand_in = via(elasticsearch)
    url = f"{stand_in.url}/{name}-theirs-*"
    put(numbered(40))
    assert read(embedded, url) == (40, 0, 0)
    assert read(embedded, url) == (0, 0, 0)

    # One is old by its own time, and the next index numbers its documents from the start again.
    put({"7": document("rock", "B", **{"@timestamp": "1999-01-01T00:00:00Z"})})
    put({"7": document("folk", "C")}, "2")
    assert read(embedded, url) == (2, 0, 0)
    put({"document-003": document("blues")})
    assert read(embedded, url)[:2] == (0, 1)
    assert read(embedded, url) == (0, 0, 0)

    counts = tf(embedded)
    assert (counts["A"]["jazz"], counts["A"]["blues"]) == (39, 1)
    assert (counts["B"], counts["C"]) == ({"rock": 1}, {"folk": 1})
    assert found(embedded, "blues", where={"author": "ana"}) == ["document-003"]
    assert read(embedded, url, replace=True) == (0, 0, 42)
    assert not any(request.changes_something for request in stand_in.requests)


def test_an_alias_is_read_through_its_filter_into_a_cluster(
    direct, server, server_url, put, name, command
):
    def point(index):
        add = {"index": index, "alias": f"{name}-alias", "filter": {"term": {"kept": True}}}
        server.post("_aliases", json={"actions": [{"add": add}]}).raise_for_status()

    documents = {"a-long-id-1": document("jazz", kept=True), "a-long-id-2": document("rock")}
    point(put(documents))
    columns = [f"--column={field}={path}" for field, path in COLUMNS.items()]
    arguments = ["ingest", f"{server_url}/{name}-alias", "-c", f"{server_url}/{name}", *columns]
    assert "1 read" in (done := command(*arguments, "--dry-run")).stdout + done.stderr
    assert not direct.exists()
    command(*arguments)
    point(put(documents, "v2"))  # a reindex
    assert read(direct, f"{server_url}/{name}-alias/_search") == (0, 0, 1)
    assert tf(direct) == {"A": {"jazz": 1}}


def test_a_write_that_shows_after_later_ones_is_not_missed(embedded, server, server_url, put, name):
    def show(query):
        add = {"index": index, "alias": f"{name}-alias", "filter": query}
        server.post("_aliases", json={"actions": [{"add": add}]}).raise_for_status()

    index, url = put(numbered(20)), f"{server_url}/{name}-alias"
    show({"bool": {"must_not": {"ids": {"values": ["document-000"]}}}})
    assert read(embedded, url)[0] == 19
    show({"match_all": {}})
    assert read(embedded, url)[0] == 1
    assert read(embedded, url) == (0, 0, 0)

    server.delete(index).raise_for_status()  # made again, it numbers its writes afresh
    put({"another-document": document("rock")})
    show({"match_all": {}})
    assert read(embedded, url) == (1, 0, 0)


def test_an_interrupted_ingest_goes_on_from_its_last_round(via, embedded, put, monkeypatch):
    monkeypatch.setattr(index_feed, "ROUND_HITS", 10)
    monkeypatch.setattr(tail, "PAGE_HITS", 5)
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 0)
    _, stand_in = via()
    url = f"{stand_in.url}/{put(numbered(35))}"
    stand_in.answer = lambda sent: (
        failure(503, "gone") if embedded.exists() else stand_in.forward(sent)
    )
    with pytest.raises(overheard.UnavailableError):
        read(embedded, url)
    stored = embedded.info()["posts"].item()
    assert 10 <= stored < 15
    stand_in.answer = stand_in.forward
    assert read(embedded, url) == (35 - stored, 0, 0)


def test_following_outlasts_a_fault_and_a_document_without_the_fields(
    via, embedded, put, monkeypatch
):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 0)
    _, stand_in = via()
    url = f"{stand_in.url}/{put(numbered(3))}"
    with closing(embedded.follow(url, interval=0.01, columns=COLUMNS)) as outcomes:
        assert next(outcomes)[0].new == 3
        put({"heartbeat": {"up": True}})
        assert "document 'heartbeat': has no text" in next(outcomes)[0].bad_rows[0]
        put({"anonymous": {"said.words": "rock"}})
        stand_in.answer = lambda _: failure(503, "gone")
        assert isinstance(next(outcomes), overheard.UnavailableError)
        stand_in.answer = stand_in.forward
        assert next(outcomes)[0].new == 1
    with pytest.raises(overheard.InputError, match=r"no column 'words'.*'said\.words'"):
        next(embedded.follow(url, columns={"text": "words"}))


def test_credentials_go_only_where_they_were_given_for(via, embedded, put, name, monkeypatch):
    (_, home), (_, other), index = via(), via(), put(numbered(1))

    def sent(collection, stand_in, login=""):
        stand_in.requests.clear()
        read(collection, f"{stand_in.url.replace('//', f'//{login}')}/{index}")
        asked = (request for request in stand_in.requests if index in request.path)
        return {request.headers.get("authorization") for request in asked}

    monkeypatch.setenv("OVERHEARD_API_KEY", "ours")
    with overheard.open(f"{home.url}/{name}") as collection:
        assert sent(collection, home) == {"ApiKey ours"}
        assert sent(collection, other) == sent(embedded, other) == {None}
        assert not any("authorization" in request.headers for request in other.requests)
        monkeypatch.setenv("OVERHEARD_SOURCE_API_KEY", "theirs")
        assert sent(collection, other) == {"ApiKey theirs"}
    assert sent(embedded, home, "ops:hunter2@") == {"Basic b3BzOmh1bnRlcjI="}
    with embedded.view() as snapshot:
        assert len(snapshot.state.bookmarks) == 2
        assert "hunter2" not in str(snapshot.state)


def test_what_cannot_be_read_is_explained_and_makes_no_collection(
    embedded, server_url, name, resources
):
    for missing in (name, f"{name}-*"):
        with pytest.raises(overheard.OverheardError, match="There is no index"):
            embedded.ingest(f"{server_url}/{missing}")
    for malformed in ("", "/", "/_all", "/posts/_search?q=jazz"):
        with pytest.raises(overheard.InputError, match="https://host:9200/name") as raised:
            embedded.ingest(f"http://ops:hunter2@127.0.0.1:1{malformed}")
        assert "hunter2" not in str(raised.value)
    locked = resources.enter_context(closing(StandIn()))
    locked.answer = lambda _: httpx.Response(401)
    with pytest.raises(overheard.UnavailableError, match="Set OVERHEARD_SOURCE_API_KEY"):
        embedded.ingest(f"{locked.url}/posts")
    assert not embedded.exists()


def test_an_index_without_sequence_numbers_and_a_serverless_cluster_are_named(embedded, resources):
    def reply(request):
        if request.path == "/":
            return httpx.Response(200, json={"version": version})
        if "_settings" in request.path:
            return httpx.Response(200, json={"posts": {"settings": {"index": settings}}})
        return failure(400, "illegal_argument_exception", "Cannot query field [_seq_no]")

    server = resources.enter_context(closing(StandIn(elasticsearch="9.4.0")))
    server.answer = reply
    for flavour, disabled, cause in [
        ("default", "true", "keeps no sequence numbers"),
        ("default", None, "keeps no sequence numbers"),
        ("serverless", None, "is serverless"),
    ]:
        version = {"number": "9.4.0", "build_flavor": flavour}
        settings = {"uuid": "u", "number_of_shards": "1", "disable_sequence_numbers": disabled}
        with pytest.raises(overheard.UnavailableError, match=cause):
            embedded.ingest(f"{server.url}/posts")
