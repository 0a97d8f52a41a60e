"""A folder of derived results that can be deleted at any time."""

import hashlib
import io
import shutil
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import polars as pl

from overheard._version import __version__

_PREFIX = "cache-"


def clear_caches(home: Path, keep: str | None = None) -> None:
    """Delete the caches under ``home``, but for the one of the erasure ``keep``."""
    for folder in other_caches(home, keep):
        shutil.rmtree(folder, ignore_errors=True)


def other_caches(home: Path, keep: str | None) -> list[Path]:
    """The caches under ``home`` that are not of the erasure ``keep``."""
    folders = home.glob(_PREFIX + "[0-9a-f]" * 32)
    return [folder for folder in folders if folder.name != f"{_PREFIX}{keep}"]


def stamp_of(*frames: pl.DataFrame) -> str:
    """The same for frames with the same rows, in any order."""
    return "".join(f"{int(rows.hash_rows().sum()):016x}" for rows in frames)


class Result(NamedTuple):
    """A frame, and the revision of the collection that it was worked out from."""

    revision: str
    rows: pl.DataFrame


class Cache:
    """Frames by name. Failing to read or write one only costs the time to work it out again.

    Each erasure of posts starts a new folder, so nothing derived from them is read again.
    ``current_erasure`` asks the collection, in case one has happened during a long computation.
    """

    def __init__(self, home: Path, erasure: str, current_erasure: Callable[[], str]) -> None:
        self._folder = home / f"{_PREFIX}{erasure}"
        self._current_erasure = current_erasure

    def get(self, name: str, stamp: str, compute: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        """The frame saved under ``name`` with this ``stamp``, or else what ``compute`` gives."""
        if (rows := self.load(name, stamp)) is None:
            self.save(name, rows := compute(), stamp)
        return rows

    def load(self, name: str, stamp: str = "") -> pl.DataFrame | None:
        """The frame saved under ``name`` with this ``stamp``, if there is one."""
        content = _read(self._path(name, stamp))
        with suppress(pl.exceptions.PolarsError):
            return pl.read_parquet(content) if content else None
        return None

    def has(self, name: str, stamp: str) -> bool:
        return self._path(name, stamp) in self._paths(name)

    def latest(self, name: str) -> Result | None:
        """The frame last saved under ``name``, with the revision that is its stamp."""
        for path in self._paths(name):
            with suppress(pl.exceptions.PolarsError):
                if content := _read(path):
                    revision = pl.read_parquet_metadata(content).get("stamp", "")
                    if path == self._path(name, revision):  # or it is another version's
                        return Result(revision, pl.read_parquet(content))
        return None

    def save(self, name: str, rows: pl.DataFrame, stamp: str = "") -> None:
        """Keep ``rows`` in place of whatever had this name."""
        path = self._path(name, stamp)
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        with suppress(OSError, pl.exceptions.PolarsError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            content = io.BytesIO()
            rows.write_parquet(
                content, compression="lz4", statistics=False, metadata={"stamp": stamp}
            )
            with draft.open("wb") as file:
                file.writelines([_checksum(content.getbuffer()), content.getbuffer()])
            draft.replace(path)
        with suppress(OSError):
            for outdated in set(self._folder.glob(f"{_digest(name)}-*")) - {path}:
                outdated.unlink()
        clear_caches(self._folder.parent, keep=self._current_erasure())

    def _paths(self, name: str) -> list[Path]:
        with suppress(OSError):
            return list(self._folder.glob(f"{_digest(name)}-*.frame"))
        return []

    def _path(self, name: str, stamp: str) -> Path:
        return self._folder / f"{_digest(name)}-{_digest(f'{__version__} {stamp}')}.frame"


def _read(path: Path) -> bytes | None:
    with suppress(OSError), path.open("rb") as file:
        checksum, content = file.read(4), file.read()
        return content if checksum == _checksum(content) else None
    return None


def _checksum(content: bytes | memoryview) -> bytes:
    """Parquet has none of its own here, so damage would pass for data."""
    return zlib.crc32(content).to_bytes(4)


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()
