"""Whether disk, memory and latency stay flat under a stream of small changes, with the app open.

python -m benchmarks.soak [--changes 3600] [--pause 1] [--posts 300000] [--engine lucene]

Nine changes in ten are a post, half of them on the artist who has a fifth of all, and the tenth is
a play. After each, the server is asked what a page would ask. ``--pause 0`` runs them back to back.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

import polars as pl

import overheard
from benchmarks import corpus
from benchmarks.measure import seconds
from benchmarks.serving import serving

_WINDOWS = 6


def change(collection: overheard.Collection, number: int, artist: str, text: str) -> None:
    if number % 10 == 9:
        start = pl.select(pl.from_epoch(pl.lit(1_704_067_200 + 60 * number))).item()
        collection.ingest(plays=[{"start": f"{start}Z", "artist": artist, "title": "Blue Night"}])
    else:
        collection.ingest([{"id": f"soak-{number}", "artist": artist, "text": text}])


def look(port: int, artist: str, word: str) -> None:
    name = quote(artist)
    for path in (f"search?in=posts&opinions=false&q={quote(word)}", f"similar?artist={name}"):
        with urlopen(f"http://127.0.0.1:{port}/api/{path}") as reply:
            reply.read()


def resident_megabytes(process: int | str) -> float:
    pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def sizes(folder: Path) -> str:
    files = [Path(root, name) for root, _, names in os.walk(folder) for name in names]
    stored = sum(file.stat().st_size for file in files if not file.parent.name.startswith("cache"))
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    server = sum(map(resident_megabytes, children))
    return (
        f"{len(files)} files, {stored / 1e6:.1f} MB but for caches; "
        f"writer {resident_megabytes('self'):.0f} MB, server {server:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser)
    parser.add_argument("--changes", type=int, default=3_600)
    parser.add_argument("--pause", type=float, default=1, help="seconds from one to the next")
    parser.add_argument("--engine")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, draw = Path(scratch) / "collection", random.Random(given.seed)
        data = corpus.generate(
            Path(scratch), given.artists, given.posts, given.seed, given.text, skewed=True
        )
        collection = overheard.open(folder, engine=given.engine)
        collection.ingest(data.posts)
        artists = collection.artists().sort("posts")["artist"].to_list()
        texts = pl.read_ndjson(data.posts)["text"].sample(given.changes, with_replacement=True)
        with serving(folder) as port:
            look(port, artists[0], "jazz")
            times: list[list[float]] = []
            for number, text in enumerate(texts):
                artist = draw.choice([artists[-1], draw.choice(artists)])
                steps: list[Callable[[], None]] = [
                    partial(change, collection, number, artist, text),
                    partial(look, port, artist, text.split()[-1]),
                ]
                times.append([seconds(step) for step in steps])
                time.sleep(max(0, given.pause - sum(times[-1])))
                if len(times) >= given.changes // _WINDOWS:
                    write, read = (
                        f"{statistics.median(own):.2f} s (longest {max(own):.2f})"
                        for own in zip(*times, strict=True)
                    )
                    print(f"{number + 1}: write {write}, read {read}; {sizes(folder)}", flush=True)
                    times.clear()


if __name__ == "__main__":
    main()
