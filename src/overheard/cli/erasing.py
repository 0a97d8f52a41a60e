"""Commands that take records out of a collection."""

import sys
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
    TermsOption,
    TimeZoneOption,
    UntilOption,
    WeightingOption,
    WhereOption,
    text_option,
    where_values,
)
from overheard.cli.output import print_rows, progress_bars, say, standard_output
from overheard.messages import counted

SourceOption = Annotated[str | None, text_option("NAME", "Only in this source.")]
DryRunOption = Annotated[
    bool, typer.Option("--dry-run", help="Show what would go, and change nothing.")
]


def export(
    what: Literal["posts", "plays", "matrix"],
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Standard output if left out.")
    ] = None,
    format: Annotated[
        Literal["jsonl", "csv", "npz"] | None,
        typer.Option(help="By default the file's ending, or else jsonl."),
    ] = None,
    author: Annotated[str | None, text_option("NAME", "All that is held on this person.")] = None,
    where: WhereOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    tz: TimeZoneOption = None,
    terms: TermsOption = "all_terms",
    weighting: WeightingOption = "tfidf",
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite a file that is not an earlier export.")
    ] = False,
    collection: CollectionOption = DEFAULT_COLLECTION,
    n: LimitOption = None,
) -> None:
    """Write out the posts, the plays, or a term set's matrix."""
    overheard.open(collection).export(
        what,
        file or standard_output(),
        format,
        author=author,
        where=where_values(where),
        since=since,
        until=until,
        tz=tz,
        terms=terms,
        weighting=weighting,
        n=n,
        replace=replace,
    )


def forget(
    post: Annotated[list[str] | None, text_option("ID", "This post; may be repeated.")] = None,
    author: Annotated[
        str | None, text_option("NAME", "Who wrote them: a handle, account id or phone number.")
    ] = None,
    before: Annotated[str | None, text_option("TIME", "Posts older than this.")] = None,
    source: SourceOption = None,
    tz: TimeZoneOption = None,
    dry_run: DryRunOption = False,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
) -> None:
    """Erase posts, so that no later ingest brings them back."""
    with progress_bars():
        count = overheard.open(collection).forget(
            post or None, author=author, before=before, source=source, tz=tz, dry_run=dry_run
        )
    if count.rows is not None:
        print_rows(count.rows, format)
    forgot, kept, will = (
        ("Would forget", "Would keep", "would") if dry_run else ("Forgot", "Kept", "will")
    )
    say(f"{forgot} {counted(count, 'post')}." if count else "No stored post matches.")
    if count.undated:
        say(f"{kept} {counted(count.undated, 'post')} with no time, which --before cannot judge.")
    if not post and None in (author, before):
        say(f"Later ingests {will} leave out {'older posts' if before else 'this author'}.")


def retention(
    days: Annotated[
        int | None, typer.Option(metavar="N", help="Keep this many days besides today, by UTC.")
    ] = None,
    source: SourceOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
) -> None:
    """Show or set how long posts are kept.

    Older posts are erased by whatever uses the collection after midnight UTC.
    """
    if days is not None:
        with progress_bars():
            count = overheard.open(collection).retain(days, source=source)
        say(f"Forgot {counted(count, 'post')}. Lift the rule with: overheard unblock --retention")
    print_rows(overheard.open(collection).retention(), format, None)


def unblock(
    author: Annotated[str | None, text_option("NAME", "Someone who was forgotten.")] = None,
    retention: Annotated[
        bool, typer.Option("--retention", help="Lift a retention rule, or forget --before.")
    ] = False,
    source: SourceOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Let a forgotten author, or old posts, be ingested again."""
    overheard.open(collection).unblock(author, retention=retention, source=source)
    say("Unblocked. Nothing that was erased is restored.")


def remove(
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="The posts that this file last added.")
    ] = None,
    ingest: Annotated[
        int | None, typer.Option(metavar="N", help="An earlier ingest of the file.")
    ] = None,
    source: Annotated[str | None, text_option("NAME", "The posts of this source.")] = None,
    artist: Annotated[
        str | None, text_option("NAME", "This listed artist, and their tags.")
    ] = None,
    plays: Annotated[bool, typer.Option("--plays", help="A station's plays.")] = False,
    station: Annotated[str | None, text_option("NAME", "Whose plays.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    tz: TimeZoneOption = None,
    dry_run: DryRunOption = False,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
) -> None:
    """Take back what was ingested by mistake. It can be ingested again."""
    with progress_bars():
        removed = overheard.open(collection).remove(
            file,
            ingest=ingest,
            source=source,
            artist=artist,
            plays=plays,
            station=station,
            since=since,
            until=until,
            tz=tz,
            dry_run=dry_run,
        )
    if removed.rows is not None:
        print_rows(removed.rows, format)
    verb = "Would remove" if dry_run else "Removed"
    say(f"{verb} {counted(removed.count, removed.kind)}. {removed.note}".strip())


def drop(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask; scripts need it.")] = False,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Delete the collection: its records, indexes and caches."""
    if not yes:
        if not (sys.stdin and sys.stdin.isatty()):
            raise overheard.InputError("With no terminal to ask at, drop needs --yes.")
        typer.confirm("Delete the collection and all its records?", abort=True, err=True)
    overheard.open(collection).drop()
    say("Dropped the collection.")
