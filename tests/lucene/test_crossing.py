"""Text crosses to Java and back unchanged. The default engine is the oracle."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import overheard
from tests.made_up import answers, found, frame, random_posts, tf

pytestmark = pytest.mark.parametrize("engine", ["lucene"], indirect=True)

AWKWARD = {
    "Tyler, The Creator": "[a, b] c, d] null",
    '𝔐 🎸 "x" \\': "𠮷野家 🎸 𐐀𐐁 a\x00b c\x1fd e\u2028f g\u3000h",
    "snake_case": "snake_case hip_hop | a|b",
    "Ω" * 150: f"{'Ω' * 150} {'z' * 300} {'y' * 40_000} end",
    "Wordless": "https://example.org",
}


def test_awkward_names_and_words_in_an_awkward_folder(engine, tmp_path):
    rows = [{"artist": name, "text": f"{name} {text}"} for name, text in AWKWARD.items()]
    rows += [{"artist": "Empty", "text": "https://example.org"}]
    rows += [{"artist": "Early", "text": "jazz", "created_at": "1969-07-20T20:17:00Z"}]
    folder = tmp_path / "Dvořák 100% #1?"
    ours, oracle = overheard.open(folder, engine=engine), overheard.open(tmp_path / "oracle")
    for collection in (ours, oracle):
        collection.ingest(frame(*rows), terms={"own": frame({"term": "a b"}, {"term": "𠮷野家"})})
    assert answers(ours) == answers(oracle)
    assert len(found(ours, "jazz", until="1970-01-01")) == 1
    for artist, terms in tf(oracle).items():
        for term in terms:
            assert found(ours, term, artist=artist) == found(oracle, term, artist=artist)


def test_threads_share_a_collection(engine, tmp_path):
    collection = overheard.open(tmp_path, engine=engine)
    collection.ingest(frame(*random_posts(60)))
    queries = ["jazz", "rock -indie", '"the a" OR piano'] * 10
    expected = [found(collection, query) for query in queries]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda query: found(collection, query), queries)) == expected
