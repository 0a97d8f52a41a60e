"""A user's own neighbours or tags, from a table, a matrix or a function."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
from scipy import sparse

from overheard.artists.profile import Matrix
from overheard.artists.weighting import unit_rows
from overheard.errors import InputError
from overheard.eval.comparison import Method
from overheard.eval.truth import Truth
from overheard.sources.ground_truth import SIMILAR
from overheard.sources.tables.columns import Field, Kind
from overheard.sources.tables.reading import read_table

#: A file or frame of ranked pairs; a matrix; or a function from an artist's name to what it ranks,
#: as a list with the best first or as a dict of scores.
OwnMethod = Any
#: One such method, a list of files, or a dict of methods by the names that they have in a report.
OwnMethods = Any
Ranks = Literal["similar", "tag"]

_ORDER = [Field("score", "similarity weight count value match"), Field("rank", "position")]
_ROWS = pl.Schema({"artist": pl.String(), "item": pl.String(), "score": pl.Float64()})


def by_name(own: OwnMethods) -> dict[Method, OwnMethod]:
    """Each method under its name in a report: its key, or its file's or function's name."""
    if own is None:
        return {}
    if not isinstance(own, Mapping):
        are_files = isinstance(own, list) and all(isinstance(e, str | os.PathLike) for e in own)
        names = {str(path): path for path in own} if are_files else {_name(own): own}
        short = {_name(each): each for each in names.values()}
        own = short if len(short) == len(names) else names
    return {Method(f"own: {name}"): method for name, method in own.items()}


def _name(method: OwnMethod) -> str:
    if isinstance(method, str | os.PathLike):
        return Path(method).stem
    return getattr(method, "__name__", "method").strip("<>")


def own_ranking(
    truth: Truth, method: OwnMethod, ranks: Ranks, asked: Sequence[int]
) -> pl.DataFrame:
    """``row`` and ``item`` (an artist's name, or a tag), each artist's best first."""
    artists = [truth.snapshot.artists[row] for row in asked]
    if (matrix := _as_matrix(truth, method)) is not None:
        rows = _from_matrix(truth, matrix, ranks, artists)
    elif callable(method):
        rows = _from_function(method, artists)
    else:
        rows = _from_table(truth, method, ranks)
    rows = truth.with_rows(rows).filter(pl.col("row").is_in(list(asked)))
    if rows.is_empty():
        raise InputError(f"The method {_name(method)!r} ranks nothing for the judged artists.")
    if lacking := len(asked) - rows["row"].n_unique():
        truth.notes.append(f"The method {_name(method)!r} misses {lacking:,} artists altogether.")
    rows = rows.sort("score", descending=True, nulls_last=True, maintain_order=True)
    return rows.sort("row", maintain_order=True).select("row", "item")


def _from_function(rank: Callable[[str], Any], artists: Sequence[str]) -> pl.DataFrame:
    rows = []
    for artist in artists:
        found = rank(artist)
        if isinstance(found, pl.DataFrame):  # as ``similar`` and ``tags`` give
            found = found["similar" if "similar" in found.columns else "tag"]
        items = found.items() if hasattr(found, "items") else () if found is None else found
        for item in items:
            name, score = (item, None) if isinstance(item, str) else item
            rows.append((artist, name, score))
    return pl.DataFrame(rows, _ROWS, orient="row")


def _from_table(truth: Truth, source: OwnMethod, ranks: Ranks) -> pl.DataFrame:
    artist, similar = SIMILAR.fields
    item = similar if ranks == "similar" else Field("tag", "label term", required=True)
    table = read_table(
        source, Kind("rankings", [artist, item, *_ORDER]), replace(truth.options, columns=())
    )
    rows = table.rows.explode(ranks) if item.many else table.rows
    score, rank = (pl.col(field.name).cast(pl.Float64, strict=False) for field in _ORDER)
    order = -rank if rows["rank"].is_not_null().all() else score
    return rows.select("artist", item=ranks, score=order).drop_nulls(["artist", "item"])


def _as_matrix(truth: Truth, method: OwnMethod) -> Matrix | None:
    """A matrix with names, if that is what the method is. Bare rows are the artists, sorted."""
    if isinstance(method, Matrix):
        return method
    if isinstance(method, np.ndarray) or sparse.issparse(method):
        if method.ndim != 2 or method.shape[0] != len(truth.snapshot.artists):
            raise InputError(
                f"A bare matrix needs a row for each of the {len(truth.snapshot.artists):,} "
                "artists of collection.matrix().artists. Otherwise give a "
                "Matrix(values, artists, terms)."
            )
        is_square = method.shape[0] == method.shape[1]
        return Matrix(method, truth.snapshot.artists, truth.snapshot.artists if is_square else [])
    if hasattr(method, "index") and hasattr(method, "dtypes"):  # pandas, with names as its index
        is_numeric = all(dtype.kind in "fiu" for dtype in method.dtypes)
        return Matrix(method.to_numpy(), [*method.index], [*method.columns]) if is_numeric else None
    return _read_matrix(Path(method)) if isinstance(method, str | os.PathLike) else _wide(method)


def _read_matrix(path: Path) -> Matrix | None:
    if path.suffix.lower() == ".npz":
        try:
            with np.load(path) as saved:
                return Matrix(sparse.load_npz(path), [*saved["artists"]], [*saved["terms"]])
        except (KeyError, ValueError, EOFError):
            raise InputError(
                f"{path}: not a matrix with its artists and terms, as export matrix writes."
            ) from None
    if path.suffix.lower() in (".csv", ".tsv") and path.is_file():
        separator = "\t" if path.suffix.lower() == ".tsv" else ","
        with suppress(pl.exceptions.PolarsError):  # the reader of tables will say what is wrong
            return _wide(pl.read_csv(path, separator=separator, infer_schema_length=None))
    return None


def _wide(rows: object) -> Matrix | None:
    """A table with the artists in its first column, and only numbers beside them."""
    if not isinstance(rows, pl.DataFrame) or rows.width < 3:
        return None
    names, values = rows.to_series(), rows[:, 1:]
    if not all(dtype.is_numeric() for dtype in values.dtypes):
        return None
    return Matrix(values.fill_null(0).to_numpy(), names.cast(pl.String).to_list(), values.columns)


def _from_matrix(truth: Truth, matrix: Matrix, ranks: Ranks, asked: list[str]) -> pl.DataFrame:
    """For neighbours, columns that are not the artists again are features, compared by cosine."""
    values = sparse.csr_array(matrix.values, dtype=np.float64)
    artists, items = (pl.Series(list(map(str, n)), dtype=pl.String) for n in matrix[1:])
    wanted = truth.formal_names(artists).is_in(asked).arg_true().to_numpy()
    if ranks == "similar" and set(items) != set(artists):
        vectors = unit_rows(values)
        values, items = vectors[wanted] @ vectors.T, artists
    elif items.is_empty():
        raise InputError(
            "A matrix of tags needs their names: give a Matrix(values, artists, terms)."
        )
    else:
        values = values[wanted]
    values.sort_indices()
    cells = values.tocoo()
    found = {"artist": artists[wanted][cells.row], "item": items[cells.col], "score": cells.data}
    return pl.DataFrame(found).filter(pl.col("score").is_not_nan())
