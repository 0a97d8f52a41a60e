"""Which file first brought each post. A path is kept only as a hash, since it can name a person."""

import os
from collections.abc import Iterable
from hashlib import blake2b

import polars as pl

from overheard.records import IDENTITY, STORED_POST
from overheard.storage.interface import Store

Location = str | os.PathLike[str]


def file_marks(paths: Iterable[Location]) -> str:
    """The hashes of a file's path, and of any folder or archive that held it."""
    return " ".join(dict.fromkeys(map(path_digest, paths)))


def origin(files: str | None, ingest: int) -> pl.Expr:
    """The ``origin`` of posts: their ``file_marks``, and the number of the ingest."""
    return pl.lit(files and f"{files} {ingest}", pl.String).alias("origin")


def posts_from(store: Store, path: Location) -> pl.DataFrame:
    """The identities of the posts that ``path`` brought, each with the number of its ``ingest``."""
    columns, marks = [*IDENTITY, "origin"], pl.col("origin").str
    is_from = marks.contains(f"{path_digest(path)} ", literal=True)
    found = (batch.filter(is_from) for batch in store.posts(columns=columns))
    posts = pl.concat([STORED_POST.to_frame().select(columns), *found])
    return posts.select(*IDENTITY, ingest=marks.extract(r"(\d+)$").cast(pl.Int64))


def path_digest(path: Location) -> str:
    """The same for every way to spell a path."""
    whole = os.path.realpath(os.path.expanduser(path))  # noqa: PTH111
    return blake2b(os.fsencode(whole), digest_size=5).hexdigest()
