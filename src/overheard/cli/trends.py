"""The ``trends`` command."""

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
)
from overheard.cli.output import print_rows, say


def trends(
    by: Annotated[
        Literal["day", "week", "place"], typer.Option(case_sensitive=False, help="How to group.")
    ] = "day",
    rising: Annotated[
        bool, typer.Option("--rising", help="Order each group by rise, not by posts.")
    ] = False,
    top: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Keep this many artists in each group.")
    ] = None,
    artist: Annotated[str | None, typer.Option(metavar="NAME", help="Only this artist.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    tz: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Whose midnight starts a day (default: UTC).")
    ] = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """List the most discussed and fastest rising artists, the latest period first."""
    rows = overheard.open(collection).trends(
        by, artist=artist, since=since, until=until, tz=tz, rising=rising, top=top
    )
    print_rows(rows, format, n)
    if rows.is_empty() and top != 0:
        say(f"No matching post has both an artist and a {'place' if by == 'place' else 'time'}.")
