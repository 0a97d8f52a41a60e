import json
import logging
import threading

import httpx
from prometheus_client.parser import text_string_to_metric_families

import overheard
from overheard.web import monitoring

TOKEN = "a-token-of-enough-length"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def samples(reply):
    families = text_string_to_metric_families(reply.text)
    return {
        (each.name, *(each.labels[label] for label in sorted(each.labels))): each.value
        for family in families
        for each in family.samples
    }


def test_requests_are_counted_and_logged_by_route_alone(sample, client_of, caplog):
    caplog.set_level(logging.INFO, "overheard.access")
    client = client_of(sample, token=TOKEN)
    assert client.get("/metrics").status_code == 401
    for path in ("/api/suggest?q=secret", "/api/suggest?q=secret2", "/secret", "/static/secret"):
        client.get(path, headers=BEARER)
    client.request("SECRET", "/api/info", headers=BEARER)

    reply = client.get("/metrics", headers=BEARER)
    found, total = samples(reply), "overheard_http_requests_total"
    assert found[total, "GET", "/api/suggest", "200"] == 2
    assert found[total, "GET", "other", "401"] == 1
    assert found["overheard_http_request_duration_seconds_count", "/api/suggest"] == 2
    assert found["overheard_up",] == 1
    assert found["overheard_posts",] == sample.info()["posts"].item()
    lines = [record.message for record in caplog.records if record.name == "overheard.access"]
    assert [json.loads(line)["status"] for line in lines] == [401, 200, 200, 404, 404, 405, 200]
    for text in (reply.text, *lines):
        assert "secret" not in text.lower()
        assert TOKEN not in text


def test_the_health_check_does_not_wait_for_a_read_that_hangs(sample, client_of, monkeypatch):
    released, view = threading.Event(), overheard.Collection.view
    monkeypatch.setattr(overheard.Collection, "view", lambda c: released.wait(30) and view(c))
    with monkeypatch.context() as impatient:
        impatient.setattr(monitoring, "_PATIENCE_SECONDS", 0.05)
        client = client_of(sample)
        assert client.get("/api/health").status_code == 503
        assert samples(client.get("/metrics"))["overheard_up",] == 0
    released.set()
    assert client.get("/api/health").status_code == 200


def test_workers_add_up_their_counts_and_share_their_etags(serving, tmp_path):
    overheard.open(tmp_path).ingest([{"artist": "Low", "text": "slow songs"}])
    with serving(tmp_path, TOKEN, ["--workers", "2", "--access-log"]) as server:

        def get(path):  # on a new connection, which either worker may take
            return httpx.get(server.url + path, headers=BEARER, timeout=60, trust_env=False)

        etags = {get("/api/suggest?q=secret").headers["etag"] for _ in range(30)}
        for _ in range(4):
            found = samples(get("/metrics"))
            assert found["overheard_http_requests_total", "GET", "/api/suggest", "200"] == 30
    assert len(etags) == 1
    assert server.said.count('"route":"/api/suggest"') == 30
    assert "secret" not in server.said
    assert TOKEN not in server.said
