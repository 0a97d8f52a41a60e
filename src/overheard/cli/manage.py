"""Commands that fill a collection and keep it."""

import signal
import sys
from typing import Annotated, Any, Literal

import typer

import overheard
from overheard.cli.options import (
    DEFAULT_COLLECTION,
    CollectionOption,
    ColumnOption,
    EncodingOption,
    SkipBadOption,
    TimeZoneOption,
    pairs,
    reading,
    text_option,
)
from overheard.cli.output import print_found, print_tallies, progress_bars, say

EngineOption = Annotated[
    Literal["tantivy", "lucene"] | None,
    typer.Option(help="The indexes of a collection in a folder (at first: tantivy)."),
]
SchedulerOption = Annotated[
    str | None, text_option("ADDRESS", "Annotate on a Dask cluster, as in tcp://host:8786.")
]
ShardsOption = Annotated[int | None, typer.Option(min=1, help="For a cluster's two large indexes.")]
ReplicasOption = Annotated[int | None, typer.Option(min=0, help="For each index on a cluster.")]


def ingest(
    posts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[POSTS]...", help="Files, folders, index URLs; - for stdin."),
    ] = None,
    artists: Annotated[str | None, text_option("FILE", "Artists, with genres and aliases.")] = None,
    tags: Annotated[str | None, text_option("FILE", "Known tags of artists.")] = None,
    plays: Annotated[list[str] | None, text_option("FILE", "A station's play log.")] = None,
    catalogue: Annotated[
        list[str] | None, text_option("FILE", "Composers, artists and works.")
    ] = None,
    terms: Annotated[list[str] | None, text_option("NAME=FILE", "A word list to index by.")] = None,
    source: Annotated[
        str | None, text_option("NAME", "Keep these ids apart from other files'.")
    ] = None,
    artist: Annotated[
        str | None, text_option("NAME", "The artist of posts and plays that name none.")
    ] = None,
    station: Annotated[
        str | None, text_option("NAME", "The station of rows that name none.")
    ] = None,
    tz: TimeZoneOption = None,
    column: ColumnOption = None,
    layout: Annotated[list[str] | None, text_option("FILE", "Layouts of your own.")] = None,
    encoding: EncodingOption = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="How to read 01/02/2024.")
    ] = None,
    programme_start: Annotated[
        str | None, text_option("TIME", "When a stream began, for times that count from it.")
    ] = None,
    find_artists: Annotated[
        bool | None,
        typer.Option(
            "--find-artists/--no-find-artists",
            help="Give posts artists that nobody has listed (at first: unless --artists is given).",
        ),
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite known ids.")] = False,
    skip_bad: SkipBadOption = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be read.")] = False,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep adding what a folder, file, pipe or index gains.")
    ] = False,
    interval: Annotated[float, typer.Option(metavar="SECONDS", help="Between looks.")] = 2,
    scheduler: SchedulerOption = None,
    engine: EngineOption = None,
    shards: ShardsOption = None,
    replicas: ReplicasOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Add posts, artists, tags, plays or word lists, all or nothing."""
    if not any((posts, artists, tags, plays, catalogue, terms)) and find_artists is None:
        raise overheard.InputError("Give a file to ingest, as in: overheard ingest posts.csv")
    target = overheard.open(collection, engine=engine, shards=shards, replicas=replicas)
    options: dict[str, Any] = {
        "find_artists": find_artists,
        "replace": replace,
        "source": source,
        "artist": artist,
        "station": station,
        "tz": tz,
        **reading(column, encoding),
        "layouts": layout,
        "date_order": date_order,
        "programme_start": programme_start,
        "skip_bad": skip_bad,
        "scheduler": scheduler,
    }
    if follow:
        if any((artists, tags, catalogue, terms, dry_run)):
            raise overheard.InputError(
                "--follow takes only posts and plays. Ingest the rest first."
            )
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        for outcome in target.follow(posts or (), plays=plays or (), interval=interval, **options):
            if isinstance(outcome, list):
                print_tallies(outcome)
            else:
                say(f"Not stored yet: {outcome}")
        return
    with progress_bars():
        tallies = target.ingest(
            posts or (),
            artists=artists,
            tags=tags,
            plays=plays or (),
            catalogue=catalogue or (),
            terms=dict(pairs(terms, "--terms", "NAME=FILE")),
            dry_run=dry_run,
            **options,
        )
    print_tallies(tallies)
    if not dry_run:
        print_found(target.artists(n=sys.maxsize).filter(origin="found")["artist"].to_list())
        for warning in target.station_warnings():
            say(warning)


def refresh(
    everything: Annotated[
        bool, typer.Option("--all", help="Redo neighbours and tags even after a small change.")
    ] = False,
    scheduler: SchedulerOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Verify the indexes, and work out answers ahead of time."""
    with progress_bars():
        is_whole = overheard.open(collection).refresh(everything=everything, scheduler=scheduler)
    left = "" if is_whole else " but neighbours and tags, which can wait (or add --all)"
    say(f"Everything derived is up to date{left}.")


def rebuild(
    engine: EngineOption = None,
    shards: ShardsOption = None,
    replicas: ReplicasOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Make every index again from the records."""
    with progress_bars():
        overheard.open(collection, engine=engine, shards=shards, replicas=replicas).rebuild()
    say("Rebuilt every index.")


def copy(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A folder or a cluster URL.")],
    destination: Annotated[str, typer.Argument(metavar="DEST", help="Where there is none yet.")],
    engine: EngineOption = None,
    shards: ShardsOption = None,
    replicas: ReplicasOption = None,
) -> None:
    """Copy a collection, from any engine to any other."""
    target = overheard.open(destination, engine=engine, shards=shards, replicas=replicas)
    with progress_bars():
        overheard.open(source).copy(target)
    say("Copied {posts:,} posts and {plays:,} plays.".format(**target.info().row(0, named=True)))
