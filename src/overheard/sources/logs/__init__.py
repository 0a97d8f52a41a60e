"""Stations' own formats, put under the names of a plain log."""

from collections.abc import Iterator

from overheard.sources import json_records, platforms
from overheard.sources.cells import Numbered
from overheard.sources.files import File
from overheard.sources.logs import bbc, kexp, spinitron
from overheard.sources.platforms.dialect import translate


def recognise(file: File) -> tuple[str, Iterator[Numbered]] | None:
    """Name the station's or platform's format that a file is in and give its rows, if it is one."""
    if not json_records.is_json(file):
        return spinitron.playlists(file)
    if posts := platforms.recognise(file):
        return posts
    for record in json_records.first_records(file, 1):
        if isinstance(record, dict):
            dialects = [bbc.dialect(file)] if bbc.owns(record) else [spinitron.API, kexp.PLAYS]
            for dialect in (each for each in dialects if each.owns(record)):
                return dialect.name, translate(json_records.records(file), [dialect], file.tally)
    return None
