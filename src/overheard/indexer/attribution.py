"""Keeps the artists of posts in step with the evidence of the whole collection, during one write.

The tables hold sums over posts, so a write adds and takes away its own posts' part. It then
decides again only for the posts that hold a form whose profile has changed. Any order or batching
of the same posts therefore ends in the same answers.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property

import polars as pl

from overheard.indexer.register import Register
from overheard.indexer.spool import Spool, by_text_size
from overheard.indexer.workers.farming import Farm, Task
from overheard.ner.finding.finder import attribute
from overheard.ner.finding.forms import HAS_LETTERS, occurring, proposals
from overheard.ner.finding.spans import read_spans
from overheard.ner.finding.uses import find_uses, sum_uses
from overheard.records import EVIDENCE, NAMES, SUMS
from overheard.storage.interface import TABLES, PostFilter, Writer
from overheard.text.names import best_spelling, name_key

#: For more forms than this, reading every post beats searching for each.
_MOST_TO_SEARCH = 500

_UNNAMED = PostFilter(unnamed=True)
_IS_NAMED = pl.col("named").list.len() > 0


class Presumption:
    """The artists that columns most likely mean, by the tables of ``artists`` and ``names``."""

    def __init__(self, listed: pl.DataFrame, known: pl.DataFrame) -> None:
        self._listed, self._known = listed, known.select("key", "name", "artist").drop_nulls()
        #: The artist that each spelling has been given.
        self.given: dict[str, str] = {}

    def artists(self, named: pl.Series) -> pl.Series:
        spellings = named.explode().drop_nulls().unique().to_frame("name")
        new = spellings.filter(~pl.col("name").is_in(list(self.given)))
        if not new.is_empty():
            names = new.sort(best_spelling(pl.col("name")))["name"]
            keys = name_key(names)
            known = self._known.filter(pl.col("key").is_in(keys.implode()))
            self._by_key.update(known["key", "artist"].iter_rows())
            for name, key in zip(names, keys, strict=True):
                self.given[name] = self._by_key.setdefault(key, name)
        return _resolved(named, self.given)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        """At first, the artists that this write has listed."""
        new = self._listed.join(self._known, left_on="artist", right_on="name", how="anti")
        names = new.select("artist", name="aliases").explode("name").drop_nulls()
        names = pl.concat([names, new.select("artist", name="artist")])
        return dict(zip(name_key(names["name"]), names["artist"], strict=True))


class Attribution:
    """``write`` is the number of this write. With ``afresh``, no stored sum or index is trusted."""

    def __init__(self, writer: Writer, write: int, afresh: bool, farm: Farm) -> None:
        self._writer, self._write, self._afresh = writer, write, afresh
        self._farm = farm
        self.register = Register(writer, afresh)
        self._spellings, self._evidence = [TABLES["spellings"].to_frame()], [EVIDENCE.to_frame()]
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
                sums = sum_uses(_find(part, self.register.forms))
                self._evidence.append(sums.with_columns(pl.col(SUMS) * sign))

    @cached_property
    def presumption(self) -> Presumption:
        """For posts that are stored before ``settle``, which mends any that it gets wrong."""
        return Presumption(self._writer.table("artists"), self._writer.table("names"))

    def settle(self, waiting: Spool, finds_artists: bool) -> None:
        """Weigh all the evidence, with that of the ``waiting`` posts, and group the names."""
        is_read = bool(len(waiting) or len(self.register.forms)) or any(
            map(len, self._writer.posts(_UNNAMED, ["id"]))
        )
        new_forms = self.register.respell(pl.concat(self._spellings, how="diagonal"), is_read)
        self._weigh(waiting, new_forms)
        sums = pl.concat(self._evidence, how="diagonal")
        self._changed_forms = self.register.regroup(sums, finds_artists)

    def stale_posts(self) -> Iterator[pl.DataFrame]:
        """The stored posts whose artists ``settle`` may have changed, and this write's own."""
        wrong = self.register.displaced()
        if presumed := self.presumption.given:
            right = self.register.artists_of(pl.Series(list(presumed)))
            wrong |= {artist for name, artist in presumed.items() if artist != right[name]}
        if wrong:  # a rejected artist's posts are under nobody, so they cannot be asked for
            where = PostFilter(None if None in wrong else sorted(filter(None, wrong)))
            yield from (posts.filter(_IS_NAMED) for posts in self._writer.posts(where))
        yield from self._holders(self._changed_forms, None)

    def from_columns(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The posts with the ``artists`` that their column means, if they have one."""
        spellings = posts["named"].explode().drop_nulls().unique()
        artist_of = self.register.artists_of(spellings) if len(spellings) else {}
        artists = _resolved(posts["named"], artist_of)
        return posts.with_columns(artists, attributions=pl.lit(None, pl.String))

    def decided(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Stored posts with their ``artists`` and ``attributions``."""
        posts = self.from_columns(posts).with_row_index("row")
        if runs := by_text_size(posts.filter(~_IS_NAMED)):
            for run, found in self._farm.map(_decide, runs, *self._known(runs)):
                posts = posts.update(found.with_columns(runs[run]["row"]), on="row")
        return posts.drop("row")

    def decided_waiting(self, waiting: Spool) -> Iterator[pl.DataFrame]:
        """The same for each part of the posts that ``settle`` was given."""
        if not len(waiting):
            return
        forms, profiles = self._known(waiting)

        def decide(part: int) -> pl.DataFrame:
            if part not in self._uses_of:
                return _decide(waiting[part], forms, profiles)
            return attribute(self._uses[self._uses_of[part]], profiles, waiting[part]["text"])

        results = self._farm.map(
            _decide, waiting, forms, profiles, here=decide, title="Finding artists"
        )
        yield from (waiting[part].with_columns(found) for part, found in results)

    def _known(self, runs: Spool | list[pl.DataFrame]) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The forms that these runs of posts may hold, and their profiles."""
        forms = _sought(runs[0], self.register.forms) if len(runs) == 1 else self.register.forms
        return forms.to_frame("form"), self.register.profiles(forms)

    def _weigh(self, waiting: Spool, new: pl.Series) -> None:
        """Count the ``new`` forms in stored posts, and every form in the waiting ones."""
        if not self._afresh and not new.is_empty():
            for posts in self._holders(new, ["text", "spans", "changed"]):
                results = self._farm.map(_weigh, by_text_size(posts), new.to_frame())
                self._evidence += [sums for _, sums in results]

        def weigh(part: int) -> pl.DataFrame:
            uses = _find(waiting[part], self.register.forms)
            self._uses_of[part] = self._uses.add(uses)
            return sum_uses(uses)

        forms = self.register.forms.to_frame()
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


def _sought(posts: pl.DataFrame, forms: pl.Series) -> pl.Series:
    """For a few posts, most of the cost of finding forms would be in those that they lack."""
    is_few = posts["text"].str.len_bytes().sum() < len(forms)
    return occurring(forms, posts["text"]).rename("form") if is_few else forms


def _find(posts: pl.DataFrame, forms: pl.Series) -> pl.DataFrame:
    return find_uses(posts["text"], read_spans(posts["spans"]), _sought(posts, forms))


def _weigh(posts: pl.DataFrame, forms: pl.DataFrame) -> pl.DataFrame:
    return sum_uses(_find(posts, forms["form"]))


def _decide(posts: pl.DataFrame, forms: pl.DataFrame, profiles: pl.DataFrame) -> pl.DataFrame:
    return attribute(_find(posts, forms["form"]), profiles, posts["text"])


#: What other workers may be asked to do.
TASKS: dict[str, Task] = {"_weigh": _weigh, "_decide": _decide}


def _resolved(named: pl.Series, artist_of: Mapping[str, str | None]) -> pl.Series:
    artist = pl.element().replace_strict(artist_of, default=None, return_dtype=pl.String)
    artists = named.list.eval(artist).list.drop_nulls().cast(NAMES).rename("artists")
    return artists.list.unique().list.sort() if (named.list.len() > 1).any() else artists
