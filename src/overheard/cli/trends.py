"""The ``trends`` command."""

from typing import Annotated

import typer

import overheard
from overheard.cli.options import (
    DEFAULT_COLLECTION,
    ArtistOption,
    CollectionOption,
    FormatOption,
    SinceOption,
    UntilOption,
    WhereOption,
    where_values,
)
from overheard.cli.output import print_rows, progress_bars, say


def trends(
    by: Annotated[
        str, typer.Option(metavar="FIELD", help="hour, day, week, month, year, or any field.")
    ] = "day",
    rising: Annotated[
        bool, typer.Option("--rising", help="Order by rise, and say what made each spike.")
    ] = False,
    top: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Keep this many artists in each group.")
    ] = None,
    artist: ArtistOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    tz: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="Whose clock cuts the periods (default: UTC)."),
    ] = None,
    where: WhereOption = None,
    opinions: Annotated[
        bool, typer.Option(help="Count positive and negative posts, reading each post once.")
    ] = True,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: Annotated[
        int | None, typer.Option("-n", min=0, metavar="N", help="Print at most this many rows.")
    ] = None,
) -> None:
    """List each period's most discussed or fastest rising artists."""
    with progress_bars():
        rows = overheard.open(collection).trends(
            by,
            artist=artist,
            since=since,
            until=until,
            tz=tz,
            where=where_values(where),
            rising=rising,
            top=top,
            opinions=opinions,
        )
    print_rows(rows, format, n)
    if rows.is_empty() and top != 0:
        lacking = "time" if "period" in rows.columns else rows.columns[1]
        say(f"No matching post has both an artist and a {lacking}.")
