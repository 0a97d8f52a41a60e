"""How well, and how fast, artists are found in raw posts.

python -m benchmarks.artists accuracy [--part test|development]
python -m benchmarks.artists speed [--posts 300000]
"""

import argparse
import tempfile
from pathlib import Path

import polars as pl

import overheard
from benchmarks.measure import command, compare
from training.corpus import part_of

DATA = Path(__file__).resolve().parents[2] / "shared/data"
LONG_LIST = DATA / "artist-names/names.txt"

_RIVAL_POSTS = 15_000


def mixed(part: str) -> pl.DataFrame:
    """Posts on music with their artists, and off-topic ones, from one part of the subreddits."""
    music = pl.read_ndjson(DATA / "reddit-2013/posts.jsonl")
    others = pl.read_ndjson(DATA / "reddit-offtopic/posts.jsonl.gz")
    posts = pl.concat([music, others], how="diagonal")
    wanted = "decision" if part == "development" else part
    channels = [channel for channel in posts["channel"].unique() if part_of(channel) == wanted]
    return posts.filter(pl.col("channel").is_in(channels)).select("id", "text", "artist")


def accuracy(part: str) -> None:
    posts = mixed(part)
    for title, listed in (("no list", None), ("the long list", LONG_LIST)):
        with tempfile.TemporaryDirectory() as folder, overheard.open(folder) as collection:
            collection.ingest(posts.drop("artist"), artists=listed)
            scores = collection.evaluate_artists(posts).tables["scores"]
            print(f"With {title}", scores.write_csv(float_precision=4), sep="\n")

    genres = DATA / "reddit-2013/genres.csv"
    with tempfile.TemporaryDirectory() as folder, overheard.open(folder) as collection:
        collection.ingest(pl.read_ndjson(DATA / "reddit-2013/posts.jsonl").drop("artist"))
        report = collection.evaluate_similarity(genres)
        print("Neighbours from the texts alone", *report.notes, sep="\n")
        print(next(iter(report.tables.values())).write_csv(float_precision=3))


def speed(count: int) -> None:
    from benchmarks.spacy_script import tagging_seconds

    sets = ("reddit-unlabelled/posts.jsonl.gz", "reddit-offtopic/posts.jsonl.gz")
    texts = pl.concat(pl.read_ndjson(DATA / name)["text"] for name in sets)
    comments = pl.read_csv(
        DATA / "goemotions/train.tsv", separator="\t", has_header=False, quote_char=None
    ).to_series(0)
    music = pl.read_ndjson(DATA / "reddit-2013/posts.jsonl")["text"].unique(maintain_order=True)
    texts = pl.concat([texts, comments.rename("text"), music])
    texts = texts.sample(count, with_replacement=count > len(texts), shuffle=True, seed=1)
    with tempfile.TemporaryDirectory() as folder:
        dump = Path(folder) / "posts.jsonl"
        texts.to_frame().with_row_index("id").write_ndjson(dump)
        ours = command("ingest", dump, "-c", Path(folder) / "collection")

    sample = texts[:_RIVAL_POSTS].to_list()
    what = f"{count:,} raw posts, from file to indexed artists ({ours.megabytes:,.0f} MB)"
    compare(what, ours.seconds, tagging_seconds(sample) * count / len(sample), "spaCy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("--part", choices=["test", "development"], default="test")
    parser.add_argument("--posts", type=int, default=300_000)
    arguments = parser.parse_args()
    if arguments.what == "accuracy":
        accuracy(arguments.part)
    else:
        speed(arguments.posts)


if __name__ == "__main__":
    main()
