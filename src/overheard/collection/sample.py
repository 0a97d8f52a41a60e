"""The made-up sample that ``overheard demo`` shows."""

from dataclasses import replace
from importlib.resources import as_file, files
from pathlib import Path

from overheard.collection.writes import WriteMethods
from overheard.errors import InputError
from overheard.indexer.ingest import Tally


def ingest_sample(collection: WriteMethods) -> list[Tally]:
    """Add the sample to a collection that is new, or that began as the sample."""
    if collection.exists() and not collection.bookmark("demo"):
        raise InputError(
            "That collection holds other records, and the demo's are made up. Name a new one."
        )
    with as_file(files("overheard") / "data") as data:
        tallies = collection.ingest(
            [data / "demo" / "posts.jsonl", data / "demo" / "onair.jsonl"],
            plays=data / "demo" / "plays.csv",
            artists=data / "demo" / "artists.csv",
            bookmarks={"demo": "made up"},
        )
    return [replace(tally, origin=Path(tally.origin).name) for tally in tallies]
