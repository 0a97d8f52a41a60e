"""The commands that score what is found about artists."""

from pathlib import Path
from typing import Annotated

import typer

import overheard
from overheard.cli.eval_output import ReportOption, TableOption, print_report
from overheard.cli.options import (
    DEFAULT_COLLECTION,
    CollectionOption,
    ColumnOption,
    EncodingOption,
    FormatOption,
    LimitOption,
    SkipBadOption,
    reading,
)
from overheard.cli.output import progress_bars

TagsOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="artist, tag, count; or HetRec's folder or zip (default: the collection's tags).",
    ),
]
OwnOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--own",
        metavar="FILE",
        help="Also score your method: its ranked rows, or a matrix. May be repeated.",
    ),
]
NeuralOption = Annotated[bool, typer.Option("--neural", help="Also score --method neural.")]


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
    neural: NeuralOption = False,
    own: OwnOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    skip_bad: SkipBadOption = False,
    report: ReportOption = None,
    table: TableOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """Score similar artists by genre accuracy and precision@10.

    Where there are known tags, the report also has the paper's figures on labelling.
    """
    with progress_bars():
        found = overheard.open(collection).evaluate_similarity(
            genres,
            similar,
            tags=tags,
            neural=neural,
            own=own,
            **reading(column, encoding),
            skip_bad=skip_bad,
        )
    print_report(found, format, report, table, n)


def tags(
    tags: TagsOption = None,
    own: OwnOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    skip_bad: SkipBadOption = False,
    report: ReportOption = None,
    table: TableOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """Score tags by their overlap with known tags."""
    with progress_bars():
        found = overheard.open(collection).evaluate_tags(
            tags,
            own=own,
            **reading(column, encoding),
            skip_bad=skip_bad,
        )
    print_report(found, format, report, table, n)


def search(
    judgements: Annotated[
        Path,
        typer.Option(
            "--judgements",
            "--qrels",
            metavar="FILE",
            help="query, artist and perhaps relevance; or TREC qrels.",
        ),
    ],
    queries: Annotated[
        Path | None,
        typer.Option(
            "--queries",
            "--topics",
            metavar="FILE",
            help="query_id and query, or TREC topics (default: the judgements' own queries).",
        ),
    ] = None,
    min_relevant: Annotated[
        int, typer.Option(min=0, metavar="N", help="Leave out queries with fewer relevant artists.")
    ] = 0,
    neural: NeuralOption = False,
    run: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the default's, or the neural, TREC run."),
    ] = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    report: ReportOption = None,
    table: TableOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """Score the search for artists by TREC's measures."""
    with progress_bars():
        found = overheard.open(collection).evaluate_search(
            judgements,
            queries,
            neural=neural,
            min_relevant=min_relevant,
            run=run,
            **reading(column, encoding),
        )
    print_report(found, format, report, table, n)


def artists(
    labelled: Annotated[
        Path, typer.Argument(metavar="FILE", help="id or text, and artist (empty for none).")
    ],
    artists: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score the texts with this list.")
    ] = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    skip_bad: SkipBadOption = False,
    report: ReportOption = None,
    table: TableOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """Score raw posts' artists against labelled ones."""
    with progress_bars():
        found = overheard.open(collection).evaluate_artists(
            labelled,
            artists=artists,
            **reading(column, encoding),
            skip_bad=skip_bad,
        )
    print_report(found, format, report, table, n)
