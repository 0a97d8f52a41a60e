"""Draw questions: those whose answers teach most, or a random sample to measure by."""

from collections import deque
from dataclasses import dataclass
from math import inf
from typing import Literal, Self
from zlib import crc32

import numpy as np
import polars as pl
from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from overheard.indexer.reviews import QUESTION
from overheard.storage.interface import PostFilter
from overheard.text.patterns import REPOST

Sample = Literal["doubtful", "random"]

#: A random sample stops standing for a slice that has grown by more than this since.
_MOST_GROWTH = 0.1
_ALIKE, _COMPARED_TEXTS, _COMPARED_LETTERS = 85, 1_000, 200


@dataclass(frozen=True)
class Frame:
    """The sampling frame: what a random sample was drawn from. It is stored with each answer."""

    size: int
    since: float
    until: float
    tests: frozenset[str]  # hashed, since one may name a person

    @classmethod
    def of(cls, where: PostFilter, size: int) -> Self:
        tests = [*where.facets, *([("station", [where.station])] if where.station else [])]
        spelt = (
            repr((field, sorted({each.lower() for each in values}))) for field, values in tests
        )
        return cls(
            size,
            where.since.timestamp() if where.since else -inf,
            where.until.timestamp() if where.until else inf,
            frozenset(f"{crc32(each.encode()):08x}" for each in spelt),
        )

    @classmethod
    def parse(cls, sample: str) -> Self:
        _, size, since, until, *tests = sample.split()
        return cls(int(size), float(since), float(until), frozenset(tests))

    def __str__(self) -> str:
        return " ".join(
            map(str, ["random", self.size, self.since, self.until, *sorted(self.tests)])
        )

    def covers(self, other: "Frame") -> bool:
        """Whether each of the other's questions had the same chance of being drawn from this."""
        is_within = self.since <= other.since and other.until <= self.until
        has_grown = other.size > self.size * (1 + _MOST_GROWTH)
        return is_within and self.tests <= other.tests and not has_grown


def drawn_at_random(answers: pl.DataFrame, frame: Frame) -> pl.DataFrame:
    """The answers that come from random samples of this frame, or of wider ones."""
    samples = answers["sample"].drop_nulls().unique()
    fair = [each for each in samples if each != "doubtful" and Frame.parse(each).covers(frame)]
    return answers.filter(pl.col("sample").is_in(fair))


def random_sample(rows: pl.DataFrame, done: pl.DataFrame, n: int, seed: int) -> pl.DataFrame:
    """The next ``n`` questions that are not ``done``, in the order that this seed gives."""
    shuffled = rows[np.random.default_rng(seed).permutation(rows.height)]
    return shuffled.join(done, QUESTION, "anti", nulls_equal=True, maintain_order="left").head(n)


def doubtful_sample(rows: pl.DataFrame, done: pl.DataFrame, n: int, seed: int) -> pl.DataFrame:
    """Each guess in turn, the doubtful ones likeliest, and no text that is much like another.

    The least sure alone would teach less: they cannot show whether a sure guess is right.
    """
    doubt = (1 - pl.col("score")).fill_null(0).clip(0.001)
    wait = pl.Series(np.random.default_rng(seed).exponential(size=rows.height)) / doubt**2
    rows = rows.with_columns(wait=wait)
    answered = rows.join(done, QUESTION, "semi", nulls_equal=True, maintain_order="left")
    rows = rows.join(done, QUESTION, "anti", nulls_equal=True, maintain_order="left")
    rows = rows.sort(pl.col("wait").rank("ordinal").over("guess"), "wait").drop("wait")

    seen, chosen = deque(_wording(answered["text"]), _COMPARED_TEXTS), list[int]()
    wordings = _wording(rows["text"].head(20 * n + _COMPARED_TEXTS))
    for row in wordings.arg_unique():
        if len(chosen) == n:
            break
        if not extractOne(wordings[row], seen, scorer=ratio, score_cutoff=_ALIKE):
            seen.append(wordings[row])
            chosen.append(row)
    return rows[chosen]


def _wording(texts: pl.Series) -> pl.Series:
    """What the copies of a post share."""
    plain = texts.str.replace(REPOST, "").str.to_lowercase()
    plain = plain.str.replace_all(r"(?:http\S*|@\w+|[\s\d\p{P}])+", " ")
    return plain.str.strip_chars().str.head(_COMPARED_LETTERS)
