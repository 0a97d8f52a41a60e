"""The five figures of Schedl 2010, each drawn from a table of the report."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from overheard.eval.report import COLOURS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Our methods and the baselines are drawn in black and grey, and the paper's in colour.
_STYLES = {
    "default": ("black", "-"),
    "neural": ("black", "--"),
    "default with known tags": ("black", "--"),
}
_BASELINE = ("#8a8a8a", "-.")


def accuracy_by_k(grid: pl.DataFrame, figure: Figure) -> None:
    """Figure 1: a panel for each weighting, with a line for each term set."""
    panels = figure.subplots(1, 2, sharey=True)
    for axes, weighting, title in zip(panels, ("tfidf", "tf"), ("tf-idf", "tf"), strict=True):
        lines = grid.filter(weighting=weighting).partition_by("terms")
        for line, colour, marker in zip(lines, cycle(COLOURS), cycle("osD^v<>P")):
            label = line["terms"][0]
            axes.plot(line["k"], line["accuracy"], color=colour, marker=marker, ms=3, label=label)
        _other_methods(axes, grid, "k", "accuracy")
        _per_cent(axes, f"The paper's method with {title}", "Neighbours, k")
    panels[0].set_ylabel("Genre accuracy")
    panels[0].set_ylim(0, 1.02)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


def confusion(cells: pl.DataFrame, most: int, figure: Figure) -> None:
    """Figures 2 and 3: the ``most`` largest true genres, and what their artists were taken for."""
    sizes = dict(cells.group_by("genre").agg(pl.sum("artists")).sort("genre").iter_rows())
    genres = sorted(sorted(sizes, key=lambda genre: -sizes[genre])[:most])
    shares = np.zeros((len(genres), len(genres) + 1))
    place = {genre: number for number, genre in enumerate(genres)}
    for genre, predicted, artists in cells.select("genre", "predicted", "artists").iter_rows():
        if genre in place:
            shares[place[genre], place.get(predicted, -1)] += 100 * artists / sizes[genre]
    if not shares[:, -1].any():
        shares = shares[:, :-1]

    axes = figure.subplots()
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=100, edgecolors="white", linewidth=1)
    for row, column in np.argwhere(shares > 0):
        share = shares[row, column]
        colour = "white" if share > 55 else "black"
        axes.text(column + 0.5, row + 0.5, f"{share:.0f}", color=colour, ha="center", va="center")
    names = [genre if len(genre) <= 24 else genre[:23] + "…" for genre in genres]
    columns = [*names, "other or none"][: shares.shape[1]]
    axes.set_xticks(
        np.arange(len(columns)) + 0.5, columns, rotation=45, ha="right", rotation_mode="anchor"
    )
    rows = [f"{name} ({sizes[genre]})" for name, genre in zip(names, genres, strict=True)]
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    axes.set(xlabel="Predicted genre", ylabel="True genre (artists)", frame_on=False)
    axes.tick_params(length=0)
    axes.invert_yaxis()


def overlap_by_n(grid: pl.DataFrame, term_set: str, figure: Figure) -> None:
    """Figures 4 and 5: the paper's mean with its number of artists, then the stricter mean."""
    paper, strict = figure.subplots(1, 2, sharey=True)
    for weighting, label, style in ("tfidf", "paper, tf-idf", "-"), ("tf", "paper, tf", ":"):
        line = grid.filter(terms=term_set, weighting=weighting)
        paper.plot(line["n"], line["paper_overlap"], style, color=COLOURS[0])
        strict.plot(line["n"], line["overlap"], style, color=COLOURS[0], label=label)
    _other_methods(strict, grid, "n", "overlap")
    _per_cent(paper, "Artists with at least N labels", "N")
    _per_cent(strict, "All artists; a missing label is a miss", "N")
    paper.set_ylabel("Overlap@N")
    paper.set_ylim(bottom=0)
    strict.tick_params(labelleft=True)

    counts = paper.twinx()
    label = "artists with at least N labels"
    counts.plot(line["n"], line["artists_with_n_labels"], "-.", color=COLOURS[5], label=label)
    counts.set_ylim(0, max(*line["artists_with_n_labels"], 1) * 1.05)
    counts.set_ylabel("Artists", color=COLOURS[5])
    counts.locator_params(axis="y", integer=True)
    counts.spines["right"].set_visible(True)
    figure.legend(loc="outside lower center", ncols=3)


def _other_methods(axes: Axes, grid: pl.DataFrame, x: str, y: str) -> None:
    for line in grid.filter(pl.col("terms").is_null()).partition_by("method"):
        name = line["method"][0]
        colour, style = _STYLES.get(name, _BASELINE)
        axes.plot(line[x], line[y], style, color=colour, linewidth=2, label=name)


def _per_cent(axes: Axes, title: str, xlabel: str) -> None:
    axes.set(title=title, xlabel=xlabel, xticks=[1, 5, 10, 15, 20])
    axes.yaxis.set_major_formatter(lambda share, _: f"{share * 100:g}%")
    axes.grid(axis="y", color="#e6e6e6")
