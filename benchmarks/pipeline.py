"""From raw posts to every stored answer, against spaCy's small recogniser plus VADER.

    python -m benchmarks.pipeline [--posts 100000] [--plays] [--dask]

The posts are distinct real Reddit texts. With --plays they are those of ``benchmarks.links``, of
any number, with up to a year of plays. With --dask a local cluster annotates, and the share of
processor time that stays in the client is measured instead of the rival.
"""

import argparse
import tempfile
import time
from pathlib import Path

import polars as pl

from benchmarks.corpus import TEXT
from benchmarks.links import station
from benchmarks.measure import Cost, command, compare
from benchmarks.spacy_script import tagging_seconds
from overheard.sources import ReadOptions, read_posts

_RIVAL_POSTS = 6_000


def real_texts() -> pl.Series:
    data = TEXT.parents[1]
    files = [TEXT, *data.glob("reddit-unlabelled/*.jsonl*"), *data.glob("reddit-offtopic/*.jsonl*")]
    texts = (batch.rows["text"] for file in files for batch in read_posts(file, ReadOptions()))
    return pl.concat(texts).unique(maintain_order=True).shuffle(seed=1)


def write_input(folder: Path, count: int, with_plays: bool) -> list[object]:
    """The arguments of the ``ingest``."""
    if with_plays:
        posts, plays = station(folder, count, min(count // 3, 100_000), real_texts())
        return [posts, "--plays", plays]
    real_texts().head(count).to_frame().with_row_index("id").write_ndjson(folder / "posts.jsonl")
    return [folder / "posts.jsonl"]


def whole_job(folder: Path, arguments: list[object], *options: str) -> tuple[Cost, Cost]:
    where = ("-c", folder / "collection", *options)
    costs = command("ingest", *arguments, *where), command("refresh", *where)
    for name, cost in zip(("ingest", "refresh"), costs, strict=True):
        times = f"{cost.seconds:.1f} s ({cost.processor_seconds:.1f} s of processor time)"
        print(f"{name}: {times}, {cost.megabytes:,.0f} MB", flush=True)
    return costs


def against_spacy(folder: Path, arguments: list[object]) -> None:
    ingest, refresh = whole_job(folder, arguments)
    texts = pl.scan_ndjson(folder / "posts.jsonl").select("text").collect().to_series()
    sample = texts.head(_RIVAL_POSTS).to_list()
    alone, both = (
        tagging_seconds(sample, each) * len(texts) / len(sample) for each in (False, True)
    )
    compare(f"{len(texts):,} raw posts to indexed artists", ingest.seconds, alone, "spaCy")
    compare("To every stored answer", ingest.seconds + refresh.seconds, both, "spaCy and VADER")


def on_dask(folder: Path, arguments: list[object]) -> None:
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        before = sum(client.run(time.process_time).values())
        costs = whole_job(folder, arguments, "--scheduler", cluster.scheduler_address)
        own = sum(cost.processor_seconds for cost in costs)
        workers = sum(client.run(time.process_time).values()) - before
    print(f"The client took {own:.0f} s of processor time: {own / (own + workers):.0%} of all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=100_000)
    parser.add_argument("--plays", action="store_true")
    parser.add_argument("--dask", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        arguments = write_input(Path(scratch), given.posts, given.plays)
        (on_dask if given.dask else against_spacy)(Path(scratch), arguments)


if __name__ == "__main__":
    main()
