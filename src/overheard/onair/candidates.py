"""The plays that a post may name, and each pair's features for the ``link`` network."""

import polars as pl

from overheard.ner.reader import Readings, likeliest
from overheard.onair.model import logit, sigmoid
from overheard.onair.tracks import CueKind

#: Log-odds are clipped to this either way, and the lower end stands for no evidence.
SURE = 6.0
#: Minutes after a play in which a post that names nothing can still mean it.
JUST_ENDED = 4.0
#: A hit with lower log-odds than this is no reason to weigh its play.
_FAINTEST = -4.5
#: The reader does not say which play a post means. Applause or a past tense means the last one.
_LOOKS_BACK = (
    r"(?i)\b(?:that (?:\w+ ){0,3}was|was that|(?:that|the) (?:last|previous)|just played"
    r"|das war|c.était|eso fue|isso foi)\b"
)
_APPLAUSE = r"(?i)👏|clap|applau|\bbravo"

_PAIR = ["post", "play"]


def with_distances(near: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Add how far each play is from what its post would mean by "this", roughly in minutes."""
    since_start, since_end = pl.col("since_start"), pl.col("since_end")
    texts = texts.gather(near["post"])
    near = near.with_columns(
        looks_back=texts.str.contains(_LOOKS_BACK), is_applause=texts.str.contains(_APPLAUSE)
    )
    is_new = since_start < pl.min_horizontal(JUST_ENDED, -3 * since_end)
    is_too_new = pl.col("looks_back") & is_new | pl.col("is_applause") & (since_start < 0.75)
    return near.with_columns(
        distance=pl.when(since_start < 0)
        .then(JUST_ENDED - 3 * since_start)
        .when((since_end <= 0) & is_too_new)
        .then(JUST_ENDED)
        .otherwise(since_end.clip(0))
    )


def candidates(near: pl.DataFrame, hits: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The pairs of ``near`` in which the post may name the play, and their hits.

    A phrase that fits several plays goes to the one that the rest of the post speaks of, or else
    to the nearest.
    """
    odds, is_other_work = pl.col("odds"), pl.col("role") == "other_work"
    said = hits.filter(~is_other_work).join(near.drop("station"), on=_PAIR)
    is_too_new = pl.col("looks_back") & (pl.col("since_end") < -1)
    support = sigmoid(odds).sum().over(_PAIR) - sigmoid(odds).sum().over(*_PAIR, "name")
    is_apart = pl.col("first") > pl.col("last").cum_max().shift(fill_value=-1)
    cost = pl.col("distance") / 10 + 3 * is_too_new - odds - 4 * support.clip(upper_bound=1)
    said = (
        said.sort("first", "last", "play")
        .with_columns(cost=cost, phrase=is_apart.cum_sum())
        .filter(pl.col("play") == pl.col("play").get(pl.col("cost").arg_min()).over("phrase"))
        .select(hits.columns)
    )
    best = said.group_by(_PAIR).agg(best=odds.max()).filter(pl.col("best") > _FAINTEST)
    pairs = near.join(best, on=_PAIR).sort(_PAIR)
    return pairs, pl.concat([said, hits.filter(is_other_work)]).join(pairs, on=_PAIR, how="semi")


def other_names(hits: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """The reader's likeliest spans that lie on no hit, and so name something that is not on air."""
    mentions = likeliest(spans).with_row_index()
    likely = hits.filter(pl.col("odds") > -2, pl.col("role") != "other_work")
    on_air = mentions.join(likely, on="post", suffix="_hit").filter(
        pl.col("start_hit") < pl.col("end"), pl.col("start") < pl.col("end_hit")
    )
    return mentions.join(on_air, on="index", how="anti", maintain_order="left").drop("index")


def pair_features(
    pairs: pl.DataFrame, hits: pl.DataFrame, words: pl.DataFrame, readings: Readings
) -> pl.DataFrame:
    """For each candidate: its hits, the kind of post, the post's other names, and the time."""
    role, best, score = pl.col("role"), pl.col("best"), pl.col("score")
    is_described = pl.col("kind") == CueKind.DESCRIBED.value
    evidence = {
        "person": ~pl.col("is_work"),
        "title": (role == "work") & ~is_described,
        "description": (role == "work") & is_described,
        "other_title": (role == "other_work") & ~is_described,
        "other_description": (role == "other_work") & is_described,
    }
    found = hits.group_by(_PAIR).agg(
        **{name: pl.col("odds").filter(each).max() for name, each in evidence.items()}
    )
    others = (
        other_names(hits, readings.spans)
        .group_by("post")
        .agg(
            other_artist=score.filter(is_work=False).max(),
            other_work=score.filter(is_work=True).max(),
        )
    )
    lengths = words.group_by("post").agg(length=pl.col("term").count())
    kinds = ["music", "reaction", "request", "question", "announcement"]
    is_best = best.rank("ordinal", descending=True).over("post") == 1
    return (
        pairs.hstack(readings.posts.select(kinds)[pairs["post"]])
        .join(found, on=_PAIR, how="left", maintain_order="left")
        .join(others, on="post", how="left", maintain_order="left")
        .join(lengths, on="post", how="left", maintain_order="left")
        .select(
            pl.col(*evidence, "best").fill_null(-SURE).clip(-SURE, SURE),
            *map(logit, kinds),
            pl.col("other_artist", "other_work").fill_null(0),
            pl.col("length").clip(upper_bound=60).log1p(),
            better_play=pl.when(is_best)
            .then(-SURE)
            .otherwise(best.max().over("post"))
            .clip(-SURE, SURE),
            minutes_early=(-pl.col("since_start")).clip(0),
            minutes_late=pl.col("since_end").clip(0, 60).sqrt(),
        )
    )
