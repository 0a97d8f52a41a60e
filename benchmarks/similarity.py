"""The default similarity and tags against the paper's: how good they are, and how quick.

python -m benchmarks.similarity accuracy [--neural] [--collection FOLDER]
python -m benchmarks.similarity little
python -m benchmarks.similarity fans
python -m benchmarks.similarity drift
python -m benchmarks.similarity speed [--artists 3000] [--posts 300000]
python -m benchmarks.similarity shortlists [--artists 10000] [--collection FOLDER]
"""

import argparse
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import overheard
from benchmarks import corpus
from benchmarks.measure import command, seconds
from overheard.artists import fusion
from overheard.artists.diffusion import Diffusion
from overheard.artists.embeddings import ENCODER
from overheard.artists.support import anchors, trust
from overheard.eval.bootstrap import paired_interval

REDDIT = Path(__file__).resolve().parents[2] / "shared/data/reddit-2013"
BASELINES = ["paper", "commonest tags"]


def is_even(names: pl.Series) -> pl.Series:
    """A split in two that is the same on every machine."""
    return pl.Series([zlib.crc32(name.encode()) % 2 == 0 for name in names])


def cut(posts: pl.DataFrame, count: int, seed: int) -> pl.DataFrame:
    """So many of each artist's posts, at random."""
    draw = pl.lit(pl.Series(np.random.default_rng(seed).random(posts.height)))
    return (
        posts.with_columns(draw=draw)
        .filter(pl.col("draw").rank().over("artist") <= count)
        .drop("draw")
    )


def harder_samples(posts: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    for seed in range(3):
        yield "10 posts per artist", cut(posts, 10, seed)
    even = is_even(posts["channel"])
    yield "half of the subreddits", posts.filter(even)
    yield "half of the subreddits", posts.filter(~even)
    home = pl.col("channel").mode().min().over("artist")
    yield "without the artist's main subreddit", posts.filter(pl.col("channel") != home)


def accuracy(arguments: argparse.Namespace, scratch: Path) -> None:
    posts = pl.read_ndjson(REDDIT / "posts.jsonl")
    whole = overheard.open(arguments.collection or scratch / "whole")
    whole.ingest(REDDIT / "posts.jsonl")

    def scores(collection: overheard.Collection) -> pl.DataFrame:
        truth = (REDDIT / "genres.csv", REDDIT / "similar.csv")
        report = collection.evaluate_similarity(
            *truth, tags=REDDIT / "tags.csv", neural=arguments.neural
        )
        return report.table("artists").select("measure", "method", "artist", "score")

    found = [scores(whole).with_columns(sample=pl.lit("all posts"))]
    for number, (name, sample) in enumerate(harder_samples(posts)):
        collection = overheard.open(scratch / str(number))
        collection.ingest(sample, artists=posts.select("artist").unique())
        if arguments.neural:  # every text has been embedded already
            with whole.view() as old, collection.view() as new:
                new.cache.save("embeddings", old.cache.load("embeddings", ENCODER), ENCODER)
        found.append(scores(collection).with_columns(sample=pl.lit(name)))

    keys = ["sample", "measure", "method", "artist"]
    means = pl.concat(found).group_by(keys, maintain_order=True).mean()
    is_baseline = pl.col("method").is_in(BASELINES)
    ours = means.filter(pl.col("method").str.contains("default|neural")).join(
        means.filter(is_baseline), on=["sample", "measure", "artist"], maintain_order="left"
    )
    print("sample | measure | method | all artists | development half | held-out half")
    for key, rows in ours.group_by(keys[:3], maintain_order=True):
        even = is_even(rows["artist"])
        print(
            *key, *map(against_baseline, (rows, rows.filter(even), rows.filter(~even))), sep=" | "
        )


def against_baseline(rows: pl.DataFrame) -> str:
    ours, theirs = 100 * rows["score"], 100 * rows["score_right"]
    gain = paired_interval(ours, theirs)
    interval = f"{gain.value:+.1f} ({gain.low:+.1f} to {gain.high:+.1f})"
    return f"{ours.mean():.1f} against {theirs.mean():.1f}, {interval}, n={rows.height}"


def little(arguments: argparse.Namespace, scratch: Path) -> None:
    """Genre accuracy with 20 posts for each of 235 artists, with and without the artist column."""
    posts, genres = pl.read_ndjson(REDDIT / "posts.jsonl"), pl.read_csv(REDDIT / "genres.csv")
    prose = posts.filter(~pl.col("text").str.contains(" [-–] "))
    scores = []
    for seed, source in enumerate([posts, prose] * 3):
        judged = genres.sample(235, seed=seed)
        sample = cut(source.join(judged, on="artist", how="semi"), 20, seed)
        for name, rows in ("column", sample), ("raw", sample.drop("artist").unique("id")):
            collection = overheard.open(scratch / f"{name}{seed}")
            collection.ingest(rows)
            with (
                collection.view() as snapshot
            ):  # two artists that were taken for one are both wrong
                found = snapshot.vocabulary.roster.resolve(judged["artist"])
            table = collection.evaluate_similarity(judged.filter(found.is_unique())).table(
                "artists"
            )
            right = table.group_by("method").agg(accuracy=100 * pl.sum("score") / judged.height)
            scores.append(right.with_columns(artists=pl.lit(name)))
    summary = pl.concat(scores).group_by("artists", "method")
    summary = summary.agg(pl.mean("accuracy"), spread=pl.std("accuracy")).sort("artists", "method")
    print(summary.write_csv(float_precision=1))


def fans(arguments: argparse.Namespace, scratch: Path) -> None:
    """A simulation, since no set with known genres has authors. Fame falls with an artist's rank.

    Prints the share of each artist's ten nearest that have its genre.
    Most authors post about a few artists, half of them from one genre. One in fifty posts about
    a great many, whatever their genre.
    """
    random, artists, genres = np.random.default_rng(arguments.seed), 600, 12
    genre, fame = random.integers(genres, size=artists), 1 / np.arange(1, artists + 1)
    pairs = []
    for author in range(10_000):
        taste = fame * (genre == random.integers(genres))
        chances, count = fame / fame.sum() + taste / taste.sum(), random.geometric(0.3)
        if author % 50 == 0:
            chances, count = np.sqrt(fame), 150
        chosen = random.choice(artists, count, replace=False, p=chances / chances.sum())
        pairs += [(author, int(artist)) for artist in chosen]
    posts = pl.DataFrame(pairs, ["author", "number"], orient="row").with_row_index("id")
    collection = overheard.open(scratch)
    collection.ingest(
        posts.select("id", "author", artist=pl.format("Act {}", "number"), text=pl.lit("wow"))
    )
    near = collection.similar(method="fans").select(
        pl.col("artist", "similar").str.slice(4).cast(int)
    )
    print(f"fans: {100 * np.mean(genre[near['artist']] == genre[near['similar']]):.1f}")

    held = np.zeros((artists, 10_000))
    held[posts["number"], posts["author"]] = 1
    shared, sizes = held @ held.T, held.sum(axis=1)
    np.fill_diagonal(shared, 0)
    rivals = {"shared authors": shared, "their cosine": shared / np.sqrt(np.outer(sizes, sizes))}
    for name, scores in (rivals | {"random": random.random(shared.shape)}).items():
        print(f"{name}: {100 * np.mean(genre[np.argsort(-scores)[:, :10]] == genre[:, None]):.1f}")


def drift(arguments: argparse.Namespace, scratch: Path) -> None:
    """How far 300 more posts move the artists with five posts or more, on a map that is 1 wide."""
    posts = pl.read_ndjson(REDDIT / "posts.jsonl")
    for name, rows in ("column", posts), ("raw", cut(posts, 20, 0).drop("artist").unique("id")):
        is_late = pl.col("id").is_in(rows["id"].unique().sort().sample(300, seed=0).implode())
        collection = overheard.open(scratch / name)
        collection.ingest(rows.filter(~is_late))
        before = collection.map().filter(pl.col("posts") >= 5)
        collection.ingest(rows.filter(is_late))
        both = before.join(collection.map(), on="artist")
        moved = np.hypot(both["x"] - both["x_right"], both["y"] - both["y_right"])
        print(f"{name}: {moved.mean():.3f} on average")


def speed(arguments: argparse.Namespace, scratch: Path) -> None:
    folder = scratch / "made-up"
    with corpus.generated(arguments) as (data, _):
        overheard.open(folder).ingest(data.posts, tags=data.tags)

    def forget_answers() -> None:
        for cache in folder.glob("cache-*"):
            shutil.rmtree(cache)

    for where, ask in (
        ("in Python", lambda method: overheard.open(folder).similar(method=method)),
        ("command", lambda method: command("similar", "--all", "--method", method, "-c", folder)),
    ):
        forget_answers()
        paper, default = (seconds(lambda: ask(method)) for method in ("paper", "default"))  # noqa: B023
        print(f"Everyone, {where}: {default:.2f} s, {default / paper:.2f} of the paper's time")

    collection = overheard.open(folder)
    names = collection.artists().filter(pl.col("posts") > 0)["artist"].head(200)
    for name, answer in ("similar", collection.similar), ("tags", collection.tags):
        first = seconds(lambda: answer(names[0]))  # noqa: B023
        each = seconds(lambda: [answer(artist) for artist in names]) / len(names)  # noqa: B023
        print(f"One artist's {name}: {first:.2f} s for the first, then {each * 1000:.2f} ms")


def shortlists(arguments: argparse.Namespace, scratch: Path) -> None:
    """What shortlists save and lose, whether or not the collection is large enough to get them."""
    collection = overheard.open(arguments.collection or scratch / "made-up")
    if not collection.exists():
        with corpus.generated(arguments) as (data, _):
            collection.ingest(data.posts)
    tens = []
    with collection.view() as snapshot:
        rows, every = np.flatnonzero(anchors(snapshot)), fusion.Fusion(snapshot)
        print(f"{len(rows):,} anchors with {every.vectors[rows].nnz // len(rows):,} terms each")
        for name, fusion.MANY in ("All pairs in full", len(rows) + 1), ("Shortlists", 0):
            start = time.process_time()
            graph = every.link()
            print(f"{name}: {time.process_time() - start:.1f} s of CPU time")
            top = Diffusion(graph, every.styles(), trust(every.posts), rows).nearest(rows, 10)
            tens.append(top.rows * len(snapshot.artists) + top.columns)
    print(f"Of the top tens, {np.isin(*tens).mean():.1%} are kept")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    runs = {each.__name__: each for each in (accuracy, little, fans, drift, speed, shortlists)}
    parser.add_argument("what", choices=runs)
    parser.add_argument("--neural", action="store_true", help="also score --method neural")
    parser.add_argument("--collection", type=Path, help="keep the collection here")
    corpus.add_arguments(parser)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        runs[arguments.what](arguments, Path(scratch))


if __name__ == "__main__":
    main()
