"""Credentials, TLS, and one clear line for a cluster that cannot be used."""

import base64
import logging
import shutil
import socket
import ssl
import subprocess
import traceback
from contextlib import closing

import httpx
import pytest

import overheard
from tests.cluster.stand_in import StandIn, failure
from tests.made_up import posts_by, tf

SECRET = "s3cr3t/p@ss:wörd"
GREETINGS = {
    "elasticsearch": {"number": "9.1.0"},
    "opensearch": {"number": "3.5.0", "distribution": "opensearch"},
}


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@pytest.fixture
def environment(monkeypatch):
    """Sets ``OVERHEARD_`` variables, starting from none."""
    for name in ("API_KEY", "USER", "PASSWORD", "CA_FILE", "AWS_REGION"):
        monkeypatch.delenv(f"OVERHEARD_{name}", raising=False)

    def set_variables(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"OVERHEARD_{name}", str(value))

    return set_variables


@pytest.fixture
def empty_server(resources, environment):
    """Starts a server that greets as the given version and has no index."""

    def start(version=GREETINGS["elasticsearch"], then=None, tls=None):
        def answer(request):
            if request.path == "/":
                return httpx.Response(200, json={"version": version})
            return then(request) if then else failure(404, "index_not_found_exception")

        stand_in = resources.enter_context(closing(StandIn(tls=tls)))
        stand_in.answer = answer
        return stand_in

    return start


def refusal(url):
    """The message for a collection that cannot be read, which is one line."""
    with pytest.raises(overheard.OverheardError) as raised, overheard.open(url) as collection:
        collection.info()
    assert "\n" not in str(raised.value)
    return "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("product", GREETINGS)
@pytest.mark.parametrize(
    ("login", "variables", "header"),
    [
        ("", {}, None),
        ("", {"API_KEY": "a2V5\n"}, "ApiKey a2V5"),
        ("", {"API_KEY": "id:key"}, f"ApiKey {encoded('id:key')}"),
        ("", {"USER": "ops", "PASSWORD": SECRET}, f"Basic {encoded(f'ops:{SECRET}')}"),
        (f"ops:{SECRET}@", {"API_KEY": "other"}, f"Basic {encoded(f'ops:{SECRET}')}"),
        ("ops@", {"PASSWORD": SECRET}, f"Basic {encoded(f'ops:{SECRET}')}"),
    ],
)
def test_every_request_carries_the_credentials(
    empty_server, environment, product, login, variables, header
):
    stand_in = empty_server(GREETINGS[product])
    environment(**variables)
    assert not overheard.exists(stand_in.url.replace("//", f"//{login}") + "/music")
    greeting, *others = (request.headers.get("authorization") for request in stand_in.requests)
    assert (greeting, set(others)) == (header, {header})


@pytest.mark.parametrize("product", GREETINGS)
@pytest.mark.parametrize(
    ("status", "advice"),
    [(401, "refused the credentials"), (403, "role for the indexes music.*"), (500, "500")],
)
def test_no_message_or_log_holds_a_secret_that_the_server_repeats(
    empty_server, caplog, product, status, advice
):
    def tell_all(request):
        return failure(status, "exception", f"{request.headers['authorization']} or\n{SECRET}")

    caplog.set_level(logging.INFO)
    stand_in = empty_server(GREETINGS[product], tell_all)
    said = refusal(stand_in.url.replace("//", f"//ops:{SECRET}@") + "/music") + caplog.text
    assert advice in said
    assert SECRET not in said
    assert encoded(f"ops:{SECRET}") not in said


@pytest.mark.parametrize("rest", ["127.0.0.1:9200", "127.0.0.1:99999/a", "127.0.0.1/a.b*"])
def test_a_malformed_url_is_not_repeated(rest):
    said = refusal(f"https://ops:{SECRET}@{rest}")
    assert "https://host:9200/name" in said
    assert SECRET not in said


def test_missing_credentials_are_asked_for(empty_server, environment):
    stand_in = empty_server()
    stand_in.answer = lambda _: failure(401, "security_exception")
    assert "needs credentials. Set OVERHEARD_API_KEY" in refusal(f"{stand_in.url}/music")
    environment(USER="ops")
    assert "Set both" in refusal(f"{stand_in.url}/music")


def test_what_is_not_a_supported_cluster_is_told_apart(empty_server):
    stand_in = empty_server({"number": "7.17.0"})
    assert "runs version 7" in refusal(f"{stand_in.url}/music")
    stand_in = empty_server(then=lambda _: httpx.Response(200, json={}))
    assert "lack the header X-Elastic-Product" in refusal(f"{stand_in.url}/music")
    stand_in.answer = lambda _: httpx.Response(200, html="<title>Kibana</title>")
    assert "is not Elasticsearch or OpenSearch" in refusal(f"{stand_in.url}/music")


def test_a_cluster_that_is_down_gets_one_line_and_another_node_is_used(command, empty_server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        down = f"127.0.0.1:{deaf.getsockname()[1]}"
        (line,) = command("info", "-c", f"http://a:{SECRET}@{down}/x", status=1).stderr.splitlines()
        assert line.startswith(f"Error: Cannot reach http://{down} (Connection refused)")
        assert not overheard.exists(empty_server().url.replace("//", f"//{down},") + "/music")


@pytest.mark.parametrize("product", GREETINGS)
def test_tls_is_verified(empty_server, environment, tmp_path, product):
    if not shutil.which("openssl"):
        pytest.skip("there is no openssl to make a certificate")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    stand_in = empty_server(GREETINGS[product], tls=tls)
    url = f"{stand_in.url}/music"

    assert "is not trusted" in refusal(url)
    environment(CA_FILE=key)
    assert "not a readable PEM certificate" in refusal(url)
    environment(CA_FILE=certificate)
    assert "is not trusted" in refusal(url.replace("127.0.0.1", "localhost"))
    assert not stand_in.requests
    assert not overheard.exists(url)
    assert stand_in.requests[-1].target.endswith("/_doc/head")


def test_a_read_only_cluster_answers_and_refuses_to_change(direct, server, name):
    direct.ingest(posts_by(A="jazz"))
    # What a server does to each index when its disk is nearly full, and what an operator does.
    for indexes, block in [("*", "read_only_allow_delete"), ("posts", "write")]:
        settings = f"{name}.{indexes}/_settings"
        server.put(settings, json={f"index.blocks.{block}": True}).raise_for_status()
        with pytest.raises(overheard.UnavailableError, match=r"is read-only .*lift the block"):
            direct.ingest(posts_by(B="rock"))
        assert tf(direct) == {"A": {"jazz": 1}}
        server.put(settings, json={f"index.blocks.{block}": None}).raise_for_status()
