"""Users' own columns as fields of their own, which Kibana can chart.

Each becomes the keyword ``column.NAME``, and its numbers also ``number.NAME``. Overheard itself
filters by the shared field ``columns``, so a column past the bound loses only its charts.
"""

import polars as pl

from overheard.storage.cluster.connection import Connection
from overheard.storage.cluster.layout import COLUMN_TYPES
from overheard.storage.fields import MOST_COLUMNS, term

_LONGEST_NAME = 100


class ColumnFields:
    """Of one index of posts, which must exist."""

    def __init__(self, connection: Connection, index: str) -> None:
        self._connection, self._index = connection, index
        self._mapped = self._fetch()

    def added_to(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The posts with an object for each of ``COLUMN_TYPES``, made from their ``columns``."""
        name, value = (pl.col("columns").struct[part] for part in (0, 1))
        cells = (
            posts.select("columns")
            .with_row_index("post")
            .explode("columns")
            .drop_nulls()
            .with_columns(pl.col("columns").str.splitn(term("", ""), 2))
            .select(
                "post",
                # A dot would make an object, and a space needs quoting in every query.
                name=name.str.replace_all(r"\W", "_").replace("", "_").str.head(_LONGEST_NAME),
                column=value,
                number=value.cast(pl.Float64, strict=False),
            )
            .with_columns(pl.when(pl.col("number").is_finite()).then("number"))
        )
        self._map(cells)
        everyone = posts.select(post=pl.row_index())
        for kind, names in self._mapped.items():
            own = cells.filter(pl.col("name").is_in(names), pl.col(kind).is_not_null())
            if not own.is_empty():
                fields = (
                    pl.col(kind).filter(pl.col("name") == each).alias(each)
                    for each in own["name"].unique().sort()
                )
                objects = own.group_by(pl.col("post").alias(" ")).agg(fields)
                objects = objects.select(post=" ", values=pl.struct(pl.exclude(" ")))
                found = everyone.join(objects, on="post", how="left", maintain_order="left")
                posts = posts.with_columns(found["values"].alias(kind))
        return posts

    def _map(self, cells: pl.DataFrame) -> None:
        """While there is room, the commonest columns come first."""
        seen = cells.group_by("name").agg(pl.len(), is_number=pl.col("number").count() > 0)
        seen = seen.sort("len", "name", descending=[True, False])
        names = [*dict.fromkeys([*self._mapped["column"], *seen["name"]])][:MOST_COLUMNS]
        numbers = seen.filter("is_number", pl.col("name").is_in(names))["name"].to_list()
        new = {
            kind: {"properties": dict.fromkeys(missing, COLUMN_TYPES[kind])}
            for kind, wanted in {"column": names, "number": numbers}.items()
            if (missing := sorted({*wanted} - {*self._mapped[kind]}))
        }
        if new:
            # 400: another writer has meanwhile taken the room that the index's own limit leaves.
            path = f"{self._index}/_mapping"
            self._connection.send("PUT", path, {"properties": new}, expect=[400])
            self._mapped = self._fetch()

    def _fetch(self) -> dict[str, list[str]]:
        reply = self._connection.ask("GET", f"{self._index}/_mapping")
        fields = reply[self._index]["mappings"]["properties"]
        return {kind: [*fields.get(kind, {}).get("properties", ())] for kind in COLUMN_TYPES}
