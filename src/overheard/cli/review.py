"""The command that checks the models: by file, at a terminal, or by a language model."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import overheard
from overheard.cli.options import (
    DEFAULT_COLLECTION,
    ArtistOption,
    CollectionOption,
    EncodingOption,
    Format,
    SinceOption,
    SkipBadOption,
    TimeZoneOption,
    UntilOption,
    WhereOption,
    text_option,
    where_values,
)
from overheard.cli.output import print_rows, progress_bars, say
from overheard.errors import InputError
from overheard.messages import counted

if TYPE_CHECKING:
    import polars as pl

    from overheard.collection import Collection
    from overheard.collection.review import Slice

What = Literal["artists", "works", "opinions", "links", "requests"]


def review(
    what: Annotated[What, typer.Argument(case_sensitive=False, help="What to check.")],
    n: Annotated[int, typer.Option("-n", min=0, metavar="N", help="How many rows to draw.")] = 100,
    sample: Annotated[
        Literal["doubtful", "random"],
        typer.Option(case_sensitive=False, help="Doubtful rows teach; random ones also measure."),
    ] = "doubtful",
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Another draws other rows.")] = 0,
    out: Annotated[
        Path | None, text_option("FILE.csv", "Write the rows for a spreadsheet.")
    ] = None,
    answers: Annotated[str | None, text_option("FILE", "Store the rows' answers.")] = None,
    ask: Annotated[str | None, text_option("URL", "Have an OpenAI-compatible API answer.")] = None,
    model: Annotated[str | None, text_option("NAME", "The language model to ask.")] = None,
    status: Annotated[bool, typer.Option("--status", help="Print corrected counts.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="List the stored answers.")] = False,
    undo: Annotated[int | None, text_option("NUMBER", "Take back answers, as listed.")] = None,
    artist: ArtistOption = None,
    station: Annotated[str | None, text_option("NAME", "Only the posts to this station.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    tz: TimeZoneOption = None,
    where: WhereOption = None,
    encoding: EncodingOption = None,
    skip_bad: SkipBadOption = False,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, help="Print the rows. Without it, a terminal asks you."),
    ] = None,
) -> None:
    """Check what the models found, teach them, and correct their counts."""
    if sum([*(each is not None for each in (out, answers, ask, undo)), status, listing]) > 1:
        raise InputError("Give only one of --out, --answers, --ask, --status, --list and --undo.")
    if (ask is None) != (model is None):
        raise InputError("--ask URL and --model NAME go together.")
    opened = overheard.open(collection)
    posts: Slice = {"artist": artist, "station": station, "since": since, "until": until, "tz": tz}
    posts["where"] = where_values(where)
    if answers is not None:
        number, stored, repeated, gone, bad_rows = opened.answer_review(
            what, answers, encoding=encoding, skip_bad=skip_bad
        )
        for problem in bad_rows:
            say(f"Skipped: {problem}")
        _say_stored(what, number, stored, {"stored before": repeated, "on no stored post": gone})
    elif ask is not None and model is not None:
        with progress_bars():
            number, stored, dropped = opened.ask_model(
                what, ask, model, n, sample=sample, seed=seed, announce=_announce, **posts
            )
        _say_stored(what, number, stored, {"dropped for being no allowed answer": dropped})
    elif undo is not None:
        say(f"Took back {counted(opened.undo_review(what, undo), 'answer')}.")
    elif listing:
        print_rows(opened.reviews(what), format or "table")
    elif status:
        with progress_bars():
            found = opened.review_status(what, **posts)
        is_table = format in (None, "table")
        print_rows(found.rows.drop(["total", "needed"] * is_table), format or "table")
        say(found.method)
    else:
        with progress_bars():
            rows = opened.review(what, n, sample=sample, seed=seed, **posts)
        _hand_out(opened, what, rows, out, format)


def _hand_out(
    collection: Collection, what: str, rows: pl.DataFrame, out: Path | None, format: Format | None
) -> None:
    if rows.is_empty():
        say(f"There are no {what} left to review in these posts.")
    if out is not None:
        _write(collection, rows, out)
        say(
            f"Wrote {counted(rows.height, 'row')}. Fill in the answer column, then run: "
            f"overheard review {what} --answers {out}"
        )
    elif format is None and sys.stdin.isatty() and sys.stdout.isatty():
        _interview(collection, what, rows)
    elif format in (None, "table"):
        print_rows(rows.drop("source", "question", "context", "key"), "table")
    else:
        print_rows(rows, format)


def _write(collection: Collection, rows: pl.DataFrame, path: Path) -> None:
    from overheard.reports.files import spreadsheet_csv
    from overheard.storage.saving import saving

    if path.suffix.lower() != ".csv":
        raise InputError(f"{path}: end the name in .csv. The answers may come back in any format.")
    if path.exists():
        raise InputError(f"{path} is there already, and may hold answers. Name another file.")
    with collection.view() as snapshot, saving(path, snapshot.backend.mode) as out:
        out.write(spreadsheet_csv(rows))


def _interview(collection: Collection, what: str, rows: pl.DataFrame) -> None:
    """Ask one question at a time, and store each answer at once. The guess would sway it."""
    from overheard.review.questions import KEYS, choices

    keys = {KEYS[choice]: choice for choice in choices(what)}
    offered = [f"{key} {choice}" for key, choice in keys.items()]
    offered += ["or the right value"] * (what != "opinions")
    say(f"Type {', '.join(offered)}; Enter skips, u undoes, q quits.")
    numbers: list[int | None] = []  # for each row so far, what its answer is stored under
    while len(numbers) < rows.height:
        row = rows.row(len(numbers), named=True)
        for line in ("", row["context"] and f"Under: {row['context']}", row["text"]):
            if line is not None:
                say(line)
        say(f"[{len(numbers) + 1}/{rows.height}] {row['question']}")
        try:
            typed = input("> ").strip()
        except EOFError:
            break
        if typed.lower() == "q":
            break
        if typed.lower() == "u":
            if numbers and (number := numbers.pop()):
                collection.undo_review(what, number)
            continue
        try:
            answer = [{"key": row["key"], "answer": keys.get(typed, typed)}]
            numbers.append(collection.answer_review(what, answer).number if typed else None)
        except InputError:
            say(f"Type {', '.join(offered)}.")
    say(f"Stored {counted(sum(map(bool, numbers)), 'answer')}.")


def _announce(posts: int, host: str) -> None:
    if posts:
        say(f"Sending {counted(posts, 'post')} to {host}, without authors.")
    else:
        say("Sending nothing: it has answered as many as -n asks for, or none is left.")


def _say_stored(what: str, number: int | None, stored: int, others: dict[str, int]) -> None:
    left_out = "".join(f"; {count:,} {reason}" for reason, count in others.items() if count)
    undoing = f" To undo: overheard review {what} --undo {number}" if stored else ""
    say(f"Stored {counted(stored, 'answer')}{left_out}.{undoing}")
