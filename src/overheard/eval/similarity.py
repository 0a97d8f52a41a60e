"""Schedl's genre classification over his whole grid, and precision against similar artists."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.fans import authors_of, nearest_by_fans
from overheard.artists.fusion import Fusion
from overheard.artists.neighbours import nearest
from overheard.artists.ranking import Ranked
from overheard.artists.recipe import Recipe
from overheard.artists.weighting import Weighting, unit_rows, weigh
from overheard.errors import InputError
from overheard.eval import figures
from overheard.eval.comparison import Method, add_comparison, artists_in, labelled, paper_grid
from overheard.eval.own_methods import OwnMethod, OwnMethods, by_name, own_ranking
from overheard.eval.ranking_metrics import majority_votes, padded, precision
from overheard.eval.report import Figure, Report
from overheard.eval.tags import add_tags
from overheard.eval.truth import Truth
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import DICTIONARY, TAGS_COLLECTION
from overheard.progress import report as report_progress
from overheard.records import ALL_TERMS
from overheard.sources import ReadOptions, Source

MOST_NEIGHBOURS = 20
#: The paper's best setting, which every gain is measured from.
K, PAPER = 9, Method("paper", ALL_TERMS, "tfidf")
_DEFAULT = Method("default")
#: More genres than this make a confusion matrix that nobody can read.
_MOST_GENRES_DRAWN = 30

#: For each row of a pool, so many of its nearest in that pool; -1 where it has no more.
Neighbours = Callable[[NDArray[Any], int], NDArray[np.int64]]


def evaluate_similarity(
    snapshot: Snapshot,
    genres: Source | None,
    similar: Source | None,
    tags: Source | None,
    neural: bool,
    own: OwnMethods,
    options: ReadOptions,
) -> Report:
    """Score every method on whichever of genres, similar artists and tags are known."""
    truth = Truth(snapshot, options)
    labels, known = truth.genres(genres), truth.tags(tags)
    pairs = None if similar is None else truth.similar(similar)
    if pairs is not None and pairs.is_empty():
        raise InputError(f"{similar}: gives no pair of artists that both have posts here.")
    if labels.height < 2 and (pairs is None or genres is not None):
        raise InputError(
            "Fewer than two artists with posts have a genre. Give --genres FILE or --similar FILE."
        )
    optional = ["neural"] * neural + ["fans"] * bool(authors_of(snapshot).nnz)
    methods: dict[Method, Neighbours] = {
        method: partial(neighbours_within, snapshot, method)
        for method in (_DEFAULT, *map(Method, optional), *paper_grid(snapshot))
    }
    for method, given in by_name(own).items():
        methods[method] = partial(_own_neighbours, truth, given)
    report = Report("Artist similarity", truth.notes)
    if labels.height >= 2:
        _add_genres(report, snapshot, methods, labels)
    if pairs is not None:
        _add_precision(report, snapshot, methods, pairs.to_numpy())
    report.notes.append(
        f"Intervals are 95% bootstrap intervals over artists. Gains are paired, over {PAPER}."
    )
    if not known.is_empty():
        add_tags(report, truth, known)
    return report


def neighbours_within(
    snapshot: Snapshot, method: Method, pool: NDArray[Any], k: int
) -> NDArray[np.int64]:
    """The ``k`` nearest to each row of ``pool`` among the others; weights come from all artists."""
    if method.terms:
        weights = weigh(snapshot.matrix(method.terms).counts, cast(Weighting, method.weighting))
        places = padded(nearest(unit_rows(weights[pool]), k), np.arange(len(pool)), k)
        return np.where(places >= 0, pool[places], -1)
    among = np.isin(np.arange(len(snapshot.artists)), pool)
    if method.method == "fans":
        return padded(nearest_by_fans(snapshot, pool, k, among), pool, k)
    fusion = Fusion(snapshot, Recipe(neural=method.method == "neural"))
    return padded(fusion.nearest(pool, k, among), pool, k)


def _own_neighbours(truth: Truth, own: OwnMethod, pool: NDArray[Any], k: int) -> NDArray[np.int64]:
    ranked = own_ranking(truth, own, "similar", pool.tolist())
    pairs = ranked.select("row", column=truth.rows_of(ranked["item"])).unique(maintain_order=True)
    pairs = pairs.filter(pl.col("column").is_in(pool.tolist()), pl.col("column") != pl.col("row"))
    rows, columns = (column.to_numpy() for column in pairs)
    return padded(Ranked(rows, columns, columns), pool, k)


def predict_genres(
    snapshot: Snapshot,
    methods: Mapping[Method, Neighbours],
    rows: NDArray[Any],
    genres: NDArray[Any],
) -> dict[Method, NDArray[np.int64]]:
    """Each method's leave-one-out prediction for each of ``rows``, for k = 1 to 20."""
    genre_of = np.full(len(snapshot.artists) + 1, -1)  # the last answers for -1, no neighbour
    genre_of[rows] = genres
    predictions = {}
    for method, neighbours in methods.items():
        predictions[method] = majority_votes(genre_of[neighbours(rows, MOST_NEIGHBOURS)])
        report_progress("Classifying genres", len(predictions), len(methods))
    return predictions


def _add_genres(
    report: Report, snapshot: Snapshot, methods: Mapping[Method, Neighbours], labels: pl.DataFrame
) -> None:
    rows = labels["row"].to_numpy()
    names, genres = np.unique(labels["genre"].to_numpy(), return_inverse=True)
    predicted = predict_genres(snapshot, methods, rows, genres)
    majority = Method("majority class")
    predicted[majority] = np.full((len(rows), MOST_NEIGHBOURS), np.bincount(genres).argmax())
    right = {method: found == genres[:, None] for method, found in predicted.items()}

    measure = f"genre accuracy, k={K}"
    at_k = {method: hits[:, K - 1] for method, hits in right.items()}
    add_comparison(report, measure, artists_in(snapshot, rows), at_k, PAPER)
    ks = np.arange(1, MOST_NEIGHBOURS + 1)
    grid = pl.concat(labelled(each, k=ks, accuracy=hits.mean(0)) for each, hits in right.items())
    report.details["accuracy_by_k"] = grid
    report.figures.append(
        Figure(
            "figure-1-genre-accuracy",
            f"Figure 1. Leave-one-out accuracy on {len(rows):,} artists in {len(names)} genres.",
            partial(figures.accuracy_by_k, grid),
            (10, 5.2),
        )
    )

    tag_set = TAGS_COLLECTION if TAGS_COLLECTION in snapshot.state.term_sets else DICTIONARY
    shown = np.append(names, "(no neighbour)").astype(str)
    confusions = []
    for name, title, method, k in (
        ("figure-2-confusion", "Figure 2. Confusions of", PAPER, K),
        ("figure-3-confusion", "Figure 3. Confusions of", Method("paper", tag_set, "tfidf"), 8),
        ("default-confusion", "Confusions of", _DEFAULT, K),
    ):
        cells = labelled(method, genre=shown[genres], predicted=shown[predicted[method][:, k - 1]])
        cells = cells.group_by(pl.all()).agg(artists=pl.len()).sort("genre", "predicted")
        confusions.append(cells.insert_column(3, pl.lit(k).alias("k")))
        caption = f"{title} {method} at k = {k}, in per cent of each true genre."
        draw = partial(figures.confusion, cells, _MOST_GENRES_DRAWN)
        side = 3 + 0.35 * min(len(names), _MOST_GENRES_DRAWN)
        report.figures.append(Figure(name, caption, draw, (side, side - 0.5)))
    report.details["confusions"] = pl.concat(confusions)


def _add_precision(
    report: Report, snapshot: Snapshot, methods: Mapping[Method, Neighbours], pairs: NDArray[Any]
) -> None:
    pool = np.unique(pairs)
    rows, listed = np.unique(pairs[:, 0], return_counts=True)
    asked = np.searchsorted(pool, rows)
    results = {
        method: precision(neighbours(pool, 10)[asked], pairs, rows)
        for method, neighbours in methods.items()
    }
    popular, uses = np.unique(pairs[:, 1], return_counts=True)
    constant = np.append(popular[np.argsort(-uses, kind="stable")], [-1] * 11)[:11]
    others = np.array([constant[constant != row][:10] for row in rows])
    results[Method("most listed artists")] = precision(others, pairs, rows)
    results[Method("random")] = listed / max(len(pool) - 1, 10)
    add_comparison(report, "precision@10", artists_in(snapshot, rows), results, PAPER)
