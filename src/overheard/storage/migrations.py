"""Numbered steps that bring a collection of an earlier format to the current one.

They run in one write, which then rebuilds everything derived, so a migration that is cut short
leaves the collection as it was. Each engine adds any missing fields and tables by itself.
"""

import re
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from overheard.records import ARTIST, CATALOGUE, TAG
from overheard.storage.blocklist import BLOCKED, Blocklist, id_key
from overheard.storage.interface import FORMAT, TABLES, State, Writer

#: The small tables as format 1 had them.
FORMAT_1_TABLES = {
    "artists": ARTIST,
    "tags": TAG,
    "catalogue": CATALOGUE,
    "terms": pl.Schema({"term_set": pl.String(), "term": pl.String()}),
    "forgotten": pl.Schema({"source": pl.String(), "id": pl.String()}),
    "spellings": pl.Schema({"name": pl.String(), "posts": pl.Int64()}),
    "documents": pl.Schema({"artist": pl.String(), "posts": pl.Int64()}),
}


def migrate(writer: Writer) -> State:
    """Apply every step that the collection has not had, and return its new state."""
    state = writer.state
    while state.format < FORMAT:
        state = replace(_STEPS[state.format + 1](writer, state), format=state.format + 1)
    return state


def _to_format_2(writer: Writer, state: State) -> State:
    """Format 1 did not find artists, and spelt out ids that can name a forgotten person."""
    blocklist, forgotten = Blocklist(BLOCKED.to_frame()), writer.table("forgotten")
    if not forgotten.is_empty():
        blocklist.add(forgotten.select(id_key(), kind=pl.lit("id")))
    writer.put_table("forgotten", blocklist.rows)
    return replace(
        state,
        has_list=not writer.table("artists").is_empty(),  # one that was given a list keeps to it
        has_traces=state.has_traces or not forgotten.is_empty(),
        bookmarks={name: _without_uris(name, mark) for name, mark in state.bookmarks.items()},
    )


def _without_uris(name: str, bookmark: str) -> str:
    return re.sub(r' at://[^"]*', "", bookmark) if name.startswith("Bluesky at ") else bookmark


def _to_format_3(writer: Writer, state: State) -> State:
    """Format 2 has the same records, but lays out what is derived from them in another way."""
    writer.put_table("changes", TABLES["changes"].to_frame())
    return replace(state, annotated={})


_STEPS: dict[int, Callable[[Writer, State], State]] = {2: _to_format_2, 3: _to_format_3}
