"""The default engine: a Tantivy index of the posts."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

import polars as pl
import tantivy
from tantivy import Occur

from overheard.errors import UnavailableError
from overheard.storage.fields import facet_terms, term
from overheard.storage.folder.index import POSTS
from overheard.storage.folder.sqlite import microseconds
from overheard.storage.interface import PostFilter, Query

_HEAP_BYTES = 200_000_000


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
        searcher, wanted = self._searcher, _post_query(query, where)
        everything = searcher.num_docs + 1
        if limit is None or limit >= everything:
            limit = size = self.count_posts(query, where) + 1
        else:
            size = limit + 10
        hits = searcher.search(wanted, size, count=False).hits
        while len(hits) == size and hits[-1][0] == hits[limit - 1][0]:
            size = min(size * 8, everything)
            hits = searcher.search(wanted, size, count=False).hits
        if len(hits) > limit:
            hits = [hit for hit in hits if hit[0] >= hits[limit - 1][0]]
        keys = self._values("key", [address for _, address in hits])
        return {key: score for key, (score, _) in zip(keys, hits, strict=True)}

    def count_posts(self, query: Query, where: PostFilter) -> int:
        found = self._searcher.search(_post_query(query, where), 1)
        return int(found.count)  # type: ignore[attr-defined]

    def _values(self, field: str, addresses: list[tantivy.DocAddress]) -> list[int]:
        return cast(list[int], self._searcher.fast_field_values(field, addresses))


def _phrase(phrase: str) -> tantivy.Query:
    if " " in phrase:
        return tantivy.Query.phrase_query(_SCHEMA, "terms", [*phrase.split(" ")])
    return tantivy.Query.term_query(_SCHEMA, "terms", phrase, "freq")


def _post_query(query: Query, where: PostFilter) -> tantivy.Query:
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
    @_writing()
    def __init__(self, folder: Path) -> None:
        self._writer = _open(folder / POSTS).writer(_HEAP_BYTES, num_threads=1)

    @_writing()
    def add_posts(self, posts: pl.DataFrame) -> None:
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
        for document in documents.to_series().to_list():
            self._writer.add_json(document)

    @_writing()
    def delete_posts(self, keys: Sequence[int]) -> None:
        self._writer.delete_documents_by_query(tantivy.Query.term_set_query(_SCHEMA, "key", keys))

    @_writing()
    def commit(self, term_sets: Sequence[str]) -> None:
        self._writer.commit()
        self._writer.wait_merging_threads()

    def abandon(self) -> None:
        with suppress(ValueError, RuntimeError):  # the latter if it has finished
            self._writer.wait_merging_threads()
