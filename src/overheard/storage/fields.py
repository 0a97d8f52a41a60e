"""The one table of a post's fields. It gives each engine its schema, its filters and its counts.

A user's own columns, which a post keeps in ``extra``, are filtered and counted like keywords.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Literal

import orjson
import polars as pl

from overheard.records import ANNOTATIONS, ANNOTATORS, NAMES, STORED_POST

#: A keyword is filtered and counted by value, and what is only kept is never searched.
Kind = Literal["keyword", "text", "time", "number", "kept"]

FIELDS: dict[str, Kind] = {
    "source": "keyword",
    "id": "keyword",
    "text": "text",
    "named": "keyword",
    "created_at": "time",
    "author": "keyword",
    "station": "keyword",
    "lang": "keyword",
    "place": "keyword",
    "repost_of": "keyword",
    "edited_at": "time",
    "extra": "kept",
    "context": "keyword",
    "parent": "keyword",
    "origin": "kept",
    "changed": "number",
    **{name: "keyword" if dtype == NAMES else "kept" for name, dtype in ANNOTATIONS.items()},
}

#: The annotations that can wait for a question. A write gives posts their artists at once.
DEFERRED = [name for name in ANNOTATIONS if name not in ANNOTATORS["artists"]]

#: The keywords that say something of a post, rather than which post it is.
FACETS = [
    name
    for name, kind in FIELDS.items()
    if kind == "keyword" and name not in ("id", "named", "repost_of", "parent")
]

#: The facets in a folder's search index. Annotations stay out of it, since a post that is indexed
#: again counts twice in BM25's statistics until its segment is merged.
INDEXED_FACETS = [name for name in FACETS if name not in DEFERRED]

#: A stored post with the number by which an engine knows it.
KEYED_POST = pl.Schema({"key": pl.Int64(), **STORED_POST})

#: Of a user's columns, a post's first so many are indexed, with values up to this length.
MOST_COLUMNS = 100
LONGEST_VALUE = 200

_LONGEST_TERM = 4_000  # characters, which always fit in a Lucene term


def term(field: str, value: str) -> str:
    """A field and its value as one term. With these, any number of columns share an index field."""
    return f"{field}\x1f{value}"[:_LONGEST_TERM]


def column_terms(extra: pl.Series) -> pl.Series:
    """For each post, a ``term`` for each value in the user's own columns."""
    distinct = extra.drop_nulls().unique()
    joined = pl.Series(["\x1e".join(_terms_in(each)) or None for each in distinct], dtype=pl.String)
    terms = extra.replace_strict(distinct, joined, default=None, return_dtype=pl.String)
    return terms.str.split("\x1e").fill_null(pl.lit([], NAMES)).rename("columns")


def column_names(terms: pl.Series) -> list[str]:
    """The columns that these ``column_terms`` come from."""
    return terms.explode().drop_nulls().unique().str.extract("^([^\x1f]*)").unique().to_list()


def facet_terms(posts: pl.DataFrame) -> pl.Series:
    """For each post, a ``term`` for each value of its ``INDEXED_FACETS`` and ``columns``."""
    parts = [pl.col("columns")]
    for name in INDEXED_FACETS:
        if STORED_POST[name] != NAMES:
            if posts[name].null_count() < posts.height:
                parts.append(_terms(name, pl.col(name)))
        elif posts[name].list.len().sum():
            parts.append(pl.col(name).list.eval(_terms(name, pl.element())))
    return posts.select(facets=pl.concat_list(parts).list.drop_nulls()).to_series()


def values_of(posts: pl.DataFrame, field: str) -> pl.Series:
    """The value, or list of values, that each post has in a facet or a user's column."""
    if field in FACETS:
        return posts[field]
    prefix = term(field, "")
    own = column_terms(posts["extra"]).list.filter(pl.element().str.starts_with(prefix))
    return own.list.eval(pl.element().str.strip_prefix(prefix)).rename(field)


def having(posts: pl.DataFrame, values: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    """The posts that have one of the given values in every field."""
    for field, wanted in values.items():
        held = values_of(posts, field)
        if held.dtype == NAMES:
            posts = posts.filter(held.list.eval(pl.element().is_in(list(wanted))).list.any())
        else:
            posts = posts.filter(held.is_in(list(wanted)))
    return posts


def stored_as(field: str) -> str:
    """The column of a stored post that holds a facet or a user's column."""
    return field if field in FACETS else "extra"


def _terms(field: str, values: pl.Expr) -> pl.Expr:
    return (term(field, "") + values).str.head(_LONGEST_TERM)


def _terms_in(extra: str) -> Iterator[str]:
    for name, cell in islice(orjson.loads(extra).items(), MOST_COLUMNS):
        values = cell[:MOST_COLUMNS] if isinstance(cell, list) else [cell]
        texts = (
            value if isinstance(value, str) else orjson.dumps(value).decode()
            for value in values
            if isinstance(value, str | int | float)
        )
        for text in dict.fromkeys(texts):
            if name not in FACETS and 0 < len(text) <= LONGEST_VALUE and "\x1e" not in name + text:
                yield term(name, text)
