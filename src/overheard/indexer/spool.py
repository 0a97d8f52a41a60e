"""Posts that wait on disk for a later step of the same write."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from overheard.records import IDENTITY

#: A batch ends at this many bytes of text, counting ``_POST_BYTES`` more for each post. That is
#: some 10,000 short posts, and reading them word by word takes up to 200 MB.
_BATCH_BYTES, _POST_BYTES = 4_000_000, 300


@dataclass
class _Part:
    start: int
    size: int
    hashes: pl.Series  # of the identities of the posts that have not been taken out


class Spool:
    """They lie in a temporary file that has no name, so nothing outlasts the process."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._parts: list[_Part] = []

    def __len__(self) -> int:
        """The number of posts."""
        return sum(len(part.hashes) for part in self._parts)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return (self._read(part) for part in self._parts if len(part.hashes))

    def add(self, posts: pl.DataFrame) -> None:
        for batch in by_text_size(posts):
            content = batch.write_ipc(None, compression="lz4").getbuffer()
            self._parts.append(_Part(self._file.seek(0, 2), len(content), _hashes(batch)))
            self._file.write(content)

    def take(self, identities: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Take out the posts that have these identities."""
        wanted = _hashes(identities).implode()
        held = pl.concat([pl.Series(dtype=pl.UInt64), *(part.hashes for part in self._parts)])
        if (found := held.filter(held.is_in(wanted))).is_empty():
            return
        for part in self._parts:
            if (is_found := part.hashes.is_in(found.implode())).any():
                posts = self._read(part)
                part.hashes = part.hashes.filter(~is_found)
                yield posts.filter(is_found)

    def clear(self) -> None:
        self._parts.clear()
        self._file.truncate(0)

    def close(self) -> None:
        self._file.close()

    def _read(self, part: _Part) -> pl.DataFrame:
        self._file.seek(part.start)
        posts = pl.read_ipc(self._file.read(part.size))
        if posts.height == len(part.hashes):
            return posts
        return posts.filter(_hashes(posts).is_in(part.hashes.implode()))


def by_text_size(posts: pl.DataFrame) -> list[pl.DataFrame]:
    """Batches of posts with a bounded amount of text, so that memory follows bytes, not posts."""
    size = pl.col("text").str.len_bytes().cast(pl.Int64) + _POST_BYTES
    batch = (size.cum_sum() // _BATCH_BYTES).alias("batch")
    return [part for _, part in posts.group_by(batch, maintain_order=True)]


def _hashes(posts: pl.DataFrame) -> pl.Series:
    return posts.select(IDENTITY).hash_rows()
