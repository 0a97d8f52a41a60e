"""Methods side by side, each with its interval and its gain over a baseline."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl
from numpy.typing import NDArray

from overheard.eval.bootstrap import interval, paired_interval
from overheard.eval.report import Report
from overheard.indexer.snapshot import Snapshot


class Method(NamedTuple):
    """A row of a report. Only the paper's method has a term set and a weighting."""

    method: str
    terms: str | None = None
    weighting: str | None = None

    def __str__(self) -> str:
        return f"{self.method} ({self.terms}, {self.weighting})" if self.terms else self.method


def paper_grid(snapshot: Snapshot) -> list[Method]:
    """Every term set of the collection with both of the paper's weightings."""
    return [
        Method("paper", name, weights)
        for name in snapshot.state.term_sets
        for weights in ("tfidf", "tf")
    ]


def artists_in(snapshot: Snapshot, rows: NDArray[Any]) -> pl.Series:
    """The ``items`` of a comparison over these rows."""
    return pl.Series("artist", snapshot.artists).gather(rows)


def add_comparison(
    report: Report,
    measure: str,
    items: pl.Series,
    results: Mapping[Method, NDArray[Any]],
    baseline: Method,
) -> None:
    """Add to ``summary`` each method's mean over ``items``, and its paired gain.

    ``items`` is named ``artist`` or ``query``. The table of that name, in the plural, gets the
    scores that went into the means, bar the rest of the paper's grid.
    """
    plural = {"artist": "artists", "query": "queries"}[items.name]
    summary, by_item = [], []
    highest = max(scores.mean() for scores in results.values())
    for method, scores in results.items():
        own, gain = interval(scores), paired_interval(scores, results[baseline])
        summary.append(
            labelled(
                method,
                **{plural: [len(scores)]},
                score=own.value,
                low=own.low,
                high=own.high,
                gain=gain.value,
                gain_low=gain.low,
                gain_high=gain.high,
                best=bool(scores.mean() == highest),
            )
        )
        if method == baseline or not method.terms:
            by_item.append(labelled(method, **{items.name: items}, score=scores.astype(float)))
    for tables, name, parts in (
        (report.tables, "summary", summary),
        (report.details, plural, by_item),
    ):
        new = pl.concat(parts).select(pl.lit(measure).alias("measure"), pl.all())
        tables[name] = pl.concat([tables.get(name, new.clear()), new])


def labelled(method: Method, **columns: Any) -> pl.DataFrame:
    """A table of one method's ``columns``, after the three that name it."""
    names = (pl.lit(value, pl.String).alias(name) for name, value in method._asdict().items())
    return pl.DataFrame(columns, nan_to_null=True).select(*names, pl.all())
