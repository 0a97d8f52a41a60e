"""The stale queue: what is annotated when, and that the answers never depend on it.

The posts are made up.
"""

import threading
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import overheard
from overheard.indexer import annotating
from overheard.indexer.annotated import is_current
from overheard.indexer.update import updating
from overheard.progress import reporting_to
from overheard.records import INCOMING_POST, Batch, conform
from tests.made_up import answers, found, frame

TEXTS = ["I love Radiohead", "I hate this Oasis song", "Blur announce a tour", "porridge again"]
POSTS = [
    {"id": str(n), "artist": "Pulp", "author": f"fan{n % 5}", "text": f"{TEXTS[n % 4]} {n}"}
    for n in range(12)
]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(annotating, "BATCH_POSTS", 4)


def everything(collection):
    asked = collection.entities(), collection.opinions()
    return answers(collection), [rows.rows() for rows in asked]


def built_at_once(folder, posts):
    collection = overheard.open(folder / "reference")
    collection.ingest(frame(*posts))
    return everything(collection)


def after_first_batch(action):
    """A listener to progress that acts once, when the first batch of mentions has been saved."""
    pending = [action]
    return reporting_to(lambda task, *_: task == "Naming entities" and pending and pending.pop()())


def test_each_post_is_annotated_once_and_the_revision_stays(collection, annotated):
    collection.ingest(frame(*POSTS[:2]))
    revision = collection.revision()
    collection.opinions()
    assert collection.revision() == revision
    collection.ingest(frame(POSTS[2]))
    for _ in range(2):
        assert collection.opinions()["post_id"].to_list() == ["0", "1", "2"]
    assert sorted(annotated["opinions"]) == ["0", "1", "2"]


def test_a_reader_who_cannot_write_gets_the_same_answer(collection):
    collection.ingest(frame(*POSTS))
    with collection.view() as snapshot, updating(snapshot.backend):
        unsaved = collection.opinions()
        with pytest.raises(overheard.UnavailableError, match="overheard refresh"):
            collection.count(by="opinion")
    with collection.view() as snapshot:
        assert not is_current(snapshot, ["opinions"])
    collection.close()
    assert collection.opinions().equals(unsaved)


def test_saving_annotations_changes_no_ranking(collection):
    posts = [{"id": f"a{n}", "text": "marmalade toast"} for n in range(4)]
    posts += [{"id": f"b{n}", "text": "porridge toast"} for n in range(6)]
    loved = [{"id": f"c{n}", "artist": "A", "text": "I love this marmalade"} for n in range(1)]
    collection.ingest(frame(*posts, *loved, *POSTS))
    before = collection.search("marmalade OR porridge", "posts", n=30)
    collection.refresh()
    assert collection.search("marmalade OR porridge", "posts", n=30).equals(before)


def test_an_interrupted_refresh_keeps_its_finished_batches(collection, annotated, tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    collection.ingest(frame(*POSTS))
    with after_first_batch(interrupt), pytest.raises(KeyboardInterrupt):
        collection.refresh()
    annotated.clear()
    collection.refresh()
    assert len(annotated["mentions"]) == len(POSTS) - 4
    assert everything(collection) == built_at_once(tmp_path, POSTS)


def test_a_post_that_changes_while_it_is_annotated_keeps_the_change(collection, tmp_path):
    edited = {**POSTS[5], "text": "I love Björk"}
    collection.ingest(frame(*POSTS))
    with after_first_batch(lambda: collection.ingest(frame(edited), replace=True)):
        collection.refresh()
    assert everything(collection) == built_at_once(tmp_path, [*POSTS[:5], edited, *POSTS[6:]])


def test_a_forget_in_the_midst_of_the_work_leaves_the_posts_out(collection, tmp_path):
    collection.ingest(frame(*POSTS))
    with after_first_batch(lambda: collection.forget(author="fan2")):
        collection.refresh()
    assert found(collection, "7") == []
    kept = [post for post in POSTS if post["author"] != "fan2"]
    assert everything(collection) == built_at_once(tmp_path, kept)


def test_several_ingests_and_refreshes_at_once_all_succeed(collection, tmp_path):
    start = threading.Barrier(3)

    def work(posts):
        start.wait()
        [tally] = collection.ingest(frame(*posts))
        collection.refresh()
        return tally.new

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(work, [POSTS[:5], POSTS[3:9], POSTS[8:]])) == len(POSTS)
    with collection.view() as snapshot:
        assert is_current(snapshot, ["opinions", "works"])
    assert everything(collection) == built_at_once(tmp_path, POSTS)


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_a_reply_has_its_parents_title_until_that_is_forgotten(collection, order):
    def titles():
        with collection.view() as snapshot:
            return dict(pl.concat(snapshot.posts(columns=["id", "parent_title"])).rows())

    posts = [
        {"id": "top", "text": "Pulp at last\nTell me"},
        {"id": "r", "text": "yes", "parent": "top"},
    ]
    for at in order:
        collection.ingest(
            [
                Batch(
                    conform(frame(posts[at]).with_columns(source=pl.lit("s")), INCOMING_POST),
                    "",
                    "",
                )
            ]
        )
    assert titles() == {"top": None, "r": "Pulp at last"}
    collection.forget("top")
    assert titles() == {"r": None}
