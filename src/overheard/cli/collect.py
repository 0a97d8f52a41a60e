"""``overheard collect``: fetch posts, plays, tags and aliases from live services."""

from typing import Annotated, Any

import typer

import overheard
from overheard.cli.options import DEFAULT_COLLECTION, CollectionOption, TimeZoneOption, text_option
from overheard.cli.output import progress_bars, say

app = typer.Typer(
    help="Fetch posts, plays, tags and aliases from live services. Keys come from the environment.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

ArtistOption = Annotated[
    list[str] | None,
    typer.Option("--artist", metavar="NAME", help="Ask about this artist; may be repeated."),
]
BaseUrlOption = Annotated[
    str | None,
    typer.Option("--base-url", metavar="URL", help="Another server than the service's usual one."),
]
RefreshOption = Annotated[
    bool, typer.Option("--refresh", help="Ask again about artists that are already done.")
]
FollowOption = Annotated[bool, typer.Option("--follow", help="Keep polling until stopped.")]
IntervalOption = Annotated[
    float, typer.Option(min=1, max=86_400, metavar="SECONDS", help="Time between polls.")
]

_PLATFORMS = {
    "mastodon": "Fetch posts by hashtag from a Mastodon server. Needs no key.",
    "bluesky": "Search Bluesky. Set BLUESKY_HANDLE and BLUESKY_APP_PASSWORD.",
    "x": "Search the last week of X, which bills for it. Set X_BEARER_TOKEN.",
}


def _tell(result: object) -> None:
    for note in getattr(getattr(result, "collected", result), "notes", ()):
        say(note)
    say(str(result))


def _collect(collection: str, service: str, *queries: str, **options: Any) -> None:
    from overheard.sources.services import IncompleteError

    try:
        with progress_bars():
            collected = overheard.open(collection).collect(service, queries, **options)
    except IncompleteError as error:
        for note in error.collected.notes:
            say(note)
        raise
    _tell(collected)


def posts(
    context: typer.Context,
    queries: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[QUERY]...",
            help="Hashtags or searches, in quotes. With none and no --artist: every known artist.",
        ),
    ] = None,
    artist: ArtistOption = None,
    limit: Annotated[
        int | None,
        typer.Option(
            "--limit", "-n", min=1, metavar="N", help="Posts for each artist (100) or query (1000)."
        ),
    ] = None,
    station: Annotated[
        str | None, typer.Option(metavar="S", help="The station that the posts are about.")
    ] = None,
    verified: Annotated[
        bool, typer.Option("--verified", help="Only known artists that have a MusicBrainz id.")
    ] = False,
    recheck: Annotated[
        bool,
        typer.Option("--recheck", help="Erase stored posts that the service no longer shows."),
    ] = False,
    budget: Annotated[
        float | None,
        typer.Option(min=0, metavar="DOLLARS", help="The most to spend on X, in all (5)."),
    ] = None,
    follow: FollowOption = False,
    interval: IntervalOption = 60,
    base_url: BaseUrlOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    _collect(
        collection,
        str(context.info_name),
        *queries or (),
        artists=artist or (),
        limit=limit,
        station=station,
        verified=verified,
        recheck=recheck,
        budget=budget,
        announce=say,
        follow=_tell if follow else None,
        interval=interval,
        base_url=base_url,
    )


for _name, _summary in _PLATFORMS.items():
    app.command(_name, help=_summary)(posts)


@app.command("now-playing")
def now_playing(
    url: Annotated[str, typer.Argument(metavar="URL", help="The station's JSON.")],
    station: Annotated[str | None, text_option("S", "The station that the plays are on.")] = None,
    mount: Annotated[str | None, text_option("PATH", "One of an Icecast server's streams.")] = None,
    tz: TimeZoneOption = None,
    follow: FollowOption = False,
    interval: IntervalOption = 20,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Log what a station's server says is on air.

    It may be Icecast, AzuraCast, KEXP or Spinitron (set SPINITRON_API_KEY).
    """
    _collect(
        collection,
        "now-playing",
        url,
        station=station,
        mount=mount,
        tz=tz,
        follow=_tell if follow else None,
        interval=interval,
    )


@app.command()
def lastfm(
    artist: ArtistOption = None,
    limit: Annotated[
        int | None,
        typer.Option("--limit", "-n", min=0, metavar="N", help="Top artists to add (100)."),
    ] = None,
    refresh: RefreshOption = False,
    base_url: BaseUrlOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Fetch last.fm's top artists and their tags. Set LASTFM_API_KEY."""
    _collect(
        collection, "lastfm", artists=artist or (), limit=limit, refresh=refresh, base_url=base_url
    )


@app.command()
def musicbrainz(
    artist: ArtistOption = None,
    refresh: RefreshOption = False,
    base_url: BaseUrlOption = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
) -> None:
    """Fetch artists' aliases and ids, and name the unknown ones. Set MUSICBRAINZ_CONTACT."""
    _collect(collection, "musicbrainz", artists=artist or (), refresh=refresh, base_url=base_url)
