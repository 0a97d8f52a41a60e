"""The default similarity, tags and trends depend on neither the engine nor the order of posts."""

import pytest
from polars.testing import assert_frame_equal

import overheard
from overheard.artists import counting
from overheard.artists.fusion import Fusion
from tests.made_up import frame, posts_by, random_posts


def test_every_engine_and_order_gives_the_same_answers(collection, tmp_path):
    posts = random_posts(90)
    posts += [
        {"id": f"spam{n}", "artist": "Burzum", "text": f"@fan{n % 3} free jazz {n % 4}"}
        for n in range(20)
    ]
    tags = frame({"artist": "Metallica", "tag": "thrash"})
    reference = overheard.open(tmp_path)
    reference.ingest(frame(*posts), tags=tags)
    collection.ingest(frame(*posts[:49:-1]), tags=tags)
    collection.ingest(frame(*posts[:50]))
    for question in ("similar", "tags", "trends"):
        expected = getattr(reference, question)()
        assert expected.height > 10
        assert_frame_equal(getattr(collection, question)(), expected)


def test_answers_are_never_stale(collection):
    collection.ingest(posts_by(Abba="disco glitter", Chic="disco", Sodom="thrash"))
    assert collection.similar("Sodom").is_empty()
    assert "disco" in collection.tags("Chic")["tag"]

    collection.ingest(posts_by(Slayer="more thrash"))
    assert collection.similar("Sodom")["similar"].to_list() == ["Slayer"]
    collection.forget(post="Slayer0")
    assert collection.similar("Sodom").is_empty()


@pytest.mark.xfail(strict=True, reason="after any write, everyone's posts are read again")
def test_after_a_write_only_the_touched_artists_posts_are_read(tmp_path, monkeypatch):
    collection, read, count = overheard.open(tmp_path), [], counting.Descriptions
    collection.ingest(posts_by(Abba="disco", Sodom="thrash"))
    collection.tags()
    collection.ingest(posts_by(Chic="funk"))
    monkeypatch.setattr(counting, "Descriptions", lambda *a: read.extend(a[1]["text"]) or count(*a))
    collection.tags()
    assert read == ["funk"]


def test_answers_follow_copies_and_a_post_that_changes_artist(collection, tmp_path):
    posts = random_posts(90)
    changes = [
        {"id": "copy", "artist": "Burzum", "text": "RT @fan: free jazz"},
        {"id": "again", "artist": "Burzum", "text": "free jazz"},
        {"id": "moved", "artist": "Newcomer", "text": "delta blues"},
    ]
    collection.ingest(frame(*posts, {"id": "moved", "artist": "Metallica", "text": "delta blues"}))
    collection.refresh()
    collection.ingest(frame(*changes), replace=True)
    alone = collection.tags("Burzum"), collection.similar("Burzum")

    reference = overheard.open(tmp_path)
    reference.ingest(frame(*posts, *changes))
    for question, one in zip(("tags", "similar"), alone, strict=True):
        expected = getattr(reference, question)()
        assert_frame_equal(getattr(collection, question)(), expected)
        assert_frame_equal(one, expected.filter(artist="Burzum"))


def test_refresh_leaves_neighbours_after_a_small_change(collection, monkeypatch):
    monkeypatch.setattr("overheard.collection._FEWEST_POSTS_TO_WAIT", 0)
    collection.ingest(posts_by(Abba=["disco"] * 150, Chic=["disco funk"] * 100))
    assert collection.refresh()
    with monkeypatch.context() as small:
        small.setattr(Fusion, "link", lambda _: pytest.fail("worked out everyone's neighbours"))
        collection.ingest(posts_by(Sodom="thrash"))
        assert not collection.refresh()
        collection.forget("Abba0")
        assert not collection.refresh()
    assert collection.refresh(everything=True)
    collection.ingest(posts_by(Slayer=["thrash"] * 3))
    assert collection.refresh()
