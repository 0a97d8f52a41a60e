"""Frames over a whole collection that follow its changes, so that none is read whole twice."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import polars as pl

from overheard.indexer.annotations.annotate import (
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

_MOST_UNSAVED_ROWS = 2_000


class _Followed(NamedTuple):
    rows: pl.DataFrame
    revision: str
    unsaved_rows: int = 0
    unsaved_revisions: int = 0

    @property
    def is_due(self) -> bool:
        """Whether a new process would have much to patch into the saved rows."""
        is_old = self.unsaved_revisions > REMEMBERED_REVISIONS / 4
        return is_old or self.unsaved_rows >= _MOST_UNSAVED_ROWS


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
        return _follow(view, name, version_of(view, annotator), patch, is_fed)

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

    return view.memo("every play", lambda: _follow(view, "plays", "", patch, True))


def _follow(
    view: View,
    name: str,
    stamp: str,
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
    if last is None:
        last = _Followed(patch(None, 0)[0], now, unsaved_rows=_MOST_UNSAVED_ROWS)
    elif last.revision != now:
        rows, read = patch(last.rows, writes[last.revision])
        passed = sum(write > writes[last.revision] for write in writes.values())
        last = _Followed(rows, now, last.unsaved_rows + read, last.unsaved_revisions + passed)
    if may_keep:
        if last.is_due:
            last = _Followed(last.rows.rechunk(), now)
            view.cache.save(name, last.rows, now)
        view.lasting[name] = last
    return last.rows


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
