"""The steps that bring a collection of an earlier format to the current one.

They run in one write, which then rebuilds everything derived, so a migration that is cut short
leaves the collection as it was. Each engine adds any missing fields and tables by itself.
"""

import json
import re
from dataclasses import replace
from typing import Any

import polars as pl

from overheard.records import ARTIST, CATALOGUE, TAG
from overheard.storage.blocklist import BLOCKED, Blocklist, id_key
from overheard.storage.interface import FORMAT, State, Writer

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

_TITLED = "video thread submission link parent topic discussion article stream episode post"
_TITLE_COLUMNS = [*(f"{what}title" for what in _TITLED.split()), "title", "subject", "headline"]


def migrate(writer: Writer, state: State | None = None) -> State:
    """Bring the small tables to the current format, and return the collection's new state.

    ``state`` has the tables' format, if they were copied from another collection.
    """
    state = state or writer.state
    return replace(_to_format_2(writer, state) if state.format < 2 else state, format=FORMAT)


def migrated_posts(posts: pl.DataFrame, format: int) -> pl.DataFrame:
    """Posts that were stored in this ``format``. Before 4, a thread's title lay in ``extra``."""
    if format >= 4:
        return posts
    extras = posts["extra"].drop_nulls().unique()
    titles = pl.Series(map(_title_in, extras), dtype=pl.String)
    title = pl.col("extra").replace_strict(extras, titles, default=None, return_dtype=pl.String)
    return posts.with_columns(context=pl.when(~pl.col("text").str.starts_with(title)).then(title))


def _title_in(extra: str) -> str | None:
    cells = {re.sub(r"[\W_]", "", name.lower()): cell for name, cell in json.loads(extra).items()}
    titles = (cells.get(name) for name in _TITLE_COLUMNS)
    return next((title for title in titles if isinstance(title, str) and title.strip()), None)


def migrated_head(head: dict[str, Any]) -> dict[str, Any]:
    """The fields of a cluster's head. Format 3 also listed the unfinished writes of its workers."""
    unfinished = [number for number, _ in head.get("patches", ())]
    dropped = ("records", "last_patch", "patches", "adopted", "backdated")
    kept = {name: value for name, value in head.items() if name not in dropped}
    return kept | {"abandoned": head["abandoned"] + unfinished}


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
