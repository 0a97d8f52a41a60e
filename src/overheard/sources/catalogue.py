"""Catalogues of contributors and works: tables, the Open Opus dump, MusicBrainz's JSON dumps."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from overheard.records import CATALOGUE, Batch
from overheard.sources.fields import KINDS
from overheard.sources.frames import each_source
from overheard.sources.io.files import File
from overheard.sources.lists import read_whole
from overheard.sources.options import ReadOptions, Source
from overheard.sources.tables import json_records
from overheard.sources.tables.columns import Numbered, Recognised
from overheard.sources.tables.table import Table

_LATIN = re.compile("[A-Za-z]")
_GUESTS_FOLLOW = re.compile(r"(?i)\b(?:feat|ft)")


def read_catalogue(source: Source, options: ReadOptions) -> Batch:
    """Read contributors, with or without their works, as ``CATALOGUE``."""
    return read_whole(
        source,
        replace(KINDS["catalogue entries"], recognise=_recognise),
        options,
        CATALOGUE,
        _check,
    )


def read_catalogues(sources: Source | Iterable[Source]) -> pl.DataFrame:
    """The rows of one catalogue or of several, for use without a collection."""
    read = (read_catalogue(source, ReadOptions()).rows for source in each_source(sources))
    return pl.concat([CATALOGUE.to_frame(), *read])


def _check(table: Table) -> None:
    table.reject(pl.col("contributor").is_null(), "has no contributor")
    aliases = pl.concat_list(pl.col("aliases", "searchterms").fill_null([]))
    table.rows = table.rows.with_columns(work="title", aliases=aliases)


def _recognise(file: File) -> Recognised:
    if not json_records.is_json(file):
        return None
    if '"complete_name"' in file.head and '"works"' in file.head:
        return "Open Opus dump", _open_opus(file)
    if '"artist-credit"' in file.head and '"primary-type"' in file.head:
        return "MusicBrainz release groups", _musicbrainz(file)
    if '"sort-name"' in file.head:
        return "MusicBrainz artists", _musicbrainz(file)
    return None


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _open_opus(file: File) -> Iterator[Numbered]:
    for line, document in json_records.records(file):
        for outer in _objects([document]):
            for composer in _objects(outer.get("composers", [outer])):
                name = composer.get("complete_name")
                yield line, {"contributor": name}
                for work in _objects(composer.get("works")):
                    others = str(work.get("searchterms") or "").split(",")
                    yield line, {"contributor": name, "title": work.get("title"), "aliases": others}


def _musicbrainz(file: File) -> Iterator[Numbered]:
    """Artists, or anything with a title and an artist credit: release groups and recordings."""
    for line, record in json_records.records(file):
        entity = record if isinstance(record, dict) else {}
        if "artist-credit" not in entity:
            formal, *others = _artist_names(entity)
            yield line, {"contributor": formal, "aliases": others}
            continue
        work = {"title": entity.get("title"), "aliases": [a.get("name") for a in _aliases(entity)]}
        for credit in _objects(entity["artist-credit"]):
            artist = next(iter(_objects([credit.get("artist")])), credit)
            yield line, {"contributor": _artist_names(artist)[0], **work}
            if _GUESTS_FOLLOW.search(str(credit.get("joinphrase"))):
                break


def _artist_names(artist: dict[str, Any]) -> list[Any]:
    """The formal name, in English if the artist's own is in another script, and then the others."""
    aliases, formal = _aliases(artist), artist.get("name")
    names = [formal, *(alias.get("name") for alias in aliases)]
    if formal and not _LATIN.search(str(formal)):
        english = (a.get("name") for a in aliases if a.get("locale") == "en" and a.get("primary"))
        formal = next(english, formal)
    others = dict.fromkeys(map(str, filter(None, names)))
    return [formal, *(name for name in others if name != formal)]


def _aliases(entity: dict[str, Any]) -> list[dict[str, Any]]:
    """A search hint is left out: it is a misspelling that may well be someone else's real name."""
    return [each for each in _objects(entity.get("aliases")) if each.get("type") != "Search hint"]
