"""Work that is done once for each post, in bounded batches, and then read from the cache."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import polars as pl

from overheard.storage.cache import Cache

_ROWS_AT_ONCE = 200_000


def extended(
    cache: Cache,
    name: str,
    stamp: str,
    batches: Iterable[pl.DataFrame],
    compute: Callable[[pl.DataFrame], pl.DataFrame],
    schema: pl.Schema,
    still_valid: Callable[[pl.DataFrame], pl.DataFrame] = lambda rows: rows,
) -> pl.DataFrame:
    """What ``compute`` gives for the rows of ``batches``, asking it only about new ones.

    A row's ``key`` is a hash of all that its result depends on, apart from what ``stamp`` covers
    and what ``still_valid`` checks. ``compute`` gives any number of rows for a key, in ``schema``.
    """
    stamp = f"{stamp} {pl.__version__}"  # Polars' hashes change with its version
    kept = cache.load(name, stamp)
    parts = [schema.to_frame() if kept is None else still_valid(kept)]
    done = np.unique(parts[0]["key"].to_numpy())
    wanted = [parts[0]["key"].clear()]

    def new_rows() -> Iterator[pl.DataFrame]:
        waiting: list[pl.DataFrame] = []
        for batch in batches:
            wanted.append(batch["key"])
            keys = batch["key"].to_numpy()
            is_new = np.searchsorted(done, keys) == np.searchsorted(done, keys, side="right")
            if is_new.any():
                waiting.append(batch.filter(is_new))
            if sum(map(len, waiting)) >= _ROWS_AT_ONCE:
                yield pl.concat(waiting)
                waiting = []
        if waiting:
            yield pl.concat(waiting)

    for new in new_rows():
        keys = new.select("key").unique()
        # A key with no result keeps an empty row, to show that it is done.
        parts.append(keys.join(compute(new), on="key", how="left", maintain_order="left_right"))
        done = np.sort(np.concatenate([done, keys["key"].to_numpy()]))

    is_current = parts[0]["key"].is_in(pl.concat(wanted).implode())
    rows = pl.concat([parts[0].filter(is_current), *parts[1:]])
    if len(parts) > 1 or not is_current.all():
        cache.save(name, rows, stamp)
    return rows.drop_nulls(schema.names()[1])


def stamp_of(*frames: pl.DataFrame) -> str:
    """The same for frames with the same rows, in any order."""
    return "".join(f"{int(rows.hash_rows().sum()):016x}" for rows in frames)
