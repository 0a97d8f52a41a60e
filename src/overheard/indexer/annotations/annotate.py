"""Annotations that wait for ``refresh``, or for the first question that needs them.

They are worked out from a consistent read, with no lock held, and saved a batch at a time. Whoever
cannot save them, being allowed only to read or finding a writer at work, gets the same answer.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from overheard.errors import UnavailableError
from overheard.indexer.changes import Changes, changed_hours, with_digests
from overheard.indexer.update import Update, updating
from overheard.indexer.view import View
from overheard.progress import report
from overheard.records import IDENTITY, STORED_POST
from overheard.storage.interface import EVERY_POST, TABLES, PostFilter, in_batches


class Annotator(ABC):
    """Fills some of the ``ANNOTATIONS`` of posts."""

    name: str
    task: str  # what the progress bar says
    fields: Sequence[str]
    reads: Sequence[str]  # the other columns of a post that ``annotate`` is given
    needs: Sequence["Annotator"] = ()  # those that fill any of them

    @abstractmethod
    def version(self, view: View) -> str:
        """Changes with all that every result rests on, such as a model."""

    def digests(self, view: View) -> pl.DataFrame | None:
        """The ``DIGEST`` of each thing, besides posts and plays, that only some results rest on."""
        return None

    def touched(self, view: View, changes: Changes) -> list[PostFilter]:
        """The posts whose results may differ after ``changes``."""
        return [changes.posts]

    @abstractmethod
    def annotate(self, view: View, posts: pl.DataFrame) -> pl.DataFrame:
        """The ``fields`` of each of ``posts``, row for row. ``posts`` holds their stored values."""


class Progress(NamedTuple):
    """What an annotator has done for a view."""

    rows: pl.DataFrame  # the identities and fields that differ from the view's
    is_saved: bool


def annotated_posts(
    view: View,
    annotators: Sequence[Annotator],
    columns: Sequence[str],
    where: PostFilter = EVERY_POST,
) -> Iterator[pl.DataFrame]:
    """Batches of posts with these annotators' fields current. ``where`` tests what is stored."""
    newer = [rows for each in annotators if len(rows := bring_up_to_date(view, each).rows)]
    needed = list(dict.fromkeys([*IDENTITY, *columns])) if newer else columns
    for posts in view.reader.posts(where, needed):
        for rows in newer:
            posts = posts.update(rows, on=IDENTITY, include_nulls=True)
        yield posts.select(columns)


def is_current(view: View, annotator: Annotator) -> bool:
    """Whether what ``view`` shows as stored is the annotator's answer."""
    return view.state.annotated.get(annotator.name) == _mark(view, annotator)


def bring_up_to_date(view: View, annotator: Annotator, must_save: bool = False) -> Progress:
    """Annotate what needs it."""
    nothing = STORED_POST.to_frame().select(*IDENTITY, *annotator.fields)
    if is_current(view, annotator):
        return Progress(nothing, True)

    def work() -> Progress:
        needs = [bring_up_to_date(view, needed, must_save) for needed in annotator.needs]
        name, stamp = f"unsaved {annotator.name}", f"{view.state.revision} {view.state.write}"
        if not must_save and (unsaved := view.cache.load(name, stamp)) is not None:
            return Progress(unsaved, False)
        parts, is_saved = [nothing], all(needed.is_saved for needed in needs)
        for rows in differences(view, annotator, outdated_posts(view, annotator)):
            # The last batch waits, to be saved in one write with the mark.
            is_saved = is_saved and _save(view, annotator, parts[-1], False, must_save)
            parts.append(rows)
        is_saved = is_saved and _save(view, annotator, parts[-1], True, must_save)
        rows = pl.concat(parts)
        if not is_saved:
            view.cache.save(name, rows, stamp)
        return Progress(rows, is_saved)

    return view.memo(("annotated", annotator.name, view.state.write), work)


def version_of(view: View, annotator: Annotator) -> str:
    """Its own version, and those of the annotators that it needs."""
    own = view.memo(("version", annotator.name), lambda: annotator.version(view))
    return " ".join([own, *(version_of(view, needed) for needed in annotator.needs)])


def touched_since(view: View, annotator: Annotator, write: int) -> list[PostFilter]:
    """The posts whose results may differ from those after ``write``."""
    lookups = pl.Series("lookup", [], pl.UInt32)
    if (digests := _digests(view, annotator)) is not None:
        lookups = digests.filter(pl.col("write") > write)["lookup"]
    hours = changed_hours(view.table("changes"), write)
    own = annotator.touched(view, Changes(PostFilter(changed_since=write), hours, lookups))
    needed = (where for each in annotator.needs for where in touched_since(view, each, write))
    every = [*needed, *own]
    filters = [where for at, where in enumerate(every) if where not in every[:at]]
    return [EVERY_POST] if EVERY_POST in filters else filters


def posts_in_any(
    view: View,
    annotators: Sequence[Annotator],
    columns: Sequence[str],
    filters: Sequence[PostFilter],
) -> Iterator[pl.DataFrame]:
    """Like ``annotated_posts``, with each post once. ``columns`` include the identity."""

    def distinct() -> Iterator[pl.DataFrame]:
        met = pl.Series(dtype=pl.UInt64)
        for number, where in enumerate(filters):
            for posts in annotated_posts(view, annotators, columns, where):
                hashes = posts.select(IDENTITY).hash_rows()
                yield posts.filter(~hashes.is_in(met.implode())) if number else posts
                met.append(hashes)

    return distinct() if len(filters) == 1 else in_batches(distinct())


def _mark(view: View, annotator: Annotator) -> list[str | int]:
    return [version_of(view, annotator), view.state.changed]


def _digests(view: View, annotator: Annotator) -> pl.DataFrame | None:
    """The annotator's table of digests, as it is to be saved."""

    def compare() -> pl.DataFrame | None:
        table = f"{annotator.name} digests"
        if table not in TABLES:
            return None
        stored = view.reader.table(table)
        digests = None if is_current(view, annotator) else annotator.digests(view)
        if digests is None or digests.equals(stored.filter(pl.col("digest") != 0).drop("write")):
            return stored
        # A lookup that finds nothing any more is kept until no result is older than that.
        _, done = view.state.annotated.get(annotator.name, ["", 0])
        oldest = min(done, view.table("changes").drop_nulls("revision")["write"][0])
        stored = stored.filter((pl.col("digest") != 0) | (pl.col("write") > oldest))
        return with_digests(stored, digests, view.state.changed).sort("lookup")

    return view.memo(("digests", annotator.name), compare)


def new_digests(view: View, annotator: Annotator) -> pl.DataFrame | None:
    """The annotator's table of digests, if it has yet to be saved."""
    digests = _digests(view, annotator)
    is_saved = digests is None or digests.equals(view.reader.table(f"{annotator.name} digests"))
    return None if is_saved else digests


def outdated_posts(view: View, annotator: Annotator) -> list[PostFilter]:
    """The posts whose stored results may be out of date."""
    version, write = view.state.annotated.get(annotator.name, ["", 0])
    is_same = version == version_of(view, annotator)
    return touched_since(view, annotator, write) if is_same else [EVERY_POST]


def differences(
    view: View, annotator: Annotator, filters: Sequence[PostFilter]
) -> Iterator[pl.DataFrame]:
    """Batches of the identities and new fields of those of these posts whose results differ."""
    columns, done = list(dict.fromkeys([*IDENTITY, *annotator.reads, *annotator.fields])), 0
    for posts in posts_in_any(view, annotator.needs, columns, filters):
        report(annotator.task, done, view.state.posts if filters == [EVERY_POST] else None)
        done += posts.height
        new = annotator.annotate(view, posts).select(annotator.fields)
        differs = pl.any_horizontal(posts[each.name].ne_missing(each) for each in new)
        yield posts.select(IDENTITY).hstack(new).filter(differs)


@contextmanager
def saving(view: View, annotator: Annotator, wait: bool = True) -> Iterator[Update | None]:
    """A write for results that come from ``view``, or none if they must not be saved."""
    digests = _digests(view, annotator)
    with updating(view.backend, wait) as update:
        stored = update.state.annotated.get(annotator.name)
        # Posts have been forgotten since the read, or someone has saved later results.
        if update.state.erasure != view.state.erasure or (
            stored and stored[1] > view.state.changed
        ):
            yield None
            return
        if digests is not None:  # with every batch, in case the last never comes
            update.writer.put_table(f"{annotator.name} digests", digests)
        yield update


def _save(view: View, annotator: Annotator, rows: pl.DataFrame, is_last: bool, must: bool) -> bool:
    if rows.is_empty() and not is_last:
        return True
    try:
        if not view.backend.exists():
            return False
        with saving(view, annotator, wait=must) as update:
            if update is None:
                return False
            update.annotate(rows, view.state.changed)
            if is_last:
                marks = {**update.state.annotated, annotator.name: _mark(view, annotator)}
                update.state = replace(update.state, annotated=marks)
    except (UnavailableError, OSError):
        if must:
            raise
        return False
    return True
