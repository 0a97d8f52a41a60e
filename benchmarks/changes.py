"""What one small change costs, until search, links and entities are current, against the build.

python -m benchmarks.changes [--posts 300000] [--names 500000] [--notices 500000] [--at PLACE]

The posts are those of ``benchmarks.links`` and have no artist column, and a fifth of them speak of
one artist. A collection that ``--at`` names is kept, and built only if it is not there.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

import overheard
from benchmarks.corpus import TEXT
from benchmarks.links import made_up_names, station
from benchmarks.measure import seconds
from overheard.sources import ReadOptions, read_posts

_ROUNDS = 5
_LARGEST = "Radiohead"


def build(collection: overheard.Collection, folder: Path, given: argparse.Namespace) -> None:
    lines = pl.concat(batch.rows["text"] for batch in read_posts(TEXT, ReadOptions()))
    posts, plays = station(folder, given.posts, min(given.posts // 3, 100_000), lines)
    credit = pl.when(pl.col("id") % 5 == 0).then(pl.lit(f"{_LARGEST} - ")).otherwise(pl.lit(""))
    pl.read_ndjson(posts).with_columns(text=credit + pl.col("text")).write_ndjson(posts)
    notices = folder / "notices.jsonl"
    gone = pl.select(id=pl.int_range(10**17, 10**17 + given.notices).cast(pl.String))
    gone.with_columns(action=pl.lit("delete")).write_ndjson(notices)
    names = made_up_names(given.names).to_list() or None

    def whole() -> None:
        files = [posts, notices] if given.notices else [posts]
        collection.ingest(files, plays=plays, artists=names, find_artists=True)
        answer(collection)

    print(f"The build: {seconds(whole):.1f} s", flush=True)


def answer(collection: overheard.Collection) -> None:
    collection.search("symphony", "posts")
    collection.links()
    collection.entities()


def changes(collection: overheard.Collection) -> Iterator[tuple[str, Callable[[], object]]]:
    """Changes of each kind, none like an earlier run's."""
    random = np.random.default_rng(time.time_ns())
    with collection.view() as snapshot:
        played = snapshot.plays().sample(_ROUNDS)
    old = collection.search("live", "posts", n=_ROUNDS)["id"]
    texts = pl.read_ndjson(TEXT)["text"].sample(_ROUNDS)
    found = collection.artists().filter(pl.col("posts").is_between(5, 50), origin="found")
    listed = found["artist"].sample(_ROUNDS)
    for play, id, text, artist in zip(played.to_dicts(), old, texts, listed, strict=True):
        new, start = str(random.integers(10**9, 10**10)), play["start"] + timedelta(minutes=1)
        post = {"id": new, "text": text, "created_at": start}
        large = {**post, "id": f"{new}b", "text": f"{_LARGEST} - Karma Police, take {new}"}
        again = {"start": start, **{key: play[key] for key in ("title", "composer", "performers")}}
        unheard = {**again, "title": f"Fantasy, Op. {new}", "performers": f"Trio {new}"}
        yield "One post", lambda post=post: collection.ingest([post])
        yield "One post on the largest artist", lambda post=large: collection.ingest([post])
        yield "One play", lambda play=again: collection.ingest(plays=[play])
        yield "One play of a new title", lambda play=unheard: collection.ingest(plays=[play])
        yield "One listed artist", lambda artist=artist: collection.ingest(artists=[artist])
        yield "Forgetting one post", lambda id=id: collection.forget(post=id)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=300_000)
    parser.add_argument("--names", type=int, default=0, help="listed artists")
    parser.add_argument("--notices", type=int, default=0, help="deletion notices")
    parser.add_argument("--engine")
    parser.add_argument("--at", help="a folder or a cluster's URL")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        collection = overheard.open(given.at or Path(scratch) / "collection", engine=given.engine)
        if not collection.exists():
            build(collection, Path(scratch), given)
        answer(collection)
        times: dict[str, list[tuple[float, float]]] = {}
        for name, change in changes(collection):
            times.setdefault(name, []).append(
                (seconds(change), seconds(lambda: answer(collection)))
            )
        for name, pairs in times.items():
            totals, write = [sum(pair) for pair in pairs], statistics.median(w for w, _ in pairs)
            print(
                f"{name}: median {statistics.median(totals):.2f} s, longest {max(totals):.2f} s; "
                f"the write alone {write:.2f} s"
            )


if __name__ == "__main__":
    main()
