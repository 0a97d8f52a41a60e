"""How well posts are linked to plays, against links that someone has labelled."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from overheard.catalogue.catalogue import Catalogue
from overheard.errors import InputError, UnavailableError
from overheard.eval import bootstrap
from overheard.eval.report import Figure, Report
from overheard.indexer.annotated import annotated_posts
from overheard.indexer.annotations.catalogues import listed_catalogue
from overheard.indexer.annotations.credited import corrected_plays
from overheard.indexer.annotations.links import (
    METHODS,
    POST_COLUMNS,
    link_posts,
    make_matcher,
    stretches,
)
from overheard.indexer.annotations.priors import priors
from overheard.indexer.snapshot import Snapshot
from overheard.ner.taggers import Tagger, load_tagger
from overheard.onair.channels import with_priors
from overheard.onair.pairs import nearby
from overheard.onair.thesis import ThesisMatcher
from overheard.records import Mention
from overheard.sources import Field, Kind, ReadOptions, Source, read_table
from overheard.sources.labelled import LabelledPost, read_labelled
from overheard.text.tokens import tokenise

if TYPE_CHECKING:
    import matplotlib.figure

_LABELLED_LINKS = Kind(
    "labelled links",
    [
        Field("post_id", "post tweet_id", required=True),
        Field("play_id", "play track_id", required=True),
        Field("kind", "case category type"),
    ],
)
_WINDOWS = (5.0, 10.0, 15.0, 30.0, 60.0, 120.0)
_THRESHOLDS = (0.25, 0.33, 0.5, 0.75, 1.0)
_CAPTIONS = {
    "scores": "Precision, recall and F1 of (post, play) pairs. low and high bound F1's 95% "
    "bootstrap interval over posts.",
    "baseline": "The same for linking every post to whatever was on air.",
    "kinds": "For each kind of case, the share of posts given just the right plays, or none.",
    "table-8": "Porcaro 2018, table 8: token scores of a tagger, alone and joined with the "
    "entities that the thesis's matcher finds.",
    "trade-off": "The thesis's matcher at each window (minutes) and threshold.",
    "mistakes": "Each post that a method linked wrongly or missed.",
}


def evaluate_links(
    snapshot: Snapshot,
    labelled: Source,
    *,
    method: str | None = None,
    window: float | None = None,
    threshold: float | None = None,
    spans: str | Path | None = None,
    model: str | Path | None = None,
) -> Report:
    """Score ``method`` (by default both) on the posts that ``labelled`` lists.

    ``labelled`` has ``post_id``, ``play_id`` (empty for none) and perhaps ``kind``, in a row for
    each play that a post is about. With ``spans``, the same posts with labelled entities, the
    report adds the thesis's table 8 for ``model``.
    """
    catalogue = listed_catalogue(snapshot)
    methods = [method] if method else list(METHODS)
    matchers = {name: make_matcher(name, catalogue, window, threshold) for name in methods}
    truth = _read_truth(labelled)
    posts, plays = _labelled_posts(snapshot, truth, max(*_WINDOWS, window or 0))
    found = {name: _compared(truth, link_posts(posts, plays, m)) for name, m in matchers.items()}

    report = Report("Links between posts and plays", captions=_CAPTIONS)
    report.tables["scores"] = pl.DataFrame(
        [{"method": name, **_scores(compared)} for name, compared in found.items()]
    )
    report.tables["baseline"] = pl.DataFrame([_scores(_compared(truth, _on_air(posts, plays)))])
    if truth["kind"].null_count() < truth.height:
        report.tables["kinds"] = _kinds(found)
    if spans:
        tagger = _tagger(model, report)
        report.tables["table-8"] = _table_8(
            posts, plays, read_labelled(spans).posts, tagger, catalogue
        )
    report.details["trade-off"] = trade_off = _trade_off(truth, posts, plays, catalogue)
    report.details["mistakes"] = pl.concat(
        compared.filter(~pl.col("is_right"))
        .join(posts.select("text", post_id="id"), on="post_id", how="left", maintain_order="left")
        .select(
            pl.lit(name).alias("method"), "post_id", "kind", "wanted", "linked", "because", "text"
        )
        .with_columns(pl.col("wanted", "linked").list.join("; ").replace("", None))
        for name, compared in found.items()
    )
    report.figures.append(Figure("trade-off", _CAPTIONS["trade-off"], partial(_draw, trade_off)))
    return report


def _read_truth(labelled: Source) -> pl.DataFrame:
    table = read_table(labelled, _LABELLED_LINKS, ReadOptions())
    table.reject(pl.col("post_id").is_null(), "has no post_id")
    if table.rows.is_empty():
        raise InputError(f"{table.row_log.origin}: no links. Add rows of post_id and play_id.")
    return table.rows.group_by("post_id", maintain_order=True).agg(
        pl.col("kind").first(), wanted=pl.col("play_id").drop_nulls().unique().sort()
    )


def _labelled_posts(
    snapshot: Snapshot, truth: pl.DataFrame, window: float
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The labelled posts and the plays around them."""
    ids = truth["post_id"]
    is_labelled = pl.col("id").is_in(ids.implode())
    held = [
        batch.select(POST_COLUMNS).filter(is_labelled)
        for batch in annotated_posts(snapshot, POST_COLUMNS)
    ]
    held_ids = pl.concat([ids.clear(), *(batch["id"] for batch in held)])
    if unknown := ids.filter(~ids.is_in(held_ids.implode())).head(1).to_list():
        raise InputError(f"The labelled post {unknown[0]!r} is not in the collection. Ingest it.")
    if twice := held_ids.filter(held_ids.is_duplicated()).head(1).to_list():
        raise InputError(f"Posts of two sources have the id {twice[0]!r}. Evaluate one source.")
    posts = with_priors(pl.concat(held), priors(snapshot))
    found = list(stretches(corrected_plays(snapshot), posts, window))
    if all(plays.is_empty() for _, plays in found):
        raise InputError("No play is near a labelled post in time. Ingest the log with --plays.")
    posts, plays = (pl.concat(frames) for frames in zip(*found, strict=True))
    return posts, plays.unique(["station", "id"], maintain_order=True)


def _on_air(posts: pl.DataFrame, plays: pl.DataFrame) -> pl.DataFrame:
    near = nearby(posts, plays, lead=0, window=0).unique("post", keep="last")
    ids = {"post_id": posts["id"][near["post"]], "play_id": plays["id"][near["play"]]}
    return pl.DataFrame(ids).with_columns(because=pl.lit("on air"))


def _compared(truth: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """A row for each post, with the lists of plays ``wanted`` and ``linked``."""
    links = links.group_by("post_id").agg(
        pl.col("because").str.join(" | "), linked=pl.col("play_id").unique().sort()
    )
    return (
        truth.join(links, on="post_id", how="left", maintain_order="left")
        .with_columns(pl.col("linked").fill_null([]))
        .with_columns(is_right=pl.col("wanted") == pl.col("linked"))
    )


def _counts(compared: pl.DataFrame) -> bootstrap.Floats:
    """True positives, false positives and false negatives, by post."""
    wanted, linked = pl.col("wanted").list, pl.col("linked").list
    both = wanted.set_intersection("linked").list.len()
    counts = compared.select(tp=both, fp=linked.len() - both, fn=wanted.len() - both)
    return counts.cast(pl.Float64).to_numpy()


def _precision_recall_f1(totals: bootstrap.Floats) -> dict[str, float]:
    measures = (bootstrap.precision, bootstrap.recall, bootstrap.f1)
    return {measure.__name__: float(measure(totals)) for measure in measures}


def _scores(compared: pl.DataFrame) -> dict[str, float]:
    counts = _counts(compared)
    f1 = bootstrap.interval(counts, bootstrap.f1)
    return {
        **_precision_recall_f1(counts.sum(0)),
        "low": f1.low,
        "high": f1.high,
        "posts": compared.height,
    }


def _kinds(found: dict[str, pl.DataFrame]) -> pl.DataFrame:
    truth = next(iter(found.values())).select("kind", "wanted")
    return (
        truth.with_columns(compared["is_right"].alias(name) for name, compared in found.items())
        .group_by("kind")
        .agg(
            pl.len().alias("posts"),
            (pl.col("wanted").list.len() > 0).sum().alias("about_a_play"),
            pl.col(list(found)).mean(),
        )
        .sort(pl.col("about_a_play") == 0, "kind")
    )


def _trade_off(
    truth: pl.DataFrame, posts: pl.DataFrame, plays: pl.DataFrame, catalogue: Catalogue
) -> pl.DataFrame:
    rows, matcher = [], ThesisMatcher(catalogue)
    for matcher.window, matcher.threshold in product(_WINDOWS, _THRESHOLDS):
        totals = _counts(_compared(truth, link_posts(posts, plays, matcher))).sum(0)
        rows.append(
            {"window": matcher.window, "threshold": matcher.threshold}
            | _precision_recall_f1(totals)
        )
    return pl.DataFrame(rows)


def _draw(trade_off: pl.DataFrame, figure: matplotlib.figure.Figure) -> None:
    for axes, measure in zip(
        figure.subplots(1, 3, sharey=True), ("precision", "recall", "f1"), strict=True
    ):
        for (threshold,), rows in trade_off.group_by("threshold", maintain_order=True):
            axes.plot(rows["window"], rows[measure], marker="o", label=f"{threshold:g}")
        axes.set(title=measure, xlabel="window (minutes)", xscale="log", ylim=(0, 1))
        axes.set_xticks(_WINDOWS, [f"{window:g}" for window in _WINDOWS])
        axes.minorticks_off()
    figure.axes[-1].legend(title="threshold")


def _tagger(model: str | Path | None, report: Report) -> Tagger:
    """The thesis's own tagger where it is installed, unless another is asked for."""
    if model is not None:
        return load_tagger(model)
    try:
        tagger = load_tagger("thesis")
        tagger.tag(["a first post loads its part-of-speech model"])
    except UnavailableError as error:
        report.notes.append(f"Table 8 uses the fast model. {error}")
        return load_tagger("fast")
    return tagger


def _table_8(
    posts: pl.DataFrame,
    plays: pl.DataFrame,
    spans: Sequence[LabelledPost],
    tagger: Tagger,
    catalogue: Catalogue,
) -> pl.DataFrame:
    """A token counts as found if the tagger or the matcher gives it its label (section 3.5)."""
    mentions_of = {post.text: post.mentions for post in spans}
    posts = posts.filter(pl.col("text").is_in(list(mentions_of)))
    if posts.is_empty():
        raise InputError(
            "No text with labelled spans is that of a labelled post. Use the same posts."
        )
    texts = posts["text"].to_list()
    tagged = tagger.tag(texts)
    matched = ThesisMatcher(catalogue).mentions(posts, plays)
    tokens = tokenise(texts)
    places = list(
        zip(
            *(each[tokens.owned].tolist() for each in (tokens.post, tokens.start, tokens.end)),
            strict=True,
        )
    )

    def covered(mentions: Sequence[Sequence[Mention]], label: str) -> np.ndarray:
        return np.array(
            [
                any(m.label == label and m.start < end and start < m.end for m in mentions[post])
                for post, start, end in places
            ]
        )

    rows = []
    for label in ("Contributor", "Work"):
        wanted = covered([mentions_of[text] for text in texts], label)
        alone = covered(tagged, label)
        on_air = covered(matched, label)
        for system, given in ((tagger.kind, alone), (f"{tagger.kind} + schedule", alone | on_air)):
            totals = np.array([wanted & given, ~wanted & given, wanted & ~given]).sum(1)
            rows.append({"label": label, "system": system} | _precision_recall_f1(totals))
    return pl.DataFrame(rows)
