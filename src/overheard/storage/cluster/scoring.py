"""BM25 for posts, from exact counts.

A server's own statistics include the earlier version of each post that has been annotated, so
saving annotations would change a ranking. It is asked only for each post's term frequency.
"""

from collections.abc import Callable, Mapping

from overheard.storage.bm25 import K1, B, idf
from overheard.storage.cluster.connection import Json
from overheard.storage.cluster.queries import any_of, either, holding
from overheard.storage.interface import Query

# The server adds a phrase's frequency once for each of its words.
_BM25 = """
double tf = _score / params.words;
return params.weight * tf / (tf + params.base + params.slope * doc['length'].value);
"""


def document_frequencies(query: Query, aggregate: Callable[[Json, Json], Json]) -> dict[str, int]:
    """How many posts hold each word that the query scores."""
    words = sorted(
        {word for clause in query.clauses for each in clause for word in each.split(" ")}
    )
    counts = {"words": {"filters": {"filters": list(map(holding, words))}}}
    reply = aggregate(any_of("terms", words), {"aggs": counts})
    buckets = reply["aggregations"]["words"]["buckets"]
    return {word: bucket["doc_count"] for word, bucket in zip(words, buckets, strict=True)}


def scored(query: Query, holders: Mapping[str, int], posts: int, mean_length: float) -> Json:
    """The query, with each phrase scored by BM25. A phrase's idf is the sum of its words'."""

    def bm25(phrase: str) -> Json:
        words = phrase.split(" ")
        params = {
            "words": len(words),
            "weight": (K1 + 1) * sum(idf(holders[word], posts) for word in words),
            "base": K1 * (1 - B),
            "slope": K1 * B / mean_length,
        }
        script = {"source": _BM25, "params": params}
        return {"script_score": {"query": holding(phrase), "script": script}}

    clauses = [either(*map(bm25, clause)) for clause in query.clauses]
    return {"bool": {"must": clauses, "must_not": list(map(holding, query.excluded))}}
