"""Standing rules that keep posts for so many days, which every ingest and every read applies.

A cut-off moves at midnight UTC, so that a live collection pays for one erasure a day.
"""

from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

import polars as pl

from overheard.errors import InputError
from overheard.indexer.erasing.authors import in_source
from overheard.indexer.erasing.forget import expire
from overheard.indexer.update import Update
from overheard.records import TIME
from overheard.storage.blocklist import Blocklist
from overheard.storage.folder.sqlite import microseconds
from overheard.storage.interface import Reader, Store

_MOST_DAYS = 36_500


def retain(update: Update, days: int, source: str | None) -> int:
    """Store a rule in place of any for that source, and return how many posts it erases."""
    if not 1 <= days <= _MOST_DAYS:
        raise InputError(f"Cannot keep posts for {days} days. Give 1 to {_MOST_DAYS:,}.")
    update.state = replace(update.state, retention={**update.state.retention, source or "": days})
    return apply_retention(update)


def apply_retention(update: Update) -> int:
    """Erase what has grown too old since the last time, and return how many posts that was."""
    held = update.state.posts
    for scope, cut_off in due(update.writer, update.state.retention).items():
        expire(update, cut_off, scope)
    return held - update.state.posts


def has_expired_posts(reader: Reader) -> bool:
    """Whether ``apply_retention`` would erase anything."""
    return any(
        reader.count_posts([], replace(in_source(scope or None), until=cut_off))["posts"].item()
        for scope, cut_off in due(reader, reader.state.retention).items()
    )


def due(store: Store, rules: dict[str, int]) -> dict[str, datetime]:
    """The new cut-off of each source, or of "", whose rule has not been applied today."""
    if not rules:
        return {}
    blocklist, midnight = Blocklist(store.table("forgotten")), datetime.combine(_now(), time(), UTC)
    cut_offs = {scope: midnight - timedelta(days) for scope, days in rules.items()}
    return {
        scope: cut_off
        for scope, cut_off in cut_offs.items()
        if (applied := blocklist.cut_off(scope)) is None or applied < microseconds(cut_off)
    }


def rules(reader: Reader) -> pl.DataFrame:
    """``source``, ``days`` and ``cut_off``. A cut-off that ``forget`` has set has no days."""
    blocklist, days = Blocklist(reader.table("forgotten")), reader.state.retention
    scopes = sorted({"", *days, *reader.count_posts(["source"])["source"]})
    rows = [(scope or None, days.get(scope), blocklist.cut_off(scope)) for scope in scopes]
    schema = {"source": pl.String(), "days": pl.Int64(), "cut_off": TIME}
    return pl.DataFrame(rows, schema, orient="row").drop_nulls("cut_off")


def _now() -> datetime:
    return datetime.now(UTC)
