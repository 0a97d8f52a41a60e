"""From a file of posts to six indexes on a cluster, and their term vectors read back.

Each time is that of a whole new process. Both sides first run on a small corpus, so that neither
pays for warming up the server.
"""

import argparse
import os
import uuid
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import httpx

from benchmarks import corpus
from benchmarks.cluster_node import nodes
from benchmarks.measure import Cost, compare, python

BUILD = """
import pathlib, sys, time, overheard
url, posts, tags, out = sys.argv[1:]
collection, start = overheard.open(url), time.perf_counter()
collection.ingest(posts, tags=tags)
pathlib.Path(out + ".ingest").write_text(str(time.perf_counter() - start))
matrices = [collection.matrix(name, "tf").values for name in collection.info()["term_sets"].item()]
pathlib.Path(out).write_text(str(sorted((m.shape[1], int(m.sum())) for m in matrices)))
"""


RIVALS = {
    "fastest": "parallel_bulk and mtermvectors at their fastest",
    "default": "helpers.bulk and mtermvectors at their defaults",
}


class Run(NamedTuple):
    cost: Cost
    client: float  # seconds of CPU
    server: float
    stored: int  # bytes, without replicas


def run(server: httpx.Client, name: str, *arguments: object) -> Run:
    """One side's costs. Its indexes are deleted afterwards."""

    def cpu() -> tuple[float, float]:
        stats = server.get("_nodes/stats/process").json()["nodes"].values()
        milliseconds = sum(node["process"]["cpu"]["total_in_millis"] for node in stats)
        return os.times().children_user + os.times().children_system, milliseconds / 1000

    try:
        before, cost = cpu(), python(*arguments)
        used = [now - then for now, then in zip(cpu(), before, strict=True)]
        server.post(f"{name}.*/_flush").raise_for_status()
        stored = server.get(f"{name}.*/_stats/store").json()["_all"]["primaries"]["store"]
    finally:
        delete(server, name)
    return Run(cost, *used, stored["size_in_bytes"])


def measure(
    server: httpx.Client, data: corpus.Corpus, scratch: Path, rivals: list[str], posts: int | None
) -> None:
    """Prints nothing without ``posts``, the size of the corpus."""
    name, url = f"benchmark-{uuid.uuid4().hex[:8]}", str(server.base_url).rstrip("/")
    ours, theirs = scratch / "ours", scratch / "theirs"
    build = run(server, name, "-c", BUILD, f"{url}/{name}", data.posts, data.tags, ours)
    if posts:
        ingest = float(ours.with_suffix(".ingest").read_text())
        print(f"Ingest alone: {ingest:.1f} s, {posts / ingest:,.0f} posts a second")
        print(f"Stored, without replicas: {build.stored / posts:,.0f} bytes a post")
        print(
            f"Posts for each second of CPU: {posts / build.client:,.0f} in the client, "
            f"{posts / build.server:,.0f} on the server; peak memory {build.cost.megabytes:.0f} MB"
        )
    for setting in rivals:
        script = ["-m", "benchmarks.cluster_script", setting, url, name]
        rival = run(server, name, *script, data.posts, data.tags, theirs)
        assert ours.read_text() == theirs.read_text(), "the two sides count different terms"
        if posts:
            compare("Cluster", build.cost.seconds, rival.cost.seconds, RIVALS[setting])
            compare("  the client's CPU", build.client, rival.client, "theirs")
            compare("  the server's CPU", build.server, rival.server, "theirs")


def delete(server: httpx.Client, name: str) -> None:
    if indexes := server.get(f"{name}.*/_alias").json():
        server.delete(",".join(indexes)).raise_for_status()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser)
    parser.add_argument("--server", help="an OpenSearch URL; by default a new node on port 9240")
    parser.add_argument("--rivals", nargs="*", choices=RIVALS, default=list(RIVALS))
    given = parser.parse_args()
    started = nullcontext([given.server]) if given.server else nodes([9240], "-Xms2g -Xmx2g")
    with (
        started as (url,),
        httpx.Client(base_url=url, timeout=120) as server,
        corpus.generated(given) as (data, scratch),
    ):
        os.environ["OVERHEARD_CACHE"] = str(scratch / "cache")
        sizes = (given.artists // 5, given.posts // 5, given.seed + 1, given.text)
        measure(server, corpus.generate(scratch / "warm-up", *sizes), scratch, given.rivals, None)
        measure(server, data, scratch, given.rivals, given.posts)


if __name__ == "__main__":
    main()
