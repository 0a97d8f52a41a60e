"""The default similarity, tags and trends depend on neither the engine nor the order of posts."""

from polars.testing import assert_frame_equal

import overheard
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
