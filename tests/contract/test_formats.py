"""A collection that any earlier version wrote opens whole. Its few records are made up.

Never rewrite an archive in ``tests/fixtures``: add one for each new format, with the same records.
"""

import json
import lzma
import os
import tarfile
import uuid
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest

import overheard
from overheard.indexer.virtual_documents import VirtualDocuments
from overheard.storage.interface import FORMAT
from tests.made_up import found, frame, tf

FIXTURES = Path(__file__).parents[1] / "fixtures"


def restored_folder(format, folder):
    with tarfile.open(FIXTURES / f"format-{format}.tar.xz") as tar:
        tar.extractall(folder, filter="data")
    return folder


def restored_cluster(format):
    """Every index and document as that version left them, under a new name."""
    server, name = os.environ["OVERHEARD_TEST_CLUSTER"].rstrip("/"), f"test-{uuid.uuid4().hex[:12]}"
    archive = lzma.decompress((FIXTURES / f"format-{format}-cluster.json.xz").read_bytes())
    with httpx.Client(base_url=server, trust_env=False, timeout=60) as client:
        for index, held in json.loads(archive.decode().replace("archived", name)).items():
            client.put(index, json=held["definition"]).raise_for_status()
            for id, document in held["documents"].items():
                client.put(f"{index}/_doc/{id}", json=document).raise_for_status()
        client.post(f"{name}.*/_refresh").raise_for_status()
    return f"{server}/{name}"


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, engine, tmp_path):
    if engine == "cluster":
        collection = overheard.open(restored_cluster(request.param))
    else:
        collection = overheard.open(restored_folder(request.param, tmp_path), engine=engine)
    yield collection
    collection.drop()


def test_every_kind_of_record_is_there_though_a_migration_was_cut_short(stored, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(VirtualDocuments, "write", interrupt)
        stored.rebuild()
    assert stored.info()["format"][0] == FORMAT
    assert stored.artists().select("artist", "genre", "aliases", "posts").rows() == [
        ("Antonín Dvořák", "classical", ["Dvořák"], 1),
        ("Chet Baker", None, [], 1),
        ("Miles Davis", "jazz", ["Prince of Darkness"], 2),
    ]
    assert stored.search("radio", "posts").select("source", "id", "text", "created_at").rows() == [
        (
            "fixture",
            "3",
            "Dvořák 9 on the radio, glorious 🎻",
            datetime(2024, 7, 1, 19, 10, 0, 0, UTC),
        )
    ]
    assert stored.trends("place").select("artist", "place").rows() == [("Miles Davis", "Leeds")]
    assert tf(stored, "lastfm_toptags_collection")["Chet Baker"] == {"cool jazz": 1}
    assert tf(stored, "moods")["Miles Davis"] == {"muted trumpet": 1}
    assert stored.links().select("post_id", "play_id").rows() == [("3", "p1")]
    assert stored.entities(["more Marchetti-Voss please"])["name"][0] == "Odile Marchetti-Voss"
    assert stored.bookmark("crawl") == "page 2"


def test_it_takes_new_posts_and_remembers_what_it_forgot(stored):
    posts = [{"id": id, "artist": "Chet Baker", "text": "to be forgotten"} for id in "56"]
    stored.ingest(frame(*posts), source="fixture")
    assert found(stored, "forgotten OR jazz") == ["1", "2", "6"]
    assert stored.forget(author="listener-a") == 1
