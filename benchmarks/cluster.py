"""From a file of posts to six indexes on a cluster, and their term vectors read back.

Each time is that of a whole new process. Both sides first run on a small corpus, so that neither
pays for warming up the server.
"""

import argparse
import os
import uuid
from contextlib import nullcontext
from pathlib import Path

import httpx

from benchmarks import corpus
from benchmarks.cluster_node import nodes
from benchmarks.measure import compare, python

BUILD = """
import pathlib, sys, time, overheard
url, posts, tags, out = sys.argv[1:]
collection, start = overheard.open(url), time.perf_counter()
collection.ingest(posts, tags=tags)
pathlib.Path(out + ".ingest").write_text(str(time.perf_counter() - start))
matrices = [collection.matrix(name, "tf").values for name in collection.info()["term_sets"].item()]
pathlib.Path(out).write_text(str(sorted((m.shape[1], int(m.sum())) for m in matrices)))
"""


def measure(server: httpx.Client, data: corpus.Corpus, scratch: Path, posts: int | None) -> None:
    """Prints nothing without ``posts``, the size of the corpus."""
    name, url = f"benchmark-{uuid.uuid4().hex[:8]}", str(server.base_url).rstrip("/")
    ours, theirs = scratch / "ours", scratch / "theirs"
    try:
        build = python("-c", BUILD, f"{url}/{name}", data.posts, data.tags, ours)
        server.post(f"{name}.*/_flush").raise_for_status()
        stored = server.get(f"{name}.*/_stats/store").json()["_all"]["primaries"]["store"]
        delete(server, name)
        rival = python("-m", "benchmarks.cluster_script", url, name, data.posts, data.tags, theirs)
    finally:
        delete(server, name)
    assert ours.read_text() == theirs.read_text(), "the two sides count different terms"
    if posts:
        compare("Cluster", build.seconds, rival.seconds, "helpers.bulk and mtermvectors")
        ingest = float(ours.with_suffix(".ingest").read_text())
        print(f"Ingest alone: {ingest:.1f} s, {posts / ingest:,.0f} posts a second")
        print(f"Stored, without replicas: {stored['size_in_bytes'] / posts:,.0f} bytes a post")
        print(f"Peak memory: {build.megabytes:.0f} MB, the script {rival.megabytes:.0f} MB")


def delete(server: httpx.Client, name: str) -> None:
    if indexes := server.get(f"{name}.*/_alias").json():
        server.delete(",".join(indexes)).raise_for_status()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser)
    parser.add_argument("--server", help="an OpenSearch URL; by default a new node on port 9240")
    given = parser.parse_args()
    started = nullcontext([given.server]) if given.server else nodes([9240], "-Xms2g -Xmx2g")
    with (
        started as (url,),
        httpx.Client(base_url=url, timeout=120) as server,
        corpus.generated(given) as (data, scratch),
    ):
        os.environ["OVERHEARD_CACHE"] = str(scratch / "cache")
        sizes = (given.artists // 5, given.posts // 5, given.seed + 1, given.text)
        measure(server, corpus.generate(scratch / "warm-up", *sizes), scratch, None)
        measure(server, data, scratch, given.posts)


if __name__ == "__main__":
    main()
