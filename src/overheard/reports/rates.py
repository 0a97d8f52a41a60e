"""Reactions per play, set against what is usual for the hour, with shares of love and hate."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import gammaincinv

from overheard.artists.shares import wilson

#: A ratio is given only if this many people reacted, or usually would have.
MIN_PEOPLE = 5
# An hour's mean is drawn towards the station's as if by this many plays, since many hours have few.
_PRIOR_PLAYS = 5
_SHARES = {"love": "positive", "hate": "negative"}


def usual_reactions(plays: pl.DataFrame) -> pl.Series:
    """For each play, the mean ``posts`` of the other plays that began in its ``hour`` of the day.

    A day that is not ``covered`` has no posts at all. It says nothing of what is usual, and
    nothing is expected of its plays.
    """
    covered, posts = pl.col("covered"), pl.col("posts") * pl.col("covered")
    overall = posts.sum() / covered.sum()
    others, their_posts = covered.sum().over("hour") - 1, posts.sum().over("hour") - posts
    usual = (their_posts + _PRIOR_PLAYS * overall) / (others + _PRIOR_PLAYS)
    return plays.select(expected=pl.when(covered).then(usual).otherwise(0.0)).to_series()


def rates(plays: pl.DataFrame, reactions: pl.DataFrame) -> pl.DataFrame:
    """A row for each ``key``, those most surely above the usual first.

    ``plays`` have ``reposts`` and ``expected``; ``reactions`` have a ``person`` and an ``opinion``.
    Shares and intervals go by people, so ten posts by one listener count as one listener.
    """
    sums = (
        plays.group_by("key")
        .agg(pl.len().cast(pl.Int64).alias("plays"), pl.col("reposts", "expected").sum())
        .join(_votes(reactions), on="key", how="left")
        .fill_null(0)
    )
    count, posts, people, expected = (
        sums[name].cast(pl.Float64).to_numpy()
        for name in ("plays", "reactions", "people", "expected")
    )
    usual = np.where(expected > 0, expected, np.nan)
    posts_each = np.maximum(posts, 1) / np.maximum(people, 1)
    low, high = (bound * posts_each / usual for bound in _poisson(people))
    is_supported = (people >= MIN_PEOPLE) | ((expected >= MIN_PEOPLE) & (posts <= expected))
    ratios = {"ratio": posts / usual, "ratio_low": low, "ratio_high": high}
    columns = {
        "rank": np.where(is_supported, low, np.minimum(low, 1)),
        "per_play": posts / count,
        "usual": usual / count,
        **{name: np.where(is_supported, values, np.nan) for name, values in ratios.items()},
    }
    for name in _SHARES:
        share = sums[name].to_numpy() / np.where(people > 0, people, np.nan)
        low, high = wilson(share, people)
        columns |= {name: share, f"{name}_low": low, f"{name}_high": high}
    return (
        sums.select("key", "plays", "reactions", "people", "reposts", "^(posi|nega)tive.*$")
        .hstack(pl.DataFrame(columns).fill_nan(None).select(pl.all().round(3)))
        .sort(
            "rank", "people", "reactions", "key", descending=[True] * 3 + [False], nulls_last=True
        )
        .drop("rank")
    )


def _votes(reactions: pl.DataFrame) -> pl.DataFrame:
    """Each person has one vote on a ``key``, which is split among the opinions of their posts."""
    opinions = list(_SHARES.values())
    by_person = reactions.group_by("key", "person").agg(
        reactions=pl.len(), **{each: (pl.col("opinion") == each).sum() for each in opinions}
    )
    counts = {
        "reactions": pl.col("reactions").sum(),
        "people": pl.len(),
        **{each: pl.col(each).sum() for each in opinions},
        **{f"{each}_people": (pl.col(each) > 0).sum() for each in opinions},
    }
    return by_person.group_by("key").agg(
        *(count.cast(pl.Int64).alias(name) for name, count in counts.items()),
        **{name: (pl.col(each) / pl.col("reactions")).sum() for name, each in _SHARES.items()},
    )


def _poisson(counts: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Garwood's exact 95% bounds on the mean behind each count."""
    low = np.where(counts > 0, gammaincinv(np.maximum(counts, 1e-9), 0.025), 0.0)
    return low, gammaincinv(counts + 1, 0.975)
