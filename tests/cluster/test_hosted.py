"""Clusters that someone else runs: Amazon's, behind a proxy, or with templates of their own."""

import hashlib
import hmac
import json
import os
import re
import threading
from contextlib import closing
from urllib.parse import quote

import httpx
import pytest

import overheard
from overheard.storage.cluster import connection
from overheard.storage.cluster.address import Address
from tests.cluster.stand_in import StandIn, failure
from tests.made_up import answers, found, frame, posts_by, random_posts, tf

KEY, SECRET, TOKEN = "AKIDMADEUP", "made-up/secret", "made+up/token=="


@pytest.fixture
def amazon(monkeypatch):
    """Made-up credentials, and no other place in which to look for any."""
    pytest.importorskip("botocore")
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("OVERHEARD_API_KEY", "OVERHEARD_USER", "OVERHEARD_PASSWORD"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "BOTO_CONFIG": os.devnull,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_SESSION_TOKEN": TOKEN,
        "OVERHEARD_AWS_REGION": "eu-west-2",
    }.items():
        monkeypatch.setenv(name, value)


def is_signed(request):
    """Signature Version 4, worked out from what arrived."""

    def digest(data):
        return hashlib.sha256(data).hexdigest()

    said = dict(re.findall(r"(\w+)=([^, ]+)", request.headers.get("authorization", "")))
    time = request.headers.get("x-amz-date", "")
    scope = f"{time[:8]}/eu-west-2/es/aws4_request"
    if said.get("Credential") != f"{KEY}/{scope}":
        return False
    query = (
        f"{name}={quote(value, safe='')}" for name, value in sorted(request.parameters.items())
    )
    headers = "".join(f"{n}:{request.headers[n]}\n" for n in said["SignedHeaders"].split(";"))
    parts = [request.method, quote(request.path), "&".join(query), headers, said["SignedHeaders"]]
    canonical = "\n".join([*parts, digest(request.body)])
    key = f"AWS4{SECRET}".encode()
    for part in [
        *scope.split("/"),
        f"AWS4-HMAC-SHA256\n{time}\n{scope}\n{digest(canonical.encode())}",
    ]:
        key = hmac.digest(key, part.encode(), "sha256")
    return said["Signature"] == key.hex()


def posing_as_7_10(lucene):
    about = {"number": "7.10.2", "lucene_version": lucene}
    tagline = "The OpenSearch Project: https://opensearch.org/"
    return httpx.Response(200, json={"version": about, "tagline": tagline})


@pytest.mark.usefixtures("amazon")
def test_an_amazon_domain_that_is_signed_for_in_compatibility_mode(via, server, embedded):
    collection, stand_in = via()
    lucene = server.get("/").json()["version"]["lucene_version"]

    def answer(request):
        if not is_signed(request):
            return httpx.Response(403, json={"message": "The request signature does not match"})
        return posing_as_7_10(lucene) if request.path == "/" else stand_in.forward(request)

    stand_in.answer = answer
    for each in (collection, embedded):
        each.ingest(frame(*random_posts(30)))
    assert answers(collection) == answers(embedded)
    assert {sent.headers["x-amz-security-token"] for sent in stand_in.requests} == {TOKEN}


@pytest.mark.usefixtures("amazon")
def test_what_amazon_refuses_is_explained_without_the_token(resources, monkeypatch):
    def answer(request):
        token = request.headers.get("x-amz-security-token")
        anonymous = "User: anonymous is not authorized to perform: es:ESHttpGet"
        said = f"It should have been\nx-amz-security-token:{token}\n" if token else anonymous
        return httpx.Response(403, json={"message": said})

    def refusal():
        with pytest.raises(overheard.OverheardError) as raised:
            overheard.exists(f"{stand_in.url}/music")
        return str(raised.value)

    stand_in = resources.enter_context(closing(StandIn()))
    stand_in.answer = answer
    assert "refused the signed request" in refusal()
    assert TOKEN not in refusal()
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert "AWS gives no credentials" in refusal()
    monkeypatch.delenv("OVERHEARD_AWS_REGION")
    assert "Set OVERHEARD_AWS_REGION" in refusal()
    stand_in.answer = lambda _: posing_as_7_10("8.10.1")
    assert "runs version 1." in refusal()


def test_three_zones_get_three_copies(via, server, name):
    collection, stand_in = via()

    def want_three_copies(request):
        body = json.loads(request.body) if request.method == "PUT" else {}
        settings = body.get("settings", body)
        if "auto_expand_replicas" in settings and settings.get("number_of_replicas") != 2:
            what = "total copies needs" if "number_of_replicas" in settings else "max cap"
            reason = f"expected {what} to be a multiple of total awareness attributes [3];"
            return failure(400, "illegal_argument_exception", reason)
        return stand_in.forward(request)

    stand_in.answer = want_three_copies
    collection.ingest(posts_by(A="jazz"))
    assert found(collection, "jazz") == ["A0"]
    indexes = server.get(f"{name}.*/_settings").json().values()
    assert {index["settings"]["index"]["number_of_replicas"] for index in indexes} == {"2"}
    with (
        overheard.open(f"{stand_in.url}/{name}", replicas=1) as too_few,
        pytest.raises(overheard.UnavailableError, match="Give --replicas 2"),
    ):
        too_few.rebuild()


@pytest.mark.parametrize("elasticsearch", [None, "8.19.0"])
def test_a_bulk_request_that_a_proxy_finds_too_large_is_split(via, embedded, elasticsearch):
    collection, stand_in = via(elasticsearch)
    refused = []

    def limit(request):
        if len(request.body) > 20_000:
            refused.append(request)
            return httpx.Response(413, html="<h1>413 Request Entity Too Large</h1>")
        return stand_in.forward(request)

    stand_in.answer = limit
    for each in (collection, embedded):
        each.ingest(frame(*random_posts(600)))
    assert tf(collection) == tf(embedded)
    assert 0 < sum(request.is_bulk_of_posts for request in refused) < 6  # the limit is learnt
    with pytest.raises(overheard.UnavailableError, match="client_max_body_size"):
        collection.ingest(posts_by(Z="jazz " * 5_000))
    assert tf(collection) == tf(embedded)


def test_a_name_like_logs_radio_is_not_taken_for_a_data_stream(server_url, server, name, resources):
    # What Elasticsearch does for logs-*-*.
    template = {"index_patterns": [f"{name}-*-*"], "data_stream": {}}
    server.put(f"_index_template/{name}", json=template).raise_for_status()
    resources.callback(server.delete, f"_index_template/{name}")
    with overheard.open(f"{server_url}/{name}-radio") as collection:
        collection.ingest(posts_by(A="calm jazz"), terms={"late-night": ["calm"]})
        collection.rebuild()
        assert tf(collection, "late-night") == {"A": {"calm": 1}}
        collection.drop()
    with (
        overheard.open(f"{server_url}/{name}-radio-one") as collection,
        pytest.raises(overheard.InputError, match="for data streams"),
    ):
        collection.ingest(posts_by(A="jazz"))
    assert server.get(f"{name}*/_alias").json() == {}


@pytest.mark.parametrize("elasticsearch", [None, "8.19.0"])
def test_the_client_moves_to_the_next_node_and_stays_there(via, name, elasticsearch, monkeypatch):
    (_, first), (_, second) = via(elasticsearch), via(elasticsearch)
    with overheard.open(f"{first.url},{second.url.removeprefix('http://')}/{name}") as collection:
        collection.ingest(posts_by(A="jazz"))
        assert not second.requests
        monkeypatch.setattr(connection, "PATIENCE_SECONDS", 0)  # no retry but the client's own
        first.answer, first.requests = lambda _: httpx.Response(502), []
        assert found(collection, "jazz") == ["A0"]
    assert len(first.requests) == 1


def test_a_check_does_not_wait_for_a_cluster_that_hangs_or_fails(resources, monkeypatch):
    monkeypatch.setattr(connection, "CHECK_SECONDS", 0.5)
    stand_in, over = resources.enter_context(closing(StandIn())), threading.Event()
    resources.callback(over.set)
    cluster = connection.Connection(Address.parse(f"{stand_in.url}/music"))
    resources.callback(cluster.close)
    missing = failure(404, "index_not_found_exception")

    stand_in.answer = lambda _: over.wait() and missing
    with pytest.raises(overheard.UnavailableError, match="timed out"):
        cluster.check("any")
    monkeypatch.setattr(connection, "CHECK_SECONDS", 30)
    cluster.close()
    stand_in.answer = lambda _: failure(503, "master_not_discovered_exception")
    with pytest.raises(overheard.UnavailableError, match="503"):
        cluster.check("any")
    stand_in.answer = lambda _: missing
    cluster.check("any")
