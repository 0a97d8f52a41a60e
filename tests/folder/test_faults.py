"""A collection in a folder is always as it was before a write, or as it is after."""

import json
import os
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
import tantivy

import overheard
from fuzz.faults import SECRET, holders
from overheard.indexer.update import updating
from overheard.storage.folder import backend, generations
from overheard.storage.interface import BusyError
from tests.made_up import answers, found, frame, posts_by, random_posts, tf

pytestmark = pytest.mark.parametrize("engine", ["tantivy", "lucene"], indirect=True)


@pytest.fixture(scope="module")
def original(engine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    with overheard.open(folder, engine=engine) as collection:
        collection.ingest(frame(*random_posts(60)))
        return folder, answers(collection)


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "collection", symlinks=True)


@pytest.mark.parametrize("fault", [KeyboardInterrupt, OSError, overheard.InputError])
def test_an_ingest_that_fails_midway_changes_nothing(original, folder, fault):
    def sources():
        yield posts_by(Newcomer="jazz")
        raise fault

    with pytest.raises(fault):
        overheard.open(folder).ingest(sources())
    assert answers(overheard.open(folder)) == original[1]
    assert len(list(folder.glob("indexes-*"))) == 1


def test_a_reader_keeps_its_state_while_a_writer_commits(original, folder):
    collection = overheard.open(folder)
    with collection.snapshot() as before:
        overheard.open(folder).ingest(posts_by(Newcomer="jazz"))
        assert answers(before) == original[1]
    assert tf(collection)["Newcomer"] == {"jazz": 1}


def test_a_second_writer_waits_its_turn(folder):
    writing, finish = threading.Event(), threading.Event()

    def slowly():
        writing.set()
        finish.wait(60)
        yield posts_by(First="one")

    with ThreadPoolExecutor() as pool:
        first = pool.submit(overheard.open(folder).ingest, slowly())
        writing.wait(60)
        with pytest.raises(BusyError), updating(overheard.open(folder)._backend, wait=False):
            pass
        second = pool.submit(overheard.open(folder).ingest, posts_by(Second="two"))
        finish.set()
        first.result(), second.result()
    assert {"First", "Second"} <= tf(overheard.open(folder)).keys()


def largest_index_file(folder):
    return max(folder.glob("indexes/_*/*"), key=lambda file: file.stat().st_size)


def test_a_large_file_is_checked_when_its_time_has_changed(original, folder, monkeypatch):
    monkeypatch.setattr(generations, "_ALWAYS_READ_BYTES", 0)
    file, revision = largest_index_file(folder), overheard.open(folder).revision()
    os.utime(file, (0, 0))
    assert overheard.open(folder).revision() == revision
    file.write_bytes(bytes(file.stat().st_size))
    assert answers(overheard.open(folder)) == original[1]


def test_an_open_collection_notices_damage(original, folder, monkeypatch):
    monkeypatch.setattr(backend, "TRUST_SECONDS", 0)
    collection = overheard.open(folder)
    revision = collection.revision()
    file = largest_index_file(folder)
    file.write_bytes(bytes(file.stat().st_size))
    assert answers(collection) == original[1]
    assert collection.revision() != revision


def test_a_write_mends_indexes_that_were_deleted(original, folder):
    shutil.rmtree((folder / "indexes").resolve())
    overheard.open(folder).ingest(posts_by(Newcomer="jazz"))
    expected = original[1]["tf"]["all_terms"] | {"Newcomer": {"jazz": 1}}
    assert tf(overheard.open(folder)) == expected


def change_state(folder, **changes):
    with closing(sqlite3.connect(folder / "records.sqlite")) as database, database:
        (state,) = database.execute("SELECT value FROM meta WHERE name = 'state'").fetchone()
        changed = json.dumps({**json.loads(state), **changes})
        database.execute("UPDATE meta SET value = ? WHERE name = 'state'", [changed])


def test_a_newer_format_is_refused(folder):
    change_state(folder, format=99, unheard_of=True)
    collection = overheard.open(folder)
    for use in (collection.info, collection.rebuild, lambda: collection.ingest(posts_by(A="a"))):
        with pytest.raises(overheard.UnavailableError, match=r"format 99.*Upgrade"):
            use()


def test_indexes_from_another_analysis_are_rebuilt_on_first_use(original, folder):
    revision = overheard.open(folder).revision()
    change_state(folder, analysis="other")
    assert answers(overheard.open(folder)) == original[1]
    assert overheard.open(folder).revision() != revision


def test_damaged_records_are_named_and_can_be_dropped(folder):
    (folder / "records.sqlite").write_bytes(b"not a database" * 1000)
    with pytest.raises(overheard.UnavailableError, match="backup"):
        overheard.open(folder).info()
    overheard.open(folder).drop()
    assert not folder.exists()


def test_forgotten_text_is_in_no_file_even_with_a_reader_open(folder):
    collection, reader = overheard.open(folder), overheard.open(folder)
    collection.ingest(posts_by(Burzum=[f"{SECRET.title()} jazz", "rock"], Metallica=SECRET))
    reader.similar()
    assert len(holders(folder)) > 1
    assert collection.forget(["Burzum0", "Metallica0"]) == 2
    assert holders(folder) == []
    assert found(reader, SECRET) == []


def test_forgotten_words_are_in_no_term_dictionary_or_vector(folder, engine):
    """Both are compressed, so reading the files' bytes cannot tell."""
    collection = overheard.open(folder)
    collection.ingest(posts_by(Zorn=["quorns", *["jazz"] * 20]))
    collection.ingest(posts_by(Zorn=[SECRET]), replace=True)
    collection.ingest(posts_by(Kept="kept"))
    collection.forget("Zorn0")
    counts = [posts_with(folder / "indexes", engine, word) for word in ("quorns", SECRET, "kept")]
    assert counts == [0, 0, 1]
    (layer,) = folder.glob("indexes/_vectors/*")
    names = np.load(layer)["all_terms.names"].tobytes()
    assert [word for word in ("quorns", SECRET, "kept") if word.encode() in names] == ["kept"]


def posts_with(indexes, engine, word):
    """By the index's own statistics, which count deleted posts."""
    if engine == "tantivy":
        return tantivy.Index.open(str(indexes / "_posts")).searcher().doc_freq("terms", word)
    from overheard.storage.folder.lucene import jvm, layout

    def count():
        reader = jvm.lucene("index.DirectoryReader").open(layout.directory(indexes / "_posts"))
        return reader.docFreq(jvm.lucene("index.Term")("contents", word))

    return jvm.call(count)


def test_forget_reaches_a_link_that_copying_made_a_folder(folder, tmp_path):
    overheard.open(folder).ingest(posts_by(Burzum=SECRET))
    copy = shutil.copytree(folder, tmp_path / "copy")
    overheard.open(copy).forget("Burzum0")
    assert holders(copy) == []
    assert (copy / "indexes").is_symlink()


def test_forget_erases_what_a_platform_had_deleted(folder, tmp_path):
    commit = {"collection": "app.bsky.feed.post", "rkey": "1"}
    record = {"text": f"Burzum {SECRET}", "createdAt": "2024-01-01T00:00:00Z"}
    collection, events = overheard.open(folder), tmp_path / "events.jsonl"
    for change in ({"operation": "create", "record": record}, {"operation": "delete"}):
        event = {"did": "did:plc:a", "time_us": 1, "kind": "commit", "commit": commit | change}
        events.write_text(json.dumps(event))
        (tally,) = collection.ingest(events)
    assert tally.deleted == 1
    assert collection.forget(author="did:plc:a") == 0
    assert holders(folder) == []


def test_forget_erases_what_a_killed_ingest_left(folder):
    draft = folder / "indexes-generation-2" / "all_terms"
    draft.mkdir(parents=True)
    (draft / "terms").write_text(SECRET)
    assert overheard.open(folder).forget("Burzum0") == 0
    assert holders(folder) == []


def die(*_):
    raise KeyboardInterrupt


def test_whatever_next_opens_the_collection_finishes_an_erasure(folder, monkeypatch):
    overheard.open(folder).ingest(posts_by(Burzum=SECRET))
    overheard.open(folder).similar()
    (cache,) = folder.glob("cache-*")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(generations.Generation, "publish", die)
        overheard.open(folder).forget("Burzum0")
    assert holders(folder)
    overheard.open(folder).info()
    assert (holders(folder), cache.exists()) == ([], False)


def test_a_drop_that_was_cut_off_can_be_run_again(folder, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(backend, "delete_generations", die)
        overheard.open(folder).drop()
    overheard.open(folder).drop()
    assert not folder.exists()


def test_the_users_own_files_outlive_writes_and_drop(folder, tmp_path):
    (folder / "indexes").unlink()
    (folder / "indexes").symlink_to(tmp_path)
    (folder / "indexes-0").mkdir()
    (folder / "notes.txt").write_text("mine")
    reader = overheard.open(folder)
    reader.similar()
    overheard.open(folder).rebuild()
    overheard.open(folder).drop()
    assert sorted(file.name for file in folder.iterdir()) == ["indexes", "indexes-0", "notes.txt"]
    assert (folder / "indexes").readlink() == tmp_path
    overheard.open(folder).ingest(posts_by(A="a"))
    assert tf(reader) == {"A": {"a": 1}}
