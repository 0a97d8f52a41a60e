"""Schedl's overlap of labels with known tags, beside a constant answer and the default tags."""

from functools import partial
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.fusion import Fusion
from overheard.artists.ranking import Ranked, best_in_rows
from overheard.artists.tag_hierarchy import tag_key
from overheard.artists.tagging import TagRanker
from overheard.artists.weighting import Weighting, weigh
from overheard.errors import InputError
from overheard.eval import figures
from overheard.eval.comparison import Method, add_comparison, artists_in, labelled, paper_grid
from overheard.eval.own_methods import OwnMethods, by_name, own_ranking
from overheard.eval.ranking_metrics import overlaps, padded
from overheard.eval.report import Figure, Report
from overheard.eval.truth import Truth
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import DICTIONARY, TAGS_OVERALL, TAGS_TOP_ARTISTS
from overheard.records import ALL_TERMS
from overheard.sources import ReadOptions, Source

MOST_LABELS = 20
N = 10
_CONSTANT = Method("commonest tags")


def evaluate_tags(
    snapshot: Snapshot, tags: Source | None, own: OwnMethods, options: ReadOptions
) -> Report:
    """Score every method against a file of tags, or else the collection's known tags."""
    truth = Truth(snapshot, options)
    known = truth.tags(tags)
    if known.is_empty():
        raise InputError("No artist with posts has known tags. Give --tags FILE.")
    report = Report("Artist tags", truth.notes)
    add_tags(report, truth, known, own)
    return report


def add_tags(report: Report, truth: Truth, known: pl.DataFrame, own: OwnMethods = None) -> None:
    """Add the labelling experiment, with the paper's figures 4 and 5, to ``report``."""
    snapshot = truth.snapshot
    least = min(N, cast(int, known["rank"].max()))
    rows = known.filter(pl.col("rank") == least)["row"].sort().to_numpy()
    keys = known["key"].unique().sort()
    judged = known.filter(pl.col("row").is_in(rows), pl.col("rank") <= MOST_LABELS)
    true = np.full((len(rows), MOST_LABELS), -1)
    true[np.searchsorted(rows, judged["row"]), judged["rank"] - 1] = _numbered(judged["key"], keys)

    def numbers(ranked: Ranked, names: pl.Series) -> NDArray[np.int64]:
        named = ranked._replace(columns=_numbered(tag_key(names.gather(ranked.columns)), keys))
        return padded(named, rows, MOST_LABELS)

    labels, calibration = {}, []
    for name, given in (("default", known.clear()), ("default with known tags", known)):
        tagger = TagRanker(Fusion(snapshot), given.select("artist", "tag"))
        top = tagger.best(rows, MOST_LABELS)
        labels[Method(name)] = numbers(top, tagger.tags)
        calibration.append(_calibration(Method(name), top, tagger.tags, known))
    report.details["calibration"] = pl.concat(calibration)
    report.captions["calibration"] = (
        "The tags given, in bands of their score, and the share of each band that is among the "
        "artist's known tags."
    )
    for method, own_method in by_name(own).items():
        ranked = own_ranking(truth, own_method, "tag", rows.tolist())
        places = np.arange(ranked.height)
        labels[method] = numbers(Ranked(ranked["row"].to_numpy(), places, places), ranked["item"])
    for method in paper_grid(snapshot):
        matrix = snapshot.matrix(cast(str, method.terms))
        top = best_in_rows(
            weigh(matrix.counts, cast(Weighting, method.weighting))[rows], MOST_LABELS
        )
        labels[method] = numbers(top._replace(rows=rows[top.rows]), matrix.terms)
    labels[_CONSTANT] = np.tile(_commonest(true[:, :N]), (len(rows), 1))

    scores = {method: overlaps(found, true) for method, found in labels.items()}
    at_n = {method: found[:, N - 1] for method, found in scores.items()}
    add_comparison(report, f"overlap@{N}", artists_in(snapshot, rows), at_n, _CONSTANT)
    grid = pl.concat(_by_n(method, labels[method] >= 0, scores[method]) for method in labels)
    report.details["overlap_by_n"] = grid
    report.captions["overlap_by_n"] = (
        "Overlap counts a missing label as a miss. The paper's overlap averages only over the "
        "artists with at least N labels."
    )
    report.notes.append(
        f"Overlap is over the {len(rows):,} artists with at least {least} known tags, and its "
        "gains are paired, over the same commonest tags for everyone. With known tags, each artist "
        "is tagged from the others' alone."
    )
    for number, wanted, otherwise in (
        (4, TAGS_TOP_ARTISTS, ALL_TERMS),
        (5, TAGS_OVERALL, DICTIONARY),
    ):
        term_set = wanted if wanted in snapshot.state.term_sets else otherwise
        caption = f"Figure {number}. The top N labels from {term_set} against the top N tags."
        draw = partial(figures.overlap_by_n, grid, term_set)
        report.figures.append(Figure(f"figure-{number}-overlap", caption, draw, (10, 4.4)))


def _numbered(found: pl.Series, keys: pl.Series) -> NDArray[Any]:
    """Each key's place among ``keys``, or the place after the last."""
    numbers = found.replace_strict(keys, range(len(keys)), default=len(keys), return_dtype=pl.Int64)
    return numbers.cast(pl.Int64).to_numpy()


def _calibration(
    method: Method, top: Ranked, names: pl.Series, known: pl.DataFrame
) -> pl.DataFrame:
    given = pl.DataFrame({"row": top.rows, "key": tag_key(names)[top.columns], "score": top.scores})
    right = known.select("row", "key", is_known=pl.lit(True))
    bands = (
        given.join(right, on=["row", "key"], how="left")
        .group_by(band=(pl.col("score") * 5).floor().clip(upper_bound=4) / 5)
        .agg(tags=pl.len(), score=pl.mean("score"), known=pl.col("is_known").is_not_null().mean())
    )
    return bands.sort("band").select(pl.lit(method.method).alias("method"), pl.all())


def _commonest(true: NDArray[np.int64]) -> NDArray[np.int64]:
    tags, uses = np.unique(true[true >= 0], return_counts=True)
    return np.append(tags[np.argsort(-uses, kind="stable")], [-1] * MOST_LABELS)[:MOST_LABELS]


def _by_n(method: Method, has_label: NDArray[np.bool_], scores: NDArray[Any]) -> pl.DataFrame:
    artists = has_label.sum(axis=0)
    return labelled(
        method,
        n=np.arange(1, MOST_LABELS + 1),
        overlap=scores.mean(axis=0),
        paper_overlap=(scores * has_label).sum(axis=0) / np.where(artists, artists, np.nan),
        artists_with_n_labels=artists,
    )
