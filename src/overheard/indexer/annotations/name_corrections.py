"""Check a user's correction of an artist's name or of a title."""

from typing import Any

import polars as pl

from overheard.errors import InputError
from overheard.indexer.annotations.credited import WORK_MERGES, contributors, corrected_plays
from overheard.indexer.snapshot import Snapshot
from overheard.text.names import name_key
from overheard.text.roster import Roster


def artist_correction(
    snapshot: Snapshot, kind: str, artist: str, value: str | None
) -> dict[str, Any]:
    """The fields of a ``merge`` into the artist ``value``, a ``rename`` to it, or a ``reject``."""
    roster = Roster(snapshot.table("names"))
    logged = (
        contributors(snapshot, corrected_plays(snapshot)).explode().drop_nulls().unique().sort()
    )

    def find(typed: str) -> str:
        # The log comes first, since posts may already take its misspelling for the right name.
        is_typed = name_key(logged) == name_key(pl.Series([typed])).item()
        return next(iter(logged.filter(is_typed)), None) or roster.find(typed)

    subject = roster.find(artist) if kind == "reject" else find(artist)
    if value is not None:
        value = find(value) if kind == "merge" else _checked(value)
        holder, owner = roster.resolve(pl.Series([value, subject]))
        if kind == "merge" and value == subject:
            raise InputError(f"Both names are those of {subject} already.")
        if kind == "rename" and holder not in (None, owner):
            raise InputError(f"{value!r} is a name of {holder}. Use: overheard correct merge")
    return {"kind": kind, "subject": subject, "value": value}


def work_correction(title: str, into: str) -> dict[str, Any]:
    """The fields of a ``merge work``. No post or play need have either title yet."""
    title, into = _checked(title), _checked(into)
    if title == into:
        raise InputError("Give two different titles.")
    return {"kind": WORK_MERGES[0], "subject": title, "value": into}


def _checked(name: str) -> str:
    name = " ".join(name.split())
    if not name or not name.isprintable():
        raise InputError("Give the new name, in printable characters.")
    return name
