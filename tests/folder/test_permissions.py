"""Files that must not be overwritten, shown or written to. Root, who may do all, steps down."""

import io
import os
import sqlite3
import stat
import tarfile
import tempfile
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import overheard
from overheard.indexer.erasing import retention
from tests.made_up import found, posts_by

NOBODY = 65534


@pytest.fixture
def place(monkeypatch):
    """A folder that any user can reach, as pytest's own are not."""
    earlier = os.umask(0o022)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        monkeypatch.chdir(folder)
        yield Path(folder)
    os.umask(earlier)


@pytest.fixture(scope="module", autouse=True)
def imported(tmp_path_factory):
    """Rehearse as ourselves, since an ordinary user may be unable to read Python's own files."""
    with overheard.open(tmp_path_factory.mktemp("rehearsal")) as collection:
        collection.ingest(posts_by(Can="beat", Air="beat"))
        collection.refresh()
        collection.search("beat")
        collection.export("posts", io.BytesIO())
        collection.forget("Can0")


@pytest.fixture
def filled(place):
    with overheard.open("c") as collection:
        collection.ingest(posts_by(Can=["motorik beat", "tape loops"], Air="moon beat"))
        yield collection


@contextmanager
def ordinary_user():
    if os.getuid() != 0:
        yield
        return
    os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)


def tree(folder):
    return [path for path in (Path(folder), *Path(folder).rglob("*")) if not path.is_symlink()]


@contextmanager
def read_only(folder):
    modes = {path: mode(path) for path in tree(folder)}
    for path in modes:
        path.chmod(modes[path] & ~0o222)
    try:
        with ordinary_user():
            yield
    finally:
        for path in filter(Path.exists, modes):
            path.chmod(modes[path])


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def test_an_export_or_copy_never_goes_inside_a_collection(filled, place):
    filled.copy(overheard.open("other"))
    (place / "link").symlink_to("c/records.sqlite")
    for target in ("c/records.sqlite", "c/indexes/new.csv", "link", "other/records.sqlite"):
        with pytest.raises(overheard.InputError, match="inside the collection"):
            filled.export("posts", target, replace=True)
    with pytest.raises(overheard.InputError, match="inside the collection"):
        filled.copy(overheard.open("c/backup"))
    assert len(found(filled, "beat")) == 2


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.npz"])
def test_an_export_replaces_only_an_earlier_export(filled, place, name):
    (mine := place / name).write_text("id,text\n1,mine\n")
    (partial := place / f"{name}.partial").write_text("mine too")
    with pytest.raises(overheard.InputError, match="not an earlier export"):
        filled.export("matrix", name)
    assert mine.read_text() == "id,text\n1,mine\n"
    mine.chmod(0o600)
    filled.export("matrix", name, replace=True)
    for what in ["matrix"] if name == "out.npz" else ["posts", "plays", "matrix", "posts"]:
        filled.export(what, name)
    assert (mode(mine), partial.read_text()) == (0o600, "mine too")
    assert sorted(path.name for path in place.iterdir()) == ["c", name, partial.name]


def test_an_export_that_was_ingested_or_given_a_column_is_the_users(filled, place):
    filled.export("posts", "out.csv")
    (other := overheard.open("other")).ingest("out.csv")
    with pytest.raises(overheard.InputError, match="was ingested"):
        other.export("posts", "out.csv", n=1)
    (place / "out.csv").write_text((place / "out.csv").read_text().replace("\n", ",mine\n"))
    with pytest.raises(overheard.InputError, match="not an earlier export"):
        filled.export("posts", "out.csv")


@pytest.mark.parametrize(("path", "closed"), [("c", 0o700), ("c/records.sqlite", 0o600)])
def test_exports_and_copies_are_no_more_readable_than_their_source(filled, place, path, closed):
    filled.export("posts", "open.csv")
    assert mode("open.csv") == 0o644
    (place / path).chmod(closed)
    (place / "ready").mkdir()
    filled.export("posts", "open.csv")
    for name in ("new", "ready"):
        with overheard.open(name) as copy:
            filled.copy(copy)
            copy.similar()
    made = [place / "open.csv", *tree("new")[:1], *(place / "ready").iterdir()]
    assert [each for each in made if mode(each) & 0o077] == []


def test_a_read_only_collection_answers_and_refuses_to_change(filled):
    filled.close()
    before = tree("c")
    with read_only("c"), overheard.open("c") as reader:
        assert sorted(reader.search("beat")["artist"]) == ["Air", "Can"]
        assert reader.similar("Can")["similar"].to_list() == ["Air"]
        reader.export("posts", "out.csv")
        reader.copy(copy := overheard.open("copy"))
        assert copy.forget("Can0") == 1
        for change in (reader.rebuild, reader.drop, lambda: reader.forget("Can0")):
            with pytest.raises(overheard.UnavailableError, match="read-only"):
                change()
        with reader.view() as snapshot:
            assert snapshot.backend.cache_home.name == "c"  # and no copy was needed
    assert len(Path("out.csv").read_text().splitlines()) == 4
    assert tree("c") == before


def test_a_reader_who_may_not_write_sees_the_owners_changes(filled):
    filled.close()
    reader = overheard.open("c")
    for name, stays_open in (("Neu", False), ("Faust", True)):
        with read_only("c"):
            assert found(reader, name) == []
        filled.ingest(posts_by(**{name: name}))
        if not stays_open:
            filled.close()
        with read_only("c"):
            assert found(reader, name) == [f"{name}0"]


def test_a_read_only_collection_of_an_earlier_format_is_read_unchanged(filled):
    with tarfile.open(Path(__file__).parents[1] / "fixtures/format-1.tar.xz") as tar:
        tar.extractall("old", filter="data")
    before = Path("old/records.sqlite").read_bytes()
    with read_only("old"), overheard.open("old") as reader:
        assert found(reader, "radio") == ["3"]
        reader.copy(overheard.open("copy"))
    assert Path("old/records.sqlite").read_bytes() == before
    assert found(overheard.open("copy"), "radio") == ["3"]


def test_a_reader_who_may_not_write_is_shown_no_expired_post(place, monkeypatch):
    with overheard.open("c") as owner:
        owner.ingest(posts_by(Can="beat").with_columns(created_at=datetime.now(UTC)))
        owner.ingest(posts_by(Air="beat"))
        owner.retain(1)
    before = Path("c/records.sqlite").read_bytes()
    with read_only("c"), overheard.open("c") as reader:
        assert found(reader, "beat") == ["Air0", "Can0"]
        monkeypatch.setattr(retention, "_now", lambda: datetime.now(UTC) + timedelta(2))
        assert (found(reader, "beat"), list(reader.search("beat")["artist"])) == (["Air0"], ["Air"])
        with reader.view() as snapshot:
            private = snapshot.backend.cache_home
        del snapshot
    assert (Path("c/records.sqlite").read_bytes(), private.exists()) == (before, False)


def test_an_erasure_that_cannot_reach_a_cache_is_not_reported_as_done(place, filled):
    with ordinary_user():
        filled.copy(mine := overheard.open("mine"))
        with mine.view() as snapshot:
            snapshot.cached("words", lambda: posts_by(Can="motorik"))
        (cache := next(Path("mine").glob("cache-*"))).chmod(0o500)  # as another user's would be
        for _ in range(2):
            with pytest.raises(overheard.UnavailableError, match=f"not erased.*{cache.name}"):
                mine.forget("Can0")
        cache.chmod(0o700)
        assert mine.forget("Can0") == 0
        assert not cache.exists()


@pytest.mark.parametrize("is_database", [True, False])
def test_another_programs_file_is_neither_dropped_nor_written_to(place, is_database):
    (file := place / "records.sqlite").write_text("" if is_database else "my records" * 99)
    if is_database:
        with closing(sqlite3.connect(file)) as database:
            database.execute("CREATE TABLE meta (album TEXT)")
    before, theirs = file.read_bytes(), overheard.open(".")
    for change in (theirs.drop, lambda: theirs.ingest(posts_by(Can="beat"))):
        with pytest.raises(overheard.OverheardError):
            change()
    assert (file.read_bytes(), list(place.iterdir())) == (before, [file])


def test_drop_needs_yes_where_it_cannot_ask(command, tmp_path):
    overheard.open(tmp_path / "c").ingest(posts_by(Can="beat"))
    assert "needs --yes" in command("drop", "-c", "c", status=1).stderr
    assert overheard.exists(tmp_path / "c")


@pytest.mark.parametrize(("name", "cause"), [("", "empty"), ("~nosuchuser/x", "no such user")])
def test_a_name_that_is_no_folder_is_refused(name, cause):
    with pytest.raises(overheard.InputError, match=cause):
        overheard.open(name)


def test_refresh_finds_damage_that_left_a_files_size_and_time(filled, monkeypatch):
    monkeypatch.setattr("overheard.storage.folder.generations._ALWAYS_READ_BYTES", 0)
    (file,) = Path("c/indexes/_posts").glob("*.pos")
    sound, status, revision = file.read_bytes(), file.stat(), filled.revision()
    file.write_bytes(bytes([sound[0] ^ 1]) + sound[1:])
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert overheard.open("c").revision() == revision
    filled.refresh()
    assert filled.revision() != revision
    assert [file.read_bytes() for file in Path("c/indexes/_posts").glob("*.pos")] == [sound]
