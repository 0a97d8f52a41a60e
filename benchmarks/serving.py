"""Requests a second from ``overheard serve`` while an ingest runs, and whether each is right.

Sixteen clients ask one endpoint at a time, in turns of half a second. Another process feeds an
ingest with a tenth more posts and commits it with about a quarter of the time left. Every URL is
new, so the server's store of recent answers never helps. Afterwards each answer is compared with
the Python API's, before the commit or after it, whichever it names. A search that mixes the two is
only counted.
"""

import argparse
import asyncio
import itertools
import json
import multiprocessing
import random
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import polars as pl

import overheard
from benchmarks import corpus
from overheard.formatting import with_iso_times

CLIENTS = 16
TURN_SECONDS = 0.5

#: Each endpoint's path, and the same question in Python.
ENDPOINTS = {
    "health": ("health?", None),
    "search artists": ("search?q=", lambda collection, q: collection.search(q)),
    "search posts": (
        "search?in=posts&opinions=false&q=",
        lambda collection, q: collection.search(q, "posts"),
    ),
    "similar": ("similar?artist=", lambda collection, name: collection.similar(name)),
    "tags": ("tags?artist=", lambda collection, name: collection.tags(name)),
}
_REQUEST_NUMBERS = itertools.count()

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


@dataclass
class Load:
    """What one endpoint was asked, and what came back."""

    path: str
    questions: list[str]
    requests: int = 0
    errors: int = 0
    seconds: float = 0
    longest_wait: float = 0
    answers: set[tuple[str, str, bytes]] = field(default_factory=set)  # question, state, body

    async def turn(self, connections: list[Connection]) -> None:
        start = time.perf_counter()
        await asyncio.gather(*(self._ask(*pair, start + TURN_SECONDS) for pair in connections))
        self.seconds += time.perf_counter() - start

    async def _ask(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, end: float
    ) -> None:
        # Bare sockets: a client library costs more than a health check, and would hide the gap.
        while (start := time.perf_counter()) < end:
            question = self.questions[self.requests % len(self.questions)]
            self.requests += 1
            url = f"/api/{self.path}{quote(question)}&request={next(_REQUEST_NUMBERS)}"
            writer.write(f"GET {url} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            status, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = dict(line.split(": ", 1) for line in lines)
            body = await reader.readexactly(int(headers["content-length"]))
            self.longest_wait = max(self.longest_wait, time.perf_counter() - start)
            if status.split()[1] != "200":
                self.errors += 1
            elif "etag" in headers:
                earlier = headers.get("overheard-as-of")
                state = earlier or headers["etag"].strip('"').partition("-")[0]
                is_mixed = earlier and self.path.startswith("search")
                self.answers.add((question, "mixed" if is_mixed else state, body))


async def drive(port: int, loads: list[Load], seconds: float) -> None:
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        for load in loads:
            connections = [await asyncio.open_connection("127.0.0.1", port) for _ in range(CLIENTS)]
            await load.turn(connections)
            for _, writer in connections:
                writer.close()


def make_loads(posts: pl.DataFrame, seed: int) -> dict[str, Load]:
    """Every artist, and queries of one to three words of a post, as common as words in posts."""
    draw = random.Random(seed)
    texts = posts["text"].sample(min(20_000, posts.height), seed=seed).str.to_lowercase()
    queries = [
        " ".join(draw.sample(words, min(len(words), draw.randint(1, 3))))
        for words in texts.str.extract_all(r"\b[a-z]{3,}\b").to_list()
    ]
    artists = posts["artist"].unique(maintain_order=True).to_list()
    return {
        name: Load(path, queries if name.startswith("search") else artists if ask else [""])
        for name, (path, ask) in ENDPOINTS.items()
    }


def ingest_slowly(folder: Path, file: Path, end: float) -> None:
    """One ingest, whose posts arrive evenly from now until the time ``end``."""
    posts = pl.read_ndjson(file)
    batches = list(posts.iter_slices(posts.height // 30 + 1))

    def arriving() -> Iterator[pl.DataFrame]:
        for done, batch in enumerate(batches):
            time.sleep(max(0, end - time.time()) / (len(batches) - done))
            yield batch

    overheard.open(folder).ingest(arriving())


@contextmanager
def serving(folder: Path, *options: str) -> Iterator[int]:
    command = [sys.executable, "-m", "overheard", "serve", "-c", folder, "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            yield int(re.search(r"127\.0\.0\.1:(\d+)", server.stderr.readline())[1])
        finally:
            server.terminate()
            sys.stderr.write(server.stderr.read())


def checked(loads: dict[str, Load], folders: dict[str, Path]) -> Counter[str]:
    """How many distinct answers are those of each state, and how many are ``wrong``."""
    collections = {state: overheard.open(folder) for state, folder in folders.items()}
    states = {collection.revision(): state for state, collection in collections.items()}
    verdicts: Counter[str] = Counter()
    for name, load in loads.items():
        for question, revision, body in load.answers:
            if (state := states.get(revision)) is None:
                verdicts["mixed" if revision == "mixed" else "wrong"] += 1
                continue
            rows = ENDPOINTS[name][1](collections[state], question)
            is_right = json.loads(body)["rows"] == json.loads(with_iso_times(rows).write_json())
            verdicts[state if is_right else "wrong"] += 1
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    with corpus.generated(arguments) as (data, scratch):
        before, served = scratch / "before", scratch / "served"
        with overheard.open(before) as collection:
            collection.ingest(data.posts, tags=data.tags)
            collection.similar()
            collection.tags()
            collection.search("music")
        shutil.copytree(before, served, symlinks=True)
        posts = pl.read_ndjson(data.posts)
        more = posts.sample(fraction=0.1, seed=arguments.seed).with_columns(
            pl.col("id") + "-new", pl.col("text").shuffle(arguments.seed)
        )
        more.write_ndjson(scratch / "more.jsonl")

        loads = make_loads(posts, arguments.seed)
        with serving(served) as port:
            asyncio.run(drive(port, [*make_loads(posts, arguments.seed + 1).values()], 1))  # warm
            last_post = time.time() + arguments.seconds * 0.7
            ingest = multiprocessing.get_context("spawn").Process(
                target=ingest_slowly, args=(served, scratch / "more.jsonl", last_post)
            )
            ingest.start()
            asyncio.run(drive(port, [*loads.values()], arguments.seconds))
            ingest.join()

        health = loads["health"].requests / loads["health"].seconds
        for name, load in loads.items():
            rate = load.requests / load.seconds
            print(
                f"{name}: {rate:,.0f} a second, {rate / health:.2f} of health; "
                f"longest wait {load.longest_wait:.2f} s; {load.errors} errors in {load.requests:,}"
            )
        verdicts = checked(loads, {"before": before, "after": served})
    print(
        f"Distinct answers: {verdicts['before']:,} right for the state before the commit, "
        f"{verdicts['after']:,} for the one after it, {verdicts['wrong']:,} for neither; "
        f"{verdicts['mixed']:,} mixed"
    )
    if not verdicts["after"]:
        sys.exit("The ingest did not commit while the clients were asking. Give more --seconds.")
    sys.exit(bool(verdicts["wrong"] or any(load.errors for load in loads.values())))


if __name__ == "__main__":
    main()
