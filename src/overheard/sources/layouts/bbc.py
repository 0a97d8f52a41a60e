"""The BBC's track lists, from a programme's page or from Sounds. Neither has a clock time."""

from datetime import datetime, timedelta
from functools import partial

from overheard.errors import InputError
from overheard.sources.io.files import File
from overheard.sources.layouts.dialect import NOT_MUSIC, Dialect, Record, Rows, part
from overheard.sources.tables.times import parse_time

_NO_TIME = "no time in the programme"


def owns(record: Record) -> bool:
    return "segment_events" in record or bool(_sounds_items(record))


def dialect(file: File) -> Dialect:
    """The dialect of segments that count their seconds from the user's ``programme_start``."""
    given = file.options.programme_start
    if not given or ":" not in given:
        raise InputError(
            f"{file.origin}: BBC segments have no clock times. Say when the programme went on air, "
            "as in --programme-start 2024-07-01T19:30:00+01:00."
        )
    if file.found:
        raise InputError(
            f"{file.origin}: --programme-start fits one programme, not a folder or archive. "
            "Ingest each programme's file on its own."
        )
    return Dialect("BBC segments", owns, partial(_rows, parse_time(given, file.options.tz)))


def _rows(start: datetime, record: Record) -> Rows:
    if "segment_events" in record:
        return [_segment(event, start) for event in record["segment_events"]]
    return [_sounds_item(item, start) for item in _sounds_items(record)]


def _segment(event: Record, start: datetime) -> Record | str:
    """Segments get no id: a repeat of the programme has the same ones, at another time."""
    segment = event["segment"]
    if segment.get("type") not in ("music", "classical"):
        return NOT_MUSIC
    if event.get("version_offset") is None:
        return _NO_TIME
    credits = [(each.get("role"), each["name"]) for each in segment.get("contributions") or ()]
    main = part(segment, "primary_contributor").get("name") or segment.get("artist")
    composers = [name for role, name in credits if role == "Composer"]
    classical = segment["type"] == "classical" or (
        main in composers and ("Performer", main) not in credits
    )
    artist = None if classical else segment.get("artist") or main
    behind_the_scenes = ("Composer", "Arranger", "Lyricist", "Author", "Producer", "Orchestrator")
    return {
        "start": (start + timedelta(seconds=event["version_offset"])).isoformat(),
        "duration": segment.get("duration"),
        "title": segment.get("track_title") or segment.get("title"),
        "composer": main if classical else next(iter(composers), None),
        "artist": artist,
        "performers": [
            name for role, name in credits if role not in behind_the_scenes and name != artist
        ],
        "label": segment.get("record_label"),
    }


def _sounds_items(record: Record) -> list[Record]:
    listed = record.get("data")
    items = listed if isinstance(listed, list) else [record]
    return [item for item in items if isinstance(item, dict) and item.get("type") == "segment_item"]


def _sounds_item(item: Record, start: datetime) -> Record | str:
    offset = part(item, "offset")
    if item.get("segment_type") == "speech":
        return NOT_MUSIC
    if offset.get("start") is None:
        return _NO_TIME
    credit = "composer" if item.get("segment_type") == "classical" else "artist"
    return {
        "start": (start + timedelta(seconds=offset["start"])).isoformat(),
        "duration": offset["end"] - offset["start"] if offset.get("end") else None,
        "title": item["titles"].get("secondary"),
        credit: item["titles"].get("primary"),
    }
