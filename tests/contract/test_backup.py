"""A copy is a backup: it holds everything, and its source stays as an earlier version left it."""

import pytest

import overheard
from tests.contract.test_formats import restored_cluster, restored_folder
from tests.made_up import found, frame


@pytest.mark.parametrize("engine", ["tantivy", "cluster"], indirect=True)
@pytest.mark.parametrize("format", [1, 2, 3])
def test_copying_migrates_the_copy_and_not_its_source(engine, format, tmp_path):
    home = tmp_path / "source"
    place = restored_cluster(format) if engine == "cluster" else restored_folder(format, home)
    source, copy = overheard.open(place), overheard.open(tmp_path / "copy")

    def stored():
        files = {file: file.read_bytes() for file in home.rglob("*") if file.is_file()}
        return files, source._backend.state()

    before = stored()
    source.copy(copy)
    assert stored() == before
    source.drop()

    posts = [{"id": id, "artist": "Chet Baker", "text": "to be forgotten"} for id in "56"]
    copy.ingest(frame(*posts), source="fixture")
    assert found(copy, "forgotten OR jazz") == ["1", "2", "6"]
    assert (copy.info()["plays"].item(), copy.bookmark("crawl")) == (1, "page 2")
