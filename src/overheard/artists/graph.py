"""Weighted links between artists, as a frame that names them and so outlasts their row numbers."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.rows import rows_of
from overheard.indexer.snapshot import Snapshot

if TYPE_CHECKING:
    from scipy import sparse


def named_links(snapshot: Snapshot, links: "sparse.csr_array") -> pl.DataFrame:
    """A row for each ``artist``, with the rows ``linked`` to it and their ``weights``."""
    cells = pl.DataFrame({"linked": links.indices.astype(np.int32), "weights": links.data})
    lengths = np.diff(links.indptr)
    rows = pl.Series("row", np.repeat(np.arange(len(lengths)), lengths)).set_sorted()
    artists = pl.Series("artist", snapshot.artists, pl.String).to_frame().with_row_index("row")
    lists = cells.group_by(rows.cast(pl.UInt32)).all()
    return artists.join(lists, on="row", how="left", maintain_order="left").drop("row")


def link_cells(snapshot: Snapshot, named: pl.DataFrame) -> tuple[NDArray[Any], ...]:
    """The rows, columns and weights of ``named_links``, perhaps an earlier state's."""
    place = rows_of(snapshot, named["artist"])
    cells = named.select("linked", "weights", row=place).explode("linked", "weights").drop_nulls()
    cells = cells.with_columns(linked=place.gather(cells["linked"])).drop_nulls()
    return tuple(cells[name].to_numpy() for name in ("row", "linked", "weights"))
