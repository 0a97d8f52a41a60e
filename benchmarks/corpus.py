"""Made-up collections of any size, from a seed and a file of real text.

python -m benchmarks.corpus FOLDER [--artists 3000] [--posts 300000] [--seed 1] [--text FILE]
"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from overheard.indexer.term_sets import dictionary
from overheard.sources import ReadOptions, read_posts

TEXT = Path(__file__).resolve().parents[2] / "shared/data/reddit-unlabelled/posts.jsonl.gz"
TWEET_LENGTH = 140
_SYLLABLES = np.array([onset + vowel for onset in "bdfgklmnprstvz" for vowel in "aeiou"])
_YEAR_2024 = (1_704_067_200, 1_735_689_600)


@dataclass(frozen=True)
class Corpus:
    posts: Path  # JSON Lines: id, artist, text, created_at
    tags: Path  # CSV: artist, tag, count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The options that size a corpus. The defaults are the scale of Schedl 2010."""
    parser.add_argument("--artists", type=int, default=3_000)
    parser.add_argument("--posts", type=int, default=300_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--text", type=Path, default=TEXT, help="any file of posts")


@contextmanager
def generated(arguments: argparse.Namespace) -> Iterator[tuple[Corpus, Path]]:
    """The corpus that the options describe, and a scratch folder; both are deleted afterwards."""
    with tempfile.TemporaryDirectory() as scratch:
        sizes = (arguments.artists, arguments.posts, arguments.seed, arguments.text)
        yield generate(Path(scratch), *sizes), Path(scratch)


def generate(
    folder: Path,
    artists: int = 3_000,
    posts: int = 300_000,
    seed: int = 1,
    text: Path = TEXT,
    skewed: bool = False,
    phrases: int = 12_000,
) -> Corpus:
    """Write posts that each name their artist and then run on with real text, and tags.

    With ``skewed``, one artist has a fifth of the posts and the others' shares fall with rank.
    """
    random = np.random.default_rng(seed)
    lines = pl.concat(batch.rows["text"] for batch in read_posts(text, ReadOptions()))
    lines = lines.str.replace_all(r"\s+", " ")
    names = _names(random, artists + artists // 3)
    if skewed:
        shares = 1 / np.sqrt(np.arange(artists) + 10)
        shares[0] = shares[1:].sum() / 4
        owners = random.choice(artists, posts, p=shares / shares.sum())
    else:
        owners = random.permutation(np.arange(posts) % artists)

    folder.mkdir(parents=True, exist_ok=True)
    corpus = Corpus(folder / "posts.jsonl", folder / "tags.csv")
    with corpus.posts.open("wb") as out:
        for start in range(0, posts, 100_000):
            _posts(random, lines, names, owners[start : start + 100_000], start).write_ndjson(out)
    _tags(random, lines, names, phrases).write_csv(corpus.tags)
    return corpus


def _names(random: np.random.Generator, count: int) -> pl.Series:
    syllables = _SYLLABLES[random.integers(len(_SYLLABLES), size=(count * 2, 6))]
    names = ("".join(row[:3]).title() + " " + "".join(row[3:]).title() for row in syllables)
    return pl.Series("artist", list(dict.fromkeys(names))[:count])


def _posts(
    random: np.random.Generator, lines: pl.Series, names: pl.Series, owners: np.ndarray, start: int
) -> pl.DataFrame:
    size = len(owners)
    # Each artist draws on its own stretch of the text, and one post in five names a neighbour.
    home = owners * 7_919 + random.integers(len(lines) // 20 + 1, size=size)
    pieces = [
        names.gather(owners),
        names.gather((owners + random.integers(1, 9, size=size)) % len(names)).scatter(
            np.flatnonzero(random.random(size) > 0.2), None
        ),
        lines.gather(home % len(lines)),
        *(lines.gather(random.integers(len(lines), size=size)) for _ in range(2)),
    ]
    text = pl.concat_str(pieces, separator=" ", ignore_nulls=True)
    return pl.select(
        id=pl.int_range(start, start + size).cast(pl.String) + f"-{random.integers(1000)}",
        artist=names.gather(owners),
        text=text.str.slice(0, TWEET_LENGTH + 1).str.replace(r" \S*$", ""),
        created_at=pl.from_epoch(pl.Series(random.integers(*_YEAR_2024, size=size))).dt.to_string(
            "%Y-%m-%dT%H:%M:%SZ"
        ),
    )


def _tags(
    random: np.random.Generator, lines: pl.Series, names: pl.Series, phrases: int
) -> pl.DataFrame:
    """Every phrase is some artist's tag, the dictionary's most often; a quarter have no posts."""
    runs = pl.concat(
        lines.str.to_lowercase().str.extract_all(pattern).explode().drop_nulls()
        for pattern in (r"\b[a-z]{4,}\b", r"\b[a-z]{3,} [a-z]{3,}\b")
    )
    common = runs.alias("tag").value_counts().sort("count", "tag", descending=[True, False])["tag"]
    vocabulary = pl.Series(list(dict.fromkeys([*dictionary(), *common[200:]]))[:phrases])
    popular = np.minimum(random.zipf(1.2, size=len(names) * 10), len(vocabulary)) - 1
    chosen = np.concatenate([np.arange(len(vocabulary)), popular])
    return pl.DataFrame(
        {
            "artist": names.gather(random.integers(len(names), size=len(chosen))),
            "tag": vocabulary.gather(chosen),
            "count": random.integers(1, 101, size=len(chosen)),
        }
    ).unique(["artist", "tag"], keep="first", maintain_order=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    add_arguments(parser)
    given = parser.parse_args()
    print(generate(given.folder, given.artists, given.posts, given.seed, given.text))
