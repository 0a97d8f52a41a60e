"""Annotating on a real local Dask cluster gives the answers of one process."""

import os
import signal
import socket

import polars as pl
import pytest

import overheard
from overheard.indexer import annotating, spool
from overheard.progress import reporting_to
from tests.made_up import answers, frame

distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")

PLAY = {"start": "2024-03-01T12:00Z", "title": "Karma Police", "artist": "Radiohead"}


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def posts(shared):
    """Real posts with made-up times. Every other one has lost its artist column."""
    real = pl.read_ndjson(shared / "data/reddit-2013/posts.jsonl").unique("id", maintain_order=True)
    return (
        real.gather_every(3)
        .head(600)
        .select(
            "id",
            "text",
            artist=pl.when(pl.row_index() % 2 == 0).then("artist"),
            created_at=pl.lit("2024-03-01T12:02Z"),
        )
    )


def everything(collection):
    asked = collection.entities(), collection.opinions(), collection.links()
    return answers(collection), [rows.rows() for rows in asked]


def test_the_answers_are_those_of_one_process_though_a_worker_is_killed(
    cluster, posts, tmp_path, monkeypatch
):
    monkeypatch.setattr(annotating, "BATCH_POSTS", 150)
    monkeypatch.setattr(spool, "_BATCH_BYTES", 50_000)
    alone, shared = overheard.open(tmp_path / "alone"), overheard.open(tmp_path / "shared")
    alone.ingest(posts, plays=frame(PLAY))
    with distributed.Client(cluster, set_as_default=False) as client:
        doomed = [*client.run(os.getpid).values()][:1]

        def kill_one(task, done, total):
            if task == "Naming entities" and doomed:
                os.kill(doomed.pop(), signal.SIGKILL)

        with distributed.get_task_stream(client) as tasks, reporting_to(kill_one):
            shared.ingest(posts, plays=frame(PLAY), scheduler=cluster.scheduler_address)
            shared.refresh(scheduler=cluster.scheduler_address)
    assert not doomed
    assert len(tasks.data) > 10
    assert everything(shared) == everything(alone)


def test_a_scheduler_that_is_not_there_is_one_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr("overheard.indexer.dask._CONNECT_SECONDS", 0.2)
    collection = overheard.open(tmp_path)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(overheard.UnavailableError, match="No Dask scheduler answers"):
            collection.ingest([{"text": "hi"}], scheduler=f"127.0.0.1:{unused.getsockname()[1]}")
    with pytest.raises(overheard.InputError, match="tcp://host:8786"):
        collection.ingest([{"text": "hi"}], scheduler="gopher://127.0.0.1:1")
    assert not collection.exists()
