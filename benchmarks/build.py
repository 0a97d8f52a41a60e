"""From a file of posts to six indexes and all neighbours; then small additions and start-up.

Every time is that of a whole new process, imports included, unless it says "in Python".
"""

import argparse
import shutil
from importlib.resources import files
from pathlib import Path
from statistics import median_low

import polars as pl

import overheard
from benchmarks import corpus
from benchmarks.measure import Cost, command, compare, python, seconds

BUILD = """
import sys, overheard
collection = overheard.open(sys.argv[1])
collection.ingest(sys.argv[2], tags=sys.argv[3])
term_sets = collection.info()["term_sets"].item()
assert len(term_sets) == 6
for terms in term_sets:
    collection.similar(method="paper", terms=terms, reasons=0)
"""


def additions(folder: Path, posts: Path, build: float) -> None:
    known = pl.read_ndjson(posts)
    artists = known["artist"].unique().sort()
    cases = {
        "ten artists": artists.head(10),
        "ten new artists": "New " + artists.head(10),
        "1,000 artists": artists.head(1_000),
    }
    for number, (case, names) in enumerate(cases.items()):
        file, copy = folder.with_name(f"more{number}.jsonl"), folder.with_name(f"copy{number}")
        known.sample(1_000, seed=number).with_columns(
            id="more" + pl.col("id"),
            artist=names.gather([row % len(names) for row in range(1_000)]),
        ).write_ndjson(file)
        shutil.copytree(folder, copy, symlinks=True)
        cost = seconds(lambda: overheard.open(copy).ingest(file))  # noqa: B023
        print(f"1,000 posts about {case}, in Python: {cost:.2f} s, {cost / build:.3f} of the build")


def one_round(data: corpus.Corpus, scratch: Path) -> dict[str, Cost]:
    for folder in ("python", "commands"):
        shutil.rmtree(scratch / folder, ignore_errors=True)
    dictionary = files("overheard") / "data" / "dictionary.txt"
    where = ("-c", scratch / "commands")
    return {
        "rival": python("-m", "benchmarks.sklearn_script", data.posts, data.tags, dictionary),
        "build": python("-c", BUILD, scratch / "python", data.posts, data.tags),
        "ingest": command("ingest", data.posts, "--tags", data.tags, *where),
        "paper": command("similar", "--all", "--method", "paper", *where),
        "default": command("similar", "--all", *where),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser)
    parser.add_argument("--rounds", type=int, default=5, help="the builds take turns; the median")
    given = parser.parse_args()
    with corpus.generated(given) as (data, scratch):
        rounds = [one_round(data, scratch) for _ in range(given.rounds)]
        rival, build, ingest, *similar = (
            median_low(each[step] for each in rounds) for step in rounds[0]
        )
        compare("Build", build.seconds, rival.seconds, "scikit-learn")
        ratios = [each["rival"].seconds / each["build"].seconds for each in rounds]
        print(f"Single rounds: {min(ratios):.2f} to {max(ratios):.2f} times")
        print(f"Peak memory: {build.megabytes:.0f} MB, scikit-learn {rival.megabytes:.0f} MB")
        for method, cost in zip(("paper", "default"), similar, strict=True):
            what = f"ingest ({ingest.seconds:.1f} s), then similar --all --method {method}"
            compare(what, ingest.seconds + cost.seconds, rival.seconds, "scikit-learn")

        additions(scratch / "python", data.posts, build.seconds)

        importing = seconds(lambda: python("-c", "import sklearn.feature_extraction.text"), 5)
        for words in (["--help"], ["search", "jazz piano", "-c", scratch / "commands"]):
            cost = seconds(lambda: command(*words), 5)  # noqa: B023
            compare(f"overheard {words[0]}", cost, importing, "importing scikit-learn")


if __name__ == "__main__":
    main()
