"""Four workers load and refresh one collection on a cluster, and one of them is killed.

python -m benchmarks.workers URL [--posts 300000] [--kind raw|named] [--files 4] [--alone] [--check]

*Serial* is the processor time that a client spends on neighbours, tags and the map, or with the
right to write, less that in shares which any worker may take. The last figure is the same share of
wall-clock time, in which workers also wait. Each has a cache of its own. Compare the processor
seconds with those of --alone, since workers repeat some work.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

import overheard
from benchmarks import corpus
from overheard import threads
from overheard.storage.cluster.backend import ClusterBackend
from overheard.storage.cluster.crew import ClusterCrew

WORKERS = 4


def work(url: str, file: str, killed_after: int) -> None:
    """One worker, on one thread so that its time can be told apart. Prints its times."""
    threads._THREADS = 1
    spent: Counter[str] = Counter()
    write, share, writing, began = ClusterBackend.write, ClusterCrew.share, [], time.perf_counter()

    @contextmanager
    def timed(sign: int) -> Iterator[None]:
        cpu, wall = time.process_time(), time.perf_counter()
        yield
        spent["serial cpu"] += sign * (time.process_time() - cpu)  # type: ignore[assignment]
        spent["serial wall"] += sign * (time.perf_counter() - wall)  # type: ignore[assignment]

    def tell() -> None:
        totals = {"cpu": time.process_time(), "wall": time.perf_counter() - began}
        print(json.dumps({**spent, **totals}), flush=True)

    @contextmanager
    def timed_write(backend: ClusterBackend, wait: bool = True) -> Iterator[Any]:
        with write(backend, wait) as writer, timed(1):
            writing.append(writer)
            yield writer
            writing.clear()

    def timed_share(
        crew: ClusterCrew, job: str, step: str, count: int, do: Any, **more: Any
    ) -> Any:
        def timed_work(number: int) -> Any:
            with timed(1 if step == "whole" else -len(writing)):
                result = do(number)
            spent["shares"] += step.startswith("share")
            if 0 < killed_after == spent["shares"]:
                tell()
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return share(crew, job, step, count, timed_work, **more)

    ClusterBackend.write, ClusterCrew.share = timed_write, timed_share  # type: ignore[assignment,method-assign]
    with overheard.open(url) as collection:
        if file:
            collection.ingest(file)
        else:
            collection.refresh()
    tell()


def run(url: str, files: list[str], scratch: Path) -> dict[str, float]:
    """A worker for each file, or with "" to refresh. Of several, the last is killed."""
    began, workers = time.perf_counter(), []
    for number, file in enumerate(files):
        command = [sys.executable, "-m", "benchmarks.workers", url, "--work", file]
        command += ["--killed-after", "2"] * (number == WORKERS - 1)
        cache = {"OVERHEARD_CACHE": str(scratch / f"cache-{number}")}
        workers.append(subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | cache))
    told = pl.DataFrame([json.loads(worker.communicate()[0]) for worker in workers])
    killed = sum(worker.returncode != 0 for worker in workers)
    return told.sum().row(0, named=True) | {
        "elapsed": time.perf_counter() - began,
        "killed": killed,
    }


def show(what: str, times: dict[str, float]) -> None:
    print(
        f"{what}: {times['elapsed']:.0f} s, {times['killed']} killed; serial "
        f"{times['serial cpu']:.1f} of {times['cpu']:.1f} processor seconds = "
        f"{times['serial cpu'] / times['cpu']:.1%}; "
        f"{times['serial wall'] / times['wall']:.1%} of wall-clock time",
        flush=True,
    )


def answers(collection: overheard.Collection) -> list[pl.DataFrame]:
    similar = collection.similar(method="paper")
    return [collection.artists(), similar, collection.entities(), collection.opinions()]


def posts(given: argparse.Namespace, scratch: Path) -> pl.DataFrame:
    if given.kind == "named":
        return pl.read_ndjson(corpus.generate(scratch, given.posts // 100, given.posts).posts)
    texts = pl.read_ndjson(corpus.TEXT).select("text")
    is_short = given.posts > texts.height
    return texts.sample(given.posts, with_replacement=is_short, seed=1).with_row_index("id")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="of a server, such as http://127.0.0.1:9200")
    parser.add_argument("--posts", type=int, default=300_000)
    parser.add_argument("--kind", choices=["raw", "named"], default="raw")
    parser.add_argument("--files", type=int, choices=[1, WORKERS], default=WORKERS)
    parser.add_argument("--alone", action="store_true", help="one worker, for comparison")
    parser.add_argument("--check", action="store_true", help="compare with the default engine")
    parser.add_argument("--work", help=argparse.SUPPRESS)
    parser.add_argument("--killed-after", type=int, default=0, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.work is not None:
        work(given.url, given.work, given.killed_after)
        return

    url, count = f"{given.url}/workers-{uuid.uuid4().hex[:8]}", 1 if given.alone else WORKERS
    with tempfile.TemporaryDirectory() as folder, overheard.open(url) as collection:
        rows, parts = posts(given, scratch := Path(folder)), min(count, given.files)
        files = [f"{folder}/posts-{number}.jsonl" for number in range(parts)]
        for number, file in enumerate(files):
            rows.gather_every(parts, number).write_ndjson(file)
        try:
            show("ingest", loading := run(url, (files * count)[:count], scratch))
            show("refresh", refreshing := run(url, [""] * count, scratch))
            show("both", {name: loading[name] + refreshing[name] for name in loading})
            print(f"{collection.info()['posts'].item():,} of {rows.height:,} posts are stored")
            if given.check:
                with overheard.open(scratch / "embedded") as embedded:
                    embedded.ingest(files)
                    same = map(pl.DataFrame.equals, answers(collection), answers(embedded))
                    print("Artists, neighbours, entities and opinions are equal:", *same)
        finally:
            collection.drop()


if __name__ == "__main__":
    main()
