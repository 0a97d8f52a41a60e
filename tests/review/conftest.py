import itertools

import polars as pl
import pytest

import overheard

#: Slang that no reader knows, and what it means in this made-up crowd.
SLANG = {"zorfy": "positive", "blurgen": "negative", "mimsal": "neutral"}


def crowd_posts():
    """480 made-up posts on two artists, with ids too long for a spreadsheet's numbers."""
    things = ["set", "gig", "record", "single", "tour", "video", "encore", "session"]
    times = ["today", "on friday", "in leeds", "this year", "so far"]
    openings = ["the", "their new", "that", "well, the"]
    combinations = itertools.product(openings, things, times, SLANG)
    return pl.DataFrame(
        {
            "id": str(1765432109876543210 + n),
            "artist": "Blur" if n % 5 else "Oasis",
            "author": f"fan{n}",
            "text": f"{opening} {thing} {time} was {word}",
            "truth": SLANG[word],
        }
        for n, (opening, thing, time, word) in enumerate(combinations)
    )


@pytest.fixture(scope="session")
def posts():
    return crowd_posts()


@pytest.fixture
def crowd(tmp_path, posts):
    with overheard.open(tmp_path / "overheard-data") as collection:
        collection.ingest(posts)
        yield collection


@pytest.fixture(scope="session")
def truthfully(posts):
    """Fills in the rows' answers."""
    return lambda rows: rows.with_columns(
        answer=pl.col("post_id").replace_strict(posts["id"], posts["truth"])
    )
