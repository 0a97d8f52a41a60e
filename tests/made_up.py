"""Made-up records, and a collection's answers in a form that can be compared."""

import random

import polars as pl

WORDS = (  # noqa: SIM905
    "jazz rock indie piano guitar loud calm live london trumpet blues delta folk metal night "
    "song album voice drums slow fast the a of and"
).split()
ARTISTS = ["Miles Davis", "Björk", "AC/DC", "Nina Simone", "Sigur Rós", "Metallica", "Burzum"]


def frame(*rows):
    """Rows given as dicts, with whatever columns they have between them."""
    return pl.DataFrame(rows, infer_schema_length=None)


def posts_by(**texts):
    """One post for each artist, or for each of a list of texts."""
    rows = [
        {"id": f"{artist}{number}", "artist": artist, "text": text}
        for artist, own in texts.items()
        for number, text in enumerate([own] if isinstance(own, str) else own)
    ]
    return frame(*rows)


def random_posts(count, seed=0):
    """Posts that name an artist in a column (some of them two), or in the text, or not at all."""
    draw, rows = random.Random(seed), []
    for number in range(count):
        words = draw.choices(WORDS, k=draw.randint(1, 9))
        if draw.random() < 0.5:
            words.insert(draw.randrange(len(words)), draw.choice(ARTISTS))
        time = f"2024-03-{draw.randint(1, 28):02}T12:00:00Z"
        post = {"id": f"p{number}", "text": " ".join(words), "created_at": time}
        named = draw.sample(ARTISTS, draw.choice([0, 1, 1, 2])) or [None]
        rows += [{**post, "artist": name and draw.choice([name, name.lower()])} for name in named]
    return rows


def tf(collection, terms="all_terms"):
    """Each artist's term frequencies."""
    values, artists, names = collection.matrix(terms, "tf")
    return {
        artist: {name: int(count) for name, count in zip(names, row, strict=True) if count}
        for artist, row in zip(artists, values.toarray(), strict=True)
    }


def found(collection, query, **options):
    """The ids of all the posts that match."""
    return sorted(collection.search(query, "posts", n=100_000, **options)["id"])


def answers(collection):
    """What must not depend on the engine or on how the records arrived."""
    info = collection.info().drop("engine").row(0, named=True)
    queries = ["jazz", '"delta blues" OR piano', "rock -indie", "bjork"]
    return {
        "info": info,
        "tf": {name: tf(collection, name) for name in info["term_sets"]},
        "similar": collection.similar(method="paper").rows(),
        "tags": collection.tags(method="paper", terms="dictionary").rows(),
        "posts": [found(collection, query) for query in queries],
        "artists": [sorted(collection.search(query, n=1000)["artist"]) for query in queries],
        "by artist": [
            found(collection, "jazz OR rock", artist=name)
            for name in collection.artists()["artist"]
        ],
    }
