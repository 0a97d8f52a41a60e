"""Polling a station's now-playing URL, against loopback servers. All plays are made up."""

import io
import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from datetime import UTC, datetime

import httpx
import pytest

import overheard
from overheard.sources import services
from overheard.sources.services import now_playing

START = 1_800_000_000


class Enough(Exception):  # noqa: N818
    pass


@pytest.fixture
def poll(collection, serve, waits, monkeypatch):
    """Follow a server that gives these replies in turn, a minute apart, and return the plays."""
    monkeypatch.setattr(now_playing, "time", services.time)
    monkeypatch.delenv("SPINITRON_API_KEY", raising=False)
    waiting = []
    server = serve(lambda _: waiting.pop(0))

    def poll(replies, path="/status-json.xsl", **options):
        def follow(outcome):
            poll.outcomes.append(outcome)
            if not waiting:
                raise Enough

        waiting[:] = replies
        with pytest.raises(Enough):
            collection.collect("now-playing", server.url + path, follow=follow, **options)
        return collection.plays()

    poll.outcomes, poll.requests = [], server.requests
    return poll


def icecast(*titles, **fields):
    sources = [
        {"listenurl": f"http://example.org:8000/{mount}", "title": title, **fields}
        for mount, title in zip("ab", titles, strict=False)
    ]
    return {"icestats": {"source": sources[0] if len(sources) == 1 else sources}}


def minutes(plays):
    return [(start.timestamp() - START) // 60 for start in plays["start"]]


def test_an_icecast_song_is_one_play_however_often_it_is_polled(poll):
    low, jingle, can = icecast("Low - Words - Live"), icecast("Harbour FM"), icecast("Can - Spoon")
    plays = poll([low, low, {"icestats": {}}, icecast(" - "), low, jingle, low, can], station="FM")
    assert plays["station", "contributors", "title"].rows() == [
        ("FM", ["Low"], "Words - Live"),
        ("FM", [], "Harbour FM"),
        ("FM", ["Can"], "Spoon"),
    ]
    assert minutes(plays) == [0, 5, 7]


def test_a_restart_does_not_double_a_song_but_a_later_play_of_it_counts(poll, waits):
    song = icecast("Can - Spoon")
    poll([song])
    waits.append(20 * 60)
    assert poll([song] * 100).height == 1
    waits.append(3600)
    assert minutes(poll([song])) == [0, 179]


def test_a_title_that_is_a_number_with_its_artist_apart(poll):
    plays = poll([icecast(1979, artist="Ada &amp; the Waves")])
    assert plays["contributors", "title"].rows() == [(["Ada & the Waves"], "1979")]


def test_streams_of_one_programme_are_one_log_and_others_need_a_mount(poll):
    one, two = "Low - Words", "Can - Spoon"
    with pytest.raises(overheard.InputError, match="Give --mount: /a, /b"):
        poll([icecast(one, two)])
    assert poll([icecast(one, two)], mount="b", station="B")["title"].to_list() == ["Spoon"]
    plays = poll([icecast(one, one), icecast(one, two), icecast(two, two)], station="A")
    assert plays.filter(station="A")["title"].to_list() == ["Words", "Spoon"]


def azuracast(*numbers):
    plays = [
        {
            "sh_id": n,
            "played_at": n and START + 200 * n,
            "song": {"artist": "Low", "title": f"S{n}"},
        }
        for n in numbers
    ]
    return {"station": {"name": "Azura"}, "now_playing": plays[0], "song_history": plays[1:]}


def kexp(*numbers):
    plays = [
        {"id": n, "airdate": stamp(n), "play_type": "trackplay", "artist": "Low", "song": f"S{n}"}
        for n in numbers
    ]
    return {"next": None, "results": plays}


def spinitron(*numbers):
    spins = [
        {"id": n, "start": stamp(n), "playlist_id": 1, "artist": "Low", "song": f"S{n}"}
        for n in numbers
    ]
    return {"items": spins, "_meta": {"currentPage": 1}}


def stamp(n):
    return datetime.fromtimestamp(START + 200 * n, UTC).isoformat()


@pytest.mark.parametrize("reply", [azuracast, kexp, spinitron])
def test_overlapping_replies_and_an_outage(poll, collection, reply):
    down = [(503, "busy")] * 5
    plays = poll([reply(2, 1), reply(2, 1), *down, reply(4, 3, 2)], "/plays/?n=3", station="FM")
    assert plays["station", "title"].rows() == [("FM", f"S{n}") for n in (1, 2, 3, 4)]
    assert [str(each)[:45] for each in poll.outcomes[:2]] == [
        "now-playing: 2 plays (2 new or changed)",
        "now-playing: nothing new",
    ]
    assert isinstance(poll.outcomes[2], overheard.UnavailableError)
    assert {(each.path, each.params["n"]) for each in poll.requests} == {("/plays/", "3")}


def test_a_station_that_is_off_air_plays_nothing(poll):
    assert poll([azuracast(0, 1)])["station", "title"].rows() == [("Azura", "S1")]
    assert poll([kexp(), spinitron()]).height == 1


def test_the_spinitron_key_goes_only_to_spins(poll, monkeypatch):
    monkeypatch.setenv("SPINITRON_API_KEY", "s3cret")
    poll([spinitron(1)], "/api/spins")
    poll([kexp(1)], "/v2/plays/")
    assert [each.headers["Authorization"] for each in poll.requests] == ["Bearer s3cret", None]
    with pytest.raises(overheard.InputError, match="Leave the key out of the URL"):
        poll([], "/api/spins?access-token=s3cret")


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("<html>", "200 without JSON"),
        ({"hello": 1}, "no plays in a known form"),
        ((404, {}), "404"),
    ],
)
def test_a_wrong_url_ends_the_run(poll, reply, message):
    with pytest.raises(overheard.UnavailableError, match=message):
        poll([reply])


def test_the_command(command, serve):
    url = serve(lambda _: icecast("Can - Spoon")).url + "/status-json.xsl"
    said = [command("collect", "now-playing", url, "--tz", "Asia/Tokyo").stderr for _ in range(2)]
    assert said == ["now-playing: 1 plays (1 new or changed)\n", "now-playing: nothing new\n"]
    assert [row["zone"] for row in command("plays", "--format", "jsonl").rows] == ["Asia/Tokyo"]


def test_one_bad_reply_does_not_end_a_follow(poll):
    replies = [icecast("Can - Spoon"), "<html>", (404, "gone"), {"icestats": 5}, icecast("A - B")]
    assert sorted(poll(replies)["title"]) == ["B", "Spoon"]


@pytest.fixture
def real_icecast(tmp_path):
    """Start Debian's server with one stream. Yields its URL, and what sets the stream's title."""
    if not shutil.which("icecast2"):
        pytest.skip("icecast2 is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    owner = "<changeowner><user>nobody</user><group>nogroup</group></changeowner>"
    (tmp_path / "icecast.xml").write_text(
        "<icecast><authentication><source-password>pw</source-password></authentication>"
        f"<listen-socket><port>{port}</port><bind-address>127.0.0.1</bind-address></listen-socket>"
        "<limits><source-timeout>600</source-timeout></limits>"
        "<paths><webroot>/usr/share/icecast2/web</webroot></paths>"
        "<logging><accesslog>-</accesslog><errorlog>-</errorlog></logging>"
        f"<security>{owner * (os.getuid() == 0)}</security></icecast>"
    )
    url = f"http://127.0.0.1:{port}"
    client = httpx.Client(base_url=url, auth=("source", "pw"), trust_env=False)

    def wait_for(is_ready):
        for _ in range(200):
            with suppress(httpx.TransportError):
                if is_ready(client.get("/status-json.xsl").text):
                    return
            time.sleep(0.05)
        pytest.fail("Icecast is not ready")

    def play(title):
        before = client.get("/status-json.xsl").text
        client.get("/admin/metadata", params={"mount": "/live", "mode": "updinfo", "song": title})
        stream.sendall(bytes(8000))
        wait_for(before.__ne__)

    with client, subprocess.Popen(["icecast2", "-c", tmp_path / "icecast.xml"]) as server:
        try:
            wait_for(bool)
            with socket.create_connection(("127.0.0.1", port)) as stream:
                stream.sendall(
                    b"PUT /live HTTP/1.0\r\nAuthorization: Basic c291cmNlOnB3\r\n"
                    b"Content-Type: audio/mpeg\r\n\r\n" + bytes(8000)
                )
                wait_for(lambda status: "stream_start" in status)
                yield f"{url}/status-json.xsl", play
        finally:
            server.kill()


def test_the_titles_of_a_real_icecast(collection, real_icecast):
    url, play = real_icecast
    for title in ("Björk - Jóga", " - ", "宇多田ヒカル - 光", "3.10", "Sam &amp; Dave - Hold On"):
        play(title)
        collection.collect("now-playing", url)
    collection.export("plays", out := io.BytesIO(), "jsonl")
    assert {
        (row["artist"], row["title"]) for row in map(json.loads, out.getvalue().splitlines())
    } == {("Björk", "Jóga"), ("宇多田ヒカル", "光"), (None, "3.10"), ("Sam & Dave", "Hold On")}
