"""The default matcher. A post is linked to a play that it names, or to the one it reacts to."""

from dataclasses import dataclass, field

import polars as pl

from overheard.catalogue.catalogue import Catalogue
from overheard.ner.reader import Readings, unpack, with_texts
from overheard.onair.candidates import (
    JUST_ENDED,
    SURE,
    candidates,
    other_names,
    pair_features,
    with_distances,
)
from overheard.onair.channels import USUAL_PRIOR, reaction_evidence
from overheard.onair.hit_features import hit_features
from overheard.onair.hits import find_hits
from overheard.onair.model import LinkModel, shipped_model, sigmoid
from overheard.onair.pairs import VERDICT, nearby
from overheard.onair.tracks import CueKind, Tracks
from overheard.onair.words import read_words

#: Minutes before a play in which a post can greet its announcement.
LEAD = 5.0
#: A hit with higher log-odds than this is given as a reason.
_TELLING = -1.5
#: How much of the channel's prior counts for a post that names a play.
_PRIOR_OF_NAMED = 0.3
#: What is taken off the log-odds of a reaction that names something else. An unknown name is
#: often a player's or a friend's, and so costs less than a known artist's.
_KNOWN_NAME, _UNKNOWN_NAME = 6.0, 1.0
#: What is taken off for each minute after the play's end.
_MINUTE_LATE = 0.3

_PAIR = ["post", "play"]


@dataclass
class DefaultMatcher:
    """``window`` is the minutes after a play's end in which a post can be about it."""

    catalogue: Catalogue
    window: float = 45.0
    threshold: float = 0.5
    model: LinkModel = field(default_factory=shipped_model)

    def __post_init__(self) -> None:
        self.tracks = Tracks(self.catalogue)

    def match(self, posts: pl.DataFrame, plays: pl.DataFrame) -> pl.DataFrame:
        """Each post and play whose probability of a link reaches the threshold.

        Posts also need their ``reading``, and the ``prior`` that ``channels.with_priors`` adds.
        """
        near = nearby(posts, plays, LEAD, self.window)
        if near.is_empty():
            return VERDICT.to_frame()
        near = with_distances(near, posts["text"]).hstack(posts["prior", "rests_on"][near["post"]])
        words, readings = read_words(posts["text"]), unpack(posts["reading"])
        hits = find_hits(words, near, self.tracks.of(plays))
        hits = hits.with_columns(odds=self.model.odds("cue", hit_features(hits, words, readings)))
        pairs, said = candidates(near, hits)
        odds = pl.lit(self.model.odds("link", pair_features(pairs, said, words, readings)))
        is_likely = sigmoid(pl.col("odds")) >= self.threshold
        named = pairs.select(
            *_PAIR, odds=odds + _PRIOR_OF_NAMED * (pl.col("prior") - USUAL_PRIOR).clip(-SURE, SURE)
        ).filter(is_likely)
        unnamed = near.join(named, on="post", how="anti")
        reacting = self._reactions(unnamed, hits, readings, posts["text"]).filter(is_likely)
        both = [named.with_columns(is_named=True), reacting.with_columns(is_named=False)]
        links = near.join(pl.concat(both), on=_PAIR).sort(_PAIR)
        links = _explained(links.with_columns(score=sigmoid(pl.col("odds"))), said, posts["text"])
        return links.select(VERDICT.names()).cast(VERDICT)

    def _reactions(
        self, near: pl.DataFrame, hits: pl.DataFrame, readings: Readings, texts: pl.Series
    ) -> pl.DataFrame:
        """The ``odds`` that each post reacts to its nearest play, if only one station is on air."""
        on_air = (
            near.filter(pl.col("distance") <= JUST_ENDED)
            .filter(pl.col("station").drop_nulls().n_unique().over("post") <= 1)
            .sort("distance", "since_start", "play")
            .unique("post", keep="first")
        )
        own = hits.join(on_air, on=_PAIR, how="semi")
        others = with_texts(other_names(own, readings.spans).join(on_air, "post", "semi"), texts)
        meant = self.catalogue.names.find(others["text"].to_list(), misspelt=False)
        is_known = pl.Series(map(bool, meant), dtype=pl.Boolean)
        costs = pl.concat(
            [
                others.select(
                    "post",
                    cost=pl.col("score")
                    * pl.when(is_known).then(_KNOWN_NAME).otherwise(_UNKNOWN_NAME),
                ),
                hits.join(
                    own.filter(pl.col("role") != "other_work"), ["first", "last"], "anti"
                ).select("post", cost=_KNOWN_NAME * sigmoid(pl.col("odds"))),
            ]
        )
        evidence = reaction_evidence(readings.posts, texts)
        return (
            on_air.with_columns(evidence.gather(on_air["post"]))
            .join(costs.group_by("post").max(), on="post", how="left")
            .select(
                *_PAIR,
                odds=pl.col("evidence")
                + pl.col("prior")
                - pl.col("cost").fill_null(0)
                - _MINUTE_LATE * pl.col("since_end").clip(0),
            )
        )


def _explained(links: pl.DataFrame, hits: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Add ``because``: the best phrase for each role, and then the time."""
    role, odds = pl.col("role"), pl.col("odds")
    start, end = hits["start"], hits["end"]
    what = (
        pl.when(pl.col("kind") == CueKind.DESCRIBED.value)
        .then(pl.lit("describes the work"))
        .when(role == "work")
        .then(pl.lit("is the work"))
        .otherwise(pl.format("is the {}, {}", role, "name"))
    )
    reasons = (
        hits.with_columns(typed=texts.gather(hits["post"]).str.slice(start, end - start))
        .filter(role != "other_work")
        .sort(-odds.clip(upper_bound=SURE).round(3), "first")
        .unique(["post", "play", "role"], keep="first", maintain_order=True)
        .with_columns(reason=pl.format('"{}" {}', pl.col("typed").str.to_lowercase(), what))
        .group_by(_PAIR)
        .agg(
            telling=pl.col("reason").filter(odds > _TELLING).str.join("; ").replace("", None),
            faint=pl.col("reason").first(),
        )
    )
    since_start, since_end = (
        pl.col(name).abs().round().cast(pl.Int64) for name in ("since_start", "since_end")
    )
    when = (
        pl.when(pl.col("since_start") < 0)
        .then(pl.format("{} min before the start", since_start))
        .when(pl.col("since_end") > 0)
        .then(pl.format("{} min after the end", since_end))
        .otherwise(pl.format("{} min in", since_start))
    )
    reaction = (
        pl.when(pl.col("is_applause") & (pl.col("since_end") > 0))
        .then(pl.lit("applause"))
        .when(pl.col("rests_on") == "correction")
        .then(pl.lit("has the words of a post linked by hand"))
        .when(pl.col("rests_on") == "burst")
        .then(pl.lit("in a burst of reactions"))
        .otherwise(pl.lit("reacts to what is on air"))
    )
    return links.join(reasons, on=_PAIR, how="left", maintain_order="left").with_columns(
        because=pl.format(
            "{}; {}", pl.coalesce("telling", pl.when("is_named").then("faint"), reaction), when
        )
    )
