"""Refit the reader's last layer to the answers given in one collection.

It is a logistic regression on the reader's log probabilities and the post's words, which starts as
the reader's own answer. Cross-validation decides how far to move from there, if at all.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.ner.reader import likeliest, unpack, verdicts
from overheard.records import IDENTITY, OPINIONS

Floats = NDArray[np.float64]

_FOLDS = 5
_STEM_LETTERS = 4
_TRUSTS = (0.25, 0.5, 0.75, 1.0)
_STANDARD_ERRORS = 1.64  # one-sided, 95%
#: Fewer answers than this say too little to check a refit by.
FEWEST_ANSWERS = 50
#: Answers that agree with the reader less often than this were picked for being its mistakes.
_LEAST_AGREEMENT = 0.2


@dataclass(frozen=True)
class Refit:
    """A post that was learnt from is judged by weights that were fitted without it."""

    words: pl.Series
    weights: Floats  # by fold (the last saw every answer), feature and class
    folds: pl.DataFrame  # ``source``, ``id`` and ``fold`` of the posts that were learnt from

    def applied(self, posts: pl.DataFrame, shares: pl.DataFrame) -> pl.DataFrame:
        """The reader's ``shares`` of each class for these posts, refitted. Nulls stay."""
        inputs = _inputs(shares.fill_null(1).to_numpy(), _words(posts["text"]), self.words)
        fold = posts.join(self.folds, IDENTITY, "left", maintain_order="left")["fold"]
        logits = inputs @ self.weights[_FOLDS]
        for each in fold.drop_nulls().unique():
            rows = (fold == each).arg_true().to_numpy()
            logits[rows] = inputs[rows] @ self.weights[each]
        odds = np.where(np.isnan(shares.to_numpy()), np.nan, np.exp(logits))
        refitted = odds / odds.sum(1, keepdims=True)
        return pl.DataFrame(refitted, shares.columns, orient="row").fill_nan(None)


def refitted_verdicts(
    refit: Refit | None,
    posts: pl.DataFrame,
    shares: pl.DataFrame,
    prior: Sequence[float] = (1, 1, 1),
) -> pl.DataFrame:
    """The ``verdicts`` on the reader's opinions of these posts, with any refit."""
    return verdicts(refit.applied(posts, shares.select(OPINIONS)) if refit else shares, prior)


def refit(examples: pl.DataFrame, shares: pl.DataFrame, balance: bool) -> Refit | None:
    """What the examples teach, unless it does no better than the reader on those held out.

    Args:
        examples: Posts with ``text`` and ``reading``, an ``answer`` that is a column of ``shares``,
            and whether that ``is_correction``.
        shares: The reader's probability of each class, for each example.
        balance: Weigh the classes alike, however common each is.
    """
    from overheard.ner.opinion.regression import balanced, fit

    is_read = shares.to_series().is_not_null()
    examples, read = examples.filter(is_read), shares.filter(is_read).to_numpy()
    labels = np.equal.outer(examples["answer"].to_list(), shares.columns).astype(float)
    agrees = pl.lit(pl.Series(labels.argmax(1) == read.argmax(1)))
    is_fair = examples.select(agrees.mean().over("is_correction") >= _LEAST_AGREEMENT)
    checks = np.flatnonzero(is_fair.to_numpy())
    if len(checks) < FEWEST_ANSWERS:
        return None
    labels = balanced(labels) if balance else labels

    found = _words(_without_names(examples))
    words = found["word"].unique().sort()
    inputs = _inputs(read, found, words)
    start = np.eye(inputs.shape[1], shares.width)
    fold = np.array([crc32(each.encode()) % _FOLDS for each in examples["id"]])
    weights = np.array(
        [fit(inputs[fold != out], labels[fold != out], start) for out in range(_FOLDS + 1)]
    )
    held_out = np.array([inputs @ each for each in weights])[fold, np.arange(len(fold))]
    if not (trust := _trust(np.log(read)[checks], held_out[checks], labels[checks])):
        return None
    folds = examples.select(*IDENTITY, fold=pl.Series(fold)).unique()
    return Refit(words, start + trust * (weights - start), folds)


def _trust(before: Floats, after: Floats, labels: Floats) -> float:
    """How far to move from the reader's logits towards the refitted ones: from 0 to 1."""
    from overheard.ner.opinion.regression import log_softmax

    def losses(logits: Floats) -> Floats:
        return np.asarray(-(labels * log_softmax(logits)).sum(1))

    def hits(logits: Floats) -> float:
        return float(labels[np.arange(len(labels)), logits.argmax(1)].sum())

    trust = min(_TRUSTS, key=lambda each: losses(before + each * (after - before)).sum())
    moved = before + trust * (after - before)
    # Answers given at random would teach it to ignore the post, so it must beat that too.
    ignoring = np.log(labels.sum(0, keepdims=True) + 1e-9)
    for rival in (before, ignoring):
        gains = losses(rival) - losses(moved)
        if gains.mean() <= _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)):
            return 0
    return trust if hits(moved) > hits(before) else 0


def _without_names(posts: pl.DataFrame) -> pl.Series:
    """A name must teach nothing, or one artist's critics would darken every post about them."""
    texts = posts["text"].to_list()
    for post, start, end in likeliest(unpack(posts["reading"]).spans)[
        "post", "start", "end"
    ].rows():
        texts[post] = texts[post][:start] + " " * (end - start) + texts[post][end:]
    return pl.Series(texts, dtype=pl.String)


def _words(texts: pl.Series) -> pl.DataFrame:
    """Each ``post``'s distinct words, signs and stems, with a ``value`` that gives it length 1."""
    plain = texts.str.to_lowercase().str.replace_all(r"http\S*|@\w+", " ")
    words = plain.str.extract_all(r"\w+|[^\w\s]").to_frame("word").with_row_index("post")
    words = words.explode("word").drop_nulls()
    stems = words.with_columns(pl.col("word").str.head(_STEM_LETTERS) + "-")
    return pl.concat([words, stems]).unique().with_columns(value=pl.len().over("post") ** -0.5)


def _inputs(shares: Floats, found: pl.DataFrame, words: pl.Series) -> Any:
    """For each post: its centred log shares, a constant, and a column for each of ``words``."""
    from scipy import sparse

    logs = np.log(shares)
    known = found.join(words.to_frame().with_row_index("column"), "word").sort("post", "column")
    value, *place = (known[name].to_numpy() for name in ("value", "post", "column"))
    parts = [
        sparse.csr_array(np.c_[logs - logs.mean(1, keepdims=True), np.ones(len(logs))]),
        sparse.csr_array((value, tuple(place)), shape=(len(logs), len(words))),
    ]
    return sparse.hstack(parts, format="csr")
