"""Everyone's neighbours and tags, kept on the cluster so that one machine works them out for all.

They are slices of Parquet files in the head's index, which no write counts among its documents.
Like a cache they need no lease, and failing to read or write one only costs time.
"""

import hashlib
import io
import zlib
from base64 import b64decode, b64encode
from contextlib import suppress

import polars as pl

from overheard._version import __version__
from overheard.errors import UnavailableError
from overheard.storage.cache import Result
from overheard.storage.cluster.connection import Connection, Json
from overheard.storage.cluster.head import Head, fetch_head
from overheard.storage.cluster.indexes import refresh
from overheard.storage.cluster.layout import HEAD, lease_alias
from overheard.storage.cluster.queries import all_of, any_of

_TABLE = "results"
#: In base 64, a slice passes a proxy that takes 1 MB.
_SLICE_BYTES = 600_000


class ClusterResults:
    """The last result saved under each name since the last erasure before ``head``."""

    def __init__(self, connection: Connection, head: Head) -> None:
        self._connection, self._head = connection, head

    def load(self, name: str, revision: str | None) -> Result | None:
        with suppress(UnavailableError, KeyError):
            first = self._slice(name, 0)
            about = first["head"]
            is_usable = (about["erasure"], about["version"]) == (self._erasure, __version__)
            if is_usable and revision in (None, about["revision"]):
                slices = [first, *(self._slice(name, part) for part in range(1, about["slices"]))]
                content = b"".join(b64decode(each["parquet"]) for each in slices)
                if zlib.crc32(content) == about["checksum"]:  # or another save came between
                    return Result(about["revision"], pl.read_parquet(content))
        return None

    def save(self, name: str, result: Result) -> None:
        result.rows.write_parquet(file := io.BytesIO(), compression_level=1, statistics=False)
        content = file.getvalue()
        starts = range(0, len(content), _SLICE_BYTES)
        about = {
            "erasure": self._erasure,
            "version": __version__,
            "revision": result.revision,
            "slices": len(starts),
            "checksum": zlib.crc32(content),
        }
        alias = lease_alias(self._head.name, self._head.token)
        with suppress(UnavailableError):
            try:
                for part, start in reversed(list(enumerate(starts))):  # the first says it is whole
                    text = b64encode(content[start : start + _SLICE_BYTES]).decode()
                    body = {"table": [_TABLE, self._erasure], "head": about, "parquet": text}
                    path = f"{alias}/_doc/{_id(name, part)}"
                    self._connection.send("PUT", path, body, require_alias="true")
            finally:
                # An erasure that came during the work has cleared up too early for this.
                latest = fetch_head(self._connection)
                if latest and latest.head.state.erasure != self._erasure:
                    erase_results(self._connection, latest.head)

    @property
    def _erasure(self) -> str:
        return self._head.state.erasure

    def _slice(self, name: str, part: int) -> Json:
        path = f"{self._head.index(HEAD)}/_doc/{_id(name, part)}"
        return dict(self._connection.ask("GET", path, expect=[404])["_source"])


def erase_results(connection: Connection, head: Head) -> None:
    """Delete the results that are from before ``head``'s last erasure."""
    index = head.index(HEAD)
    outdated = all_of(any_of("table", [_TABLE]), but=[any_of("table", [head.state.erasure])])
    refresh(connection, [index])
    path = f"{index}/_delete_by_query"
    connection.send("POST", path, {"query": outdated}, conflicts="proceed", refresh="true")


def _id(name: str, part: int) -> str:
    return f"result-{hashlib.blake2b(name.encode(), digest_size=8).hexdigest()}-{part}"
