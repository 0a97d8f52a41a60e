"""The ``export`` command: a collection's posts, plays or matrix as a file."""

import os
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Literal, get_args

import numpy as np
import orjson
import polars as pl

from overheard.artists.weighting import Weighting, weigh
from overheard.errors import InputError
from overheard.formatting import UNKNOWN_ORIGINAL, with_iso_times, write_rows
from overheard.indexer.annotated import annotated_posts
from overheard.indexer.erasing.authors import person, posts_of
from overheard.indexer.erasing.reposts import with_reposts
from overheard.indexer.origins import posts_from
from overheard.indexer.snapshot import Snapshot
from overheard.records import ANNOTATIONS, CONTEXT, IDENTITY, PLAY, POST, STORED_POST
from overheard.storage.fields import FIELDS
from overheard.storage.interface import EVERY_POST, PostFilter
from overheard.storage.saving import saving

Format = Literal["jsonl", "csv", "npz"]

_OTHER_FORMATS = ("tsv", "xls", "xlsx", "ods", "parquet", "gz", "zst", "zip")


#: The fields of exported posts. Scripts may count columns, so new ones go at the end.
_OWN_FIELDS = [name for name in POST if name not in ("context", "parent")]
_POST_FIELDS = [*_OWN_FIELDS, "artists", "context", "works", "parent"]
_OF_AN_AUTHOR = [
    *(
        name
        for name in ANNOTATIONS
        if name not in (*_POST_FIELDS, "reading", "parent_title", "stances")
    ),
    "corrections",
]

#: How each kind of export begins, in every version: its first fields, in order.
_FIRST_FIELDS = (
    ["artist" if name == "named" else name for name in _OWN_FIELDS],
    PLAY.names(),
    ["artist", "term", "tf", "df", "weight"],
)
_NPZ_ARRAYS = ("data", "indices", "indptr", "shape", "format")


@dataclass(frozen=True)
class Selection:
    """What to export."""

    what: str
    term_set: str
    weighting: Weighting
    limit: int | None
    author: str | None
    posts: PostFilter


def export(
    snapshot: Snapshot,
    wanted: Selection,
    to: str | os.PathLike[str] | IO[bytes],
    format: Format | None,
    mode: int,
    replace: bool,
) -> None:
    """Write to a stream, or to a file with permissions within ``mode``."""
    ending = Path(to).suffix[1:].lower() if isinstance(to, str | os.PathLike) else ""
    if format is None and ending in _OTHER_FORMATS:
        raise InputError(f"{to}: there is no export as .{ending}. End the name in .jsonl or .csv.")
    format = format or next((known for known in get_args(Format) if known == ending), "jsonl")
    what = wanted.what
    if what not in ("posts", "plays", "matrix") or format not in get_args(Format):
        raise InputError("Export posts, plays or matrix, as jsonl or csv; a matrix also as npz.")
    if format == "npz" and what != "matrix":
        raise InputError(f"Only a matrix goes in an npz file. Export {what} as jsonl or csv.")
    if wanted.author is not None and what != "posts":
        raise InputError("Only posts have an author. Run: overheard export posts --author NAME")
    if wanted.posts != EVERY_POST and (what != "posts" or wanted.author is not None):
        raise InputError("Only an export of posts, without --author, takes --where and times.")

    if not isinstance(to, str | os.PathLike):
        _write(snapshot, wanted, to, format)
        return
    with saving(to, mode) as out:
        if not replace and Path(to).is_file():
            _require_earlier_export(snapshot, Path(to))
        _write(snapshot, wanted, out, format)


def _write(snapshot: Snapshot, wanted: Selection, out: IO[bytes], format: Format) -> None:
    if format == "npz":
        _write_npz(snapshot, wanted.term_set, wanted.weighting, out)
    elif wanted.what == "matrix":
        cells = _cells(snapshot, wanted.term_set, wanted.weighting)
        write_rows(_first(cells, wanted.limit), out, format)
    else:
        is_posts = wanted.what == "posts"
        batches = _first(_posts(snapshot, wanted) if is_posts else [snapshot.plays()], wanted.limit)
        if format == "jsonl":
            _write_records(batches, out)
        else:
            write_rows(map(_flat, batches) if is_posts else batches, out, format)


def _require_earlier_export(snapshot: Snapshot, path: Path) -> None:
    if not _is_export(path):
        cause = "is there already, and is not an earlier export"
    elif not posts_from(snapshot.reader, path).is_empty():
        cause = "is a file that was ingested"
    else:
        return
    raise InputError(f"{path} {cause}. Name another file, or pass --replace.")


def _is_export(path: Path) -> bool:
    """Whether a file has the fields of an export and no others, or nothing to lose."""
    with path.open("rb") as file:
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as arrays:
                return arrays.namelist() == [f"{n}.npy" for n in (*_NPZ_ARRAYS, "artists", "terms")]
        file.seek(0)
        line = file.readline(2**24)
    try:
        fields = list(orjson.loads(line)) if line[:1] == b"{" else line.decode().strip().split(",")
    except ValueError:
        return False
    return not line or any(
        fields[: len(first)] == first and {*fields[len(first) :]} <= {*_POST_FIELDS, *_OF_AN_AUTHOR}
        for first in _FIRST_FIELDS
    )


def _posts(snapshot: Snapshot, wanted: Selection) -> Iterator[pl.DataFrame]:
    if wanted.author is None:
        # The empty batch gives an empty collection its header.
        empty = STORED_POST.to_frame().select(*_POST_FIELDS, "parent_title")
        batches = chain([empty], annotated_posts(snapshot, empty.columns, wanted.posts))
    else:
        batches = chain([_held_on(snapshot, wanted.author)])
    for posts in batches:
        yield posts.with_columns(CONTEXT).drop("parent_title").rename({"named": "artist"})


def _held_on(snapshot: Snapshot, author: str) -> pl.DataFrame:
    """The posts that forgetting the author would erase, with all that is stored about each."""
    store = snapshot.reader
    own = posts_of(store, person(store, author))[0].select(IDENTITY)
    posts = store.find_posts(with_reposts(store, own))
    correction = pl.struct("kind", "subject", "value").struct.json_encode()
    corrections = (
        snapshot.table("corrections")
        .group_by("source", id="post_id")
        .agg(corrections="[" + correction.str.join(",") + "]")
    )
    posts = posts.join(corrections, on=IDENTITY, how="left")
    return posts.select(*_POST_FIELDS, "parent_title", *_OF_AN_AUTHOR).sort("created_at", *IDENTITY)


def _flat(posts: pl.DataFrame) -> pl.DataFrame:
    """A name may hold any separator, so a post with several artists has a row for each."""
    posts = posts.with_columns(pl.col("repost_of").replace("", UNKNOWN_ORIGINAL))
    return posts.explode("artist", empty_as_null=True)


def _write_records(batches: Iterable[pl.DataFrame], out: IO[bytes]) -> None:
    for rows in batches:
        as_json = [
            name for name in rows.columns if FIELDS.get(name) == "kept" or name == "corrections"
        ]
        for record in with_iso_times(rows).iter_rows(named=True):
            for name in as_json:
                record[name] = orjson.Fragment(record[name] or "null")
            out.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))


def _cells(snapshot: Snapshot, term_set: str, weighting: Weighting) -> Iterator[pl.DataFrame]:
    matrix = snapshot.matrix(term_set)
    artists, weights = pl.Series(matrix.artists, dtype=pl.String), weigh(matrix.counts, weighting)
    for start in range(0, len(artists) or 1, 1_000):
        cells = matrix.counts[start : start + 1_000].tocoo()
        yield pl.DataFrame(
            {
                "artist": artists.gather(cells.row + start),
                "term": matrix.terms.gather(cells.col),
                "tf": cells.data,
                "df": matrix.df[cells.col],
                "weight": weights[start : start + 1_000].data,
            }
        )


def _write_npz(snapshot: Snapshot, term_set: str, weighting: Weighting, out: IO[bytes]) -> None:
    """What ``scipy.sparse.load_npz`` reads, with the names as two more arrays."""
    matrix = snapshot.matrix(term_set)
    weights = weigh(matrix.counts, weighting)
    np.savez_compressed(
        out,
        **{name: getattr(weights, name) for name in _NPZ_ARRAYS},
        artists=np.array(matrix.artists, dtype=str),
        terms=np.array(matrix.terms.to_list(), dtype=str),
    )


def _first(batches: Iterable[pl.DataFrame], limit: int | None) -> Iterator[pl.DataFrame]:
    for rows in batches:
        if limit is not None and (limit := limit - rows.height) <= 0:
            yield rows.head(rows.height + limit)
            return
        yield rows
