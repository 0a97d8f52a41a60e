"""The commands ``search`` and ``count``."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

import overheard
from overheard.cli.options import (
    DEFAULT_COLLECTION,
    ArtistOption,
    CollectionOption,
    FormatOption,
    LimitOption,
    SinceOption,
    TermsOption,
    TimeZoneOption,
    TopOption,
    UntilOption,
    WhereOption,
    where_values,
)
from overheard.cli.output import print_rows, progress_bars, say

QueryArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="QUERY",
        help='Words, "a phrase", -without, this OR that, prefix*.',
        show_default=False,
    ),
]
MethodOption = Annotated[
    Literal["default", "bm25", "neural"], typer.Option(help="bm25 takes every word literally.")
]


class SearchCommand(TyperCommand):
    """Takes ``-rock`` for a word to exclude, and not for the options -r, -o and -c k."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        excluding = re.compile(r"-(?!-|[ch]$|n\d*$)")
        return super().parse_args(ctx, [f" {arg}" if excluding.match(arg) else arg for arg in args])


def search(
    query: QueryArgument = None,
    within: Annotated[
        Literal["artists", "posts"], typer.Option("--in", help="What to rank.")
    ] = "artists",
    queries: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Ask each query of this file instead.")
    ] = None,
    method: MethodOption = "default",
    terms: TermsOption = "all_terms",
    artist: ArtistOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    tz: TimeZoneOption = None,
    where: WhereOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: TopOption = 10,
) -> None:
    """Find artists by a description, or posts by their words."""
    if bool(query) == bool(queries):
        raise overheard.InputError("Give a QUERY, or --queries FILE.")
    source, text = overheard.open(collection), " ".join(query or ())
    reading: dict[str, Any] = {"method": method, "terms": terms}
    asked = {"artist": artist, "since": since, "until": until, "tz": tz, **reading}
    asked["where"] = where_values(where)
    if queries:
        from overheard.sources import ReadOptions
        from overheard.sources.judgements import read_queries

        texts = read_queries(queries, ReadOptions())["query"].to_list()
        with progress_bars():
            rows = source.search(texts, within, n=n, opinions=True, **asked)
        print_rows(rows, format)
        return

    with progress_bars():
        rows = source.search(text, within, n=n, opinions=True, **asked)
    _say_changes(source, text, within, reading)
    print_rows(rows, format)
    if rows.is_empty() and within == "artists" and not source.info()["artists"].item():
        say("No post belongs to an artist yet. Search --in posts, or ingest --artists FILE.")
    elif within == "posts" and (total := source.count(text, **asked)["posts"].item()):
        say(f"{total:,} {'post matches' if total == 1 else 'posts match'}.")
    elif rows.is_empty() and n and format == "table":
        is_strict = within == "posts" or method == "bm25"
        hint = " A match holds all the words; put OR between them for any."
        say("Nothing matches." + hint * is_strict)


def count(
    query: QueryArgument = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD", help="Count each value of this field. May be repeated."),
    ] = None,
    within: Annotated[
        Literal["artists", "posts"], typer.Option("--in", help="What to count.")
    ] = "posts",
    method: MethodOption = "default",
    terms: TermsOption = "all_terms",
    artist: ArtistOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    tz: TimeZoneOption = None,
    where: WhereOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """Count matching posts or artists, in all or by any field."""
    source, text = overheard.open(collection), " ".join(query) if query else None
    reading: dict[str, Any] = {"method": method, "terms": terms}
    filters: dict[str, Any] = {"artist": artist, "since": since, "until": until, "tz": tz}
    with progress_bars():
        rows = source.count(
            text, by or (), within=within, where=where_values(where), n=n, **filters, **reading
        )
    if text:
        _say_changes(source, text, within, reading)
    print_rows(rows, format)


def _say_changes(
    source: "overheard.Collection",
    text: str,
    within: Literal["artists", "posts"],
    reading: dict[str, Any],
) -> None:
    from overheard.search.words import Change

    for change in source.explain(text, within, **reading).iter_rows():
        say(str(Change(*change)))
