"""How often links are right on a held-out day, and how often real off-topic posts are linked.

python -m benchmarks.link_quality [--development] [--show]

The test day and GoEmotions' test split are for reporting. Tune with --development alone.
"""

import argparse
import tempfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

import overheard
from overheard.cli.output import print_rows
from training.corpus import Corpus

SHARED = Path(__file__).resolve().parents[2] / "shared"
_DAYS = Path(__file__).with_name("data")


def college_station(shared: Path, folder: Path) -> overheard.Collection:
    """A collection with three real days of KSDT's log."""
    collection = overheard.open(folder)
    log = shared / "samples/spinitron/ksdt_2018.csv"
    collection.ingest(plays=log, station="KSDT", tz="America/Los_Angeles", find_artists=False)
    return collection


def day_scores(shared: Path, folder: Path, day: str) -> dict[str, pl.DataFrame]:
    """The tables of ``eval links`` for the ``test`` or ``development`` day."""
    collection = college_station(shared, folder)
    collection.ingest(_DAYS / f"onair-{day}/posts.csv")
    report = collection.evaluate_links(_DAYS / f"onair-{day}/links.csv")
    return report.tables | report.details


def scattered(shared: Path, folder: Path, texts: list[str]) -> overheard.Collection:
    """Each text is posted within the first ten minutes of a play, so something is always on air."""
    collection, random = college_station(shared, folder), np.random.default_rng(0)
    plays = collection.plays()
    plays = plays[random.integers(plays.height, size=len(texts))]
    length = (plays["end"] - plays["start"]).clip(upper_bound=timedelta(minutes=10))
    times = plays["start"] + length * pl.Series(random.random(len(texts)))
    collection.ingest(pl.DataFrame({"id": range(len(texts)), "text": texts, "created_at": times}))
    return collection


def comments(shared: Path, split: str) -> list[str]:
    return [
        line.split("\t")[0] for line in Corpus(shared / "data").lines(f"goemotions/{split}.tsv")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--show", action="store_true", help="list every false link and request")
    given = parser.parse_args()
    day, split = ("development", "dev") if given.development else ("test", "test")
    sets = {f"GoEmotions {split}": comments(given.shared, split)}
    if not given.development:
        unseen = Corpus(given.shared / "data").off_topic("test")
        sets["unseen subreddits"] = [text for text, channel in unseen if " " not in channel]
    with tempfile.TemporaryDirectory() as scratch:
        tables = day_scores(given.shared, Path(scratch, day), day)
        for name in ("scores", "baseline", "kinds"):
            print_rows(tables[name], "table", title=f"The {day} day: {name}")
        for name, texts in sets.items():
            collection = scattered(given.shared, Path(scratch, name), texts)
            found = {
                "links": collection.links(),
                "links by the thesis": collection.links(method="thesis"),
                "requests": collection.requests(),
            }
            for what, rows in found.items():
                rate = 1000 * rows["post_id"].n_unique() / len(texts)
                print(f"{name}, {len(texts):,} posts: {rate:.1f} false {what} in 1,000")
                if given.show and "thesis" not in what:
                    print_rows(rows.select("text"), "table")


if __name__ == "__main__":
    main()
