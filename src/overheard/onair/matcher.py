"""The default matcher: a small fitted model weighs each post against the plays around it."""

from dataclasses import dataclass, field

import polars as pl
from scipy.special import expit

from overheard.catalogue.catalogue import Catalogue
from overheard.ner.finding.spans import likeliest, read_spans, with_spans
from overheard.onair.candidates import SURE, candidates, pair_features
from overheard.onair.hit_features import hit_features
from overheard.onair.hits import find_hits
from overheard.onair.model import LinkModel, shipped_model
from overheard.onair.pairs import VERDICT, nearby
from overheard.onair.phrasing import frame_ngrams, post_ngrams
from overheard.onair.tracks import CueKind, Tracks
from overheard.onair.words import read_words, with_words

#: Minutes before a play in which a post can greet its announcement.
LEAD = 5.0
STANCES = ("points", "reacts", "asks", "announces", "names_another", "looks_back")
#: A hit with higher log-odds than this is given as a reason.
_TELLING = -1.5
#: The least score of a mention that is read as some other name.
_CLEAR = 0.75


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
        """Each post and play whose probability of a link reaches the threshold."""
        model, near = self.model, nearby(posts, plays, LEAD, self.window)
        if near.is_empty():
            return VERDICT.to_frame()
        words = read_words(posts["text"])
        hits = find_hits(words, near, self.tracks.of(plays))
        posts = tagged(posts, hits)
        hits = hits.with_columns(frame=model.phrasing("frame", frame_ngrams(words, hits)))
        hits = hits.with_columns(odds=model.network("cue", hit_features(hits, words, posts)))
        ngrams = post_ngrams(words, masked_names(hits, words, posts))
        stances = pl.DataFrame({name: model.phrasing(name, ngrams) for name in STANCES})
        pairs, hits = candidates(near, hits, stances)
        odds = model.network("link", pair_features(pairs, hits, words, tagged(posts, pairs)))
        links = pairs.with_columns(score=expit(odds)).filter(pl.col("score") >= self.threshold)
        return _explained(links, hits, posts["text"]).select(VERDICT.names()).cast(VERDICT)


def tagged(posts: pl.DataFrame, wanted: pl.DataFrame) -> pl.DataFrame:
    """Tagging is costly, so it is done only for a ``wanted`` post that has no ``spans``."""
    is_wanted = pl.int_range(posts.height, eager=True).is_in(wanted["post"].implode())
    return with_spans(posts, is_wanted & posts["spans"].is_null())


def masked_names(hits: pl.DataFrame, words: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """The likely names of what is on air, and the tagger's other names in the same posts."""
    is_work = pl.col("is_work")
    own = hits.filter(pl.col("odds") > _TELLING).with_columns(
        mask=pl.when(pl.col("role") == "rival")
        .then(pl.lit("OTHER_WORK"))
        .when(is_work)
        .then(pl.lit("WORK"))
        .otherwise(pl.lit("WHO"))
    )
    mentions = likeliest(read_spans(posts["spans"].fill_null("[0]")).spans).join(
        own, "post", "semi"
    )
    mentions = mentions.filter(pl.col("score") > _CLEAR)
    others = with_words(mentions, words).select(
        "post",
        "first",
        "last",
        mask=pl.when(is_work).then(pl.lit("OTHER_WORK")).otherwise(pl.lit("OTHER")),
    )
    return pl.concat([own.select(others.columns), others])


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
        .filter(role != "rival")
        .sort(-odds.clip(upper_bound=SURE).round(3), "first")
        .unique(["post", "play", "role"], keep="first", maintain_order=True)
        .with_columns(reason=pl.format('"{}" {}', pl.col("typed").str.to_lowercase(), what))
        .group_by("post", "play")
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
    why = pl.coalesce(
        "telling", pl.when("is_pointed").then(pl.lit("points at what is on air")), "faint"
    )
    return links.join(reasons, on=["post", "play"], how="left", maintain_order="left").with_columns(
        because=pl.format("{}; {}", why, when)
    )
