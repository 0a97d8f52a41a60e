"""Documents that are appended to and cut equal those made in one go. All posts are made up."""

import pytest

import overheard
from overheard.indexer import virtual_documents
from overheard.storage.cluster.paging import Wanted
from tests.made_up import frame, posts_by, random_posts, tf

TAGS = frame({"artist": "Burzum", "tag": "delta blues"}, {"artist": "Björk", "tag": "live"})


def counted(collection):
    """Every count, and the scores of a word and a phrase."""
    term_sets = collection.info()["term_sets"].item()
    with collection.view() as snapshot:
        scores = {
            (name, phrase, artist): round(score, 4)
            for name, phrase in [
                ("all_terms", "la"),
                ("all_terms", "la la"),
                ("dictionary", "jazz"),
            ]
            for artist, score in snapshot.reader.match_documents(name, phrase).items()
        }
    sizes = collection.artists().select("artist", "posts").rows()
    return {name: tf(collection, name) for name in term_sets}, scores, sizes


def test_edits_erasures_and_new_phrases_leave_the_counts_of_a_fresh_build(
    collection, tmp_path, monkeypatch
):
    monkeypatch.setattr("overheard.indexer.documents.PART_BYTES", 80)
    edit = {"id": "Burzum0", "artist": "Burzum", "text": "la la, slow jazz"}
    again = {"id": "twice", "artist": "Zorn", "text": "la la jazz"}
    own = posts_by(Burzum=["la la la", "la la la", "...", "zorn plays"], Mute="?")
    collection.ingest([frame(*random_posts(60)), own], tags=TAGS)
    collection.ingest(frame(edit), replace=True)
    collection.ingest([frame(again), frame({**again, "text": "la la folk"})], replace=True)
    collection.ingest(tags=frame({"artist": "Burzum", "tag": "slow jazz"}))
    collection.forget(post=["Burzum2", "p3", "Mute0"])
    collection.ingest(posts_by(Metallica="la la la la"))

    collection.copy(fresh := overheard.open(tmp_path / "fresh"))
    assert counted(collection) == counted(fresh)
    assert tf(collection, "artist_names")["Burzum"]["zorn"] == 1
    assert tf(collection)["Burzum"]["la"] == 2 + 3


def test_a_post_on_an_artist_reads_none_of_their_others(collection, engine, monkeypatch, request):
    if engine == "lucene":
        reason = "Pyserini needs each artist's document whole, so it is written again"
        request.applymarker(pytest.mark.xfail(strict=True, reason=reason))
    collection.ingest(posts_by(A=["jazz"] * 50, B="rock"))
    monkeypatch.setattr(
        virtual_documents, "analyse", lambda _: pytest.fail("posts were read again")
    )
    collection.ingest(frame({"id": "new", "artist": "A", "text": "jazz"}))
    assert tf(collection)["A"] == {"jazz": 51}


def test_many_small_writes_do_not_pile_up(collection, engine, monkeypatch):
    monkeypatch.setattr("overheard.storage.cluster.writer.MOST_SMALL_PARTS", 3)
    for number in range(9):
        collection.ingest(frame({"id": str(number), "artist": "A", "text": f"hip hop {number}"}))
    assert tf(collection, "dictionary")["A"]["hip hop"] == 9
    assert tf(collection)["A"] == {"hip": 9, "hop": 9} | dict.fromkeys("012345678", 1)
    with collection.view() as snapshot:
        if engine == "cluster":
            parts = snapshot.reader._documents("terms.all_terms", {"match_all": {}}, Wanted())
        else:
            parts = list(snapshot.backend.cache_home.glob("indexes/_vectors/*"))
    assert 0 < len(parts) <= 5


def test_a_column_goes_with_the_last_post_that_has_it(collection):
    rows = [{"id": "1", "mood": "low", "gig": "Brno"}, {"id": "2", "gig": "Graz"}]
    collection.ingest([{"artist": "A", "text": "jazz", **row} for row in rows])
    collection.forget("1")
    with collection.view() as snapshot:
        assert snapshot.state.columns == ["gig"]
