"""The names, settings and mappings of a collection's indexes."""

import re
from typing import Any

import polars as pl

from overheard.errors import InputError
from overheard.records import ALL_TERMS
from overheard.storage.fields import FIELDS, MOST_COLUMNS

POSTS = "posts"
PLAYS = "plays"

#: The kind of index that holds the head, and the small tables as slices of Parquet files.
HEAD = "overheard"

#: The most characters that always fit in a Lucene term.
LONGEST_KEYWORD = 8_191
_LOOKED_UP = ["source", "id", "named", "artists", "station", "repost_of", "parent"]


def documents_of(term_set: str) -> str:
    """The kind of index that holds a term set's virtual documents."""
    return f"terms.{term_set}"


def alias(name: str, kind: str) -> str:
    """What people query. A collection's name has no dot, so no two collections share one."""
    return f"{name}.{kind}"


def head_index(name: str, token: str) -> str:
    """The random ``token`` in every index's name sets it apart from anyone else's."""
    return f"{alias(name, HEAD)}.{token}"


def lease_alias(name: str, token: str) -> str:
    """Unlike a write to an index's own name, one through an alias cannot make the index anew."""
    return f"{head_index(name, token)}.lease"


def token_in(index: str, name: str) -> str | None:
    """The token, if ``index`` holds the head of a collection with this name."""
    parts = re.fullmatch(rf"{name}\.{HEAD}\.([0-9a-f]{{12}})", index)
    return parts[1] if parts else None


def index_name(name: str, kind: str, token: str, write: int, is_rebuilt: bool) -> str:
    """It adds no hyphen: Elasticsearch keeps the names ``logs-*-*`` and others for data streams."""
    return f"{alias(name, kind.replace('-', '.'))}.{token}.{write}{'r' * is_rebuilt}"


def made_by(index: str, name: str, token: str) -> int | None:
    """The write that made ``index``, or none if the index is not this collection's."""
    if index == f"{head_index(name, token)}.work":  # left by the workers of format 3
        return 0
    kinds = rf"{POSTS}|{PLAYS}|terms\.[a-z0-9_.-]+"
    # Formats 1 and 2 put a hyphen before the write's number.
    parts = re.fullmatch(rf"{name}\.(?:{kinds})\.{token}[.-]([0-9]+)r?", index)
    return int(parts[1]) if parts else None


def check_keywords(records: pl.DataFrame) -> None:
    """Refuse records that could be stored but never looked up again."""
    for column in records.select(pl.selectors.by_name(_LOOKED_UP, require_all=False)):
        values = column.explode() if column.dtype == pl.List else column
        for value in values.filter(values.str.len_bytes() > LONGEST_KEYWORD):
            raise InputError(
                f"On a cluster an id or a name has at most {LONGEST_KEYWORD:,} bytes, and "
                f"{value[:40]!r}... has more. Check which column it is read from."
            )


def replication(replicas: int | None) -> dict[str, Any]:
    """By default one replica, or none while there is only one node."""
    if replicas is None:
        return {"auto_expand_replicas": "0-1"}
    return {"auto_expand_replicas": "false", "number_of_replicas": replicas}


_LONG = {"type": "long"}
_DATE = {"type": "date", "ignore_malformed": True}
_KEYWORD = {"type": "keyword", "ignore_above": LONGEST_KEYWORD}
_TEXT = {"type": "text", "analyzer": "folded"}
_NAME = {**_KEYWORD, "fields": {"text": _TEXT}}
_KEPT = {"type": "text", "index": False, "norms": False}
_MARKS = {"key": _LONG, "written": _LONG, "retired": _LONG}

_SETTINGS = {
    "refresh_interval": "-1",  # each write refreshes what it has changed
    "analysis": {
        "tokenizer": {
            "spaces": {"type": "whitespace", "max_token_length": LONGEST_KEYWORD},
            # Unlike the standard one, it splits at the underscores in a phrase.
            "words": {"type": "char_group", "tokenize_on_chars": ["whitespace", "punctuation"]},
        },
        "analyzer": {
            "terms": {"tokenizer": "spaces"},
            "folded": {"tokenizer": "standard", "filter": ["lowercase", "asciifolding"]},
            "folded_phrases": {"tokenizer": "words", "filter": ["lowercase", "asciifolding"]},
        },
    },
    # A server's own statistics go by shard and count old versions, so it is asked only for tf.
    "similarity": {"frequency": {"type": "scripted", "script": {"source": "return doc.freq;"}}},
}

_MAPPINGS = {"keyword": _KEYWORD, "text": _TEXT, "time": _DATE, "number": _LONG, "kept": _KEPT}

_POST = {
    **{name: _MAPPINGS[kind] for name, kind in FIELDS.items()},
    "terms": {"type": "text", "analyzer": "terms", "similarity": "frequency", "norms": False},
    "length": _LONG,  # the number of terms
    "columns": _KEYWORD,
    "people": _KEYWORD,
    "created_us": _LONG,  # a date keeps only milliseconds
}

#: The objects in a post that hold a field for each of the user's own columns.
COLUMN_TYPES = {"column": _KEYWORD, "number": {"type": "double"}}
_MOST_FIELDS = len(_MARKS) + len(_POST) + len(COLUMN_TYPES) * (1 + MOST_COLUMNS)

_PLAY = {
    **dict.fromkeys(["id", "station", "zone"], _KEYWORD),
    **dict.fromkeys(["title", "composer", "performers", "artist"], _NAME),
    "start": _DATE,
    "start_us": _LONG,
    "duration": {"type": "double"},
    "extra": _KEPT,
}


def _document(is_all_terms: bool) -> dict[str, Any]:
    terms = {
        "type": "text",
        "analyzer": "terms",
        "term_vector": "yes",
        "similarity": "frequency",
        "norms": False,
    }
    fields = {"artist": {"type": "keyword"}, "part": _LONG, "length": _LONG}
    if is_all_terms:  # already folded word by word, so only a query needs analysing
        text = {"type": "alias", "path": "terms"}
        return {**fields, "terms": {**terms, "search_analyzer": "folded"}, "text": text}
    text = {"type": "text", "analyzer": "folded_phrases"}
    return {**fields, "terms": {**terms, "index_options": "freqs", "copy_to": "text"}, "text": text}


def definition(kind: str, shards: int | None, replicas: int | None) -> dict[str, Any]:
    """The body of the request that makes an index of this kind."""
    fields = {POSTS: _POST, PLAYS: _PLAY}.get(kind) or _document(kind == documents_of(ALL_TERMS))
    # Only these hold every post's text. One shard is spelt out, since Amazon's default is five.
    is_large = kind in (POSTS, documents_of(ALL_TERMS))
    sizes = {
        "number_of_shards": shards if shards and is_large else 1,
        "mapping.total_fields.limit": _MOST_FIELDS,
    }
    return {
        "settings": {**_SETTINGS, **sizes, **replication(replicas)},
        "mappings": {"dynamic": "strict", "properties": {**_MARKS, **fields}},
    }


def head_definition(name: str, token: str, replicas: int | None) -> dict[str, Any]:
    fields = {
        "head": {"type": "object", "enabled": False},
        "table": _KEYWORD,
        "parquet": {"type": "binary"},
    }
    return {
        "settings": {"number_of_shards": 1, "refresh_interval": "-1", **replication(replicas)},
        "mappings": {"dynamic": "strict", "properties": {**_MARKS, **fields}},
        # An alias has one write index at most, so of two first writers only one makes the index.
        "aliases": {alias(name, HEAD): {"is_write_index": True}, lease_alias(name, token): {}},
    }
