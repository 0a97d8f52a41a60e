"""Kill one of three nodes during an ingest; counts and neighbours must equal the embedded engine's.

The node killed is the one that the ingest is talking to. The indexes have three shards and one
replica, so it also holds primaries.
"""

import argparse
import os
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

import overheard
from benchmarks import corpus
from benchmarks.cluster_node import kill, nodes

PORTS = [9241, 9242, 9243]


def posts_indexed(server: httpx.Client) -> int:
    stats = server.get("music.posts.*/_stats/indexing").json()["_all"]["primaries"]
    return stats["indexing"]["index_total"] if stats else 0


def check_equal(ours: overheard.Collection, embedded: overheard.Collection) -> None:
    info = embedded.info().drop("engine")
    assert ours.info().drop("engine").equals(info)
    with ours.view() as snapshot:
        assert sum(map(len, snapshot.posts(columns=["id"]))) == info["posts"].item()
    for terms in info["term_sets"].item():
        (counts, *names), (right, *right_names) = (c.matrix(terms, "tf") for c in (ours, embedded))
        assert names == right_names
        assert (counts != right).nnz == 0
        paper = {"method": "paper", "terms": terms}
        assert ours.similar(**paper).equals(embedded.similar(**paper))
    assert ours.similar().equals(embedded.similar())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser)
    given = parser.parse_args()
    with (
        nodes(PORTS, "-Xms768m -Xmx768m -XX:TieredStopAtLevel=1") as urls,
        httpx.Client(base_url=urls[-1], timeout=120) as survivor,
        corpus.generated(given) as (data, scratch),
        ThreadPoolExecutor(1) as pool,
    ):
        os.environ["OVERHEARD_CACHE"] = str(scratch / "cache")
        survivor.get("_cluster/health?wait_for_nodes=3&timeout=100s").raise_for_status()
        hosts = ",".join(url.removeprefix("http://") for url in urls)
        collection = overheard.open(f"http://{hosts}/music", shards=3, replicas=1)
        ingest = pool.submit(collection.ingest, data.posts, tags=data.tags)
        while (indexed := posts_indexed(survivor)) < given.posts // 3 and not ingest.done():
            time.sleep(0.1)
        kill(PORTS[0])
        assert not ingest.done(), ingest.exception() or "the ingest was over: use more --posts"
        print(f"Killed a node with {indexed:,} of {given.posts:,} posts indexed.", flush=True)
        ingest.result()

        embedded = overheard.open(scratch / "embedded")
        embedded.ingest(data.posts, tags=data.tags)
        check_equal(collection, embedded)
        print("The ingest went on. Counts and neighbours equal the embedded engine's.")


if __name__ == "__main__":
    main()
