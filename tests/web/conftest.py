import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import polars as pl
import pytest
from fastapi.testclient import TestClient

import overheard
from overheard.web import create_app

MARKUP = "<img src=x onerror=\"document.title='run'\"></title></textarea><script>run()</script>"
AWKWARD_NAMES = ["AC/DC", "!!!", "?", "..", "+44", "100% #1 & Co", "Björk", MARKUP]


def fill(collection):
    """Made-up posts and plays, with markup wherever a user's text can go."""
    posts = [
        *(
            {"artist": name, "text": f"{name} played loud guitar rock {MARKUP}", "author": MARKUP}
            for name in AWKWARD_NAMES
        ),
        *(
            {
                "artist": "Miles Davis",
                "text": f"Miles Davis, cool jazz trumpet, take {take}",
                "created_at": f"2024-03-{take + 1:02}T12:00:00Z",
            }
            for take in range(25)
        ),
        {"artist": "Chet Baker", "text": "🎺 Chet Baker: cool jazz trumpet", "place": "Oslo"},
        *(
            {"text": text, "created_at": f"2024-07-01T{time}:00Z", "station": "Radio/3?"}
            for time, text in [
                ("19:05", "this Sibelius violin concerto is glorious"),
                ("19:10", f"=1+1 loving the Sibelius violin concerto {MARKUP}"),
                ("19:42", "Radiohead, Karma Police, what a song"),
            ]
        ),
    ]
    plays = [
        ("a", "Radio/3?", "2024-07-01 20:00", 1800, "Violin Concerto in D minor", "Jean Sibelius"),
        ("b", "Radio/3?", "2024-07-01 20:31", 300, MARKUP, MARKUP),
        ("c", "Radio/3?", "2024-07-01 20:40", 260, "Karma Police", "Radiohead"),
        ("d", "Radio/3?", "2024-06-29 00:30", 900, "Boléro", "Maurice Ravel"),
        ("e", MARKUP, "2024-06-30 09:00", 200, "Waterloo", "ABBA"),
    ]
    columns = ["id", "station", "start", "duration", "title", "composer"]
    collection.ingest(
        pl.DataFrame(posts, infer_schema_length=None).with_row_index("id"),
        artists=pl.DataFrame(
            {
                "artist": ["Miles Davis", "Chet Baker", "Nobody Yet", MARKUP],
                "genre": ["jazz", "jazz", None, MARKUP],
                "aliases": ["Prince of Darkness", None, None, None],
            }
        ),
        plays=pl.DataFrame(plays, columns, orient="row"),
        tz="Europe/London",
    )
    return collection


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def awkward_names():
    return AWKWARD_NAMES


@pytest.fixture(scope="session", name="fill")
def fill_fixture():
    return fill


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    with overheard.open(tmp_path_factory.mktemp("sample")) as collection:
        fill(collection).refresh()  # indexing annotations moves posts' BM25 scores a little
        yield collection


@pytest.fixture(scope="session")
def client_of():
    def make(collection, **options):
        return TestClient(create_app(collection, **options), base_url="http://localhost")

    return make


@pytest.fixture(scope="session")
def client(client_of, sample):
    with client_of(sample) as client:
        yield client


@pytest.fixture(scope="session")
def serving():
    """Runs the real command on a free port. Once it has stopped, ``said`` is all its output."""

    @contextmanager
    def run(folder, token="", options=()):
        server = subprocess.Popen(
            [sys.executable, "-m", "overheard", "serve", "-c", folder, "--port", "0", *options],
            env={**os.environ, "OVERHEARD_TOKEN": token},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        try:
            server.said = server.stdout.readline()
            announced = re.search(r"http://127\.0\.0\.1:\d+", server.said)
            assert announced, server.said
            server.url = announced[0]
            yield server
        finally:
            server.send_signal(signal.SIGINT)
            server.said += server.communicate(timeout=30)[0]
        assert "Traceback" not in server.said
        assert server.returncode == 0

    return run


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("chromium is not on the PATH")
    playwright.expect.set_options(timeout=60_000)  # only a failing test waits this long
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)
