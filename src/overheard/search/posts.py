"""Search posts, and count those that match."""

from collections.abc import Sequence
from itertools import chain

import orjson
import polars as pl

from overheard.indexer.slices import field_named, with_spellings_merged
from overheard.indexer.snapshot import Snapshot
from overheard.records import ALL_TERMS, IDENTITY, NAMES, TIME
from overheard.search.query import known_spellings, literal_query, split
from overheard.search.recent import remembered
from overheard.search.words import Change, mended, posts_words
from overheard.storage.interface import EVERY_POST, Hit, PostFilter, Query, best_first

_HITS = pl.Schema(
    zip(
        Hit._fields,
        [pl.String, pl.String, pl.Int64, pl.Float64, pl.String, NAMES, pl.String],
        strict=True,
    )
)
_COUNTS = pl.Schema({"field": pl.String(), "value": pl.String(), "posts": pl.Int64()})


def exact_query(snapshot: Snapshot, text: str, term_set: str) -> Query:
    """Read a query as it is. In a phrase set, only the forms of that set's terms are left in it."""
    if term_set == ALL_TERMS:
        return literal_query(split(text), known_spellings(snapshot))
    phrases = snapshot.vocabulary.phrase_sets[term_set]
    query = literal_query(split(text), phrases)
    clauses = [[form for form in clause if form in phrases.term_of] for clause in query.clauses]
    return Query(clauses, [form for form in query.excluded if form in phrases.term_of])


def post_query(
    snapshot: Snapshot, text: str, method: str, term_set: str
) -> tuple[Query, list[Change]]:
    """The default completes prefixes, and respells a word that no post holds."""
    if method == "bm25" or term_set != ALL_TERMS:
        return exact_query(snapshot, text, term_set), []
    return remembered(snapshot, "queries of posts", text, lambda: _mended_query(snapshot, text))


def _mended_query(snapshot: Snapshot, text: str) -> tuple[Query, list[Change]]:
    parts, spellings = split(text), known_spellings(snapshot)
    held = snapshot.memo("held words", set[str])

    def is_unknown(word: str) -> bool:
        # A word is left as it is among alternatives, and where it is part of a known phrase.
        if word in held or any(part.follows_or for part in parts):
            return False
        if best_hits(snapshot, Query([[word]]), EVERY_POST, 1):
            held.add(word)
            return False
        clauses = [clause for clause in literal_query(parts, spellings).clauses if word in clause]
        return not best_hits(snapshot, Query(clauses[:1]), EVERY_POST, 1)

    meant, changes = mended(parts, lambda: posts_words(snapshot), is_unknown)
    return literal_query(meant, spellings), changes


def best_hits(snapshot: Snapshot, query: Query, where: PostFilter, limit: int) -> list[Hit]:
    if limit == 0 or not _can_match(query):
        return []
    return sorted(snapshot.reader.search_posts(query, where, limit), key=best_first)[:limit]


def find_posts(
    snapshot: Snapshot, text: str, method: str, term_set: str, where: PostFilter, n: int
) -> pl.DataFrame:
    """The best ``n`` posts by BM25."""
    # A query that matches as it stands has no unknown word, so most are asked only once.
    exact = exact_query(snapshot, text, term_set)
    if "*" in text or not (hits := best_hits(snapshot, exact, where, n)):
        hits = best_hits(snapshot, post_query(snapshot, text, method, term_set)[0], where, n)
    elif term_set == ALL_TERMS:
        remembered(snapshot, "queries of posts", text, lambda: (exact, list[Change]()))
    return _frame(hits)


def find_posts_in_batch(
    snapshot: Snapshot, texts: Sequence[str], method: str, term_set: str, where: PostFilter, n: int
) -> pl.DataFrame:
    """The same for each of ``texts``, with the ``query`` that found each row."""
    exact = {text: exact_query(snapshot, text, term_set) for text in texts if n and "*" not in text}
    exact = {text: query for text, query in exact.items() if _can_match(query)}
    found = dict(zip(exact, snapshot.reader.search_batch([*exact.values()], where, n), strict=True))
    each = [
        sorted(found.get(text, ()), key=best_first)[:n]
        or best_hits(snapshot, post_query(snapshot, text, method, term_set)[0], where, n)
        for text in texts
    ]
    queries = [text for text, hits in zip(texts, each, strict=True) for _ in hits]
    return _frame([*chain(*each)]).insert_column(0, pl.Series("query", queries, pl.String))


def _frame(hits: Sequence[Hit]) -> pl.DataFrame:
    # Polars reads JSON several times faster than it takes in Python's lists.
    rows = pl.read_json(orjson.dumps([hit._asdict() for hit in hits]), schema=_HITS)
    return rows.replace_column(2, rows.to_series(2).cast(TIME))


def with_opinions(snapshot: Snapshot, hits: pl.DataFrame) -> pl.DataFrame:
    """Add each post's ``opinion``, which lists those that it has of its artists and plays."""
    from overheard.indexer.annotated import with_annotations

    posts = with_annotations(
        snapshot, ["opinion"], snapshot.reader.find_posts(hits.select(IDENTITY).unique())
    )
    return hits.join(posts.select(*IDENTITY, "opinion"), on=IDENTITY, maintain_order="left")


def count_posts(
    snapshot: Snapshot, query: Query | None, where: PostFilter, by: Sequence[str], top: int | None
) -> pl.DataFrame:
    """``field``, ``value`` and ``posts``: the total, or the ``top`` values of each field."""
    is_hopeless = query is not None and not _can_match(query)
    if not by:
        total = 0 if is_hopeless else snapshot.reader.count_posts([], where, query).item()
        return pl.DataFrame([(None, None, total)], _COUNTS, orient="row")

    def values(field: str) -> pl.DataFrame:
        counts = with_spellings_merged(snapshot.reader.count_posts([field], where, query), field)
        counts = counts.sort("posts", field, descending=[True, False])[:top]
        return counts.select(pl.lit(field).alias("field"), pl.col(field).alias("value"), "posts")

    fields = [] if is_hopeless else [field_named(snapshot, name) for name in by]
    return pl.concat([_COUNTS.to_frame(), *map(values, fields)])


def _can_match(query: Query) -> bool:
    return bool(query.clauses) and all(query.clauses)
