"""Tantivy cannot erase from a very large segment, so none may grow large. Here that is 40 posts."""

import json

import tantivy

import overheard
from overheard.storage.folder import tantivy_segments, writer
from tests.made_up import found, frame


def test_segments_stay_small_and_every_one_can_lose_posts(tmp_path, monkeypatch):
    monkeypatch.setattr(tantivy_segments, "MOST_DOCUMENTS", 40)
    monkeypatch.setattr(writer, "_TURN", 7)
    collection, index = overheard.open(tmp_path), tmp_path / "indexes/_posts"

    def ingest(numbers, text):
        posts = ({"id": f"{n:03}", "artist": "Can", "text": f"{text} w{n}"} for n in numbers)
        collection.ingest(frame(*posts), replace=True)

    ingest(range(100), "first")
    ingest(range(30, 120), "second")
    assert collection.forget(["000", "050", "119"]) == 3

    assert found(collection, "first") == [f"{n:03}" for n in range(1, 30)]
    assert found(collection, "second") == [f"{n:03}" for n in range(30, 119) if n != 50]
    searcher = tantivy.Index.open(str(index)).searcher()
    assert [searcher.doc_freq("terms", word) for word in ("w0", "w50", "w119")] == [0, 0, 0]
    segments = json.loads((index / "meta.json").read_text())["segments"]
    assert max(segment["max_doc"] for segment in segments) <= 40
    names = {segment["segment_id"].replace("-", "") for segment in segments}
    assert {file.stem for file in index.glob("*.term")} == names
