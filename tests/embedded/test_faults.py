"""A collection in a folder is always as it was before a write, or as it is after."""

import json
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import overheard
from overheard.indexer.engines import embedded
from tests.made_up import answers, found, frame, posts_by, random_posts, tf


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    with overheard.open(folder) as collection:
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


def test_a_second_writer_waits_or_is_told_why_not(folder, monkeypatch):
    writing, finish = threading.Event(), threading.Event()

    def slowly():
        writing.set()
        finish.wait(60)
        yield posts_by(First="one")

    with ThreadPoolExecutor() as pool:
        first = pool.submit(overheard.open(folder).ingest, slowly())
        writing.wait(60)
        with monkeypatch.context() as patch:
            patch.setattr(embedded, "WRITER_WAIT_SECONDS", 0)
            with pytest.raises(overheard.UnavailableError, match="Another process"):
                overheard.open(folder).ingest(posts_by(Refused="none"))
        second = pool.submit(overheard.open(folder).ingest, posts_by(Second="two"))
        finish.set()
        first.result(), second.result()
    assert {"First", "Second", "Refused"} & tf(overheard.open(folder)).keys() == {"First", "Second"}


DAMAGE = {
    "overwritten": lambda file: file.write_bytes(bytes(file.stat().st_size)),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:-5]),
    "deleted": lambda file: file.unlink(),
    "folder deleted": lambda file: shutil.rmtree(file.parents[1]),
}


@pytest.mark.parametrize(
    ("damage", "pattern"),
    zip(DAMAGE, ["all_terms/base-data.npy", "_posts/*.idx", "*/meta.json", "*/*"], strict=True),
)
def test_a_damaged_index_is_rebuilt_from_the_records(original, folder, damage, pattern):
    DAMAGE[damage](next(folder.glob(f"indexes-*/{pattern}")))
    assert answers(overheard.open(folder)) == original[1]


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


def test_forgotten_text_is_in_no_file(folder):
    def holders():
        files = (file for file in folder.rglob("*") if file.is_file())
        return [file for file in files if b"qzxwvjk" in file.read_bytes().lower()]

    collection = overheard.open(folder)
    collection.ingest(posts_by(Burzum=["Qzxwvjk jazz", "rock"], Metallica="qzxwvjk"))
    collection.similar()
    assert len(holders()) > 1
    assert collection.forget(["Burzum0", "Metallica0"]) == 2
    assert holders() == []
    assert found(collection, "qzxwvjk") == []


def test_drop_leaves_other_files_and_a_new_collection_starts_afresh(folder):
    (folder / "notes.txt").write_text("mine")
    reader = overheard.open(folder)
    reader.similar()
    overheard.open(folder).drop()
    assert [file.name for file in folder.iterdir()] == ["notes.txt"]
    overheard.open(folder).ingest(posts_by(A="a"))
    assert tf(reader) == {"A": {"a": 1}}
