"""Fuzz the query parser with Atheris, through to a real search: any text must give rows.

    pip install atheris
    python fuzz/queries.py -max_total_time=300 CORPUS_FOLDER

A crashing input is saved as ``crash-...``; give that file in place of the folder to run it again.
"""

import math
import random
import sys
import tempfile

import atheris
import polars as pl

with atheris.instrument_imports(include=["overheard.search", "overheard.text"]):
    import overheard.collection

POSTS = {
    "AC/DC": "AC/DC live: loud hard rock, and R&B after",
    "P!nk": "P!nk OR Pink Floyd? #hiphop https://example.org/a?b=c",
    "!!!": 'new !!! album, "dance-punk" or hip hop 🎻',
    "MØ": "MØ, Paweł and Dvořák at İstanbul's Straße " + "drone " * 60,
    "宇多田ヒカル": "今日は宇多田ヒカルを聴く",
}
PIECES = [word for text in POSTS.values() for word in dict.fromkeys(text.split())]
PIECES += ['"', "“", "„", "-", " -", " OR ", " AND ", "*", "\\", "(", "text:", "\0", "\u0301", "ﷺ"]

COLLECTION = overheard.open(tempfile.mkdtemp())
COLLECTION.ingest(pl.DataFrame({"artist": [*POSTS], "text": [*POSTS.values()]}))


def search(data: bytes) -> None:
    # This is how Python hands over a command line that is not UTF-8.
    query, texts = data.decode(errors="surrogateescape"), [*POSTS.values()]
    posts = COLLECTION.search(query, "posts", method="bm25")
    artists = COLLECTION.search(query, "artists", method="bm25")
    # Each artist has one post, so the two literal searches must agree.
    assert {POSTS[artist] for artist in artists["artist"]} == set(posts["text"])
    assert all(0 < score < math.inf for score in (*posts["score"], *artists["score"]))
    for asked in ({"within": "posts"}, {"within": "artists"}, {"terms": "dictionary"}):
        assert all(0 < score < math.inf for score in COLLECTION.search(query, **asked)["score"])
    for text, spans in zip(texts, COLLECTION.highlights(query, texts), strict=True):
        assert all(0 <= start < end <= len(text) for start, end in spans)


def mutate(data: bytes, max_size: int, seed: int) -> bytes:
    """Changed bytes seldom make a word that is in a post, so often such words are put in."""
    chance = random.Random(seed)
    if chance.random() < 0.3:
        return atheris.Mutate(data, max_size)
    pieces = chance.choices(PIECES, k=chance.choice([1, 2, 3, 5, 100]))
    return "".join(piece + chance.choice(["", " ", " "]) for piece in pieces).encode()[:max_size]


if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-len_control=0", "-max_len=1000"], search, custom_mutator=mutate)
    atheris.Fuzz()
