"""Small changes to real posts end in the tables that grouping every name anew would give."""

import random

import polars as pl
import pytest

import overheard

TABLES = ["name_counts", "phrases", "names", "documents"]


def derived(collection):
    with collection.view() as snapshot:
        posts = pl.concat(snapshot.reader.posts(columns=["id", "artists", "attributions"]))
        frames = {"posts": posts, **{name: snapshot.reader.table(name) for name in TABLES}}
    return {name: sorted(rows.rows(), key=str) for name, rows in frames.items()}


@pytest.mark.parametrize(("seed", "find_artists"), [(1, True), (2, False)])
def test_small_changes_end_as_a_rebuild_does(shared, tmp_path, seed, find_artists):
    draw = random.Random(seed)
    posts = pl.read_ndjson(shared / "data/reddit-2013/posts.jsonl")
    some = draw.sample(posts["artist"].unique().sort().to_list(), 25)
    posts = posts.filter(pl.col("artist").is_in(some)).sample(fraction=1, shuffle=True, seed=seed)
    row = pl.int_range(pl.len())
    posts = posts.select(
        "text", id=row.cast(pl.String), artist=pl.when(row % 20 == 0).then("artist")
    )
    collection = overheard.open(tmp_path)
    collection.ingest(posts[200:], artists=some[:5], find_artists=find_artists)
    batches = posts[:200].iter_slices(25)

    def name():
        return draw.choice([name for _, name, *_ in derived(collection)["name_counts"] if name])

    def artist():
        return draw.choice(collection.artists()["artist"].to_list())

    changes = [
        lambda: collection.ingest(artists=[{"artist": name(), "aliases": name()}]),
        lambda: collection.ingest(tags=[{"artist": name(), "tag": "loud"}]),
        lambda: collection.merge_artists(artist(), artist()),
        lambda: collection.rename_artist(artist(), "The Vellum Kites"),
        lambda: collection.reject_artist(artist()),
        lambda: collection.forget(draw.sample(posts["id"][200:].to_list(), 60)),
        collection.undo,
        lambda: collection.ingest(artists=some[5:8]),
    ]
    for change, batch in zip(changes, batches, strict=True):
        change()
        collection.ingest(batch)
    stepwise = derived(collection)
    assert len(collection.corrections()) == 2
    collection.rebuild()
    assert derived(collection) == stepwise
