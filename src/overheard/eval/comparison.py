"""Methods side by side, each with its interval and its gain over a baseline."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl
from numpy.typing import NDArray

from overheard.eval.bootstrap import interval, paired_interval
from overheard.eval.report import Report
from overheard.indexer.view import View


class Method(NamedTuple):
    """A row of a report. Only the paper's method has a term set and a weighting."""

    method: str
    terms: str | None = None
    weighting: str | None = None

    def __str__(self) -> str:
        return f"{self.method} ({self.terms}, {self.weighting})" if self.terms else self.method


def paper_grid(view: View) -> list[Method]:
    """Every term set of the collection with both of the paper's weightings."""
    return [
        Method("paper", name, weights)
        for name in view.state.term_sets
        for weights in ("tfidf", "tf")
    ]


def add_comparison(
    report: Report,
    view: View,
    measure: str,
    rows: NDArray[Any],
    results: Mapping[Method, NDArray[Any]],
    baseline: Method,
) -> None:
    """Add to ``summary`` each method's mean over the artists in ``rows``, and its paired gain.

    ``artists`` gets the scores that went into the means, bar the rest of the paper's grid.
    """
    artists = pl.Series(view.artists).gather(rows)
    summary, by_artist = [], []
    for method, scores in results.items():
        own, gain = interval(scores), paired_interval(scores, results[baseline])
        summary.append(
            labelled(
                method,
                artists=[len(scores)],
                score=own.value,
                low=own.low,
                high=own.high,
                gain=gain.value,
                gain_low=gain.low,
                gain_high=gain.high,
            )
        )
        if method == baseline or not method.terms:
            by_artist.append(labelled(method, artist=artists, score=scores.astype(float)))
    for tables, name, parts in (
        (report.tables, "summary", summary),
        (report.details, "artists", by_artist),
    ):
        new = pl.concat(parts).select(pl.lit(measure).alias("measure"), pl.all())
        tables[name] = pl.concat([tables.get(name, new.clear()), new])


def labelled(method: Method, **columns: Any) -> pl.DataFrame:
    """A table of one method's ``columns``, after the three that name it."""
    names = (pl.lit(value, pl.String).alias(name) for name, value in method._asdict().items())
    return pl.DataFrame(columns, nan_to_null=True).select(*names, pl.all())
