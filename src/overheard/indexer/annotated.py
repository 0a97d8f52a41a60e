"""Read posts with their annotations current, and write nothing.

Stale posts are annotated as they are read. So the answer is the same for a user who may not write,
or while another writer is at work, and a few posts need not wait for the whole collection.
"""

import zlib
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import polars as pl

from overheard.errors import UnavailableError
from overheard.indexer.annotator import Annotate, annotator, annotators_for, columns_given
from overheard.indexer.spool import by_text_size
from overheard.indexer.stale import holding
from overheard.indexer.view import View
from overheard.records import ANNOTATORS, IDENTITY, STORED_POST
from overheard.storage.fields import FACETS
from overheard.storage.interface import EVERY_POST, PostFilter, State
from overheard.threads import in_threads


class Position(NamedTuple):
    """How far an annotator has come."""

    version: str = ""
    done: int = 0  # its place in the stale queue
    revision: str = ""  # of the collection, when its summary was last compared


def annotated_posts(
    view: View, columns: Sequence[str], where: PostFilter = EVERY_POST
) -> Iterator[pl.DataFrame]:
    """Batches of these columns of posts. ``where`` tests what is stored."""
    if is_current(view, columns):
        return view.reader.posts(where, columns)
    batches = view.reader.posts(where, STORED_POST.names())
    return (with_annotations(view, columns, posts).select(columns) for posts in batches)


def with_annotations(view: View, columns: Sequence[str], posts: pl.DataFrame) -> pl.DataFrame:
    """Whole stored posts, with these columns made current."""
    is_stale = pl.repeat(False, posts.height, eager=True)
    for name in annotators_for(columns):
        if (is_stale := is_stale | _is_stale(view, name, posts)).any():
            given = posts.filter(is_stale).select(*dict.fromkeys([*columns_given(name), "text"]))
            found = pl.concat(in_threads(prepared(view, name), by_text_size(given)))
            rows = given.select(IDENTITY).hstack(found.select(*ANNOTATORS[name]))
            posts = posts.update(rows, on=IDENTITY, include_nulls=True)
    return posts


def is_current(view: View, columns: Sequence[str]) -> bool:
    """Whether what is stored in these columns is their annotators' answer."""
    return all(position(view.state, name) == goal(view, name) for name in annotators_for(columns))


def require_stored(view: View, columns: Sequence[str]) -> None:
    """An engine filters and counts by what is stored, so for that a stale answer will not do."""
    for posts in () if is_current(view, columns) else view.reader.posts():
        if not with_annotations(view, columns, posts)[columns].equals(posts[columns]):
            raise UnavailableError(
                f"The {columns[0]} of some posts cannot be indexed from here, or not while "
                "another write lasts. Run, with the right to write: overheard refresh"
            )


def prepared(view: View, name: str) -> Annotate:
    return view.memo(("prepared", name), lambda: annotator(name).prepare(view))


def position(state: State, name: str) -> Position:
    return Position(*state.annotated.get(name, ()))


def goal(view: View, name: str) -> Position:
    """The position of an annotator that has nothing left to do."""
    parts = [_version(view, each) for each in annotators_for(ANNOTATORS[name])]
    revision = view.state.revision if annotator(name).summary else ""
    return Position(f"{zlib.crc32(' '.join(parts).encode()):08x}", view.state.changed, revision)


def summary_hashes(view: View, name: str) -> pl.DataFrame | None:
    """Each group of posts in an annotator's summary, with a hash of it and one of its rows.

    Only the hashes are saved, since a summary may hold words of a post that is later forgotten.
    """
    if (summarise := annotator(name).summary) is None:
        return None

    def hashes() -> pl.DataFrame:
        rows = summarise(view)
        keys = [key for key in rows.columns if key in ("phrase", *FACETS, "since", "until")]
        groups = rows.select(*keys, rows=rows.hash_rows()).group_by(keys).sum()
        return groups.with_columns(group=groups.select(keys).hash_rows())

    return view.memo(("summary hashes", name), hashes)


def summary_changes(view: View, name: str) -> list[PostFilter]:
    """The posts whose rows in an annotator's summary are not those that it last went by."""
    if position(view.state, name).revision == goal(view, name).revision:
        return []
    hashes, saved = (
        summary_hashes(view, name),
        view.reader.table("summaries").filter(annotator=name),
    )
    assert hashes is not None
    if not saved.join(hashes, on="group", how="anti").is_empty():
        return [EVERY_POST]
    changed = hashes.join(saved, on=["group", "rows"], how="anti").drop("group", "rows")
    if changed.is_empty():
        return []
    tests = {key.name: key.unique().sort().to_list() for key in changed if not key.has_nulls()}
    if "phrase" in tests:
        return holding(tests["phrase"])
    since, until = tests.pop("since", [None])[0], tests.pop("until", [None])[-1]
    return [PostFilter(since=since, until=until, values=tests)]


def _version(view: View, name: str) -> str:
    own = view.memo(("version", name), lambda: annotator(name).version(view))
    return f"{own} {view.state.restarts.get(name)}"


def _is_stale(view: View, name: str, posts: pl.DataFrame) -> pl.Series:
    reached = position(view.state, name)
    if reached.version != goal(view, name).version:
        return pl.repeat(True, posts.height, eager=True)

    def places() -> pl.Series:
        found = (view.reader.posts(where, ["changed"]) for where in summary_changes(view, name))
        return pl.concat([posts.clear()["changed"], *(batch["changed"] for batch in chain(*found))])

    changed = posts["changed"]
    moved = view.memo(("stale by summary", name, view.state.write), places)
    return (changed > reached.done) | changed.is_in(moved.implode())
