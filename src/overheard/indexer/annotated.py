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
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.spool import by_text_size
from overheard.indexer.stale import holding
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
    snapshot: Snapshot, columns: Sequence[str], where: PostFilter = EVERY_POST
) -> Iterator[pl.DataFrame]:
    """Batches of these columns of posts. ``where`` tests what is stored."""
    if is_current(snapshot, columns):
        return snapshot.reader.posts(where, columns)
    batches = snapshot.reader.posts(where, STORED_POST.names())
    return (with_annotations(snapshot, columns, posts).select(columns) for posts in batches)


def with_annotations(
    snapshot: Snapshot, columns: Sequence[str], posts: pl.DataFrame
) -> pl.DataFrame:
    """Whole stored posts, with these columns made current."""
    is_stale = pl.repeat(False, posts.height, eager=True)
    for name in annotators_for(columns):
        if (is_stale := is_stale | _is_stale(snapshot, name, posts)).any():
            given = posts.filter(is_stale).select(*dict.fromkeys([*columns_given(name), "text"]))
            found = pl.concat(in_threads(prepared(snapshot, name), by_text_size(given)))
            rows = given.select(IDENTITY).hstack(found.select(*ANNOTATORS[name]))
            posts = posts.update(rows, on=IDENTITY, include_nulls=True)
    return posts


def is_current(snapshot: Snapshot, columns: Sequence[str]) -> bool:
    """Whether what is stored in these columns is their annotators' answer."""
    return all(
        position(snapshot.state, name) == goal(snapshot, name) for name in annotators_for(columns)
    )


def require_stored(snapshot: Snapshot, columns: Sequence[str]) -> None:
    """An engine filters and counts by what is stored, so for that a stale answer will not do."""
    for posts in () if is_current(snapshot, columns) else snapshot.reader.posts():
        if not with_annotations(snapshot, columns, posts)[columns].equals(posts[columns]):
            raise UnavailableError(
                f"The {columns[0]} of some posts cannot be indexed from here, or not while "
                "another write lasts. Run, with the right to write: overheard refresh"
            )


def prepared(snapshot: Snapshot, name: str) -> Annotate:
    return snapshot.memo(("prepared", name), lambda: annotator(name).prepare(snapshot))


def position(state: State, name: str) -> Position:
    return Position(*state.annotated.get(name, ()))


def goal(snapshot: Snapshot, name: str) -> Position:
    """The position of an annotator that has nothing left to do."""
    parts = [_version(snapshot, each) for each in annotators_for(ANNOTATORS[name])]
    revision = snapshot.state.revision if annotator(name).summary else ""
    return Position(f"{zlib.crc32(' '.join(parts).encode()):08x}", snapshot.state.changed, revision)


def summary_hashes(snapshot: Snapshot, name: str) -> pl.DataFrame | None:
    """Each group of posts in an annotator's summary, with a hash of it and one of its rows.

    Only the hashes are saved, since a summary may hold words of a post that is later forgotten.
    """
    if (summarise := annotator(name).summary) is None:
        return None

    def hashes() -> pl.DataFrame:
        rows = summarise(snapshot)
        keys = [key for key in rows.columns if key in ("phrase", *FACETS, "since", "until")]
        groups = rows.select(*keys, rows=rows.hash_rows()).group_by(keys).sum()
        return groups.with_columns(group=groups.select(keys).hash_rows())

    return snapshot.memo(("summary hashes", name), hashes)


def summary_changes(snapshot: Snapshot, name: str) -> list[PostFilter]:
    """The posts whose rows in an annotator's summary are not those that it last went by."""
    if position(snapshot.state, name).revision == goal(snapshot, name).revision:
        return []
    hashes, saved = (
        summary_hashes(snapshot, name),
        snapshot.reader.table("summaries").filter(annotator=name),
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


def _version(snapshot: Snapshot, name: str) -> str:
    own = snapshot.memo(("version", name), lambda: annotator(name).version(snapshot))
    return f"{own} {snapshot.state.restarts.get(name)}"


def _is_stale(snapshot: Snapshot, name: str, posts: pl.DataFrame) -> pl.Series:
    reached = position(snapshot.state, name)
    if reached.version != goal(snapshot, name).version:
        return pl.repeat(True, posts.height, eager=True)

    def places() -> pl.Series:
        found = (
            snapshot.reader.posts(where, ["changed"]) for where in summary_changes(snapshot, name)
        )
        return pl.concat([posts.clear()["changed"], *(batch["changed"] for batch in chain(*found))])

    changed = posts["changed"]
    moved = snapshot.memo(("stale by summary", name, snapshot.state.write), places)
    return (changed > reached.done) | changed.is_in(moved.implode())
