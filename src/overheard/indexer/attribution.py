"""Keeps the artists of posts in step with the evidence of the whole collection, during one write.

The tables hold sums over posts, so a write adds and takes away its own posts' part. It then
decides again only for the posts that hold a form whose profile has changed. Any order or batching
of the same posts therefore ends in the same answers.
"""

from collections.abc import Iterator
from functools import cached_property

import polars as pl

from overheard.catalogue.catalogue import Catalogue
from overheard.indexer.farming import Farm, Task
from overheard.indexer.spool import Spool, by_text_size
from overheard.ner.finding import decision
from overheard.ner.finding.corrections import corrected
from overheard.ner.finding.finder import Names, attribute
from overheard.ner.finding.forms import HAS_LETTERS, proposals
from overheard.ner.finding.spans import read_spans
from overheard.ner.finding.uses import find_uses, sum_uses
from overheard.records import NAMES, SUMS
from overheard.storage.interface import TABLES, PostFilter, Writer
from overheard.text.names import best_spelling, name_key

#: For more forms than this, reading every post beats searching for each.
_MOST_TO_SEARCH = 500

_UNNAMED = PostFilter(unnamed=True)
_IS_NAMED = pl.col("named").list.len() > 0


class Presumption:
    """The artists that columns most likely mean, by the tables of ``artists`` and ``names``."""

    def __init__(self, listed: pl.DataFrame, known: pl.DataFrame) -> None:
        self._listed, self._known = listed, known
        #: The artist that each spelling has been given.
        self.given: dict[str, str] = {}

    def artists(self, named: pl.Series) -> pl.Series:
        spellings = named.explode().drop_nulls().unique().to_frame("name")
        new = spellings.filter(~pl.col("name").is_in(list(self.given)))
        names = new.sort(best_spelling(pl.col("name")))["name"]
        for name, key in zip(names, name_key(names), strict=True):
            self.given[name] = self._by_key.setdefault(key, name)
        return _resolved(named, self.given)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        names = self._listed.select("artist", name="aliases").explode("name").drop_nulls()
        names = pl.concat([names, self._listed.select("artist", name="artist")])
        known = dict(self._known.drop_nulls()["key", "artist"].iter_rows())
        return dict(zip(name_key(names["name"]), names["artist"], strict=True)) | known


class Attribution:
    """``write`` is the number of this write. With ``afresh``, no stored sum or index is trusted."""

    def __init__(self, writer: Writer, write: int, afresh: bool, farm: Farm) -> None:
        self._writer, self._write, self._afresh = writer, write, afresh
        self._farm = farm
        self._spellings, self._evidence = [self._stored("spellings")], [self._stored("evidence")]
        self._counted = self._stored("forms")
        self._uses = Spool()
        self._uses_of: dict[int, int] = {}  # for the waiting parts that this process has weighed

    def close(self) -> None:
        self._uses.close()

    def count(self, posts: pl.DataFrame, sign: int = 1, is_stored: bool = True) -> None:
        """Add the part of tagged posts, or take it away. ``settle`` weighs those not yet stored."""
        columns = posts.select(name=pl.col("named").explode().drop_nulls()).group_by("name")
        self._spellings.append(columns.agg(posts=pl.len().cast(pl.Int64) * sign))
        for part in by_text_size(posts.filter(~_IS_NAMED)):
            self._spellings.append(proposals(part).with_columns(pl.col("score") * sign))
            if is_stored:
                sums = sum_uses(_find(part, self._counted["form"]))
                self._evidence.append(sums.with_columns(pl.col(SUMS) * sign))

    @cached_property
    def presumption(self) -> Presumption:
        """For posts that are stored before ``settle``, which mends any that it gets wrong."""
        return Presumption(self._writer.table("artists"), self._stored("names"))

    def settle(self, waiting: Spool, finds_artists: bool) -> None:
        """Weigh all the evidence, with that of the ``waiting`` posts, and group the names."""
        table = self._writer.table
        spellings = _added_up(self._spellings, "name").filter(pl.col("posts") + pl.col("score") > 0)
        tagged = table("tags")["artist"].drop_nulls().unique()
        names = Names(table("artists"), tagged, spellings, Catalogue(table("catalogue")).names)
        is_read = bool(len(waiting) or len(self._counted)) or any(
            map(len, self._writer.posts(_UNNAMED, ["id"]))
        )
        self._forms = names.forms["form"] if is_read else pl.Series("form", [], pl.String)
        self._weigh(waiting)
        evidence = _added_up(self._evidence, "form", "article").filter(
            pl.col("uses") > 0, pl.col("form").is_in(self._forms.implode())
        )

        groups = corrected(names.grouped(evidence), table("corrections"))
        groups = groups.with_columns(
            is_rejected=pl.col("shown").is_null() & pl.col("artist").is_not_null()
        )
        if not finds_artists:
            is_wanted = (pl.col("standing") < 4).any().over("shown")
            groups = groups.with_columns(pl.when(is_wanted).then("shown"))
        self._groups, self._finds_artists = groups, finds_artists
        in_columns = spellings.filter(pl.col("posts") > 0)["name"]
        shown = name_key(in_columns).replace_strict(groups["key"], groups["shown"])
        self._artist_of = dict(zip(in_columns, shown, strict=True))

        forms = self._forms.to_frame().with_columns(digest=pl.lit(None, pl.Int64))
        if is_read:
            self._profiles = decision.profiles(names.described(groups), evidence)
            # Polars' hashes change with its version, which only costs one decision on every post.
            hashes = self._profiles.select("form", digest=self._profiles.hash_rows() // 4)
            digests = hashes.group_by("form").agg(pl.col("digest").sum().cast(pl.Int64))
            forms = forms.update(digests, on="form")
        self._changed_forms = pl.concat([self._counted, forms]).drop_nulls().unique(keep="none")
        for name, rows in (("spellings", spellings), ("evidence", evidence), ("forms", forms)):
            self._writer.put_table(name, rows.select(*TABLES[name]))

    def stale_posts(self) -> Iterator[pl.DataFrame]:
        """The stored posts whose artists ``settle`` may have changed, and this write's own."""
        spelt = pl.Series(list(self._artist_of), dtype=pl.String)
        before = self._stored("names")
        earlier = name_key(spelt).replace_strict(before["key"], before["artist"], default="")
        wrong = {
            given
            for name, stored in zip(spelt, earlier, strict=True)
            for given in (stored, self.presumption.given.get(name, ""))
            if given != "" and given != self._artist_of[name]
        }
        if wrong:  # a rejected artist's posts are under nobody, so they cannot be asked for
            where = PostFilter(None if None in wrong else sorted(wrong))
            yield from (posts.filter(_IS_NAMED) for posts in self._writer.posts(where))
        yield from self._holders(self._changed_forms["form"].unique(), None)

    def from_columns(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The posts with the ``artists`` that their column means, if they have one."""
        artists = _resolved(posts["named"], self._artist_of)
        return posts.with_columns(artists, attributions=pl.lit(None, pl.String))

    def decided(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Stored posts with their ``artists`` and ``attributions``."""
        posts = self.from_columns(posts).with_row_index("row")
        if runs := by_text_size(posts.filter(~_IS_NAMED)):
            for run, found in self._farm.map(_decide, runs, self._forms.to_frame(), self._profiles):
                posts = posts.update(found.with_columns(runs[run]["row"]), on="row")
        return posts.drop("row")

    def decided_waiting(self, waiting: Spool) -> Iterator[pl.DataFrame]:
        """The same for each part of the posts that ``settle`` was given."""
        if not len(waiting):
            return
        common = self._forms.to_frame(), self._profiles

        def decide(part: int) -> pl.DataFrame:
            if part not in self._uses_of:
                return _decide(waiting[part], *common)
            return attribute(self._uses[self._uses_of[part]], self._profiles, waiting[part]["text"])

        results = self._farm.map(_decide, waiting, *common, here=decide, title="Finding artists")
        yield from (waiting[part].with_columns(found) for part, found in results)

    def names(self, with_posts: list[str]) -> pl.DataFrame:
        """The table of names: all that were given, and those of the found artists with posts."""
        standing, has_posts = pl.col("standing"), pl.col("shown").is_in(with_posts)
        best = standing.min().over("shown")
        origin = (
            pl.when(best <= 1).then(pl.lit("listed"))
            .when(best == 2).then(pl.lit("column"))
            .when((best > 3) | (has_posts & self._finds_artists)).then(pl.lit("found"))
            .otherwise(pl.lit("listed"))
        )  # fmt: skip
        rows = self._groups.with_columns(origin=origin).filter(
            (standing < 4)
            | pl.col("is_rejected")
            | (has_posts & (standing == 4) & (pl.col("link") != "handle"))
        )
        formal = rows.drop_nulls("shown").select("shown", "origin", name="shown").unique()
        formal = formal.with_columns(key=name_key(formal["name"]))
        rows = pl.concat([rows.select(formal.columns), formal]).rename({"shown": "artist"})
        return rows.unique("key", keep="first").sort("key").select(*TABLES["names"])

    def _weigh(self, waiting: Spool) -> None:
        """Count the new forms in stored posts, and every form in the waiting ones."""
        new = self._forms.filter(~self._forms.is_in(self._counted["form"].implode()))
        if not self._afresh and not new.is_empty():
            for posts in self._holders(new, ["text", "spans", "changed"]):
                results = self._farm.map(_weigh, by_text_size(posts), new.to_frame())
                self._evidence += [sums for _, sums in results]

        def weigh(part: int) -> pl.DataFrame:
            uses = _find(waiting[part], self._forms)
            self._uses_of[part] = self._uses.add(uses)
            return sum_uses(uses)

        forms = self._forms.to_frame()
        results = self._farm.map(_weigh, waiting, forms, here=weigh, title="Weighing names")
        self._evidence += [sums for _, sums in results]

    def _holders(self, forms: pl.Series, columns: list[str] | None) -> Iterator[pl.DataFrame]:
        """Each stored post with no artist column that may hold one of ``forms``, or is new."""
        is_searchable = len(forms) <= _MOST_TO_SEARCH and forms.str.contains(HAS_LETTERS).all()
        if self._write == 1 or not is_searchable:
            yield from self._writer.posts(_UNNAMED, columns)
            return
        yield from self._writer.posts(
            PostFilter(unnamed=True, changed_since=self._write - 1), columns
        )
        if ids := len(forms) and self._writer.posts_holding(forms.to_list()):
            for posts in self._writer.posts(PostFilter(unnamed=True, ids=ids), columns):
                yield posts.filter(pl.col("changed") < self._write)

    def _stored(self, name: str) -> pl.DataFrame:
        return TABLES[name].to_frame() if self._afresh else self._writer.table(name)


def _find(posts: pl.DataFrame, forms: pl.Series) -> pl.DataFrame:
    return find_uses(posts["text"], read_spans(posts["spans"]), forms)


def _weigh(posts: pl.DataFrame, forms: pl.DataFrame) -> pl.DataFrame:
    return sum_uses(_find(posts, forms["form"]))


def _decide(posts: pl.DataFrame, forms: pl.DataFrame, profiles: pl.DataFrame) -> pl.DataFrame:
    return attribute(_find(posts, forms["form"]), profiles, posts["text"])


#: What other workers may be asked to do.
TASKS: dict[str, Task] = {"_weigh": _weigh, "_decide": _decide}


def _added_up(parts: list[pl.DataFrame], *keys: str) -> pl.DataFrame:
    return pl.concat(parts, how="diagonal").group_by(keys).sum()


def _resolved(named: pl.Series, artist_of: dict[str, str]) -> pl.Series:
    artist = pl.element().replace_strict(artist_of, default=None, return_dtype=pl.String)
    artists = named.list.eval(artist).list.drop_nulls().cast(NAMES).rename("artists")
    return artists.list.unique().list.sort() if (named.list.len() > 1).any() else artists
