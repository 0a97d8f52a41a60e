"""What must stay out of a collection, kept as salted hashes so that the list names nobody."""

import secrets
from hashlib import blake2b

import numpy as np
import polars as pl

#: ``request`` is shared by the hashes that one request has blocked, where it can be withdrawn.
#: Two kinds hold a plain number in ``hash``: the ``salt``, and a retention cut-off (``before``).
BLOCKED = pl.Schema({"kind": pl.String(), "hash": pl.Int64(), "request": pl.Int64()})

#: An id that no two posts share, in any source: X's, a URI, or a hash of the content.
GLOBAL_ID = r"^\d{17,}$|://|^h[0-9a-f]{20}$"


def joined(*parts: pl.Expr | str) -> pl.Expr:
    """One key from several columns."""
    return pl.concat_str(parts, separator="\x1f").alias("key")


def id_key(id: str = "id") -> pl.Expr:
    """The key of the kind ``id``, for the post that this column names."""
    scope = pl.when(pl.col(id).str.contains(GLOBAL_ID)).then(pl.lit("")).otherwise("source")
    return joined(scope, id)


def context_key() -> pl.Expr:
    """The key of the kind ``context``, which keeps a forgotten post's title out of its replies."""
    return joined("source", "context")


class Blocklist:
    """Takes and finds *keys*: frames with a ``kind`` and a text ``key``."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self._rows = rows.filter(pl.col("kind") != "salt")
        salt = rows.filter(kind="salt")["hash"]
        self._salt: int = salt[0] if len(salt) else secrets.randbits(63)
        self.kinds: set[str] = set(self._rows["kind"].unique())

    @property
    def rows(self) -> pl.DataFrame:
        """The table to store."""
        salt = pl.DataFrame([("salt", self._salt, None)], BLOCKED, orient="row")
        return pl.concat([salt, self._rows]) if self.kinds else self._rows

    def hashes(self, keys: pl.Series) -> pl.Series:
        salt = self._salt.to_bytes(8)
        digests = [
            blake2b(key, digest_size=8, salt=salt).digest()
            for key in keys.cast(pl.Binary).to_list()
        ]
        return pl.Series("hash", np.frombuffer(b"".join(digests), "<i8"))

    def find(self, keys: pl.DataFrame) -> pl.DataFrame:
        """Those of ``keys`` that are blocked, each with its ``request``."""
        keys = keys.filter(pl.col("kind").is_in(self.kinds))
        distinct = keys.select("kind", "key").unique()
        found = distinct.with_columns(self.hashes(distinct["key"])).join(
            self._rows, on=["kind", "hash"]
        )
        return keys.join(found.drop("hash"), on=["kind", "key"])

    def lacking(self, keys: pl.DataFrame) -> pl.DataFrame:
        """Those of ``keys`` that are not blocked."""
        return keys.join(self.find(keys.select("kind", "key")), on=["kind", "key"], how="anti")

    def add(self, keys: pl.DataFrame) -> None:
        """Block ``keys``, under their ``request`` if they have that column."""
        rows = pl.concat(
            [BLOCKED.to_frame(), keys.with_columns(self.hashes(keys["key"]))], how="diagonal"
        )
        # Sorted, so that a hash's place does not show when it was added.
        self._put(pl.concat([self._rows, rows.select(*BLOCKED)]).unique().sort(*BLOCKED))

    def withdraw(self, requests: pl.Series) -> None:
        """Lift all that these requests have blocked."""
        self._put(self._rows.filter(~pl.col("request").is_in(requests.implode()).fill_null(False)))

    def cut_off(self, scope: str) -> int | None:
        """The time in microseconds before which one source, or with "" any, keeps no posts."""
        times = self._rows.filter(kind="before", request=self.cut_off_request(scope))["hash"]
        return max(times, default=None)

    def advance_cut_off(self, scope: str, time: int) -> None:
        """Move a cut-off on to ``time``, unless it is later already."""
        if (earlier := self.cut_off(scope)) is None or earlier < time:
            request = self.cut_off_request(scope)
            row = pl.DataFrame([("before", time, request)], BLOCKED, orient="row")
            others = self._rows.remove(kind="before", request=request)
            self._put(pl.concat([others, row]).sort(*BLOCKED))

    def cut_off_request(self, scope: str) -> int:
        """The ``request`` of a cut-off, and of the reposts that went because of it."""
        return int(self.hashes(pl.Series([f"before\x1e{scope}"])).item())

    def _put(self, rows: pl.DataFrame) -> None:
        self._rows, self.kinds = rows, set(rows["kind"].unique())
