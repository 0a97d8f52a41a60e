"""Every name that a collection has met, and whose it is. Each write groups them all again."""

import polars as pl

from overheard.catalogue.catalogue import Catalogue
from overheard.ner.finding import decision
from overheard.ner.finding.corrections import corrected
from overheard.ner.finding.finder import Names, described
from overheard.ner.finding.grouping import listing_weight, with_artists
from overheard.storage.interface import TABLES, Writer
from overheard.text.names import name_key


class NameTables:
    """Call ``respell``, ``regroup`` and ``store_names``, in that order."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    @property
    def forms(self) -> pl.Series:
        """The phrases to look for in posts."""
        return self._writer.table("forms")["form"]

    def respell(self, counts: pl.DataFrame, has_raw_posts: bool) -> pl.Series:
        """Add these ``counts`` to the spellings, and return the forms that are new."""
        table, before = self._writer.table, self.forms
        self._add("spellings", counts, ["name"], pl.col("posts") + pl.col("score") > 0)
        tagged = table("tags")["artist"].drop_nulls().unique()
        index = Catalogue(table("catalogue")).names
        self._names = Names(table("artists"), tagged, table("spellings"), index)
        if has_raw_posts:
            self._put("forms", self._names.forms)
        return self.forms.filter(~self.forms.is_in(before.implode()))

    def regroup(self, sums: pl.DataFrame, finds_artists: bool) -> pl.Series:
        """Add these ``sums`` to the evidence, and return the forms whose profiles have changed."""
        table, self._finds_artists = self._writer.table, finds_artists
        is_used = (pl.col("uses") > 0) & pl.col("form").is_in(self.forms.implode())
        self._add("evidence", sums, ["form", "article"], is_used)
        links = self._names.linked(table("evidence"), listing_weight(table("artists").height))
        links = links.select(*TABLES["groups"]).cast(TABLES["groups"]).sort("key")
        groups = corrected(with_artists(links), table("corrections"))
        is_wanted = (pl.col("standing") < 4).any().over("shown") | finds_artists
        self.groups = groups.with_columns(
            pl.when(is_wanted).then("shown"),
            is_rejected=pl.col("shown").is_null() & pl.col("artist").is_not_null(),
        )
        self.profiles = decision.profiles(described(table("forms"), self.groups), table("evidence"))
        as_read = self.profiles.cast({pl.Float64: pl.Float32})  # the last bits vary with its size
        hashes = self.profiles.select("form", digest=as_read.hash_rows() // 4)
        before = table("profiles")
        self._put("profiles", hashes.group_by("form").agg(pl.col("digest").sum().cast(pl.Int64)))
        return pl.concat([before, table("profiles")]).unique(keep="none")["form"].unique()

    def displaced(self) -> set[str | None]:
        """The artists that a spelling in a column meant before this write, and does no longer."""
        rows = self.groups.filter("in_column").select("key", "shown")
        rows = rows.join(self._writer.table("names"), on="key")
        return set(rows.filter(pl.col("shown").ne_missing(pl.col("artist")))["artist"])

    def store_names(self) -> None:
        """Keep all the names that were given, and those of the found artists that have posts."""
        with_posts = self._writer.table("documents")["artist"]
        standing, has_posts = pl.col("standing"), pl.col("shown").is_in(with_posts.implode())
        best = standing.min().over("shown")
        origin = (
            pl.when(pl.col("shown").is_null()).then(None)
            .when(best <= 1).then(pl.lit("listed"))
            .when(best == 2).then(pl.lit("column"))
            .when((best > 3) | (has_posts & self._finds_artists)).then(pl.lit("found"))
            .otherwise(pl.lit("listed"))
        )  # fmt: skip
        rows = self.groups.with_columns(origin=origin).filter(
            (standing < 4)
            | pl.col("is_rejected")
            | (has_posts & (standing == 4) & (pl.col("link") != "handle"))
        )
        formal = rows.drop_nulls("shown").select("shown", "origin", name="shown").unique()
        formal = formal.with_columns(key=name_key(formal["name"]))
        rows = pl.concat([rows.select(formal.columns), formal]).rename({"shown": "artist"})
        self._put("names", rows.unique("key", keep="first"))

    def _add(self, table: str, sums: pl.DataFrame, keys: list[str], is_used: pl.Expr) -> None:
        rows = pl.concat([self._writer.table(table), sums], how="diagonal")
        self._put(table, rows.group_by(keys).sum().filter(is_used))

    def _put(self, table: str, rows: pl.DataFrame) -> None:
        self._writer.put_table(
            table, rows.select(*TABLES[table]).cast(TABLES[table]).sort(pl.all())
        )
