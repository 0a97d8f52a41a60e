"""How an incoming play meets the stored ones, which may be earlier versions of the same row."""

import re
from datetime import timedelta

import polars as pl
from rapidfuzz.distance import OSA

from overheard.indexer.merge import MADE_ID, Merged, unlike, with_ids
from overheard.records import PLAY, Batch
from overheard.storage.interface import Store

_PLAY_IDENTITY = ["station", "id"]
_CONTENT = ["station", "start", "title", "artist"]

#: A play that moves further than this is another play, unless it keeps its id and title.
_LARGEST_CORRECTION = pl.duration(minutes=30)

_NUMBER = re.compile(r"\d+|\b[ivx]+\b")


def merge_plays(batch: Batch, store: Store, replace: bool) -> Merged:
    """Fold a batch of plays into those of ``store``. A known id brings a correction."""

    def identified(rows: pl.DataFrame) -> pl.DataFrame:
        start = pl.col("start").dt.epoch("us")
        return with_ids(rows, pl.col("station"), start, pl.col("title"), pl.col("artist"))

    plays = identified(batch.rows)
    breaks = identified(plays.clear() if batch.withdrawn is None else batch.withdrawn)
    stored = store.find_plays(pl.concat([plays["id"], breaks["id"]]))
    superseded = stored.join(breaks, [*_PLAY_IDENTITY, "start"], "semi", nulls_equal=True)
    if len(starts := plays.filter(pl.col("id").str.contains(MADE_ID))["start"].sort()):
        around = store.plays(starts[0], starts[-1] + timedelta(seconds=1))
        stored = pl.concat([stored, around]).unique(_PLAY_IDENTITY)
        plays, doubles = _mended(plays, stored, replace)
        superseded = pl.concat([superseded, doubles]).unique(_PLAY_IDENTITY)
    superseded = superseded.join(plays, _PLAY_IDENTITY, "anti", nulls_equal=True)
    rows = pl.concat([stored.with_columns(line=pl.lit(None, pl.Int64)), plays])
    first = {name: pl.col(name).first().over(_PLAY_IDENTITY) for name in ("start", "title")}
    is_another = (pl.col("title") != first["title"]) & (
        (pl.col("start") - first["start"]).abs() > _LARGEST_CORRECTION
    )
    rows = rows.with_columns(clashes=is_another & pl.lit(not replace)).slice(stored.height)

    latest = rows.filter(~pl.col("clashes")).unique(_PLAY_IDENTITY, keep="last").select(*PLAY)
    new = latest.join(stored, on=_PLAY_IDENTITY, how="anti", nulls_equal=True)
    known = latest.join(stored, on=_PLAY_IDENTITY, how="semi", nulls_equal=True)
    changed = known.filter(unlike(known, stored, _PLAY_IDENTITY))
    clashes = [
        f"{batch.origin}, line {line}: the id {id!r} is known for another play. Use --station "
        "NAME if this is another station's log, or --replace to overwrite."
        for line, id in rows.filter("clashes").select("line", "id").iter_rows()
    ]
    repeated = plays.height - new.height - changed.height - len(clashes)
    return Merged(new, changed, superseded, repeated, clashes)


def _mended(
    plays: pl.DataFrame, stored: pl.DataFrame, replace: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give each mended row the id of the play that it mends, and find any further stored copies.

    A play without an id goes by a hash of its content, which changes when its row is mended. But
    real logs also hold several plays in one minute. So a stored play that the log no longer has
    gives way to a row at its time only if their titles are alike, or with ``replace``. In a log
    that has been ingested before, it is enough that a new row differs from it in part.
    """
    has_made_id = pl.col("id").str.contains(MADE_ID)
    absent = stored.filter(has_made_id).join(plays, _PLAY_IDENTITY, "anti", nulls_equal=True)
    if absent.is_empty():
        return plays, absent
    is_again = not plays.join(stored, _CONTENT, "semi", nulls_equal=True).is_empty()
    rows = (
        plays.with_row_index("row")
        .filter(has_made_id)
        .with_columns(is_new=~pl.col("id").is_in(stored["id"].implode()))
    )

    def paired(*on: str) -> pl.DataFrame:
        return rows.join(absent, on, suffix="_was", nulls_equal=True, coalesce=False)

    same = {name: pl.col(name) == pl.col(f"{name}_was") for name in ("title", "artist", "duration")}
    at_once = paired("station", "start")
    from overheard.sources.layouts.escapes import GARBLING, restored  # slow to import

    titles = restored(at_once["title_was"], ["entities", *GARBLING])
    is_alike = pl.Series(map(_is_alike, at_once["title"], titles), dtype=pl.Boolean)
    is_mended = pl.col("is_new") & is_again
    pairs = pl.concat(
        [
            at_once.filter(
                is_alike | replace | (is_mended & pl.any_horizontal(same.values()))
            ).sort(~same["title"], ~same["artist"].fill_null(False), "row", "id_was"),
            paired("station", "title", "artist")
            .filter(is_mended, (pl.col("start") - pl.col("start_was")).abs() <= _LARGEST_CORRECTION)
            .sort((pl.col("start") - pl.col("start_was")).abs(), "row", "id_was"),
        ]
    )
    ids: dict[str, str] = {}
    taken = set()
    for own, was in pairs.filter("is_new").select("id", "id_was").iter_rows():
        if own not in ids and was not in taken:
            ids[own] = was
            taken.add(was)
    doubles = pairs.filter(pl.col("start") == pl.col("start_was"))["id_was"].implode()
    return plays.with_columns(pl.col("id").replace(ids)), absent.filter(pl.col("id").is_in(doubles))


def _is_alike(title: str, other: str) -> bool:
    """Whether titles differ only by a typo. Part I is not Part II."""
    title, other = title.casefold(), other.casefold()
    is_close = OSA.distance(title, other) <= max(1, len(title) // 5)
    return is_close and _NUMBER.findall(title) == _NUMBER.findall(other)
