"""The commands ``eval similarity`` and ``eval tags``."""

from pathlib import Path
from typing import Annotated

import typer

import overheard
from overheard.cli.options import DEFAULT_COLLECTION, CollectionOption, FormatOption, LimitOption
from overheard.cli.options import pairs as parse_pairs
from overheard.cli.output import progress_bars
from overheard.cli.reporting import ReportOption, TableOption, print_report

TagsOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="artist, tag, count; or HetRec's folder or zip (default: the collection's tags).",
    ),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="FIELD=HEADER", help="Read a field from this column."),
]
EncodingOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The files' encoding, if it is an unusual one.")
]
SkipBadOption = Annotated[bool, typer.Option("--skip-bad", help="Report bad rows and go on.")]


def similarity(
    genres: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="artist, genre (default: the collection's genres)."),
    ] = None,
    similar: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="artist, similar; or HetRec's folder or zip."),
    ] = None,
    tags: TagsOption = None,
    neural: Annotated[bool, typer.Option("--neural", help="Also score --method neural.")] = False,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    skip_bad: SkipBadOption = False,
    report: ReportOption = None,
    table: TableOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """Score similar artists by genre accuracy and precision@10, over the paper's whole grid.

    Where there are known tags, the report also has the paper's figures on labelling.
    """
    with progress_bars():
        found = overheard.open(collection).evaluate_similarity(
            genres,
            similar,
            tags=tags,
            neural=neural,
            columns=parse_pairs(column, "--column", "FIELD=HEADER"),
            encoding=encoding,
            skip_bad=skip_bad,
        )
    print_report(found, format, report, table, n)


def tags(
    tags: TagsOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    skip_bad: SkipBadOption = False,
    report: ReportOption = None,
    table: TableOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """Score tags by their overlap with known tags, over the paper's whole grid."""
    with progress_bars():
        found = overheard.open(collection).evaluate_tags(
            tags,
            columns=parse_pairs(column, "--column", "FIELD=HEADER"),
            encoding=encoding,
            skip_bad=skip_bad,
        )
    print_report(found, format, report, table, n)
