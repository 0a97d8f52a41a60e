"""The default engine: a Tantivy index of the posts."""

import os
import re
import tempfile
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import cast

import polars as pl
import tantivy
from tantivy import Occur

from overheard.errors import UnavailableError
from overheard.storage.bm25 import K1, idf
from overheard.storage.fields import facet_terms, term
from overheard.storage.folder import tantivy_segments as segments
from overheard.storage.folder.index import POSTS
from overheard.storage.folder.sqlite import microseconds
from overheard.storage.interface import PostFilter, Query

_HEAP_BYTES = 200_000_000

#: A segment is rewritten once more of it than this is deleted.
_MOST_DELETED = 0.2

#: A search leaves common words until last if they are this many times commoner than the others.
_FAR_COMMONER = 3

_Hits = list[tuple[float, tantivy.DocAddress]]


def _schema() -> tantivy.Schema:
    fields = tantivy.SchemaBuilder()
    fields.add_text_field("terms", tokenizer_name="whitespace", index_option="position")
    fields.add_text_field("facets", tokenizer_name="raw", index_option="basic")
    fields.add_integer_field("key", indexed=True, fast=True)
    fields.add_integer_field("created_at", fast=True)
    fields.add_integer_field("length", fast=True)
    return fields.build()


_SCHEMA = _schema()


def _open(folder: Path) -> tantivy.Index:
    folder.mkdir(exist_ok=True)
    index = tantivy.Index(_SCHEMA, str(folder))
    index.config_reader(reload_policy="manual")
    return index


def _searcher(folder: Path) -> tantivy.Searcher:
    """Tantivy locks a file even to read, so a read-only index is opened through links to it."""
    if all(os.access(path, os.W_OK) for path in (folder, *folder.glob("*.lock"))):
        return _open(folder).searcher()
    with tempfile.TemporaryDirectory() as links:
        for file in folder.iterdir():
            if file.suffix != ".lock":
                Path(links, file.name).symlink_to(file)
        return _open(Path(links)).searcher()


def _frequency(explanation: str) -> int:
    """How often a term or phrase occurs in a document, which only a score's explanation tells."""
    (value,) = re.findall(r'"value": ?([\d.e+]+),\s*"description": ?"freq,', explanation)
    return int(float(value))


class TantivyReader:
    def __init__(self, folder: Path) -> None:
        try:
            self._searcher = _searcher(folder / POSTS)
            self._documents = segments.document_count(folder / POSTS)
        except ValueError as error:
            raise OSError(str(error)) from error

    def frequencies(self, phrase: str) -> dict[int, int]:
        searcher, query = self._searcher, _phrase(phrase)
        most = min(searcher.doc_freq("terms", word) for word in phrase.split(" ")) or 1
        hits = searcher.search(query, most, count=False).hits
        addresses = [address for _, address in hits]
        # Posts of one length and one score have one frequency, so few need explaining.
        kinds = list(
            zip((score for score, _ in hits), self._values("length", addresses), strict=True)
        )
        tf = {
            kind: _frequency(query.explain(searcher, address).to_json())
            for kind, address in dict(zip(kinds, addresses, strict=True)).items()
        }
        return dict(zip(self._values("key", addresses), map(tf.__getitem__, kinds), strict=True))

    def search_posts(self, query: Query, where: PostFilter, limit: int | None) -> dict[int, float]:
        if limit is None or limit > self._searcher.num_docs:
            limit = self.count_posts(query, where) + 1
            hits = self._best(_post_query(query, where), limit)
        else:
            hits = self._best_with_rare_words(query, where, limit) or self._best(
                _post_query(query, where), limit
            )
        keys = self._values("key", [address for _, address in hits])
        return {key: score for key, (score, _) in zip(keys, hits, strict=True)}

    def count_posts(self, query: Query, where: PostFilter) -> int:
        found = self._searcher.search(_post_query(query, where), 1)
        return int(found.count)  # type: ignore[attr-defined]

    def _best(self, query: tantivy.Query, limit: int) -> _Hits:
        """With all that tie with the last."""
        size = limit + 10
        hits = self._searcher.search(query, size, count=False).hits
        while len(hits) == size and hits[-1][0] == hits[limit - 1][0]:
            size *= 8
            hits = self._searcher.search(query, size, count=False).hits
        return [hit for hit in hits if hit[0] >= hits[limit - 1][0]] if len(hits) > limit else hits

    def _best_with_rare_words(self, query: Query, where: PostFilter, limit: int) -> _Hits | None:
        """The best hits for any of some words, if the commonest cannot earn a place by themselves.

        This is MaxScore. Tantivy's own pruning walks through most posts that have a common word.
        """
        words = query.clauses[0] if len(query.clauses) == 1 else ()
        if len(words) < 2 or " " in "".join(words):
            return None
        holders, words = zip(
            *sorted([(self._searcher.doc_freq("terms", word), word) for word in words]), strict=True
        )
        weights = [idf(count, self._documents) for count in holders]
        # The last hit is likely to have the weight of the word that brings the posts up to enough.
        likely = weights[min(bisect_left([*accumulate(holders)], limit), len(words) - 1)]
        rare, ceiling = len(words), 0.0
        while rare > 1 and ceiling + (K1 + 1) * weights[rare - 1] < likely:
            rare -= 1
            ceiling += (K1 + 1) * weights[rare]
        if sum(holders[rare:]) <= _FAR_COMMONER * sum(holders[:rare]):
            return None
        wanted = _post_query(Query([words[:rare]], query.excluded), where, words[rare:])
        hits = self._best(wanted, limit)
        return hits if len(hits) >= limit and hits[-1][0] > ceiling else None

    def _values(self, field: str, addresses: list[tantivy.DocAddress]) -> list[int]:
        return cast(list[int], self._searcher.fast_field_values(field, addresses))


def _phrase(phrase: str) -> tantivy.Query:
    if " " in phrase:
        return tantivy.Query.phrase_query(_SCHEMA, "terms", [*phrase.split(" ")])
    return tantivy.Query.term_query(_SCHEMA, "terms", phrase, "freq")


def _post_query(query: Query, where: PostFilter, optional: Sequence[str] = ()) -> tantivy.Query:
    """The ``optional`` words add to the score of a post that matches."""

    def joined(parts: list[tuple[Occur, tantivy.Query]]) -> tantivy.Query:
        return parts[0][1] if len(parts) == 1 else tantivy.Query.boolean_query(parts)

    filters = [
        tantivy.Query.term_set_query(_SCHEMA, "facets", [term(field, each) for each in values])
        for field, values in where.facets
    ]
    if where.since or where.until:
        since, until = (time and microseconds(time) for time in (where.since, where.until))
        integer = tantivy.FieldType.Integer
        filters += [
            tantivy.Query.range_query(
                _SCHEMA, "created_at", integer, since, until, include_upper=until is None
            )
        ]
    clauses = (
        joined([(Occur.Should, _phrase(phrase)) for phrase in clause]) for clause in query.clauses
    )
    return joined(
        [
            *((Occur.Must, clause) for clause in clauses),
            *((Occur.Should, _phrase(word)) for word in optional),
            *((Occur.MustNot, _phrase(phrase)) for phrase in query.excluded),
            *((Occur.Must, tantivy.Query.const_score_query(test, 0)) for test in filters),
        ]
    )


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except ValueError as error:  # Tantivy's only exception, a full disk included
        raise UnavailableError(
            f"The indexes could not be written, and the collection is unchanged. Is the disk full? "
            f"({error})"
        ) from error


class TantivyWriter:
    """Works among the smallest segments, and visits the others at the end to delete posts."""

    _flushing: Future[int] | None

    @_writing()
    def __init__(self, folder: Path) -> None:
        self._folder = folder / POSTS
        _open(self._folder)  # which makes a new index's files
        self._start()

    @_writing()
    def add_posts(self, posts: pl.DataFrame) -> None:
        if posts.height > self._room:
            self._finish(_MOST_DELETED)
            self._start()
        self._room -= posts.height
        rows = posts.select(
            "key",
            "terms",
            pl.col("created_at").dt.epoch("us"),
            facet_terms(posts),
            length=pl.col("terms").str.count_matches(" ", literal=True),
        )
        as_json = pl.struct(pl.all()).struct.json_encode()
        # Tantivy spells a missing value as an empty list.
        documents = rows.select(as_json.str.replace('_at":null', '_at":[]', literal=True))
        add = self._idle_writer().add_json
        for document in documents.to_series().to_list():
            add(document)

    @_writing()
    def delete_posts(self, keys: Sequence[int]) -> None:
        self._deleted += keys
        self._delete(keys)

    def flush(self) -> None:
        if self._flushing is None:
            pool = ThreadPoolExecutor(1)
            self._flushing = pool.submit(self._writer.commit)
            pool.shutdown(wait=False)

    @_writing()
    def commit(self, term_sets: Sequence[str], is_erasure: bool) -> None:
        self._finish(0 if is_erasure else _MOST_DELETED)

    def abandon(self) -> None:
        if self._flushing:
            wait([self._flushing])
        with suppress(ValueError, RuntimeError):  # the latter if it has finished
            self._writer.wait_merging_threads()

    def _start(self) -> None:
        self._hidden = segments.hide_largest(self._folder)
        self._room = segments.MOST_DOCUMENTS - segments.document_count(self._folder)
        self._deleted: list[int] = []
        self._open_writer()

    def _finish(self, most_deleted: float) -> None:
        self._commit_and_merge(most_deleted)
        for _ in segments.show_in_turn(self._folder, self._hidden):
            if self._deleted or segments.has_deletions(self._folder, most_deleted):
                self._open_writer()
                self._delete(self._deleted)
                self._commit_and_merge(most_deleted)

    def _commit_and_merge(self, most_deleted: float) -> None:
        self._close_writer()
        if segments.has_deletions(self._folder, most_deleted):
            segments.mark_for_merging(self._folder, most_deleted)
            self._open_writer()
            self._close_writer()
            if segments.has_deletions(self._folder, most_deleted):  # a failed merge raises nothing
                raise ValueError("Tantivy did not merge out the deleted posts")

    def _delete(self, keys: Sequence[int]) -> None:
        doomed = tantivy.Query.term_set_query(_SCHEMA, "key", keys)
        self._idle_writer().delete_documents_by_query(doomed)

    def _open_writer(self) -> None:
        self._writer = _open(self._folder).writer(_HEAP_BYTES, num_threads=1)
        self._flushing = None

    def _idle_writer(self) -> tantivy.IndexWriter:
        if self._flushing:
            self._flushing.result()
            self._flushing = None
        return self._writer

    def _close_writer(self) -> None:
        if self._flushing is None:
            self._writer.commit()
        self._idle_writer().wait_merging_threads()
