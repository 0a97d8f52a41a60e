"""How common a phrase is in text that names no musician by it."""

from functools import cache

import numpy as np
import polars as pl

from overheard.ner.finding.weights import shipped
from overheard.ner.taggers.arrays import Keys, hashed
from overheard.ner.taggers.lexicon import find


def commonness(phrases: pl.Series) -> pl.DataFrame:
    """Three measures for each analysed phrase, as the log to base 2 of one more than a count.

    ``elsewhere`` counts it in off-topic posts, and ``ordinary`` in lower case in any post, outside
    names and titles. ``rarest`` is the least ``ordinary`` of its words.
    """
    words = phrases.str.split(" ").to_frame("word").with_row_index("phrase").explode("word")
    rarest = (
        words.with_columns(phrase_counts(words["word"])["ordinary"])
        .group_by("phrase", maintain_order=True)
        .agg(rarest=pl.col("ordinary").min())
    )
    return phrase_counts(phrases).with_columns(rarest["rarest"])


def phrase_counts(phrases: pl.Series) -> pl.DataFrame:
    """The first two measures of ``commonness``."""
    known, rows = find(_keys(), hashed(phrases.to_list()))
    counts = np.zeros((2, len(phrases)), np.float32)
    counts[:, known] = shipped("background")["counts"][:, rows] / 2
    return pl.DataFrame({"elsewhere": counts[0], "ordinary": counts[1]})


@cache
def _keys() -> Keys:
    return np.cumsum(shipped("background")["gaps"], dtype=np.uint32)
