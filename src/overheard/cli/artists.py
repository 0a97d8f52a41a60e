"""Commands that list, describe and compare artists."""

from typing import Annotated, Any, Literal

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
    TopOption,
    UntilOption,
    WeightingOption,
    WhereOption,
    where_values,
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
    """List the known artists by name, or with -n the most discussed."""
    print_rows(overheard.open(collection).artists(n=n), format)


def why(
    artist: Annotated[str | None, typer.Argument(metavar="[ARTIST]")] = None,
    post: Annotated[str | None, typer.Option(metavar="ID", help="Only this post.")] = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: TopOption = 10,
) -> None:
    """Show why posts belong to their artists, the least sure first."""
    print_rows(overheard.open(collection).why(artist, post=post, n=n), format)


def profile(
    artist: Annotated[str, typer.Argument(metavar="ARTIST")],
    terms: TermsOption = "all_terms",
    weighting: WeightingOption = "tfidf",
    since: SinceOption = None,
    until: UntilOption = None,
    tz: TimeZoneOption = None,
    where: WhereOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    format: FormatOption = "table",
    n: TopOption = 10,
) -> None:
    """Show an artist's heaviest terms, or those that set a slice of its posts apart."""
    chosen: dict[str, Any] = {"since": since, "until": until, "tz": tz}
    with progress_bars():
        rows = overheard.open(collection).profile(
            artist, terms=terms, weighting=weighting, where=where_values(where), n=n, **chosen
        )
    print_rows(rows, format)
    if rows.is_empty() and n and (where or since or until):
        say("Nothing sets the slice apart. It may hold none of the artist's posts, or all.")


def similar(
    artist: OneArtist = None,
    every: AllOption = False,
    method: Annotated[
        Literal["default", "paper", "neural", "fans"],
        typer.Option(help="paper is Schedl 2010 exactly; fans goes by shared authors."),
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
    tag: Annotated[
        str | None, typer.Option("--tag", metavar="TAG", help="List the artists with this tag.")
    ] = None,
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
    _one_or_all(artist, every or (tag is not None and artist is None))
    with progress_bars():
        rows = overheard.open(collection).tags(
            artist, method=method, terms=terms, weighting=weighting, n=n, tag=tag
        )
    print_rows(rows, format)


def _one_or_all(artist: str | None, every: bool) -> None:
    if (artist is None) != every:
        raise overheard.InputError("Name one artist, or give --all.")
