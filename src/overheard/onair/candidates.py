"""Candidate pairs of a post and a play, and their features for the ``link`` network."""

import polars as pl

from overheard.ner.finding.spans import likeliest, read_spans
from overheard.onair.tracks import CueKind

#: Log-odds are clipped to this either way, and the lower end stands for no evidence.
SURE = 6.0
#: Minutes after a play in which "this" or "that" can still mean it.
_JUST_ENDED = 4.0
#: A post whose phrasing has lower log-odds than this is not tried as a pointer.
_MAY_POINT = -4.5

_MUSIC, _OPINION = "(SONG|PART|ACT)", "(FEEL|FELT|JUDGED|VERDICT|TEARS|BEST)"
#: Patterns in the classes of a post's words. Each is a feature, and none decides by itself.
_PATTERNS = {
    "this": r" (this|these) ",
    "music": f" {_MUSIC} ",
    "listening": r" (HEAR|MOVE|playing|radio) ",
    "opinion": f" {_OPINION} ",
    "other_topic": r" (STATION|GIG) ",
    "this_music": rf" (this|these|whose)( {_OPINION}| STYLE| last)* {_MUSIC} ",
    "this_near_music": rf" (this|these)( \w+){{1,3}} {_MUSIC} ",
    "that_music": rf" (that|those|what a|such a)( \w+){{0,2}} {_MUSIC} ",
    "the_part": r" the( \w+){0,2} (PART|ACT) ",
    "right_now": r" (right now|just now|on now|on air|you just|just played|now playing) ",
    "what_is_on": rf" (what|who|whatever|whoever|which)( \w+){{0,3}} (playing|MOVE|HEAR|{_MUSIC}) ",
    "what_is_this": r" (what|who|whatever|whoever)( \w+)? this (is |one )?[|?^]",
    "for_this": r" (to|for|over) this( one)? [|?^]| this one [|?^]",
    "moved_by_this": r" (MOVE|HEAR|TEARS|turn|volume)( \w+){0,5} (this|along) ",
    "bare_opinion": r"\^( \w+)? (FEEL this|this VERDICT|this is( \w+)? JUDGED)( \|)* \^",
}

_PAIR = ["post", "play"]


def candidates(
    near: pl.DataFrame, hits: pl.DataFrame, stances: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The pairs of ``near`` worth weighing, and their hits.

    A phrase that fits several plays goes to the one that the rest of the post speaks of, or else
    to the nearest. A post that names nothing can only point at the nearest, on its one station.
    """
    since_start, since_end, odds = pl.col("since_start"), pl.col("since_end"), pl.col("odds")
    has_just_begun = (since_start < _JUST_ENDED) & (since_start < -3 * since_end)
    distance = (
        pl.when(since_start < 0)
        .then(_JUST_ENDED - 3 * since_start)
        .when((since_end <= 0) & has_just_begun & (pl.col("looks_back") > 0))
        .then(_JUST_ENDED)
        .otherwise(since_end.clip(0))
    )
    near = near.hstack(stances[near["post"]]).with_columns(distance=distance)
    pointed = (
        near.filter(pl.col("distance") <= _JUST_ENDED)
        .sort("distance", "since_start", "play")
        .group_by("post")
        .agg(pl.col("play").first(), stations=pl.col("station").drop_nulls().n_unique())
        .filter(pl.col("stations") <= 1)
        .select(*_PAIR, is_pointed=True)
    )
    is_rival = pl.col("role") == "rival"
    chance = 1 / (1 + (-odds).exp())
    said = hits.filter(~is_rival).join(near.drop("station"), on=_PAIR)
    is_too_new = (pl.col("looks_back") > 0) & (since_end < -1)
    support = chance.sum().over(_PAIR) - chance.sum().over(*_PAIR, "name")
    is_apart = pl.col("first") > pl.col("last").cum_max().shift(fill_value=-1)
    claim = pl.col("distance") / 10 + 3 * is_too_new - odds - 4 * support.clip(upper_bound=1)
    said = (
        said.sort("first", "last", "play")
        .with_columns(claim=claim, phrase=is_apart.cum_sum())
        .filter(pl.col("play") == pl.col("play").get(pl.col("claim").arg_min()).over("phrase"))
        .select(hits.columns)
    )
    pairs = (
        near.join(pointed, on=_PAIR, how="left")
        .join(said.group_by(_PAIR).agg(best=odds.max()), on=_PAIR, how="left")
        .with_columns(pl.col("is_pointed").fill_null(False))
        .filter(
            (pl.col("best") > _MAY_POINT) | pl.col("is_pointed") & (pl.col("points") > _MAY_POINT)
        )
        .sort(_PAIR)
    )
    return pairs, pl.concat([said, hits.filter(is_rival)]).join(pairs, on=_PAIR, how="semi")


def pair_features(
    pairs: pl.DataFrame, hits: pl.DataFrame, words: pl.DataFrame, posts: pl.DataFrame
) -> pl.DataFrame:
    """For each candidate: its hits, the post's phrasing and other names, and the time."""
    role, odds, best = pl.col("role"), pl.col("odds"), pl.col("best").fill_null(-SURE)
    is_described = pl.col("kind") == CueKind.DESCRIBED.value
    evidence = {
        "person": ~pl.col("is_work"),
        "title": (role == "work") & ~is_described,
        "description": (role == "work") & is_described,
        "other_title": (role == "rival") & ~is_described,
        "other_description": (role == "rival") & is_described,
    }
    found = hits.group_by(_PAIR).agg(
        **{name: odds.filter(each).max() for name, each in evidence.items()}
    )
    topic, spans = read_spans(posts["spans"].fill_null("[0]"))
    mentions = likeliest(spans).with_row_index()
    taken = mentions.join(hits.filter(odds > -2, role != "rival"), on="post", suffix="_hit").filter(
        pl.col("start_hit") < pl.col("end"), pl.col("start") < pl.col("end_hit")
    )
    strangers = (
        mentions.join(taken, on="index", how="anti")
        .group_by("post")
        .agg(
            stranger=pl.col("score").filter(is_work=False).max(),
            strange_work=pl.col("score").filter(is_work=True).max(),
        )
    )
    symbols = pl.coalesce("mark", "class", pl.when(~pl.col("is_handle")).then(pl.lit("word")))
    lengths = (
        words.join(pairs, on="post", how="semi", maintain_order="left")
        .group_by("post")
        .agg(length=pl.col("term").count(), classes=symbols.str.join(" "))
        .with_columns(
            pl.col("classes").str.contains(each).alias(name) for name, each in _PATTERNS.items()
        )
    )
    is_best = best.rank("ordinal", descending=True).over("post") == 1
    return (
        pairs.join(found, on=_PAIR, how="left", maintain_order="left")
        .join(strangers, on="post", how="left", maintain_order="left")
        .join(lengths, on="post", how="left", maintain_order="left")
        .select(
            pl.col(*evidence, "best", "points", "reacts").fill_null(-SURE).clip(-SURE, SURE),
            pl.col("asks", "announces", "names_another").clip(-2, SURE),
            pl.col("stranger", "strange_work").fill_null(0),
            pl.col("length").clip(upper_bound=60).log1p(),
            "is_pointed",
            *_PATTERNS,
            topic=topic.gather(pairs["post"]),
            better_play=pl.when(is_best)
            .then(-SURE)
            .otherwise(best.max().over("post"))
            .clip(-SURE, SURE),
            minutes_early=(-pl.col("since_start")).clip(0),
            minutes_late=pl.col("since_end").clip(0, 60).sqrt(),
        )
    )
