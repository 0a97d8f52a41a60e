"""The search for artists against relevance judgements, with TREC's measures."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import unquote

import polars as pl

from overheard.artists.support import post_counts
from overheard.errors import InputError
from overheard.eval.comparison import Method, add_comparison
from overheard.eval.ranking_metrics import retrieval_scores
from overheard.eval.report import Report
from overheard.eval.truth import Truth
from overheard.indexer.snapshot import Snapshot
from overheard.progress import report as report_progress
from overheard.records import ALL_TERMS
from overheard.search.artists import ArtistSearch, best_rows
from overheard.sources import ReadOptions, Source
from overheard.sources.judgements import read_judgements, read_queries
from overheard.storage.interface import EVERY_POST
from overheard.storage.saving import saving

#: How many artists are ranked for each query, as at TREC.
DEPTH = 1_000
_BM25, _TRIVIAL = Method("bm25"), Method("most discussed")


def evaluate_search(
    snapshot: Snapshot,
    judgements: Source,
    queries: Source | None,
    neural: bool,
    min_relevant: int,
    run: str | os.PathLike[str] | None,
    options: ReadOptions,
) -> Report:
    """Score each method on the judged queries, and write the last one's ranking to ``run``."""
    truth = Truth(snapshot, options)
    judged = _judged(truth, judgements, queries, min_relevant)
    texts = dict(judged.select("query_id", "query").unique(maintain_order=True).iter_rows())
    grades: dict[str, dict[str, float]] = {query: {} for query in texts}
    for query, artist, relevance in judged.select("query_id", "artist", "relevance").iter_rows():
        grades[query][artist] = relevance

    def rank(method: Method, text: str) -> list[str]:
        scores = post_counts(snapshot).astype(float)
        if method != _TRIVIAL:
            scores = ArtistSearch(snapshot, text, method.method, ALL_TERMS, EVERY_POST).scores()
        return [snapshot.artists[row] for row in best_rows(scores, DEPTH).tolist()]

    methods = [_TRIVIAL, _BM25, Method("default"), *[Method("neural")] * neural]
    scores = {}
    for method in methods:
        rankings = {}
        for query, text in texts.items():
            rankings[query] = rank(method, text)
            report_progress(f"Searching by {method}", len(rankings), len(texts))
        scores[method] = pl.DataFrame([retrieval_scores(rankings[q], grades[q]) for q in texts])
    if run is not None:
        docnos = dict(judged.select("artist", "docno").iter_rows())
        with saving(run, snapshot.backend.mode) as out:
            out.writelines(line.encode() for line in _run(rankings, docnos, method))

    report = Report("Artist search", truth.notes)
    for measure in scores[_BM25].columns:
        results = {method: rows[measure].to_numpy() for method, rows in scores.items()}
        add_comparison(report, measure, pl.Series("query", list(texts)), results, _BM25)
    report.notes.append(
        f"Intervals are 95% bootstrap intervals over {len(texts):,} queries. Gains are paired, "
        "over bm25. A query that finds nothing scores 0."
    )
    return report


def _judged(
    truth: Truth, judgements: Source, queries: Source | None, min_relevant: int
) -> pl.DataFrame:
    """``query_id``, ``query``, ``artist``, ``relevance``, and ``docno``: the artist as written."""
    rows = read_judgements(judgements, truth.options).rename({"artist": "docno"})
    if queries is None:
        if rows["query"].str.contains(r"^[A-Za-z]{0,2}[0-9]+$").all():
            raise InputError(f"{judgements}: gives its queries by number. Add --queries FILE.")
        rows = rows.with_columns(query_id="query")
    else:
        asked = read_queries(queries, truth.options)
        keys = pl.concat(asked.with_columns(key=name) for name in ("query_id", "query"))
        keys = keys.unique("key", keep="first")
        rows = rows.rename({"query": "key"}).join(keys, on="key", maintain_order="left")
        if unjudged := asked.height - rows["query_id"].n_unique():
            truth.notes.append(f"{queries}: {unjudged:,} queries have no judgements.")
    rows = rows.filter((pl.col("relevance") > 0).sum().over("query_id") >= min_relevant)
    if rows.is_empty():
        raise InputError(f"{judgements}: judges none of the queries. Check their ids.")

    # A name in TREC's formats has no spaces, so they may be written as _ or as %20.
    spaced = pl.Series([unquote(docno).replace("_", " ") for docno in rows["docno"]])
    rows = rows.with_columns(artist=truth.formal_names(rows["docno"]))
    rows = rows.with_columns(pl.col("artist").fill_null(truth.formal_names(spaced)))
    if rows["artist"].is_null().all():
        raise InputError(
            f"{judgements}: names no artist that has posts in the collection. "
            "Check the file and --collection."
        )
    if absent := rows.filter(pl.col("artist").is_null())["docno"].n_unique():
        truth.notes.append(f"{judgements}: {absent:,} artists have no posts here and are missed.")
    return rows.with_columns(pl.coalesce("artist", "docno"))


def _run(
    rankings: Mapping[str, Sequence[str]], docnos: Mapping[str, str], method: Method
) -> Iterator[str]:
    """Scores count down from the depth, as TREC's tools would put equal ones in another order."""

    def word(text: str) -> str:
        return re.sub(r"\s", "_", text)

    return (
        f"{word(query)} Q0 {word(docnos.get(artist, artist))} {rank} {DEPTH + 1 - rank} {method}\n"
        for query, artists in rankings.items()
        for rank, artist in enumerate(artists, 1)
    )
