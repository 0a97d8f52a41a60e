"""Every feature through the command line, Python and HTTP, at three sizes.

One artist has a fifth of the posts, one term set has 56,000 phrases, and a station has up to a
year of plays. "First" is a new process with nothing cached, and "again" is a second one. Python
and HTTP give the median of different questions in a running process.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import httpx
import polars as pl

import overheard
from benchmarks import corpus
from benchmarks.links import station
from benchmarks.measure import command, seconds
from benchmarks.search import make_queries
from benchmarks.serving import serving

QUESTIONS = 30
SECONDS_FOR_QUESTIONS = 2


@dataclass(frozen=True)
class Feature:
    """One question in each interface. ``{}`` stands for one of the things that it is ``about``."""

    command: str
    ask: Callable[[overheard.Collection, str], object]
    path: str | None = None
    about: str = "artists"


FEATURES = [
    Feature("info", lambda c, _: c.info(), "info?"),
    Feature("search {}", lambda c, q: c.search(q), "search?q={}", "words"),
    Feature(
        "search {} --in posts", lambda c, q: c.search(q, "posts"), "search?in=posts&q={}", "words"
    ),
    Feature("profile {}", lambda c, a: c.profile(a), "profile?artist={}"),
    Feature("similar --all --method paper", lambda c, _: c.similar(method="paper")),
    Feature("similar {}", lambda c, a: c.similar(a), "similar?artist={}"),
    Feature("tags {}", lambda c, a: c.tags(a), "tags?artist={}"),
    Feature("trends --by week -n 100", lambda c, _: c.trends("week"), "trends?by=week"),
    Feature("links -n 100", lambda c, _: c.links(), "links?"),
    Feature("plays -n 100", lambda c, _: c.plays(), "plays?"),
    Feature("entities {}", lambda c, text: c.entities(text), "entities?text={}", "texts"),
    Feature("entities -n 100", lambda c, _: c.entities()),
]


def median(work: Callable[[str], object], subjects: list[str]) -> str:
    times, end = [], time.perf_counter() + SECONDS_FOR_QUESTIONS
    for subject in subjects:
        times.append(seconds(lambda: work(subject)))  # noqa: B023
        if time.perf_counter() > end and len(times) >= 3:
            break
    return f"{statistics.median(times) * 1000:,.1f} ms"


def once(*words: object) -> list[str]:
    cost = command(*words)
    return [f"{cost.seconds:.1f} s", f"{cost.megabytes:,.0f} MB"]


def questions(folder: Path, sample: pl.DataFrame, seed: int) -> Iterator[list[str]]:
    subjects = {
        "artists": sample["artist"].unique(maintain_order=True).head(QUESTIONS).to_list(),
        "words": [" ".join(words[:2]) for words in make_queries(sample["text"], QUESTIONS, seed)],
        "texts": sample["text"].head(QUESTIONS).to_list(),
    }
    for feature in FEATURES:
        own = subjects[feature.about]
        words = [*(word.format(own[0]) for word in feature.command.split()), "-c", folder]
        row = [feature.command.format("X"), *once(*words)]
        if "--all" in words:  # nothing is cached, so asking again measures nothing new
            yield row
            continue
        row.append(once(*words)[0])
        with overheard.open(folder) as collection:
            row.append(median(lambda subject: feature.ask(collection, subject), own))  # noqa: B023
        yield [*row, over_http(folder, feature.path, own) if feature.path else ""]


def over_http(folder: Path, path: str, subjects: list[str]) -> str:
    with serving(folder) as port, httpx.Client(timeout=600, trust_env=False) as client:

        def ask(subject: str) -> None:
            # A new URL each time, so that the server's store of recent answers never helps.
            url = httpx.URL(f"http://127.0.0.1:{port}/api/{path.format(quote(subject))}")
            client.get(url.copy_add_param("at", time.perf_counter_ns())).raise_for_status()

        return median(ask, subjects)


def measure(scratch: Path, posts: int, seed: int, text: Path) -> Iterator[list[str]]:
    data = corpus.generate(scratch, posts // 100, posts, seed, text, skewed=True, phrases=56_000)
    sample = pl.read_ndjson(data.posts, n_rows=1_000)
    _, plays = station(scratch / "station", 1, min(posts // 3, 100_000), sample["text"])
    folder, more = scratch / "collection", scratch / "more.jsonl"
    sample.with_columns(id="more" + pl.col("id")).write_ndjson(more)

    yield ["ingest", *once("ingest", data.posts, "--tags", data.tags, "-c", folder)]
    yield ["ingest --plays", *once("ingest", "--plays", plays, "-c", folder)]
    yield from questions(folder, sample, seed)
    yield ["export posts", *once("export", "posts", "-c", folder)]
    yield ["ingest 1,000 more", *once("ingest", more, "-c", folder)]
    yield ["forget --post X", *once("forget", "--post", sample["id"][0], "-c", folder)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, nargs="+", default=[3_000, 300_000, 3_000_000])
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--text", type=Path, default=corpus.TEXT, help="any file of posts")
    given = parser.parse_args()
    for posts in given.posts:
        print(f"\n| {posts:,} posts | First | Memory | Again | Python | HTTP |\n{'|---' * 6}|")
        with tempfile.TemporaryDirectory() as scratch:
            (Path(scratch) / "station").mkdir()
            for row in measure(Path(scratch), posts, given.seed, given.text):
                print("|", " | ".join([*row, *[""] * (6 - len(row))]), "|", flush=True)


if __name__ == "__main__":
    main()
