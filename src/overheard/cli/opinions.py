"""Commands that tell, mend and score what posts think of artists and their works."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import overheard
from overheard.cli.eval_output import ReportOption, TableOption, print_report
from overheard.cli.options import (
    DEFAULT_COLLECTION,
    ArtistOption,
    CollectionOption,
    ColumnOption,
    EncodingOption,
    FormatOption,
    LimitOption,
    SinceOption,
    TextArgument,
    TimeZoneOption,
    UntilOption,
    WhereOption,
    one_post,
    pairs,
    reading,
    text_option,
    where_values,
)
from overheard.cli.output import print_rows, progress_bars, say
from overheard.messages import counted

if TYPE_CHECKING:
    import polars as pl

_MODELS = "fast|neural|DIR"


def opinions(
    text: TextArgument = None,
    of: Annotated[
        Literal["artists", "works"],
        typer.Option(case_sensitive=False, help="A row for each post and artist, or work."),
    ] = "artists",
    artist: ArtistOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    tz: TimeZoneOption = None,
    where: WhereOption = None,
    model: Annotated[str, typer.Option(metavar=_MODELS, help="What judges the posts.")] = "fast",
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """Say what a text, or each post, thinks of its artists or works."""
    texts, values = one_post(text) if text else None, where_values(where)
    with progress_bars():
        rows = overheard.open(collection).opinions(
            texts, model, of=of, artist=artist, since=since, until=until, tz=tz, where=values
        )
    if unread := rows["opinion"].null_count():
        say(f"No opinion in {counted(unread, 'row')}: this model cannot read their language.")
    print_rows(
        rows.drop("source", "created_at", strict=False) if format == "table" else rows, format, n
    )


def works(
    artist: ArtistOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    tz: TimeZoneOption = None,
    where: WhereOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """List the songs and albums that posts discuss, the most discussed first."""
    with progress_bars():
        rows = overheard.open(collection).works(
            artist, since=since, until=until, tz=tz, where=where_values(where)
        )
    print_rows(rows, format, n)


def correct(
    post: Annotated[str, typer.Argument(metavar="POST", help="The post's id.")],
    opinion: Annotated[
        Literal["positive", "neutral", "negative", "none"],
        typer.Argument(case_sensitive=False, help="none rejects the opinion."),
    ],
    artist: Annotated[str | None, text_option("NAME", "Only its opinion of this artist.")] = None,
    play: Annotated[str | None, text_option("ID", "Only its opinion of this play.")] = None,
    work: Annotated[str | None, text_option("TITLE", "Only its opinion of this work.")] = None,
    source: Annotated[str | None, text_option("NAME", "If several posts have the id.")] = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Set or reject a post's opinion."""
    with progress_bars():
        number = overheard.open(collection).correct_opinion(
            post,
            None if opinion == "none" else opinion,
            artist=artist,
            play=play,
            work=work,
            source=source,
        )
    say(f"Stored correction {number}. Take it back with: overheard correct undo {number}")


def evaluate(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="text, artist, opinion.")],
    model: Annotated[list[str] | None, text_option(_MODELS, "Repeat to compare.")] = None,
    label: Annotated[list[str] | None, text_option("NAME=OPINION", "What a label means.")] = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    report: ReportOption = None,
    table: TableOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """Score opinion models on labelled posts."""
    from overheard.eval.opinions import evaluate_opinions

    posts = _labelled(files, label, column, encoding)
    with progress_bars():
        found = evaluate_opinions(posts, model or ())
    print_report(found, format, report, table, n)


def train(
    files: list[str],
    out: Path,
    model: str,
    scratch: bool,
    labels: list[str] | None,
    columns: list[str] | None,
    encoding: str | None,
) -> None:
    """What ``train --opinions`` does."""
    from overheard.ner.opinion import train_opinions

    posts = _labelled(files, labels, columns, encoding)
    with progress_bars():
        train_opinions(posts, out, model, scratch=scratch)
    say(f"Trained on {posts.height:,} posts. Use the model with: overheard opinions --model {out}")


def _labelled(
    files: list[str], labels: list[str] | None, columns: list[str] | None, encoding: str | None
) -> pl.DataFrame:
    import polars as pl

    from overheard.sources import ReadOptions
    from overheard.sources.opinions import read_opinions

    options = ReadOptions(**reading(columns, encoding))
    meanings = dict(pairs(labels, "--label", "NAME=OPINION"))
    batches = [read_opinions(file, options, meanings) for file in files]
    for batch in batches:
        for reason, count in batch.left_out.items():
            say(f"{batch.origin}: left out {count:,} with {reason}.")
    return pl.concat(batch.rows for batch in batches)
