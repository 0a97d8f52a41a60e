"""Commands that find Contributors and Works, and that train and score the taggers."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import overheard
from overheard.cli import opinions
from overheard.cli.eval_output import ReportOption, TableOption, print_report
from overheard.cli.options import (
    DEFAULT_COLLECTION,
    CollectionOption,
    ColumnOption,
    EncodingOption,
    FormatOption,
    LimitOption,
    TextArgument,
    one_post,
    pairs,
    reading,
    text_option,
)
from overheard.cli.output import print_rows, progress_bars, say

if TYPE_CHECKING:
    import polars as pl

    from overheard.sources.labelled import LabelledPost

_MODELS = "fast|neural|thesis|DIR"

LabelledFiles = Annotated[
    list[str] | None,
    typer.Argument(metavar="[FILE]...", help="CoNLL columns, JSON Lines spans or a spaCy DocBin."),
]
LabelOption = Annotated[
    list[str] | None, text_option("NAME=LABEL", "Read a label as Contributor, Work or O.")
]
NowPlayingOption = Annotated[
    str | None, text_option("LOG", 'Make labelled "Now Playing" posts from this play log.')
]
ScheduleOption = Annotated[
    str | None, text_option("LOG", "thesis: add this play log's names to the gazetteers.")
]
GazetteersOption = Annotated[Path | None, text_option("DIR", "thesis: use these word lists.")]


def entities(
    text: TextArgument = None,
    file: Annotated[
        str | None, text_option("FILE", "Posts, or a text file with one a line; - for stdin.")
    ] = None,
    model: Annotated[str, typer.Option(metavar=_MODELS, help="The tagger.")] = "fast",
    catalogue: Annotated[
        list[str] | None, text_option("FILE", "More formal names, for TEXT or --file.")
    ] = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """Find Contributors and Works in a text, a file or all posts."""
    if text and file:
        raise overheard.InputError("Give TEXT or --file, not both.")
    texts: list[str] | pl.DataFrame | None = None
    if text:
        texts = one_post(text)
    elif file:
        from overheard.sources import ReadOptions
        from overheard.sources.texts import read_texts

        texts = read_texts(file, ReadOptions(**reading(column, encoding)))
    with progress_bars():
        rows = overheard.open(collection).entities(texts, model, catalogue)
    print_rows(rows if texts is None else rows.drop("source"), format, n)


def train(
    out: Annotated[Path, text_option("DIR", "Where to save the model.", "--out", "--output", "-o")],
    files: LabelledFiles = None,
    model: Annotated[str, typer.Option(metavar=_MODELS, help="The model to start from.")] = "fast",
    of_opinions: Annotated[
        bool, typer.Option("--opinions", help="The files are of text, artist and opinion.")
    ] = False,
    scratch: Annotated[
        bool, typer.Option("--scratch", help="Forget all that the model knows first.")
    ] = False,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the posts.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")] = 0,
    encoder: Annotated[str | None, text_option("NAME", "neural: start on this encoder.")] = None,
    gazetteers: GazetteersOption = None,
    schedule: ScheduleOption = None,
    now_playing: NowPlayingOption = None,
    label: LabelOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Teach a tagger, or an opinion model, your own labelled posts."""
    if of_opinions:
        if not files or any((epochs, encoder, gazetteers, schedule, now_playing)):
            raise overheard.InputError(
                "--opinions takes labelled files, and of the other options only --out, --model, "
                "--scratch, --label, --column and --encoding."
            )
        opinions.train(files, out, model, scratch, label, column, encoding)
        return
    from overheard.ner.taggers import train_tagger

    posts = _labelled(files, label, now_playing, column, encoding)
    with progress_bars():
        train_tagger(
            posts,
            out,
            model,
            scratch=scratch,
            epochs=epochs,
            seed=seed,
            encoder=encoder,
            gazetteers=gazetteers,
            schedule=_scheduled(schedule, column, encoding),
        )
    say(f"Trained on {len(posts):,} posts. Use the model with: overheard entities --model {out}")


def evaluate(
    files: LabelledFiles = None,
    model: Annotated[
        list[str] | None, text_option(_MODELS, "Repeat to compare (default: fast and thesis).")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, help="For the thesis's tables.")] = 10,
    gazetteers: GazetteersOption = None,
    schedule: ScheduleOption = None,
    now_playing: NowPlayingOption = None,
    label: LabelOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    format: FormatOption = "table",
    report: ReportOption = None,
    table: TableOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    n: LimitOption = None,
) -> None:
    """Score taggers on labelled posts, with the thesis's tables."""
    from overheard.eval.entities import evaluate_entities

    posts = _labelled(files, label, now_playing, column, encoding)
    names = _scheduled(schedule, column, encoding)
    with progress_bars():
        found = evaluate_entities(
            posts, model or (), folds=folds, gazetteers=gazetteers, schedule=names
        )
    print_report(found, format, report, table, n)


def _labelled(
    files: list[str] | None,
    labels: list[str] | None,
    log: str | None,
    columns: list[str] | None,
    encoding: str | None,
) -> list[LabelledPost]:
    from overheard.sources.labelled import read_labelled

    if not files and not log:
        raise overheard.InputError("Give a file of labelled posts, or --now-playing LOG.")
    posts = []
    if files:
        meanings = dict(pairs(labels, "--label", "NAME=LABEL"))
        read = read_labelled(*files, labels=meanings, encoding=encoding)
        posts += read.posts
        for note in read.notes:
            say(note)
    if log:
        from overheard.ner.taggers.now_playing import now_playing_posts, read_log

        posts += now_playing_posts(read_log(log, **reading(columns, encoding)))
    return posts


def _scheduled(log: str | None, columns: list[str] | None, encoding: str | None) -> list[str]:
    from overheard.ner.taggers.now_playing import credited_names, read_log

    return credited_names(read_log(log, **reading(columns, encoding))) if log else []
