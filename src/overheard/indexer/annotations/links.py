"""Link posts to the plays that they are about."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from overheard.errors import InputError, NotFoundError
from overheard.indexer.annotated import annotated_posts
from overheard.indexer.annotations.catalogues import listed_catalogue, listed_stamp
from overheard.indexer.annotations.credited import (
    ARTIST_MERGES,
    WORK_MERGES,
    corrected_plays,
    credit_reader,
    merges,
)
from overheard.indexer.annotations.link_corrections import (
    corrected_posts,
    marked_accounts,
    with_answered_links,
    with_corrections,
)
from overheard.indexer.annotations.link_opinions import (
    JUDGEMENT,
    judgements,
    with_corrected_opinions,
)
from overheard.indexer.annotations.opinion_corrections import opinion_corrections
from overheard.indexer.annotations.priors import priors
from overheard.indexer.annotations.refits import collection_refit, refit_version
from overheard.indexer.annotator import Annotate, Annotator
from overheard.indexer.reviews import answers_to
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.stale import PLAYS_AFTER
from overheard.ner.refitting import Refit
from overheard.onair.accounts import is_repost, is_stations_own
from overheard.onair.channels import with_priors
from overheard.onair.model import model_version
from overheard.onair.pairs import Matcher
from overheard.onair.schedule import MAX_LENGTH, is_on
from overheard.records import ORDER, STORED_POST, TIME, json_lists, json_rows, value_lists
from overheard.storage.interface import EVERY_POST, PostFilter

if TYPE_CHECKING:
    from overheard.catalogue.catalogue import Catalogue
    from overheard.catalogue.credits import Credits
    from overheard.onair.tracks import Tracks

LINK = pl.Schema(
    {
        "post_id": pl.String(),
        "play_id": pl.String(),
        "score": pl.Float64(),
        "because": pl.String(),
        "source": pl.String(),  # the post's
        "station": pl.String(),  # the play's
        "title": pl.String(),
        "text": pl.String(),
        "author": pl.String(),
        "created_at": TIME,
        "repost": pl.Boolean(),
    }
)
#: Each method's own window, in minutes, and threshold.
METHODS = {"default": (45.0, 0.5), "thesis": (15.0, 0.5)}
MAX_WINDOW = 24 * 60
POST_COLUMNS = ["source", "id", "text", "created_at", "station", "author", "repost_of", "reading"]

#: One of a post's stored ``links``, with the model's opinion of the play.
LINK_ITEM = pl.Struct(
    {
        **{name: LINK[name] for name in ("play_id", "score", "because", "station", "title")},
        **JUDGEMENT,
    }
)
_FOUND = pl.Schema({"post": pl.Int64, **LINK_ITEM.to_schema()})
_SHOWN = ["source", "id", "text", "created_at", "author", "repost_of"]
_POSTS_AT_ONCE = 20_000
_CHARACTERS_AT_ONCE = 4_000_000

_Settings = tuple[str, float, float]


class _Linker(NamedTuple):
    """All that linking needs besides the posts."""

    matcher: Matcher
    window: float
    plays: pl.DataFrame
    credits: "Credits"
    corrections: pl.DataFrame
    accounts: list[str]
    priors: pl.DataFrame
    answers: pl.DataFrame
    refit: Refit | None  # of opinions

    def links(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The ``LINK_ITEM`` of each link, with the row of its ``post``, best first."""
        posts = with_priors(posts, self.priors).with_columns(post=pl.int_range(pl.len()))
        parts = [_FOUND.to_frame().drop(*JUDGEMENT)]
        for stretch, plays in stretches(self.plays, posts, self.window):
            if not plays.is_empty():
                links = link_posts(stretch, plays, self.matcher, self.accounts)
                parts.append(links.select(parts[0].columns))
        links = with_answered_links(pl.concat(parts), posts, self.plays, self.answers)
        links = with_corrections(links, posts, self.plays, self.corrections)
        links = links.sort("post", -pl.col("score"), "play_id", "station")
        return links.hstack(judgements(links, posts, self.plays, self.credits, self.refit))


def _links(linker: _Linker | None, posts: pl.DataFrame) -> pl.DataFrame:
    """The default method's links, with users' corrections."""
    links = linker.links(posts) if linker else _FOUND.to_frame()
    return pl.select(
        links=json_lists(links, LINK_ITEM, posts.height),
        plays=value_lists(links, "play_id", posts.height),
    )


def _prepare(snapshot: Snapshot) -> Annotate:
    return partial(_links, _linker(snapshot, settings("default")) if snapshot.state.plays else None)


def _version(snapshot: Snapshot) -> str:
    if not snapshot.state.plays:
        return "no plays"
    corrected = [marked_accounts(snapshot), merges(snapshot, ARTIST_MERGES + WORK_MERGES).rows()]
    refit = refit_version(snapshot, "opinions")
    return f"{model_version()} {listed_stamp(snapshot)} {corrected} {refit}"


ANNOTATOR = Annotator("Linking posts to plays", POST_COLUMNS, _prepare, _version, priors)


def settings(method: str, window: float | None = None, threshold: float | None = None) -> _Settings:
    """The method's name, window (minutes) and threshold: its own, unless others are given."""
    if method.lower() not in METHODS:
        raise InputError(f"No method {method!r} for links. Choose {' or '.join(METHODS)}.")
    if window is not None and not 0 <= window <= MAX_WINDOW:
        raise InputError(f"The window is {window:g} minutes. Give 0 to {MAX_WINDOW}.")
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"The threshold is {threshold:g}. Give a number from 0 to 1.")
    own_window, own_threshold = METHODS[method.lower()]
    return (
        method.lower(),
        own_window if window is None else float(window),
        own_threshold if threshold is None else float(threshold),
    )


def make_matcher(
    method: str, catalogue: "Catalogue", window: float | None = None, threshold: float | None = None
) -> Matcher:
    """The matcher with these ``settings``."""
    from overheard.onair.matcher import DefaultMatcher
    from overheard.onair.thesis import ThesisMatcher

    method, window, threshold = settings(method, window, threshold)
    return (DefaultMatcher if method == "default" else ThesisMatcher)(catalogue, window, threshold)


def link_posts(
    posts: pl.DataFrame, plays: pl.DataFrame, matcher: Matcher, marked: Collection[str] = ()
) -> pl.DataFrame:
    """A row for each post (``POST_COLUMNS``, ``with_priors``) and each play that it is about.

    It has the post's columns and ``LINK``'s. ``marked`` accounts are a station's own.
    """
    found = matcher.match(posts, plays)
    played = plays[found["play"]].select("station", "title", play_id="id")
    links = posts[found["post"]].with_columns(
        *played, found["score"].round(4), found["because"], post_id="id", repost=is_repost()
    )
    stations = played["station"].fill_null(posts["station"].gather(found["post"]))
    return links.filter(~is_stations_own(links.with_columns(stations), marked))


def collection_links(
    snapshot: Snapshot,
    method: str = "default",
    *,
    play: str | None = None,
    station: str | None = None,
    window: float | None = None,
    threshold: float | None = None,
) -> pl.DataFrame:
    """The links of a collection's posts in order of time, or just those to one play or station.

    They have the columns of ``LINK`` and ``JUDGEMENT``. Those of the default settings are stored
    with the posts, and others are cached.
    """
    chosen = settings(method, window, threshold)
    if chosen != settings("default"):
        links = snapshot.cached(f"link rows {chosen}", partial(_all_links, snapshot, chosen))
    else:
        links = snapshot.cached(
            "links", lambda: _stored(snapshot, [EVERY_POST] if snapshot.state.plays else [])
        )
    if station is not None:
        links = links.filter(is_on(station))
    if play is not None:
        links = links.filter(pl.col("play_id") == play)
        if links.is_empty() and play not in snapshot.plays()["id"]:
            raise NotFoundError(f"No play has the id {play!r}. The command plays lists them.")
    return links


def judged_links(
    snapshot: Snapshot,
    method: str = "default",
    *,
    play: str | None = None,
    window: float | None = None,
    threshold: float | None = None,
) -> pl.DataFrame:
    """The ``LINK`` rows of ``collection_links``, each with its ``opinion`` and its ``sureness``."""
    links = collection_links(snapshot, method, play=play, window=window, threshold=threshold)
    return with_corrected_opinions(links, opinion_corrections(snapshot)).drop("contributors")


def links_to_plays(snapshot: Snapshot, since: datetime, until: datetime) -> pl.DataFrame:
    """The ``judged_links`` to plays that start in a range, and some more. It reads no others."""
    around = PostFilter(since=since - PLAYS_AFTER, until=until + _reach(METHODS["default"][0]))
    links = _stored(snapshot, [around, corrected_posts(snapshot)]).unique(maintain_order=True)
    return with_corrected_opinions(links, opinion_corrections(snapshot)).drop("contributors")


def tracks(snapshot: Snapshot) -> "Tracks":
    """Reads the track of each play once."""
    from overheard.onair.tracks import Tracks

    return snapshot.memo(
        "tracks", lambda: Tracks(listed_catalogue(snapshot)), listed_stamp(snapshot)
    )


def stretches(
    plays: pl.DataFrame, posts: pl.DataFrame, window: float
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The posts, a stretch of time at once, with every play that one of them could be about."""
    before = _reach(window)
    posts = posts.drop_nulls("created_at").sort("created_at")
    size = pl.col("text").str.len_bytes().cast(pl.Int64).clip(_CHARACTERS_AT_ONCE // _POSTS_AT_ONCE)
    for _, stretch in posts.group_by(
        (size.cum_sum() // _CHARACTERS_AT_ONCE).alias("n"), maintain_order=True
    ):
        times = stretch["created_at"]
        start = pl.col("start")
        around = plays.filter(start.is_between(times[0] - before, times[-1] + PLAYS_AFTER, "left"))
        first = times.search_sorted(around["start"] - PLAYS_AFTER)
        yield stretch, around.filter(first < times.search_sorted(around["start"] + before, "right"))


def _reach(window: float) -> timedelta:
    """How long before a post a play can start and still be what it is about."""
    return MAX_LENGTH + timedelta(minutes=window, seconds=1)


def _linker(snapshot: Snapshot, chosen: _Settings) -> _Linker:
    def make() -> Matcher:
        return make_matcher(chosen[0], listed_catalogue(snapshot), *chosen[1:])

    matcher = snapshot.memo(
        chosen, make, listed_stamp(snapshot) if chosen == settings("default") else ""
    )
    corrections, accounts = snapshot.table("corrections"), marked_accounts(snapshot)
    plays = corrected_plays(snapshot)
    credits = credit_reader(snapshot)
    learnt = priors(snapshot), answers_to(snapshot, "links"), collection_refit(snapshot, "opinions")
    return _Linker(matcher, chosen[1], plays, credits, corrections, accounts, *learnt)


def _shown(posts: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    rows = posts.select(_SHOWN)[links["post"]].hstack(links)
    return rows.with_columns(post_id="id", repost=is_repost()).select(*LINK, *JUDGEMENT, "id")


def _stored(snapshot: Snapshot, filters: list[PostFilter]) -> pl.DataFrame:
    batches = chain.from_iterable(
        annotated_posts(snapshot, [*_SHOWN, "links"], each) for each in filters
    )
    return _in_order(_shown(posts, json_rows(posts["links"], LINK_ITEM)) for posts in batches)


def _all_links(snapshot: Snapshot, chosen: _Settings) -> pl.DataFrame:
    linker = _linker(snapshot, chosen)
    batches = annotated_posts(snapshot, POST_COLUMNS)
    return _in_order(_shown(posts, linker.links(posts)) for posts in batches)


def _in_order(parts: Iterator[pl.DataFrame]) -> pl.DataFrame:
    nothing = _shown(STORED_POST.to_frame(), _FOUND.to_frame())
    return pl.concat([nothing, *parts]).sort(ORDER, maintain_order=True).drop("id")
