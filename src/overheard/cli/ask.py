"""Commands that ask about artists and posts."""

import re
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

import overheard
from overheard.cli.options import (
    DEFAULT_COLLECTION,
    CollectionOption,
    FormatOption,
    LimitOption,
    SinceOption,
    TermsOption,
    TimeZoneOption,
    TopOption,
    UntilOption,
    WeightingOption,
)
from overheard.cli.output import print_rows, progress_bars, say

OneArtist = Annotated[str | None, typer.Argument(metavar="ARTIST", show_default=False)]
AllOption = Annotated[bool, typer.Option("--all", help="Answer for every artist.")]
PaperTerms = Annotated[
    str | None, typer.Option("--terms", metavar="SET", help="The term set (paper: all_terms).")
]
PaperWeighting = Annotated[
    Literal["tf", "tfidf"] | None,
    typer.Option("--weighting", help="The paper's term weights (default: tfidf)."),
]


def info(
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """Count what the collection holds."""
    print_rows(overheard.open(collection).info(), format, n)


def artists(
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: LimitOption = None,
) -> None:
    """List the known artists, with their numbers of posts."""
    print_rows(overheard.open(collection).artists(), format, n)


class SearchCommand(TyperCommand):
    """Takes ``-rock`` for a word to exclude, and not for the options -r, -o and -c k."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        excluding = re.compile(r"-(?!-|[ch]$|n\d*$)")
        return super().parse_args(ctx, [f" {arg}" if excluding.match(arg) else arg for arg in args])


def search(
    query: Annotated[
        list[str],
        typer.Argument(metavar="QUERY", help='Words, "a phrase", -without, this OR that.'),
    ],
    within: Annotated[
        Literal["artists", "posts"], typer.Option("--in", help="What to rank.")
    ] = "artists",
    terms: TermsOption = "all_terms",
    artist: Annotated[str | None, typer.Option(metavar="NAME", help="Only this artist.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    tz: TimeZoneOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: TopOption = 10,
) -> None:
    """Find artists or posts by their words."""
    source = overheard.open(collection)
    rows = source.search(
        " ".join(query), within, terms=terms, artist=artist, since=since, until=until, tz=tz, n=n
    )
    print_rows(rows, format)
    if rows.is_empty() and within == "artists" and not source.info()["artists"].item():
        say("No post belongs to an artist yet. Search --in posts, or ingest --artists FILE.")
    elif rows.is_empty() and n and format == "table":
        say("Nothing matches. A match holds all the words; put OR between them for any.")


def profile(
    artist: Annotated[str, typer.Argument(metavar="ARTIST")],
    terms: TermsOption = "all_terms",
    weighting: WeightingOption = "tfidf",
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: TopOption = 10,
) -> None:
    """Show the heaviest terms in an artist's posts."""
    rows = overheard.open(collection).profile(artist, terms=terms, weighting=weighting, n=n)
    print_rows(rows, format)


def similar(
    artist: OneArtist = None,
    every: AllOption = False,
    method: Annotated[
        Literal["default", "paper", "neural"], typer.Option(help="paper is Schedl 2010 exactly.")
    ] = "default",
    terms: PaperTerms = None,
    weighting: PaperWeighting = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: TopOption = 10,
) -> None:
    """Rank the artists most like one, and say why."""
    _one_or_all(artist, every)
    with progress_bars():
        rows = overheard.open(collection).similar(
            artist, method=method, terms=terms, weighting=weighting, n=n
        )
    print_rows(rows, format)


def tags(
    artist: OneArtist = None,
    every: AllOption = False,
    method: Annotated[
        Literal["default", "paper"], typer.Option(help="paper is Schedl 2010 exactly.")
    ] = "default",
    terms: PaperTerms = None,
    weighting: PaperWeighting = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: TopOption = 10,
) -> None:
    """Rank what listeners call an artist."""
    _one_or_all(artist, every)
    with progress_bars():
        rows = overheard.open(collection).tags(
            artist, method=method, terms=terms, weighting=weighting, n=n
        )
    print_rows(rows, format)


def _one_or_all(artist: str | None, every: bool) -> None:
    if (artist is None) != every:
        raise overheard.InputError("Name one artist, or give --all.")
