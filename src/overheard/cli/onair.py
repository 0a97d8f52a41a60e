"""Commands about what was on air, and the evaluation of links and names."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import overheard
from overheard.cli.eval_output import ReportOption, TableOption, print_report
from overheard.cli.options import (
    DEFAULT_COLLECTION,
    CollectionOption,
    FormatOption,
    LimitOption,
    SinceOption,
    TimeZoneOption,
    UntilOption,
    text_option,
)
from overheard.cli.output import print_rows, progress_bars, say

#: The fields of a link that fit on a screen.
LINK_TABLE = ["post_id", "play_id", "score", "opinion", "title", "text", "because"]

Method = Literal["default", "thesis"]
StationOption = Annotated[str | None, typer.Option(metavar="NAME", help="Only this station.")]
WindowOption = Annotated[
    float | None,
    typer.Option(
        metavar="MINUTES",
        help="How long after a play's end a post can be about it (45); thesis: its start (15).",
    ),
]
ThresholdOption = Annotated[
    float | None,
    typer.Option(
        metavar="0..1",
        help="The lowest probability (0.5); thesis: the share of tokens needed (0.5).",
    ),
]


def plays(
    station: StationOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    tz: TimeZoneOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """List what was on air, with the number of posts about each play."""
    opened = overheard.open(collection)
    with progress_bars():
        rows = opened.plays(station=station, since=since, until=until, tz=tz)
    print_rows(rows, format, n)
    _note_missing_log(opened)


def links(
    method: Annotated[Method, typer.Option(case_sensitive=False, help="The matcher.")] = "default",
    play: Annotated[str | None, typer.Option(metavar="ID", help="Only this play.")] = None,
    station: StationOption = None,
    window: WindowOption = None,
    threshold: ThresholdOption = None,
    unlinked: Annotated[
        bool, typer.Option("--unlinked", help="List the posts that are about no play instead.")
    ] = False,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """Say which play each post is about, and why."""
    if unlinked and (play, method, window, threshold) != (None, "default", None, None):
        raise overheard.InputError("--unlinked takes no --play, --method, --window or --threshold.")
    opened = overheard.open(collection)
    for warning in opened.station_warnings():
        say(warning)
    with progress_bars():
        if unlinked:
            rows = opened.unlinked(station=station)
        else:
            rows = opened.links(
                method=method, play=play, station=station, window=window, threshold=threshold
            )
    print_rows(rows.select(LINK_TABLE) if format == "table" and not unlinked else rows, format, n)
    _note_missing_log(opened)


def _note_missing_log(collection: "overheard.Collection") -> None:
    if not collection.info()["plays"].item():
        say("The collection has no plays. Add some: overheard ingest --plays LOG")


def requests(
    station: StationOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    tz: TimeZoneOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """List what listeners asked for, and whether it was played."""
    with progress_bars():
        rows = overheard.open(collection).requests(station=station, since=since, until=until, tz=tz)
    print_rows(rows, format, n)


def correct_link(
    post: Annotated[str, typer.Argument(metavar="POST", help="The post's id.")],
    plays: Annotated[
        list[str] | None, typer.Argument(metavar="[PLAY]...", help="The plays that it is about.")
    ] = None,
    confirm: Annotated[bool, typer.Option("--confirm", help="Keep its present links.")] = False,
    reject: Annotated[bool, typer.Option("--reject", help="It is about no play.")] = False,
    source: Annotated[str | None, text_option("NAME", "If several posts have the id.")] = None,
    station: Annotated[str | None, text_option("NAME", "If several plays have the id.")] = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Confirm, move or reject a post's links."""
    if bool(plays) + confirm + reject != 1:
        raise overheard.InputError("Give the ids of the post's plays, or --confirm, or --reject.")
    target = overheard.open(collection)
    with progress_bars():
        if confirm:
            number = target.confirm_link(post, source=source)
        else:
            number = target.correct_link(post, plays, source=source, station=station)
    say(f"Stored correction {number}. Take it back with: overheard correct undo {number}")


def correct_request(
    post: Annotated[str, typer.Argument(metavar="POST", help="The post's id.")],
    artist: Annotated[str | None, text_option("NAME", "Whom it asks for.")] = None,
    work: Annotated[str | None, text_option("TITLE", "What it asks for.")] = None,
    reject: Annotated[bool, typer.Option("--reject", help="It is no request.")] = False,
    source: Annotated[str | None, text_option("NAME", "If several posts have the id.")] = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Say that a post is a request, and for what, or reject it."""
    target = overheard.open(collection)
    with progress_bars():
        number = target.correct_request(post, artist, work, reject=reject, source=source)
    say(f"Stored correction {number}. Take it back with: overheard correct undo {number}")


def mark_account(
    author: Annotated[str, typer.Argument(metavar="AUTHOR")],
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Say that an account is the station's own, and no listener's."""
    number = overheard.open(collection).mark_account(author)
    say(f"Stored correction {number}. Take it back with: overheard correct undo {number}")


def eval_links(
    labelled: Annotated[
        Path,
        typer.Argument(metavar="LINKS", help="post_id, play_id (empty for none), perhaps kind."),
    ],
    method: Annotated[
        Method | None, typer.Option(case_sensitive=False, help="One matcher instead of both.")
    ] = None,
    window: WindowOption = None,
    threshold: ThresholdOption = None,
    spans: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The posts with labelled entities, for table 8."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="The tagger of table 8 (thesis).")
    ] = None,
    page: ReportOption = None,
    table: TableOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """Score the links between posts and plays against labelled ones."""
    with progress_bars():
        report = overheard.open(collection).evaluate_links(
            labelled, method=method, window=window, threshold=threshold, spans=spans, model=model
        )
    print_report(report, format, page, table, n)


def eval_names(
    labelled: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="text, mention, label and name.")
    ],
    catalogue: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Add a catalogue; can be repeated.")
    ] = None,
    page: ReportOption = None,
    table: TableOption = None,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """Score mentions' formal names against labelled ones."""
    from overheard.eval.names import evaluate_names

    print_report(evaluate_names(labelled, catalogue or ()), format, page, table, n)
