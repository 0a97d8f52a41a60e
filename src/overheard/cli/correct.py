"""Commands that overrule the models."""

from typing import Annotated

import typer

import overheard
from overheard.cli import onair, opinions
from overheard.cli.options import DEFAULT_COLLECTION, CollectionOption, FormatOption
from overheard.cli.output import print_rows, progress_bars, say

app = typer.Typer(help="Overrule what the models found.", no_args_is_help=True)
app.command("link")(onair.correct_link)
app.command("request")(onair.correct_request)
app.command("account")(onair.mark_account)
app.command("opinion")(opinions.correct)


ArtistArgument = Annotated[str, typer.Argument(metavar="ARTIST")]


@app.command()
def merge(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    into: Annotated[str, typer.Argument(metavar="INTO")],
    works: Annotated[bool, typer.Option("--works", help="They are titles, not artists.")] = False,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Make one artist or title a spelling of another.

    It holds in posts and in the play log.
    """
    opened = overheard.open(collection)
    with progress_bars():
        number = (opened.merge_works if works else opened.merge_artists)(name, into)
    say(f"Merged them, as correction {number}.")


@app.command()
def rename(
    artist: ArtistArgument,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Show an artist under another name."""
    with progress_bars():
        number = overheard.open(collection).rename_artist(artist, name)
    say(f"Renamed the artist, as correction {number}.")


@app.command()
def reject(artist: ArtistArgument, collection: CollectionOption = DEFAULT_COLLECTION) -> None:
    """Say that a name is no artist's."""
    with progress_bars():
        number = overheard.open(collection).reject_artist(artist)
    say(f"Rejected the artist, as correction {number}.")


@app.command("list")
def list_corrections(
    collection: CollectionOption = DEFAULT_COLLECTION, format: FormatOption = "table"
) -> None:
    """List the corrections in force."""
    print_rows(overheard.open(collection).corrections(), format)


@app.command()
def undo(
    number: Annotated[int | None, typer.Argument(help="As listed; by default the last.")] = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Take a correction back."""
    with progress_bars():
        undone = overheard.open(collection).undo(number)
    say("Undid correction {number} ({kind}).".format(**undone.row(0, named=True)))
