"""Weighted links between artists, as a frame that names them and so outlasts their row numbers."""

import numpy as np
import polars as pl
from scipy import sparse

from overheard.indexer.view import View


def named_links(view: View, links: sparse.csr_array) -> pl.DataFrame:
    """A row for each ``artist``, with the rows ``linked`` to it and their ``weights``."""
    cells = pl.DataFrame({"linked": links.indices.astype(np.int32), "weights": links.data})
    lengths = np.diff(links.indptr)
    rows = pl.Series("row", np.repeat(np.arange(len(lengths)), lengths)).set_sorted()
    artists = pl.Series("artist", view.artists, pl.String).to_frame().with_row_index("row")
    lists = cells.group_by(rows.cast(pl.UInt32)).all()
    return artists.join(lists, on="row", how="left", maintain_order="left").drop("row")


def links_in(view: View, named: pl.DataFrame) -> sparse.csr_array:
    """The matrix of ``named_links``, perhaps an earlier state's, among this view's artists."""
    count, place = len(view.artists), rows_of(view, named["artist"])
    cells = named.select("linked", "weights", row=place).explode("linked", "weights").drop_nulls()
    cells = cells.with_columns(linked=place.gather(cells["linked"])).drop_nulls()
    layout = (cells["weights"].to_numpy(), (cells["row"].to_numpy(), cells["linked"].to_numpy()))
    return sparse.csr_array(layout, shape=(count, count))


def rows_of(view: View, artists: pl.Series) -> pl.Series:
    """The row of each of ``artists``; null for one who has no posts."""
    known = view.memo("artists' series", lambda: pl.Series(view.artists, dtype=pl.String))
    rows = pl.int_range(len(known), dtype=pl.Int32, eager=True)
    return artists.replace_strict(known, rows, default=None, return_dtype=pl.Int32).rename("row")
