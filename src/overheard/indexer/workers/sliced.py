"""A large backlog of annotations on a cluster, shared among any workers that are refreshing it.

Each slice is read from the latest state, written as a patch, and committed at once. The
annotator's mark then moves to the oldest state that any slice was read from.
"""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import cast

import polars as pl

from overheard.indexer.annotations.annotate import (
    Annotator,
    bring_up_to_date,
    differences,
    is_current,
    new_digests,
    outdated_posts,
    saving,
    version_of,
)
from overheard.indexer.update import updating, with_terms
from overheard.indexer.view import View
from overheard.progress import report
from overheard.records import IDENTITY
from overheard.storage.fields import KEYED_POST
from overheard.storage.interface import Backend, PostFilter
from overheard.storage.sharing import (
    Bound,
    BusyError,
    ChangedError,
    Crew,
    SharedBackend,
    SharedWriter,
    Slice,
)

SLICE_POSTS = 10_000

Read = Callable[[], AbstractContextManager[View]]


def refresh_annotations(read: Read, backend: Backend, annotator: Annotator) -> None:
    """Save all of an annotator's results. On a cluster, outlast what other workers do meanwhile."""
    while True:
        with suppress(BusyError, ChangedError):
            if isinstance(backend, SharedBackend):
                _annotate_in_slices(read, backend, annotator)
            with read() as view:
                bring_up_to_date(view, annotator, must_save=True)
            return


def after_one_worker(view: View, work: Callable[[], object]) -> None:
    """Do what cannot be sliced. On a cluster one worker goes first, and shares its results."""
    if isinstance(view.backend, SharedBackend) and view.state.posts > SLICE_POSTS:

        def first(_: int) -> pl.DataFrame:
            work()
            return pl.DataFrame()

        with view.backend.crew() as crew:
            list(crew.share(view.state.revision, "whole", 1, first))
            crew.finish(view.state.revision)
    work()


def _annotate_in_slices(read: Read, backend: SharedBackend, annotator: Annotator) -> None:
    """Does nothing if the backlog is small, and may leave a little that has come meanwhile."""
    with read() as view:
        if view.state.posts <= SLICE_POSTS or is_current(view, annotator):
            return
        sizes = [
            (view.reader.count_posts([], where).item(), where)
            for where in outdated_posts(view, annotator)
        ]
        size, largest = max(sizes, key=lambda pair: pair[0])
        version, mark = version_of(view, annotator), view.state.annotated.get(annotator.name)
    if size <= SLICE_POSTS:
        return
    job = hashlib.blake2b(f"{annotator.name} {version} {mark}".encode(), digest_size=16).hexdigest()
    with backend.crew() as crew:
        ((_, cuts),) = crew.share(job, "bounds", 1, lambda _: crew.bounds(largest, SLICE_POSTS))
        bounds: list[Bound | None] = [None, *cuts.rows(), None]
        # The bounds are drawn anew if an erasure takes them, and results must not be mixed up.
        step = hashlib.blake2b(repr(bounds).encode(), digest_size=8).hexdigest()

        def work(number: int) -> pl.DataFrame:
            with read() as view:
                _annotate(view, crew, annotator, bounds[number], bounds[number + 1])
                return pl.DataFrame(
                    {"version": [version_of(view, annotator)], "as_of": [view.state.changed]}
                )

        results = []
        for _, result in crew.share(job, f"share.{step}", len(bounds) - 1, work):
            results.append(result)
            report(annotator.task, len(results), len(bounds) - 1)
        done = pl.concat(results)
        with updating(backend) as update:
            if (
                update.state.annotated.get(annotator.name) == mark
                and (done["version"] == version).all()
            ):
                marks = {**update.state.annotated, annotator.name: [version, done["as_of"].min()]}
                update.state = replace(update.state, annotated=marks)
        crew.finish(job)


def _annotate(
    view: View,
    crew: Crew,
    annotator: Annotator,
    start: Bound | None,
    end: Bound | None,
) -> None:
    if is_current(view, annotator):
        return
    if not all(bring_up_to_date(view, each, must_save=True).is_saved for each in annotator.needs):
        raise ChangedError
    filters: list[PostFilter] = [
        Slice(**vars(where), start=start, end=end) for where in outdated_posts(view, annotator)
    ]
    rows = pl.concat([pl.DataFrame(), *differences(view, annotator, filters)], how="diagonal")
    patch = None
    if not rows.is_empty():
        stored = view.reader.posts(PostFilter(ids=rows["id"].to_list()), KEYED_POST.names())
        posts = pl.concat(stored).join(rows, on=IDENTITY, how="semi")
        posts = posts.update(rows, on=IDENTITY, include_nulls=True)
        with crew.patch() as patch:
            patch.replace_posts(with_terms(posts, view.state.engine))
    if patch or new_digests(view, annotator) is not None:
        _commit(view, annotator, rows, patch.number if patch else None)


def _commit(view: View, annotator: Annotator, rows: pl.DataFrame, patch: int | None) -> None:
    with saving(view, annotator) as update:
        if update is None:
            raise ChangedError
        if patch and not cast(SharedWriter, update.writer).adopt(patch):
            update.annotate(rows, view.state.changed)
