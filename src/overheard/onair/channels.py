"""How likely a channel's posts are to be reactions to the music, before any one is read.

A channel is a ``source`` and a ``station``. "Wow" is a reaction in a concert's chat, and none in a
stream of tweets. So each channel's share of reactions is estimated from its own posts, by EM
(Saerens, Latinne and Decaestecker 2002). As log-odds it is the *prior*, to which each post's own
*evidence* is added.
"""

from math import log

import polars as pl

from overheard.ner.reader import KIND_SHARES
from overheard.onair.model import logit, sigmoid

#: A channel of few posts is drawn towards this share, as if by so many more posts.
_USUAL_SHARE, _USUAL_POSTS = 0.25, 8
USUAL_PRIOR = log(_USUAL_SHARE / (1 - _USUAL_SHARE))
#: The reader's kinds overlap, so EM overshoots in a lively chat. No prior is taken above this.
_HIGHEST_PRIOR = 0.5
_ROUNDS = 40
#: However a post is worded, it is not linked by its evidence alone where under 5% are reactions.
_MOST_EVIDENCE = 3.0
#: A minute is a burst if this many people react in it. Its own share is then drawn towards the
#: channel's as if by so many more posts.
_BURST_PEOPLE, _BURST_POSTS = 3, 6
#: The prior of a post with the same words as one that a user linked, or minus it, if rejected.
_CORRECTED = 5.0
#: Priors are rounded to this step, so that a new post seldom changes other posts' links.
_STEP = 0.5

CHANNEL = ["source", "channel"]


def reaction_evidence(readings: pl.DataFrame, texts: pl.Series) -> pl.Series:
    """The log of how much likelier each post is among reactions than among other posts.

    A question such as "who sings this?" counts as one. Reactions also tend to be on music, to be
    short, to say "this", and to be addressed to nobody.
    """
    text, music = pl.lit(texts), pl.col("music")
    says_this = text.str.contains(r"(?i)\bthis\b")
    reacts = pl.col("reaction") + pl.col("question") * music * says_this
    evidence = (
        0.9 * (logit(reacts) - logit(pl.lit(KIND_SHARES["reaction"])))
        + 0.5 * music
        - 0.5 * text.str.count_matches(r"\S+").clip(1).log()
        + 1.0 * says_this
        - 2.0 * text.str.contains(r"@\w")
    )
    return readings.select(evidence=evidence.clip(upper_bound=_MOST_EVIDENCE)).to_series()


def prior_table(posts: pl.DataFrame, corrected: pl.DataFrame) -> pl.DataFrame:
    """A row for each channel and hour (``since`` to ``until``) that has posts, with its ``prior``.

    More rows give the prior of a ``minute`` that is a burst, and of ``words`` that a user has
    corrected on that day. ``posts`` have a ``source``, ``station``, ``created_at``, ``person``,
    ``evidence`` and ``has_name``. The ``corrected`` ones have the first three, ``text`` and
    ``is_linked``.
    """
    posts = _keyed(posts.drop_nulls("created_at"))
    posts = posts.join(_channel_priors(posts), on=CHANNEL, nulls_equal=True)
    hours = posts.select(*CHANNEL, "since", "prior").unique()

    chance = sigmoid(pl.col("evidence") + pl.col("prior"))
    # Sums of whole numbers are the same in any order.
    reactions = (chance * 1000).round().cast(pl.Int64).sum() / 1000
    share = (reactions + _BURST_POSTS * sigmoid(pl.col("prior").first())) / (
        pl.len() + _BURST_POSTS
    )
    bursts = (
        posts.group_by(*CHANNEL, "since", "minute")
        .agg(
            usual=pl.col("prior").first(),
            prior=_rounded(logit(share)),
            people=pl.col("person").filter(chance > 0.5).n_unique(),
        )
        .filter(pl.col("people") >= _BURST_PEOPLE, pl.col("prior") > pl.col("usual"))
        .drop("people", "usual")
    )

    day = pl.col("since").dt.date().alias("day")
    words = (
        _keyed(corrected)
        .group_by(*CHANNEL, day, words=_words())
        .agg(prior=_CORRECTED * (2 * pl.col("is_linked").mean() - 1))
        .filter(pl.col("prior").abs() == _CORRECTED)
        .join(hours.select(*CHANNEL, "since", day), on=[*CHANNEL, "day"], nulls_equal=True)
        .drop("day")
    )
    rows = pl.concat([hours, bursts, words], how="diagonal")
    return rows.with_columns(until=pl.col("since").dt.offset_by("1h"))


def with_priors(posts: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """Add each post's ``prior``, and whether it ``rests_on`` a ``burst`` or a ``correction``."""
    minute, words = pl.col("minute"), pl.col("words")
    keyed = _keyed(posts).select(*CHANNEL, "since", "minute", words=_words())
    for name, rows, key in (
        ("correction", table.filter(words.is_not_null()), ["words"]),
        ("burst", table.filter(minute.is_not_null()), ["minute"]),
        ("channel", table.filter(minute.is_null(), words.is_null()), []),
    ):
        on = [*CHANNEL, "since", *key]
        rows = rows.select(*on, pl.col("prior").alias(f"of_{name}"))
        keyed = keyed.join(rows, on=on, how="left", nulls_equal=True, maintain_order="left")
    return posts.hstack(
        keyed.select(
            prior=pl.coalesce("of_correction", "of_burst", "of_channel", USUAL_PRIOR),
            rests_on=pl.when(pl.col("of_correction").is_not_null())
            .then(pl.lit("correction"))
            .when(pl.col("of_burst").is_not_null())
            .then(pl.lit("burst")),
        )
    )


def _channel_priors(posts: pl.DataFrame) -> pl.DataFrame:
    """EM: the share is the mean of the posts' chances, which in turn rest on the share.

    Only posts with no name count, since it is those that the prior has to decide.
    """
    counts = (
        posts.group_by(*CHANNEL, pl.col("evidence").round(1))
        .agg(len=(~pl.col("has_name")).sum())
        .sort(*CHANNEL, "evidence")
        .with_columns(prior=USUAL_PRIOR)
    )
    reactions = (pl.col("len") * sigmoid(pl.col("evidence") + pl.col("prior"))).sum()
    share = (reactions + _USUAL_POSTS * _USUAL_SHARE) / (pl.col("len").sum() + _USUAL_POSTS)
    for _ in range(_ROUNDS):
        counts = counts.with_columns(prior=logit(share).over(CHANNEL))
    return counts.group_by(CHANNEL).agg(
        _rounded(pl.col("prior").first().clip(upper_bound=_HIGHEST_PRIOR))
    )


def _keyed(posts: pl.DataFrame) -> pl.DataFrame:
    time = pl.col("created_at").dt
    return posts.with_columns(
        channel=pl.col("station").str.to_lowercase(),
        since=time.truncate("1h"),
        minute=time.truncate("1m"),
    )


def _words() -> pl.Expr:
    return pl.col("text").str.to_lowercase().str.replace_all(r"[\s.,!?]+", "").hash()


def _rounded(prior: pl.Expr) -> pl.Expr:
    return (prior / _STEP).round() * _STEP + 0.0  # adding 0 turns -0.0 into 0.0, which hashes apart
