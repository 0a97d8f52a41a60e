"""Search the index of posts."""

import weakref
from functools import cached_property
from pathlib import Path

from overheard.storage.bm25 import idf
from overheard.storage.fields import term
from overheard.storage.folder.index import POSTS
from overheard.storage.folder.lucene import bulk, jvm
from overheard.storage.folder.lucene.jvm import Java, JavaError, as_lucene, lucene
from overheard.storage.folder.lucene.layout import (
    CONTENTS,
    CREATED_AT,
    FACETS,
    KEY,
    NO_TIME,
    any_term,
    directory,
    refuse_other_version,
)
from overheard.storage.folder.sqlite import microseconds
from overheard.storage.interface import PostFilter, Query

#: Lucene leaves BM25's constant factor, k1 + 1, out of its scores. The other engines do not.
_BM25_FACTOR = 2.2

#: With so large a k1 and no regard for length, a score tells the frequency that it came from.
_UNSATURATED = 1_000.0

_LARGEST_INT, _LARGEST_LONG = 2**31 - 1, 2**63 - 1


class LuceneReader:
    def __init__(self, folder: Path) -> None:
        jvm.start()
        try:
            self._index = jvm.call(_Index, folder / POSTS)
        except JavaError as error:
            refuse_other_version(error)
            raise
        # Java does not unmap an index's files until it is told to.
        weakref.finalize(self, jvm.submit, self._index.close)

    def frequencies(self, phrase: str) -> dict[int, int]:
        return jvm.call(self._index.frequencies, phrase)

    def search_posts(self, query: Query, where: PostFilter, limit: int | None) -> dict[int, float]:
        return jvm.call(self._index.search_posts, query, where, limit)

    def count_posts(self, query: Query, where: PostFilter) -> int:
        return jvm.call(self._index.count_posts, query, where)


class _Index:
    """One open index, for the Java thread alone."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():  # Lucene would make it
            raise FileNotFoundError(folder)
        self._reader = lucene("index.DirectoryReader").open(directory(folder))
        self._searcher, self._counter = (
            lucene("search.IndexSearcher")(as_lucene("index.IndexReader", self._reader))
            for _ in range(2)
        )
        self._searcher.setMaxClauseCount(_LARGEST_INT)  # a query's length is limited already
        self._counter.setSimilarity(lucene("search.similarities.BM25Similarity")(_UNSATURATED, 0.0))

    def frequencies(self, phrase: str) -> dict[int, int]:
        wanted, posts = _phrase(phrase), self._reader.getDocCount(CONTENTS)
        hits = self._best_posts(self._counter, wanted, self._counter.count(wanted) + 1)
        terms = (lucene("index.Term")(CONTENTS, word) for word in phrase.split(" "))
        weight = sum(idf(self._reader.docFreq(each), posts) for each in terms)
        return {key: round(_UNSATURATED * score / (weight - score)) for score, key in hits}

    def search_posts(self, query: Query, where: PostFilter, limit: int | None) -> dict[int, float]:
        wanted = _post_query(query, where)
        if limit is None or limit >= self._size:
            limit = size = self._searcher.count(wanted) + 1
        else:
            size = limit + 10
        hits = self._best_posts(self._searcher, wanted, size)
        while len(hits) == size and hits[-1][0] == hits[limit - 1][0]:
            size *= 8
            hits = self._best_posts(self._searcher, wanted, size)
        lowest = hits[limit - 1][0] if len(hits) > limit else 0
        return {key: score * _BM25_FACTOR for score, key in hits if score >= lowest}

    def count_posts(self, query: Query, where: PostFilter) -> int:
        return int(self._searcher.count(_post_query(query, where)))

    def close(self) -> None:
        self._reader.close()

    @cached_property
    def _size(self) -> int:
        """Enough hits for every document. Lucene refuses to look for none."""
        return max(1, int(self._reader.maxDoc()))

    def _best_posts(self, searcher: Java, wanted: Java, size: int) -> list[tuple[float, int]]:
        found = searcher.search(wanted, min(size, self._size), self._by_score_with_key)
        return [hit["fields"] for hit in bulk.to_python(found)["scoreDocs"]]

    @cached_property
    def _by_score_with_key(self) -> Java:
        """Hits carry the values that they are sorted by, which spares a call for each one's key."""
        selector = lucene("search.SortedNumericSelector$Type").MIN
        key = lucene("document.LongField").newSortField(KEY, False, selector)
        return lucene("search.Sort")(lucene("search.SortField").FIELD_SCORE, key)


def _phrase(phrase: str) -> Java:
    if " " in phrase:
        return lucene("search.PhraseQuery")(CONTENTS, *phrase.split(" "))
    return lucene("search.TermQuery")(lucene("index.Term")(CONTENTS, phrase))


def _post_query(query: Query, where: PostFilter) -> Java:
    filters = [
        any_term(FACETS, (term(field, each).encode().hex() for each in values))
        for field, values in where.facets
    ]
    if where.since or where.until:
        first = microseconds(where.since) if where.since else NO_TIME + 1
        last = microseconds(where.until) - 1 if where.until else _LARGEST_LONG
        filters.append(lucene("document.LongField").newRangeQuery(CREATED_AT, first, last))
    return _boolean(
        MUST=[_boolean(SHOULD=list(map(_phrase, clause))) for clause in query.clauses],
        MUST_NOT=list(map(_phrase, query.excluded)),
        FILTER=filters,
    )


def _boolean(**clauses: list[Java]) -> Java:
    builder = lucene("search.BooleanQuery$Builder")()
    for occurrence, queries in clauses.items():
        for query in queries:
            builder.add(query, getattr(lucene("search.BooleanClause$Occur"), occurrence))
    return builder.build()
