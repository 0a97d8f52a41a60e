"""Commands that fill, change, export or delete a collection."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import overheard
from overheard.cli.options import (
    DEFAULT_COLLECTION,
    CollectionOption,
    LimitOption,
    TermsOption,
    TimeZoneOption,
    WeightingOption,
    pairs,
    text_option,
)
from overheard.cli.output import print_tallies, progress_bars, say

EngineOption = Annotated[
    Literal["tantivy", "lucene"] | None,
    typer.Option(help="The indexes of a collection in a folder (at first: tantivy)."),
]
ShardsOption = Annotated[int | None, typer.Option(min=1, help="For each index on a cluster.")]
ReplicasOption = Annotated[int | None, typer.Option(min=0, help="For each index on a cluster.")]


def ingest(
    posts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[POSTS]...", help="Files, folders or archives; - for stdin."),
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
        str | None, text_option("NAME", "The artist of posts that name none.")
    ] = None,
    station: Annotated[
        str | None, text_option("NAME", "The station of rows that name none.")
    ] = None,
    tz: TimeZoneOption = None,
    column: Annotated[
        list[str] | None, text_option("FIELD=HEADER", "Where to find a field.")
    ] = None,
    encoding: Annotated[
        str | None, text_option("NAME", "If not UTF-8, UTF-16 or Windows-1252.")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="How to read 01/02/2024.")
    ] = None,
    programme_start: Annotated[
        str | None, text_option("TIME", "When BBC segments went on air.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite known ids.")] = False,
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help="Report bad rows, go on.")] = False,
    engine: EngineOption = None,
    shards: ShardsOption = None,
    replicas: ReplicasOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Add posts, artists, tags, plays or word lists, all or nothing."""
    if not any((posts, artists, tags, plays, catalogue, terms)):
        raise overheard.InputError("Give a file to ingest, as in: overheard ingest posts.csv")
    target = overheard.open(collection, engine=engine, shards=shards, replicas=replicas)
    with progress_bars():
        tallies = target.ingest(
            posts or (),
            artists=artists,
            tags=tags,
            plays=plays or (),
            catalogue=catalogue or (),
            terms=dict(pairs(terms, "--terms", "NAME=FILE")),
            replace=replace,
            source=source,
            artist=artist,
            station=station,
            tz=tz,
            columns=pairs(column, "--column", "FIELD=HEADER"),
            encoding=encoding,
            date_order=date_order,
            programme_start=programme_start,
            skip_bad=skip_bad,
        )
    print_tallies(tallies)


def export(
    what: Literal["posts", "plays", "matrix"],
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Standard output if left out.")
    ] = None,
    format: Annotated[
        Literal["jsonl", "csv", "npz"] | None,
        typer.Option(help="By default the file's ending, or else jsonl."),
    ] = None,
    terms: TermsOption = "all_terms",
    weighting: WeightingOption = "tfidf",
    collection: CollectionOption = DEFAULT_COLLECTION,
    n: LimitOption = None,
) -> None:
    """Write out the posts, the plays, or a term set's matrix."""
    overheard.open(collection).export(
        what, file or sys.stdout.buffer, format, terms=terms, weighting=weighting, n=n
    )


def forget(
    post: Annotated[list[str] | None, text_option("ID", "This post; may be repeated.")] = None,
    author: Annotated[str | None, text_option("NAME", "This author's posts.")] = None,
    before: Annotated[str | None, text_option("TIME", "Posts older than this.")] = None,
    source: Annotated[str | None, text_option("NAME", "Only in this source.")] = None,
    tz: TimeZoneOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Erase posts, so that no later ingest brings them back."""
    with progress_bars():
        count = overheard.open(collection).forget(
            post or None, author=author, before=before, source=source, tz=tz
        )
    say(f"Forgot {count:,} post{'s' * (count != 1)}." if count else "No stored post matches.")


def refresh(collection: CollectionOption = DEFAULT_COLLECTION) -> None:
    """Work out neighbours, tags, entities and links now, not when first asked."""
    with progress_bars():
        overheard.open(collection).refresh()
    say("Everything derived is up to date.")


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


def drop(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask at a terminal.")] = False,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Delete the collection: its records, indexes and caches."""
    if sys.stdin.isatty() and not yes:
        typer.confirm("Delete the collection and all its records?", abort=True, err=True)
    overheard.open(collection).drop()
    say("Dropped the collection.")
