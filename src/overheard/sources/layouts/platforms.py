"""The formats that a layout cannot describe. Each module says which records are its own."""

from collections.abc import Iterable
from typing import Any

from overheard.sources.io.files import File
from overheard.sources.layouts import bbc, bluesky, mastodon, reddit, spinitron, x, x_archive
from overheard.sources.layouts.dialect import Dialect, translate
from overheard.sources.options import ReadOptions
from overheard.sources.tables import json_records
from overheard.sources.tables.columns import Recognised

DIALECTS = (
    x.V1,
    x.V2,
    mastodon.STATUSES,
    mastodon.OUTBOX,
    bluesky.VIEWS,
    bluesky.JETSTREAM,
    reddit.DUMP,
)


def posts(file: File) -> Recognised:
    """Name the platform's format that a file is in and give its posts, if it is in one."""
    if not json_records.is_json(file):
        return None
    dialect = x_archive.dialect(file) or owner(json_records.first_records(file), file.options)
    if not dialect:
        return None
    # Files of several platforms may have been joined, as on standard input.
    return dialect.name, translate(json_records.records(file), (dialect, *DIALECTS), file.row_log)


def plays(file: File) -> Recognised:
    """Likewise for plays, which a bot's posts may announce."""
    if not json_records.is_json(file):
        return spinitron.playlists(file)
    if any(isinstance(each, dict) and bbc.owns(each) for each in json_records.first_records(file)):
        dialect = bbc.dialect(file)
        return dialect.name, translate(json_records.records(file), [dialect], file.row_log)
    return posts(file)


def owner(first: Iterable[Any], options: ReadOptions) -> Dialect | None:
    """The platform whose records these are, unless the user has said where their text is."""
    mapped = {path.split(".")[0] for name, path in options.columns if name == "text"}
    records = (each for each in first if isinstance(each, dict))
    unmapped = (record for record in records if mapped.isdisjoint(record))
    return next((each for record in unmapped for each in DIALECTS if each.owns(record)), None)
