"""Every command through the command line, Python and HTTP, at any sizes.

    python -m benchmarks.commands [--posts 3000 300000] [--only search ...] [--beside COMMIT]

One artist has a fifth of the posts, and one term set has 56,000 phrases. A station has up to a year
of plays, and a tenth as many posts again, with no artist column. "First" is a new process, with
only what the rows above it have cached, and "again" is a second one. Python and HTTP give the
median of different questions in a running process. With --beside, an earlier commit is timed on
the same input; name with --only the commands that it has.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import quote

import httpx
import polars as pl

import overheard
from benchmarks import corpus
from benchmarks.links import station
from benchmarks.measure import command, python, seconds
from benchmarks.serving import serving

QUESTIONS = 30
SECONDS_FOR_QUESTIONS = 0.5


@dataclass(frozen=True)
class Feature:
    """One command in each interface. ``{}`` stands for one of the things that it is ``about``.

    ``path`` is under /api, and is posted ``body`` if there is one. A feature that is too slow to
    take a ``median`` of is run once in Python.
    """

    command: str
    call: Callable[[overheard.Collection, str], object]
    path: str | None = None
    about: str = "artists"
    body: Callable[[str], dict] | None = None
    median: bool = True

    @property
    def name(self) -> str:
        return self.command.replace("{}", "X")


def _once(command: str, call: Callable[..., object], about: str = "artists") -> Feature:
    return Feature(command, call, about=about, median=False)


READS = [
    Feature("info", lambda c, _: c.info(), "info"),
    Feature("artists", lambda c, _: c.artists(), "artists"),
    Feature(
        "search {} --method bm25",
        lambda c, q: c.search(q, method="bm25"),
        "search?method=bm25&q={}",
        "words",
    ),
    Feature("search {}", lambda c, q: c.search(q), "search?q={}", "words"),
    Feature(
        "count {} --by artist", lambda c, q: c.count(q, "artist"), "count?by=artist&q={}", "words"
    ),
    Feature("why {}", lambda c, a: c.why(a), "why?artist={}", "found"),
    Feature("profile {}", lambda c, a: c.profile(a), "profile?artist={}"),
    _once("similar --all --method paper", lambda c, _: c.similar(method="paper")),
    Feature("similar {}", lambda c, a: c.similar(a), "similar?artist={}"),
    Feature("tags {}", lambda c, a: c.tags(a), "tags?artist={}"),
    Feature("entities {}", lambda c, text: c.entities(text), "entities?text={}", "texts"),
    Feature("opinions {}", lambda c, text: c.opinions(text), about="texts"),
    Feature("entities -n 100", lambda c, _: c.entities()),
    Feature("works -n 100", lambda c, _: c.works(n=100), "works"),
    Feature("links -n 100", lambda c, _: c.links(), "links"),
    Feature("plays -n 100", lambda c, _: c.plays(), "plays"),
    Feature("requests", lambda c, _: c.requests(), "requests"),
    Feature("report", lambda c, _: c.report(), "report"),
    Feature("opinions --artist {}", lambda c, a: c.opinions(artist=a), "opinions?artist={}"),
    Feature("trends --by week -n 100", lambda c, _: c.trends("week"), "trends?by=week"),
    Feature(
        "search {} --in posts",
        lambda c, q: c.search(q, "posts"),
        "search?in=posts&opinions=false&q={}",
        "words",
    ),
    _once("export posts {}", lambda c, file: c.export("posts", file), "outputs"),
    _once("eval tags", lambda c, _: c.evaluate_tags()),
]
WRITES = [
    _once("refresh", lambda c, _: c.refresh()),
    Feature(
        "correct link {} --reject",
        lambda c, post: c.correct_link(post, []),
        "corrections/link",
        "on air",
        lambda post: {"post": post, "plays": []},
    ),
    Feature(
        "correct opinion {} negative",
        lambda c, post: c.correct_opinion(post, "negative"),
        "corrections/opinion",
        "posts",
        lambda post: {"post": post, "opinion": "negative"},
    ),
    _once("correct reject {}", lambda c, a: c.reject_artist(a), "found"),
    _once("correct undo", lambda c, _: c.undo()),
    _once("ingest {}", lambda c, file: c.ingest(file), "1,000 more"),
    _once("remove {}", lambda c, file: c.remove(file), "1,000 more"),
    _once("forget --post {}", lambda c, post: c.forget(post), "posts"),
    _once("rebuild", lambda c, _: c.rebuild()),
]


def median(work: Callable[[str], object], subjects: Iterator[str], most: int = QUESTIONS) -> str:
    times, end = [], time.perf_counter() + SECONDS_FOR_QUESTIONS
    for subject in islice(subjects, most):
        times.append(seconds(partial(work, subject)))
        if time.perf_counter() > end and len(times) >= 3:
            break
    return f"{statistics.median(times) * 1000:,.1f} ms"


def by_command(*words: object) -> list[str]:
    cost = command(*words)
    return [f"{cost.seconds:.2f} s", f"{cost.megabytes:,.0f} MB"]


def over_http(client: httpx.Client, feature: Feature, subject: str) -> None:
    # A new URL each time, so that the server's store of recent answers never helps.
    url = httpx.URL(feature.path.format(quote(subject))).copy_add_param("at", time.time_ns())
    reply = client.post(url, json=feature.body(subject)) if feature.body else client.get(url)
    reply.raise_for_status()


def time_features(
    folder: Path, features: list[Feature], subjects: dict[str, list[str]]
) -> Iterator[list[str]]:
    with (
        overheard.open(folder) as collection,
        serving(folder, "--edit") as port,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}/api/", timeout=3_600, trust_env=False
        ) as client,
    ):
        for feature in features:
            own, words = cycle(subjects[feature.about]), shlex.split(feature.command)
            first, again = (
                by_command(*(word.format(subject) for word in words), "-c", folder)
                for subject in islice(own, 2)
            )
            yield [
                feature.name,
                *first,
                again[0],
                median(partial(feature.call, collection), own, QUESTIONS if feature.median else 1),
                median(partial(over_http, client, feature), own) if feature.path else "",
            ]


def make_subjects(scratch: Path, folder: Path, sample: pl.DataFrame) -> dict[str, list[str]]:
    """The things that features are about. Each of a write's three runs takes the next."""
    more = [scratch / f"more-{number}.jsonl" for number in range(3)]
    for file in more:
        sample.with_columns(id=file.stem + pl.col("id")).write_ndjson(file)
    with overheard.open(folder) as collection:
        found = collection.artists().filter(origin="found").sort("posts", descending=True)
    return {
        "artists": sample["artist"].unique(maintain_order=True).to_list(),
        "found": found["artist"].to_list(),
        "words": sample["text"].str.extract(r"\b([a-z]{4,} [a-z]{4,})\b").drop_nulls().to_list(),
        "texts": sample["text"].to_list(),
        "posts": sample["id"].to_list(),
        "on air": [str(number) for number in range(100)],
        "1,000 more": list(map(str, more)),
        "outputs": [str(scratch / "export.jsonl")],
    }


def measure(scratch: Path, posts: int, given: argparse.Namespace) -> Iterator[list[str]]:
    def is_chosen(name: str) -> bool:
        return not given.only or name.startswith(tuple(given.only))

    data = corpus.generate(
        scratch, posts // 100, posts, given.seed, given.text, skewed=True, phrases=56_000
    )
    sample, folder = pl.read_ndjson(data.posts, n_rows=1_000), scratch / "collection"
    (scratch / "station").mkdir()
    raw, plays = station(scratch / "station", posts // 10, min(posts // 3, 100_000), sample["text"])

    yield ["ingest", *by_command("ingest", data.posts, "--tags", data.tags, "-c", folder)]
    yield ["ingest RAW --plays", *by_command("ingest", raw, "--plays", plays, "-c", folder)]
    subjects = make_subjects(scratch, folder, sample)
    yield from time_features(folder, [f for f in READS + WRITES if is_chosen(f.name)], subjects)
    if is_chosen("copy"):
        yield ["copy", *by_command("copy", folder, scratch / "copy")]


def run_at(commit: str) -> None:
    """Run this benchmark again, on the package as it was at ``commit``."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", commit, "src"], capture_output=True, check=True)
        subprocess.run(["tar", "x", "-C", folder], input=archive.stdout, check=True)
        print(f"\nAt {commit}:", flush=True)
        again = [sys.executable, "-m", "benchmarks.commands", *sys.argv[1:], "--beside="]
        subprocess.run(again, env={**os.environ, "PYTHONPATH": f"{folder}/src"}, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, nargs="+", default=[3_000, 300_000])
    parser.add_argument("--beside", metavar="COMMIT", help="an earlier commit to time too")
    parser.add_argument("--only", nargs="+", metavar="COMMAND", help="those that start like this")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--text", type=Path, default=corpus.TEXT, help="any file of posts")
    given = parser.parse_args()
    importing = seconds(lambda: python("-c", "import polars, numpy, tantivy, typer"), runs=5)
    print(f"Importing Polars, NumPy, Tantivy and Typer: {importing:.2f} s")
    for posts in given.posts:
        print(f"\n| {posts:,} posts | First | Memory | Again | Python | HTTP |\n{'|---' * 6}|")
        with tempfile.TemporaryDirectory() as scratch:
            for row in measure(Path(scratch), posts, given):
                print("|", " | ".join([*row, *[""] * (6 - len(row))]), "|", flush=True)
    if given.beside:
        run_at(given.beside)


if __name__ == "__main__":
    main()
