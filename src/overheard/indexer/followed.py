"""Frames over a whole collection that follow its changes, so that none is read whole twice."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import polars as pl

from overheard.indexer.annotate import (
    Annotator,
    bring_up_to_date,
    posts_in_any,
    touched_since,
    version_of,
)
from overheard.indexer.changes import REMEMBERED_REVISIONS, changed_hours, spans_around
from overheard.indexer.view import View
from overheard.records import IDENTITY, STORED_POST
from overheard.storage.interface import EVERY_POST

#: The order of the rows that ``followed_posts`` gives.
ORDER = ["created_at", *IDENTITY]

#: A frame is saved again after this many rows have been patched into it.
_MOST_UNSAVED_ROWS = 2_000


class _Followed(NamedTuple):
    rows: pl.DataFrame
    revision: str
    unsaved_rows: int = 0
    unsaved_revisions: int = 0


def followed_posts(
    view: View,
    name: str,
    annotator: Annotator,
    columns: Sequence[str],
    rows_of: Callable[[pl.DataFrame], pl.DataFrame],
) -> pl.DataFrame:
    """What ``rows_of`` makes of the annotated ``columns`` of every post, in ``ORDER``."""
    read = list(dict.fromkeys([*ORDER, *columns]))

    def patch(rows: pl.DataFrame | None, since: int) -> tuple[pl.DataFrame, int]:
        filters = [EVERY_POST] if rows is None else touched_since(view, annotator, since)
        nothing = STORED_POST.to_frame().select(read)
        met, parts = [nothing.select(IDENTITY)], [rows_of(nothing)]
        for posts in posts_in_any(view, [*annotator.needs, annotator], read, filters):
            met.append(posts.select(IDENTITY))
            parts.append(rows_of(posts))
        identities = pl.concat(met)
        if rows is None or filters == [EVERY_POST]:
            return pl.concat(parts).sort(ORDER, maintain_order=True), identities.height
        return _spliced(rows, identities, pl.concat(parts)), identities.height

    def follow() -> pl.DataFrame:
        # The feed knows of a change to a catalogue only once its digests are saved.
        is_fed = bring_up_to_date(view, annotator).is_saved
        return _follow(view, f"{name} {version_of(view, annotator)}", name, patch, is_fed)

    return view.memo(("followed", name), follow)


def followed_plays(view: View) -> pl.DataFrame:
    """Every play, in the order of ``View.plays``."""

    def patch(rows: pl.DataFrame | None, since: int) -> tuple[pl.DataFrame, int]:
        if rows is None:
            return view.plays(), view.state.plays
        hours = changed_hours(view.table("changes"), since)
        if hours.is_empty():
            return rows, 0
        spans = spans_around(hours)
        new = pl.concat(view.plays(*span) for span in spans)
        is_replaced = pl.any_horizontal(pl.col("start").is_between(*span, "left") for span in spans)
        return rows.remove(is_replaced).merge_sorted(new, "start"), new.height

    return view.memo("every play", lambda: _follow(view, "", "plays", patch, True))


def _follow(
    view: View,
    stamp: str,
    name: str,
    patch: Callable[[pl.DataFrame | None, int], tuple[pl.DataFrame, int]],
    may_keep: bool,
) -> pl.DataFrame:
    """``patch`` brings rows from a write up to the view, and says how many it has read."""
    feed = view.table("changes").drop_nulls("revision")
    writes = {f"{stamp} {revision}": write for revision, write in feed["revision", "write"].rows()}
    last: _Followed | None = view.lasting.get(name)
    if last is None or last.revision not in writes:
        saved = view.cache.latest(name)
        last = _Followed(saved.rows, saved.revision) if saved and saved.revision in writes else None
    now = f"{stamp} {view.state.revision}"
    if last is not None and last.revision == now:
        view.lasting[name] = last
        return last.rows

    rows, read = patch(last.rows, writes[last.revision]) if last else patch(None, 0)
    if may_keep:
        since = sum(write > writes[last.revision] for write in writes.values()) if last else 0
        unsaved = (last.unsaved_rows + read, last.unsaved_revisions + since) if last else None
        if not unsaved or unsaved[0] > _MOST_UNSAVED_ROWS or unsaved[1] > REMEMBERED_REVISIONS / 4:
            view.cache.save(name, rows := rows.rechunk(), now)
            unsaved = (0, 0)
        view.lasting[name] = _Followed(rows, now, *unsaved)
    return rows


def _spliced(rows: pl.DataFrame, replaced: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Put ``new`` rows in place of those of the ``replaced`` posts, sorting only their moments."""
    times = rows["created_at"].filter(rows["id"].is_in(replaced["id"].implode()))
    moments = pl.concat([times, new["created_at"]])
    if moments.is_empty():
        return rows
    is_moved = rows["created_at"].is_in(moments.implode(), nulls_equal=True)
    kept = rows.filter(is_moved).join(replaced, on=IDENTITY, how="anti", maintain_order="left")
    moved = pl.concat([kept, new]).sort(ORDER, maintain_order=True)
    return rows.filter(~is_moved).merge_sorted(moved, "created_at")
