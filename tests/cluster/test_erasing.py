"""Erasures on a cluster that are cut off, or that it will not take."""

from datetime import UTC, datetime, timedelta

import pytest

import overheard
from overheard.indexer.erasing import retention
from overheard.storage.cluster import writer
from tests.made_up import found, posts_by, tf


def test_whatever_next_opens_it_finishes_an_erasure(direct, server, server_url, name, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    def is_held():
        return "xylobright" in server.get(f"{name}.*/_search?size=1000").text

    direct.ingest(posts_by(A="xylobright", B="rock"))
    monkeypatch.setattr(writer, "sweep", die)
    with pytest.raises(KeyboardInterrupt):
        direct.forget("A0")
    assert is_held()
    with overheard.open(f"{server_url}/{name}") as later:
        later.info()
    assert not is_held()


def test_a_read_only_cluster_shows_no_expired_post(direct, server, name, monkeypatch):
    direct.ingest(
        [posts_by(A="jazz").with_columns(created_at=datetime.now(UTC)), posts_by(B="jazz")]
    )
    direct.retain(1)
    server.put(f"{name}.*/_settings", json={"index.blocks.write": True}).raise_for_status()
    monkeypatch.setattr(retention, "_now", lambda: datetime.now(UTC) + timedelta(2))
    assert (found(direct, "jazz"), tf(direct)) == (["B0"], {"B": {"jazz": 1}})
    assert direct._backend.state().posts == 2
