"""From a file of posts with an artist column to six term sets and all neighbours.

Every time is that of a whole new process, imports included.
"""

import argparse
import shutil
from importlib.resources import files
from pathlib import Path
from statistics import median_low

from benchmarks import corpus
from benchmarks.measure import Cost, command, compare, python

BUILD = """
import sys, overheard
collection = overheard.open(sys.argv[1])
collection.ingest(sys.argv[2], tags=sys.argv[3])
term_sets = collection.info()["term_sets"].item()
assert len(term_sets) == 6
for terms in term_sets:
    collection.similar(method="paper", terms=terms, reasons=0)
"""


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


if __name__ == "__main__":
    main()
