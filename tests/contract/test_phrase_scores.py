"""A phrase's score for an artist is BM25 of exact counts, however the posts arrived."""

import math

import pytest

from tests.made_up import frame

TEXTS = {
    "A": ["delta blues", "delta blues again", "more delta blues", "rain"],
    "B": ["slide guitar", "guitar"],
    "C": ["delta blues on slide guitar"],
    "D": ["delta", "blues", "guitar slide", "blues", "blues"],
}


def test_batches_and_parts_change_no_score(collection, monkeypatch):
    monkeypatch.setattr("overheard.indexer.documents.PART_BYTES", 12)
    posts = [(n, artist, text) for artist in TEXTS for n, text in enumerate(TEXTS[artist])]
    for turn in ([0], [1], [2, 3, 4]):
        rows = [{"id": f"{a}{n}", "artist": a, "text": text} for n, a, text in posts if n in turn]
        collection.ingest(frame(*rows))

    lengths = {artist: len(" ".join(texts).split()) for artist, texts in TEXTS.items()}
    with collection.view() as snapshot:
        for phrase in ("delta blues", "slide guitar"):
            tf = {a: count for a in TEXTS if (count := sum(phrase in text for text in TEXTS[a]))}
            idf = math.log(1 + (4 - len(tf) + 0.5) / (len(tf) + 0.5))
            norms = {a: 1.2 * (0.25 + 0.75 * lengths[a] * 4 / sum(lengths.values())) for a in tf}
            right = {a: idf * tf[a] * 2.2 / (tf[a] + norms[a]) for a in tf}
            assert snapshot.reader.match_documents("all_terms", phrase) == pytest.approx(
                right, rel=1e-5
            )
