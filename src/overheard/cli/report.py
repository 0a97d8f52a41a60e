"""``overheard report``: a station's period."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import overheard
from overheard.cli.options import (
    DEFAULT_COLLECTION,
    CollectionOption,
    FormatOption,
    LimitOption,
    SinceOption,
    UntilOption,
    text_option,
)
from overheard.cli.output import print_rows, progress_bars, say

Table = Literal["tracks", "artists", "shows", "presenters", "requests", "reactions", "unlinked"]

# What a screen has no room for.
_WIDE = "^(.*_post|(love|hate)_(low|high)|reposts|(positive|negative)(_people)?)$"


def report(
    out: Annotated[
        list[Path] | None,
        text_option("FILE", "Write a .html page, .xlsx or .csv.", "--out", "--output", "-o"),
    ] = None,
    station: Annotated[str | None, text_option("NAME", "By default, the busiest.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    tz: Annotated[str | None, text_option("ZONE", "If times are not the station's.")] = None,
    table: Annotated[
        Table, typer.Option(case_sensitive=False, help="The one to print, or to write as CSV.")
    ] = "tracks",
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """Say what a station's listeners loved, hated and asked for.

    The period is by default the log's last week.
    """
    import polars as pl

    with progress_bars():
        found = overheard.open(collection).report(station=station, since=since, until=until, tz=tz)
    for note in found.notes:
        say(note)
    for path in out or ():
        say(f"Wrote {found.write(path, table)}")
    if not out:
        rows = found.table(table)
        if format == "table" and "ratio" in rows.columns:
            rows = rows.select(pl.exclude(_WIDE))
        print_rows(rows, format, n, title=f"{found.since.date()} to {found.last_day}")
