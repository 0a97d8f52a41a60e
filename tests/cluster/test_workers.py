"""Several workers that load and refresh one collection at the same time."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

import overheard
from overheard.indexer.workers import farming, joint, sliced
from overheard.ner.finding import spans
from tests.cluster.stand_in import items_of
from tests.cluster.worker import after_each_share, use_small_shares
from tests.made_up import answers, found, posts_by


@pytest.fixture(autouse=True)
def small_shares(monkeypatch):
    use_small_shares(monkeypatch.setattr)


@pytest.fixture(scope="module")
def posts(shared):
    """Real posts with made-up authors and times. Every other one has lost its artist column."""
    real = pl.read_ndjson(shared / "data/reddit-2013/posts.jsonl").unique("id", maintain_order=True)
    row = pl.int_range(pl.len())
    return (
        real.gather_every(3)
        .head(1_200)
        .select(
            "id",
            "text",
            artist=pl.when(row % 2 == 0).then("artist"),
            author=pl.format("fan{}", row % 40),
            created_at=pl.when(row % 5 > 0).then(pl.format("2024-03-0{}T12:00Z", 1 + row // 400)),
        )
    )


def everything(collection):
    return {
        **answers(collection),
        "entities": collection.entities().rows(),
        "opinions": collection.opinions().rows(),
    }


def at_once(url, *jobs):
    """Run each job in a worker of its own, and give their results or errors."""
    start = threading.Barrier(len(jobs))

    def run(job):
        with overheard.open(url) as collection:
            start.wait()
            try:
                return job(collection)
            except overheard.OverheardError as error:
                return error

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def meet(monkeypatch, workers):
    """Have the workers see each other before any begins, as they do when loads take long."""
    prepare, has_met = joint.Worker._prepare, set()

    def prepare_once_met(worker, load):
        while worker not in has_met and len(worker._peers()) < workers - 1:
            threading.Event().wait(0.05)
        has_met.add(worker)
        prepare(worker, load)

    monkeypatch.setattr(joint.Worker, "_prepare", prepare_once_met)


def test_four_processes_one_of_them_killed_end_with_the_embedded_answers(
    server, server_url, name, direct, embedded, posts, tmp_path
):
    def four(*words):
        """The first is well under way, and so is sure to be killed, when the others start."""
        command = [sys.executable, "-m", "tests.cluster.worker"]
        words, root = [*words, "-c", f"{server_url}/{name}"], Path(__file__).parents[2]
        doomed = subprocess.Popen([*command, "2", *words], cwd=root)
        while doomed.poll() is None and not server.get(f"{name}.*.work/_alias").json():
            threading.Event().wait(0.1)
        others = [subprocess.Popen([*command, "0", *words], cwd=root) for _ in range(3)]
        assert [each.wait(600) for each in (doomed, *others)] == [-signal.SIGKILL, 0, 0, 0]

    posts.write_ndjson(file := tmp_path / "posts.jsonl")
    four("ingest", file)
    four("refresh")
    embedded.ingest(file)
    assert everything(direct) == everything(embedded)
    assert server.get(f"{name}.posts/_count").json()["count"] == posts.height
    assert server.get(f"{name}.*.work/_alias").json() == {}
    assert direct.remove(file).count == posts.height


def test_different_files_are_committed_together_though_a_worker_dies(
    server_url, name, direct, embedded, posts, monkeypatch
):
    files = [posts[:450], posts[400:800], posts[800:]]
    commit, write, commits, helped = joint.Worker._commit, joint.Worker._write, [], []
    meet(monkeypatch, 3)

    def commit_unless_doomed(worker):
        if threading.current_thread().name == "doomed":
            raise overheard.UnavailableError("killed")
        return commit(worker)

    def doomed(collection):
        threading.current_thread().name = "doomed"
        return collection.ingest(files[2])

    def take_part(crew, loop, tasks):
        helped.append(loop)
        farming.take_part(crew, loop, tasks)

    monkeypatch.setattr(joint.Worker, "_commit", commit_unless_doomed)
    monkeypatch.setattr(joint.Worker, "_write", lambda *given: commits.append(write(*given)))
    monkeypatch.setattr(joint, "take_part", take_part)
    (first,), (second,), _ = at_once(
        f"{server_url}/{name}", lambda c: c.ingest(files[0]), lambda c: c.ingest(files[1]), doomed
    )
    assert (first.new + second.new, first.repeated + second.repeated) == (800, 50)
    assert helped
    assert len(commits) == 1
    embedded.ingest(posts)
    assert answers(direct) == answers(embedded)


def test_one_workers_bad_file_stops_no_other(server_url, name, direct, posts, monkeypatch):
    good, bad = posts[:300].drop_nulls("artist"), posts[600:900].drop_nulls("artist")
    clash = bad[:1].with_columns(text=pl.lit("another text"))
    meet(monkeypatch, 2)
    (tally,), error = at_once(
        f"{server_url}/{name}", lambda c: c.ingest(good), lambda c: c.ingest([bad, clash])
    )
    assert "known with another text" in str(error)
    assert tally.new == direct.info()["posts"].item() == good.height


def test_an_interrupted_load_goes_on_where_it_was(via, direct, embedded, posts, monkeypatch):
    collection, stand_in = via()
    posts, tagged, tag = posts[:600], [], spans._tag_chunk
    monkeypatch.setattr(spans, "_tag_chunk", lambda texts: (tagged.extend(texts), tag(texts))[1])
    direct.ingest(posts_by(A="jazz"))

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(joint.Update, "commit", interrupt)
        with pytest.raises(KeyboardInterrupt):
            direct.ingest(posts)
    assert len(tagged) > 250
    assert direct.info()["posts"].item() == 1

    # Meanwhile the collection moves on, and its annotations with it.
    direct.ingest(posts_by(B="rock"))
    direct.entities()
    tagged.clear()
    collection.ingest(posts)
    sent = [
        document
        for request in stand_in.requests
        if request.is_bulk_of_posts
        for action, document in items_of(request)
        if "create" in action and document["named"]
    ]
    assert (tagged, sent) == ([], [])
    embedded.ingest([posts_by(A="jazz", B="rock"), posts])
    assert everything(direct) == everything(embedded)


@pytest.mark.parametrize("command", ["ingest", "refresh"])
def test_a_forget_in_the_midst_of_the_work_leaves_the_posts_out(
    server, server_url, name, direct, embedded, posts, monkeypatch, command
):
    posts, other = posts[:600].drop_nulls("artist"), overheard.open(f"{server_url}/{name}")
    posts = pl.concat([posts, posts.with_columns(id=pl.col("id") + "b")])
    posts = posts.with_columns(
        pl.when(pl.col("author") == "fan2").then(pl.col("text") + " secret").otherwise("text")
    )
    if command == "refresh":
        direct.ingest(posts)
    after_each_share(monkeypatch.setattr, lambda done: done == 2 and other.forget(author="fan2"))
    direct.ingest(posts) if command == "ingest" else direct.refresh()
    other.close()

    embedded.ingest(posts.filter(pl.col("author") != "fan2"))
    assert answers(direct) == answers(embedded)
    assert found(direct, "secret") == []
    behind_aliases = ",".join(server.get(f"{name}.*/_alias").json())
    server.post(f"{behind_aliases}/_refresh")
    assert server.get(f"{behind_aliases}/_count?q=text:secret").json()["count"] == 0


def test_a_post_that_changes_while_its_slice_is_annotated_keeps_the_change(
    server_url, name, direct, embedded, posts, monkeypatch
):
    posts, save = posts.drop_nulls("artist"), sliced._commit
    edited = posts[::100].with_columns(text=pl.lit("I love Radiohead"))
    edits = iter(list(edited.iter_slices(1)))  # threads cannot share a generator

    def save_after_an_edit(*arguments):
        if (edit := next(edits, None)) is not None:
            for each in (direct, embedded):
                each.ingest(edit, replace=True)
        save(*arguments)

    for each in (direct, embedded):
        each.ingest(posts)
    monkeypatch.setattr(sliced, "_commit", save_after_an_edit)
    direct.refresh()
    assert everything(direct) == everything(embedded)
