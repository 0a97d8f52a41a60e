"""Every name that a collection has met, and whose it is, as one write changes that.

A small write works on the names that are tied to those it has changed, and leaves the other rows
of each table as they are. The result is that of grouping all names anew, as a large write does.
"""

from functools import cached_property

import polars as pl

from overheard.catalogue.catalogue import Catalogue
from overheard.catalogue.names import NameIndex
from overheard.ner.finding import decision
from overheard.ner.finding.corrections import KINDS, corrected
from overheard.ner.finding.finder import Names, described
from overheard.ner.finding.grouping import family, listing_weight, with_artists
from overheard.ner.finding.ties import Ties, tie_of, ties_of
from overheard.storage.interface import TABLES, Writer
from overheard.text.names import name_key

#: A write that changes more names or forms than this groups them all.
_MOST_TO_FOLLOW = 2_000

_DERIVED = ["spellings", "ties", "forms", "evidence", "groups", "profiles"]


class Register:
    """Call ``respell``, ``regroup`` and ``store_names``, in that order.

    Throughout, None in place of some names, keys or forms stands for all of them.
    """

    def __init__(self, writer: Writer, afresh: bool) -> None:
        self._writer = writer
        for name in _DERIVED * afresh:
            writer.put_table(name, TABLES[name].to_frame())
        self._had_posts = writer.table("documents")["artist"]
        self._is_whole = writer.table("groups").is_empty()
        # The names, forms and keys that this write has touched so far.
        self._names, self._forms, self._keys = (pl.Series(dtype=pl.String) for _ in range(3))
        self._finds_artists = writer.state.is_finding

    @property
    def forms(self) -> pl.Series:
        """The phrases to look for in posts."""
        return self._writer.table("forms")["form"]

    def note(self, table: str, before: pl.DataFrame) -> None:
        """Take in a change to one of the tables that users fill."""
        rows = self._writer.table(table)
        if table == "corrections":
            self._keys.append(_corrected_keys(before))
        elif table == "tags":
            tagged = (each.select("artist").unique() for each in (before, rows))
            self._names.append(_differing(*tagged)["artist"].drop_nulls())
        elif table == "artists":
            self._is_whole |= listing_weight(before.height) != listing_weight(rows.height)
            both = pl.concat([before, rows]).select("artist", "aliases")
            self._names.append(_listed_names(both.filter(both.hash_rows().is_unique())))
        else:
            self._is_whole = True

    def respell(self, counts: pl.DataFrame, is_read: bool) -> pl.Series:
        """Add these ``counts`` to the spellings, and return the forms that are new.

        Until some post ``is_read`` for its artists, no forms are needed.
        """
        stored = self._writer.table("forms")
        is_used = pl.col("posts") + pl.col("score") > 0
        self._names.append(self._add("spellings", counts, ["name"], is_used))
        self._is_whole |= len(self._names) > _MOST_TO_FOLLOW or is_read == stored.is_empty()
        names = None if self._is_whole else self._tied_to(self._names)
        self._retie(names)
        if not is_read:
            return stored["form"]
        forms = (self._every_name if names is None else self._among(names)).forms
        before = self._replace("forms", "key", None if names is None else name_key(names), forms)
        differing = _differing(before, forms)
        self._forms.append(differing["form"])
        self._keys.append(differing["key"])
        return forms.join(before, on="form", how="anti")["form"]

    def regroup(self, sums: pl.DataFrame, finds_artists: bool) -> pl.Series:
        """Add these ``sums`` to the evidence, and return the forms whose profiles have changed."""
        self._is_whole |= finds_artists != self._finds_artists
        self._finds_artists = finds_artists
        forms = self._writer.table("forms")
        moved = self._forms.to_frame("form").join(self._writer.table("evidence"), on="form")
        sums = pl.concat([sums, moved.select("form", "article")], how="diagonal")
        sought = forms["form"].filter(forms["form"].is_in(sums["form"].implode()))
        is_used = (pl.col("uses") > 0) & pl.col("form").is_in(sought.implode())
        self._forms.append(self._add("evidence", sums, ["form", "article"], is_used))
        self._is_whole |= len(self._forms) > _MOST_TO_FOLLOW
        self._relink(sums.filter(pl.col("named") != 0)["form"].append(moved["form"]))

        keys = self._family(pl.concat([self._keys, self._keys_of(self._forms)]))
        self._keys = self._keys if keys is None else keys
        profiles = self._profiles = self._profiles_of(keys)
        # Polars' hashes change with its version, which only costs some decisions made again.
        as_read = profiles.cast({pl.Float64: pl.Float32})  # the last bits vary with a frame's size
        hashes = profiles.select("form", digest=as_read.hash_rows() // 4)
        digests = hashes.group_by("form").agg(pl.col("digest").sum().cast(pl.Int64))
        redone = None if keys is None else pl.concat([digests["form"], self._forms])
        before = self._replace("profiles", "form", redone, digests)
        return _differing(before, digests)["form"].unique()

    def profiles(self, forms: pl.Series) -> pl.DataFrame:
        """What the decision takes from outside a post, for these forms at least."""
        if self._is_whole:
            return self._profiles
        used = self._rows("profiles", "form", forms)["form"]
        return self._profiles_of(self._family(self._keys_of(used)))

    def artists_of(self, names: pl.Series) -> dict[str, str | None]:
        """The artist that each spelling in a column means."""
        keys = name_key(names)
        groups = self._groups(self._family(keys))
        shown = keys.replace_strict(groups["key"], groups["shown"], default=None)
        return dict(zip(names, shown, strict=True))

    def displaced(self) -> set[str | None]:
        """The artists that a spelling in a column meant before this write, and does no longer."""
        groups = self._groups(None if self._is_whole else self._keys).filter("in_column")
        rows = groups.select("key", "shown").join(self._writer.table("names"), on="key")
        return set(rows.filter(pl.col("shown").ne_missing(pl.col("artist")))["artist"])

    def store_names(self) -> None:
        """Keep all the names that were given, and those of the found artists that have posts."""
        with_posts = self._writer.table("documents")["artist"]
        either = pl.concat([self._had_posts, with_posts])
        keys = self._family(pl.concat([self._keys, name_key(either.filter(either.is_unique()))]))
        standing, has_posts = pl.col("standing"), pl.col("shown").is_in(with_posts.implode())
        best = standing.min().over("shown")
        origin = (
            pl.when(pl.col("shown").is_null()).then(None)
            .when(best <= 1).then(pl.lit("listed"))
            .when(best == 2).then(pl.lit("column"))
            .when((best > 3) | (has_posts & self._finds_artists)).then(pl.lit("found"))
            .otherwise(pl.lit("listed"))
        )  # fmt: skip
        rows = self._groups(keys).with_columns(origin=origin)
        rows = rows.filter(
            (standing < 4)
            | pl.col("is_rejected")
            | (has_posts & (standing == 4) & (pl.col("link") != "handle"))
        )
        formal = rows.drop_nulls("shown").select("shown", "origin", name="shown").unique()
        formal = formal.with_columns(key=name_key(formal["name"]))
        rows = pl.concat([rows.select(formal.columns), formal]).rename({"shown": "artist"})
        self._replace("names", "key", keys, rows.unique("key", keep="first"))

    @cached_property
    def _index(self) -> NameIndex:
        return Catalogue(self._writer.table("catalogue")).names

    @cached_property
    def _every_name(self) -> Names:
        return Names(*self._given(None), self._index)

    def _among(self, names: pl.Series) -> Names:
        return Names(*self._given(names), self._index)

    def _given(self, names: pl.Series | None) -> tuple[pl.DataFrame, pl.Series, pl.DataFrame]:
        """The rows of the list, the artists with tags, and the spellings, that have these names."""
        tagged = self._rows("tags", "artist", names)["artist"].drop_nulls().unique()
        return (
            self._rows("artists", "artist", names),
            tagged,
            self._rows("spellings", "name", names),
        )

    def _retie(self, names: pl.Series | None) -> None:
        """Store the ties that these names, and all that come with them, now have."""
        listed, tagged, spellings = self._given(names)
        held = pl.concat([_listed_names(listed), tagged, spellings["name"]])
        self._replace("ties", "name", names, ties_of(held, listed, self._index))

    def _tied_to(self, names: pl.Series) -> pl.Series:
        """Those that are weighed together with any of ``names``, or were before this write."""
        new = ties_of(names, self._rows("artists", "artist", names), self._index)
        self._ties = Ties(pl.concat([self._writer.table("ties"), new]))
        return self._ties.sharing(self._ties.of(names))

    def _relink(self, reweighed: pl.Series) -> None:
        """Link again the names that have changed, or have other evidence, and their dependents."""
        evidence = self._writer.table("evidence")
        listing = listing_weight(self._writer.table("artists").height)
        if self._is_whole:
            self._replace("groups", "key", None, self._every_name.linked(evidence, listing))
            return
        ties, stored = self._ties, self._writer.table("groups")
        changed = ties.sharing(pl.concat([ties.of(self._names), tie_of(reweighed)]))
        if changed.is_empty():
            return
        dependent = ties.dependent(changed, stored.remove(pl.col("standing") == 0)["key"])
        links = self._among(ties.needed(dependent, stored["key"])).linked(evidence, listing)
        keys = name_key(dependent)
        links = links.filter(pl.col("key").is_in(keys.implode()))
        before = self._replace("groups", "key", keys, links)
        self._keys.append(pl.concat(_differing(before, links)["key", "target", "formal_key"]))

    def _family(self, keys: pl.Series) -> pl.Series | None:
        if self._is_whole:
            return None
        named = _corrected_keys(self._writer.table("corrections"))
        return family(self._writer.table("groups"), pl.concat([keys, named]))

    def _groups(self, keys: pl.Series | None) -> pl.DataFrame:
        """The artist that each key of some whole families is ``shown`` under."""
        groups = with_artists(self._rows("groups", "key", keys))
        groups = corrected(groups, self._writer.table("corrections"))
        is_wanted = (pl.col("standing") < 4).any().over("shown") | self._finds_artists
        return groups.with_columns(
            pl.when(is_wanted).then("shown"),
            is_rejected=pl.col("shown").is_null() & pl.col("artist").is_not_null(),
        )

    def _profiles_of(self, keys: pl.Series | None) -> pl.DataFrame:
        forms = described(self._rows("forms", "key", keys), self._groups(keys))
        return decision.profiles(forms, self._writer.table("evidence"))

    def _keys_of(self, forms: pl.Series) -> pl.Series:
        return self._rows("forms", "form", forms)["key"]

    def _rows(self, table: str, column: str, values: pl.Series | None) -> pl.DataFrame:
        rows = self._writer.table(table)
        return rows if values is None else rows.filter(pl.col(column).is_in(values.implode()))

    def _add(self, table: str, sums: pl.DataFrame, keys: list[str], is_used: pl.Expr) -> pl.Series:
        """Add ``sums`` to a table, and return what they hold in its first key."""
        touched = sums[keys[0]].unique()
        rows = pl.concat([self._rows(table, keys[0], touched), sums], how="diagonal")
        self._replace(table, keys[0], touched, rows.group_by(keys).sum().filter(is_used))
        return touched

    def _replace(
        self, table: str, column: str, values: pl.Series | None, rows: pl.DataFrame
    ) -> pl.DataFrame:
        """Put ``rows`` in place of those with these ``values``, and return those.

        Each table is in the order of the ``column`` that it is replaced by.
        """
        stored, rows = self._writer.table(table), rows.select(*TABLES[table]).cast(TABLES[table])
        before = self._rows(table, column, values)
        if before.height != rows.height or not _differing(before, rows).is_empty():
            is_replaced = pl.lit(True) if values is None else pl.col(column).is_in(values.implode())
            kept = stored.filter(~is_replaced)
            self._writer.put_table(table, kept.merge_sorted(rows.sort(column), column))
        return before


def _differing(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """The rows that only one of two frames of distinct rows has."""
    return pl.concat([rows, others.select(rows.columns).cast(rows.schema)]).unique(keep="none")


def _listed_names(listed: pl.DataFrame) -> pl.Series:
    return pl.concat([listed["artist"], listed["aliases"].explode().drop_nulls()])


def _corrected_keys(corrections: pl.DataFrame) -> pl.Series:
    rows = corrections.filter(pl.col("kind").is_in(KINDS))
    return name_key(pl.concat(rows["subject", "value"]).drop_nulls())
