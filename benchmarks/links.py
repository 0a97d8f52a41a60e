"""Linking posts to plays against tagging the same posts, and naming from a huge catalogue.

python -m benchmarks.links [--posts 300000] [--names 1000000] [--memory]

A station's log of Open Opus works is made up, with one play for every three posts. The posts are
real text, in order of time, and a third of them are made to speak of what is on air.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import overheard
from benchmarks.corpus import TEXT, TWEET_LENGTH
from benchmarks.measure import command, compare, seconds
from overheard.catalogue.catalogue import Catalogue
from overheard.ner.linking import link_mentions
from overheard.ner.taggers import load_tagger
from overheard.sources import ReadOptions, read_posts

DATA = TEXT.parents[1]
_NEW_YEAR = 1_704_067_200
_MEAN_LENGTH = 315  # seconds, so that 100,000 plays fill a year


def station(folder: Path, posts: int, plays: int, lines: pl.Series) -> tuple[Path, Path]:
    """Write the posts and the log."""
    random = np.random.default_rng(1)
    works = pl.read_csv(DATA / "openopus/works.csv", columns=["composer", "title"])
    people = pl.read_csv(DATA / "nyphil/people.csv").filter(pl.col("role") != "composer")["name"]
    # A station owns recordings: the same work tends to come back with the same performer.
    chosen = random.integers(works.height, size=plays)
    lengths = random.integers(60, 2 * _MEAN_LENGTH - 60, size=plays)
    starts = _NEW_YEAR + np.cumsum(lengths) - lengths
    log = works[chosen].with_columns(
        performers=people.gather((chosen * 2 + random.integers(2, size=plays)) % len(people)),
        start=_stamps(starts),
        duration=lengths,
    )
    times = np.sort(random.integers(starts[0], starts[-1], size=posts))
    on_air = log[np.searchsorted(starts, times, side="right") - 1]
    about = pl.select(
        pl.when(pl.Series(random.random(posts) < 2 / 9))
        .then(on_air["composer"].str.extract(r"(\S+)$"))
        .when(pl.Series(random.random(posts) < 1 / 7))
        .then(on_air["title"].str.extract("^([^,]+)"))
    ).to_series()
    pieces = [about, *(lines.gather(random.integers(len(lines), size=posts)) for _ in range(2))]
    text = pl.concat_str(pieces, separator=" ", ignore_nulls=True)
    pl.select(
        id=pl.int_range(posts),
        text=text.str.slice(0, TWEET_LENGTH + 1).str.replace(r" \S*$", ""),
        created_at=_stamps(times),
    ).write_ndjson(folder / "posts.jsonl")
    log.write_csv(folder / "plays.csv")
    return folder / "posts.jsonl", folder / "plays.csv"


def _stamps(times: np.ndarray) -> pl.Series:
    return pl.from_epoch(pl.Series(times)).dt.to_string("%Y-%m-%dT%H:%M:%SZ")


def linking(folder: Path, size: int, lines: pl.Series) -> float:
    """Time links, from a cold cache, against the tagger alone on texts that are in memory."""
    posts, plays = station(folder, size, size // 3, lines)
    collection = overheard.open(folder / f"station-{size}")
    collection.ingest(posts, plays=plays)
    texts, tagger = pl.read_ndjson(posts)["text"].to_list(), load_tagger()
    taken = seconds(collection.links)
    tagging = seconds(lambda: tagger.tag(texts))
    compare(f"links of {size:,} posts and {size // 3:,} plays", taken, tagging, "tagging")
    collection.ingest(pl.read_ndjson(posts).tail(1).with_columns(id=pl.lit("new")))
    print(f"  again after one new post: {seconds(collection.links):.3g} s")
    return taken


def made_up_names(size: int) -> pl.Series:
    """Real given names, with halves of two real surnames."""
    random = np.random.default_rng(1)
    people = pl.read_csv(DATA / "nyphil/people.csv")["name"].str.extract_groups(r"(\w+), (\w+)")
    surnames, given = (part.drop_nulls().unique().sort() for part in people.struct.unnest())

    def draw(words: pl.Series) -> pl.Series:
        return words.gather(random.integers(len(words), size=size))

    return draw(given) + " " + draw(surnames).str.head(4) + draw(surnames).str.tail(4)


def naming(size: int, lines: pl.Series) -> None:
    """Time the naming of 20,000 posts' mentions, with ``size`` made-up names and without."""
    names = made_up_names(size)
    texts = lines.head(20_000).to_list()
    mentions = load_tagger().tag(texts)
    for rows in (None, pl.DataFrame({"contributor": names})):
        built: list[Catalogue] = []
        loading = seconds(lambda: built.append(Catalogue(rows)))  # noqa: B023
        taken = seconds(lambda: link_mentions(texts, mentions, built[0]))  # noqa: B023
        added = 0 if rows is None else size
        print(f"{added:,} names added: indexed in {loading:.3g} s, posts named in {taken:.3g} s")


def memory(folder: Path, size: int, lines: pl.Series) -> None:
    """The peak memory of each command, with a year of plays."""
    posts, plays = station(folder, size, min(size // 3, 100_000), lines)
    where = ("-c", folder / "large")
    command("ingest", posts, "--plays", plays, *where)
    for name in ("links", "entities"):
        cost = command(name, "--format", "csv", *where)
        print(f"{name} of {size:,} posts: {cost.seconds:.3g} s, {cost.megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=300_000)
    parser.add_argument("--names", type=int, default=1_000_000)
    parser.add_argument("--memory", action="store_true", help="measure only the peak memory")
    given = parser.parse_args()
    lines = pl.concat(batch.rows["text"] for batch in read_posts(TEXT, ReadOptions()))
    with tempfile.TemporaryDirectory() as scratch:
        if given.memory:
            memory(Path(scratch), given.posts, lines)
            return
        tenth, whole = (linking(Path(scratch), given.posts // part, lines) for part in (10, 1))
        print(f"ten times the size takes {whole / tenth:.1f} times as long")
    naming(given.names, lines)


if __name__ == "__main__":
    main()
