"""Collect posts, plays, tags and aliases from live services into a collection."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from overheard.errors import InputError
from overheard.sources.services import lastfm, musicbrainz
from overheard.sources.services.bluesky import Bluesky
from overheard.sources.services.crawl import Search, Target, crawl
from overheard.sources.services.mastodon import Mastodon
from overheard.sources.services.now_playing import NowPlaying
from overheard.sources.services.recheck import recheck_posts
from overheard.sources.services.run import Collected, Destination, IncompleteError, Run
from overheard.sources.services.x import X

__all__ = ["Collected", "IncompleteError", "collect"]

Follow = Callable[[Collected | IncompleteError], None]

POSTS_PER_ARTIST = 100  # as in Schedl 2010
POSTS_PER_QUERY = 1000
TOP_ARTISTS = 100


def collect(
    destination: Destination,
    service: str,
    queries: str | Sequence[str] = (),
    *,
    artists: str | Sequence[str] = (),
    limit: int | None = None,
    station: str | None = None,
    verified: bool = False,
    refresh: bool = False,
    recheck: bool = False,
    budget: float | None = None,
    announce: Callable[[str], None] = lambda _: None,
    base_url: str | None = None,
    mount: str | None = None,
    tz: str | None = None,
    follow: Follow | None = None,
    interval: float = 60,
) -> Collected:
    """Fetch from ``mastodon``, ``bluesky``, ``x``, ``lastfm``, ``musicbrainz`` or ``now-playing``.

    The platforms are asked for ``queries`` (hashtags or searches) and for the names of ``artists``;
    with neither, for every known artist, or with ``verified`` those that have a MusicBrainz id.
    ``limit`` counts posts for each of them, or last.fm's top artists. ``refresh`` asks last.fm or
    MusicBrainz again about artists that it has answered for. ``recheck`` asks a platform about the
    stored posts instead, and erases those that it no longer shows.

    ``now-playing`` takes a station's URL as its one query, and stores plays. ``mount`` picks one of
    an Icecast server's streams, and ``tz`` is the station's clock.

    X bills for what is read, so one call spends at most ``budget`` dollars (5). ``announce`` is
    told what it can cost before it starts.

    With ``follow``, the service is polled every ``interval`` seconds until that function, which is
    given each round's result or passing fault, raises. Otherwise a fault raises
    ``IncompleteError``. Either way what was fetched is kept, and the next call resumes.
    """
    queries, artists = _cleaned(queries), _cleaned(artists)
    if limit is not None and limit < 0:
        raise InputError("The limit cannot be negative.")
    if budget is not None and service != "x":
        raise InputError("Only X bills for what is read. Leave out --budget.")
    if service in ("lastfm", "musicbrainz"):
        if queries or follow or station or recheck:
            raise InputError(f"{service} has no posts to search or follow. Name artists instead.")
        return _about_artists(destination, service, artists, limit, refresh, base_url)
    if service == "now-playing":
        if len(queries) != 1 or artists or recheck or verified or base_url or limit is not None:
            raise InputError("now-playing takes one URL, with a station, mount and tz if need be.")
        feed = NowPlaying(queries[0], station, mount, tz)
        with feed.client:
            run = Run(destination, feed.client)
            return _rounds(run, partial(feed.poll, run), follow, interval, outlast=True)
    if recheck and (queries or artists or station or verified or limit is not None):
        raise InputError("--recheck asks about the stored posts. Leave out what to search for.")

    platform = _platform(service, base_url, budget, announce)
    with platform.client:
        run = Run(destination, platform.client)

        def fetch() -> None:
            if recheck:
                recheck_posts(platform, run)
            else:
                names = artists if queries or artists else _known(run, verified)
                crawl(platform, _targets(platform, run, queries, names, limit, station), run)

        return _rounds(run, fetch, follow, interval)


def _rounds(
    run: Run,
    fetch: Callable[[], None],
    follow: Follow | None,
    interval: float,
    outlast: bool = False,
) -> Collected:
    """One round, or with ``follow`` one after another, whatever passing faults there are.

    With ``outlast``, any bad reply is taken to be passing once there has been a good one.
    """
    has_worked = False
    while True:
        try:
            with run.saving() as collected:
                fetch()
        except IncompleteError as error:
            if follow is None or not (error.is_passing or has_worked):
                raise
            follow(error)
        else:
            if follow is None:
                return collected
            has_worked = outlast
            follow(collected)
        time.sleep(interval)


def _platform(
    service: str, base_url: str | None, budget: float | None, announce: Callable[[str], None]
) -> Mastodon | Bluesky | X:
    match service:
        case "mastodon":
            return Mastodon(base_url)
        case "bluesky":
            return Bluesky(base_url)
        case "x":
            return X(base_url, budget, announce)
    raise InputError(
        f"There is no service {service!r}. "
        "Choose mastodon, bluesky, x, lastfm, musicbrainz or now-playing."
    )


def _targets(
    search: Search,
    run: Run,
    queries: list[str],
    artists: list[str],
    limit: int | None,
    station: str | None,
) -> list[Target]:
    per_query, is_paced = _or(limit, POSTS_PER_QUERY), limit is not None
    targets = [Target(query, per_query, None, station, is_paced) for query in queries]
    for name in artists:
        if query := search.query_for(name):
            targets.append(Target(query, _or(limit, POSTS_PER_ARTIST), name, station))
        else:
            run.collected.notes.append(f"{name} cannot be searched for on {search.source}.")
    return targets


def _cleaned(given: str | Sequence[str]) -> list[str]:
    texts = [" ".join(text.split()) for text in ([given] if isinstance(given, str) else given)]
    if not all(texts):
        raise InputError("A query or artist is empty. In a shell, put a #hashtag in quotes.")
    return list(dict.fromkeys(texts))


def _or(limit: int | None, default: int) -> int:
    return default if limit is None else limit


def _known(run: Run, verified: bool) -> list[str]:
    known = run.known_artists()
    if verified and known.height and (known := known.drop_nulls("mbid")).is_empty():
        raise InputError("No artist has a MusicBrainz id yet. Run: overheard collect musicbrainz")
    if known.is_empty():
        raise InputError(
            "Nothing to search for. Give a hashtag (in quotes) or --artist NAME, "
            "or first ingest a list with --artists FILE."
        )
    return known["artist"].to_list()


def _about_artists(
    destination: Destination,
    service: str,
    artists: list[str],
    limit: int | None,
    refresh: bool,
    base_url: str | None,
) -> Collected:
    api = lastfm.LastFm(base_url) if service == "lastfm" else musicbrainz.MusicBrainz(base_url)
    with api.client:
        run = Run(destination, api.client)
        with run.saving() as collected:
            if isinstance(api, lastfm.LastFm):
                lastfm.collect_tags(api, run, artists, _or(limit, TOP_ARTISTS), refresh)
            else:
                musicbrainz.collect_aliases(api, run, artists, refresh)
    return collected
