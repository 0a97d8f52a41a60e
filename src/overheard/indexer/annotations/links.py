"""Link posts to the plays that they are about."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING
from zlib import crc32

import numpy as np
import polars as pl

from overheard.catalogue.lookups import digests, lookup, summed
from overheard.errors import InputError, NotFoundError
from overheard.indexer.annotations.annotate import Annotator, posts_in_any
from overheard.indexer.annotations.catalogues import (
    given_stamp,
    listed_catalogue,
    listed_stamp,
    readings,
)
from overheard.indexer.annotations.followed import ORDER, followed_plays, followed_posts
from overheard.indexer.annotations.link_corrections import (
    corrected_posts,
    marked_accounts,
    with_corrections,
)
from overheard.indexer.annotations.link_opinions import (
    JUDGEMENT,
    judgements,
    opinions_version,
    with_corrected_opinions,
)
from overheard.indexer.annotations.readings import credits_key
from overheard.indexer.changes import Changes, spans_around
from overheard.indexer.view import View
from overheard.onair.accounts import is_repost, is_stations_own
from overheard.onair.model import model_version
from overheard.onair.pairs import Matcher
from overheard.onair.schedule import MAX_LENGTH, is_on
from overheard.progress import report
from overheard.records import STORED_POST, TIME, json_lists, json_rows, value_lists
from overheard.storage.interface import PostFilter

if TYPE_CHECKING:
    from overheard.catalogue.catalogue import Catalogue
    from overheard.onair.tracks import Track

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
POST_COLUMNS = ["source", "id", "text", "created_at", "station", "author", "repost_of", "spans"]

#: One of a post's stored ``links``, with the model's opinion of the play.
LINK_ITEM = pl.Struct(
    {
        **{name: LINK[name] for name in ("play_id", "score", "because", "station", "title")},
        **JUDGEMENT,
    }
)
_FOUND = pl.Schema({"post": pl.Int64, **LINK_ITEM.to_schema()})
_SHOWN = ["source", "id", "text", "created_at", "author", "repost_of"]
#: No play that starts longer than this after a post has any bearing on its link.
_AHEAD = timedelta(minutes=10)
_POSTS_AT_ONCE = 20_000
_CHARACTERS_AT_ONCE = 4_000_000

_Settings = tuple[str, float, float]


class _Links(Annotator):
    """The default method's links, with users' corrections."""

    name, task = "links", "Linking posts to plays"
    fields, reads = ("links", "plays"), POST_COLUMNS

    def version(self, view: View) -> str:
        if not view.state.plays:
            return "no plays"
        accounts = crc32("\n".join(marked_accounts(view)).encode())
        return f"{model_version()} {opinions_version()} {given_stamp(view)} {accounts:x}"

    def digests(self, view: View) -> pl.DataFrame:
        """A listed artist bears on links only through the plays that credit them."""
        return summed([digests(readings(view), pl.col("key"))])

    def touched(self, view: View, changes: Changes) -> list[PostFilter]:
        """The posts that changed, and those around each hour of the log that did."""
        hours = changes.hours
        if not changes.lookups.is_empty():
            is_reread = lookup(credits_key()).is_in(changes.lookups.implode())
            starts = followed_plays(view).filter(is_reread)["start"]
            hours = pl.concat([hours, starts.dt.truncate("1h")]).unique().sort()
        spans = spans_around(hours, _AHEAD, _reach(METHODS["default"][0]))
        filters = [PostFilter(since=since, until=until) for since, until in spans]
        return [changes.posts, *filters, *([corrected_posts(view)] if filters else [])]

    def annotate(self, view: View, posts: pl.DataFrame) -> pl.DataFrame:
        links = _linked(view, posts, settings("default"))
        return pl.select(
            links=json_lists(links, LINK_ITEM, posts.height),
            plays=value_lists(links, "play_id", posts.height),
        )


LINKS = _Links()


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
    """A row for each of the posts (``POST_COLUMNS``) and each play that it is about.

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
    view: View,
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
        links = view.cached(f"link rows {chosen}", partial(_all_links, view, chosen))
    elif view.state.plays:
        links = followed_posts(view, "links", LINKS, [*_SHOWN, "links"], _stored).drop("id")
    else:
        links = _stored(STORED_POST.to_frame()).drop("id")
    if station is not None:
        links = links.filter(is_on(station))
    if play is not None:
        links = links.filter(pl.col("play_id") == play)
        if links.is_empty() and play not in followed_plays(view)["id"]:
            raise NotFoundError(f"No play has the id {play!r}. The command plays lists them.")
    return links


def judged_links(
    view: View,
    method: str = "default",
    *,
    play: str | None = None,
    window: float | None = None,
    threshold: float | None = None,
) -> pl.DataFrame:
    """The ``LINK`` rows of ``collection_links``, each with its ``opinion`` and its ``sureness``."""
    links = collection_links(view, method, play=play, window=window, threshold=threshold)
    return with_corrected_opinions(view, links).drop("contributors")


def links_to_plays(view: View, since: datetime, until: datetime) -> pl.DataFrame:
    """The ``judged_links`` to plays that start in a range, and some more. It reads no others."""
    around = PostFilter(since=since - _AHEAD, until=until + _reach(METHODS["default"][0]))
    batches = posts_in_any(view, [LINKS], [*_SHOWN, "links"], [around, corrected_posts(view)])
    links = pl.concat(map(_stored, chain([STORED_POST.to_frame()], batches)))
    links = links.sort(ORDER, maintain_order=True).drop("id")
    return with_corrected_opinions(view, links).drop("contributors")


def tracks_of(view: View, plays: pl.DataFrame) -> list["Track"]:
    """The track of each play. Those that linking has read are not read again."""
    from overheard.onair.matcher import DefaultMatcher

    matcher = _matcher(view, settings("default"))
    assert isinstance(matcher, DefaultMatcher)
    return matcher.tracks.of(plays)


def stretches(
    view: View, posts: pl.DataFrame, window: float
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The posts, a stretch of time at once, with every play that one of them could be about."""
    before = _reach(window)
    posts = posts.drop_nulls("created_at").sort("created_at")
    size = pl.col("text").str.len_bytes().cast(pl.Int64).clip(_CHARACTERS_AT_ONCE // _POSTS_AT_ONCE)
    for _, stretch in posts.group_by(
        (size.cum_sum() // _CHARACTERS_AT_ONCE).alias("n"), maintain_order=True
    ):
        times = stretch["created_at"]
        plays = followed_plays(view).filter(
            pl.col("start").is_between(times[0] - before, times[-1] + _AHEAD, "left")
        )
        is_near = times.search_sorted(plays["start"] - _AHEAD) < times.search_sorted(
            plays["start"] + before, side="right"
        )
        yield stretch, plays.filter(is_near)


def keyed_posts(view: View, window: float) -> Iterator[pl.DataFrame]:
    """The posts that have a play near them. ``key`` is a hash of the post and of those plays."""
    if not view.state.plays:
        return
    plays = followed_plays(view)
    starts, before = plays["start"], _reach(window)
    # Running sums, which may wrap around, give the hash of any run of plays by one subtraction.
    sums = np.cumsum(np.insert(plays.hash_rows().to_numpy(), 0, 0))
    since, until, read = starts[0] - _AHEAD, starts[-1] + before, 0
    for batch in view.posts(since=since, until=until, columns=POST_COLUMNS):
        report("Linking posts to plays", read, view.state.posts)
        read += batch.height
        posts, times = batch.select(POST_COLUMNS).drop("spans"), batch["created_at"]
        first = starts.search_sorted(times - before).to_numpy()
        last = starts.search_sorted(times + _AHEAD).to_numpy()
        keys = posts.with_columns(around=sums[last] - sums[first]).hash_rows()
        yield posts.with_columns(key=keys).filter(first < last)


def _reach(window: float) -> timedelta:
    """How long before a post a play can start and still be what it is about."""
    return MAX_LENGTH + timedelta(minutes=window, seconds=1)


def _matcher(view: View, chosen: _Settings) -> Matcher:
    def make() -> Matcher:
        return make_matcher(chosen[0], listed_catalogue(view), *chosen[1:])

    is_default = chosen == settings("default")
    return view.kept("matcher", listed_stamp(view), make) if is_default else view.memo(chosen, make)


def _linked(view: View, posts: pl.DataFrame, chosen: _Settings) -> pl.DataFrame:
    """The ``LINK_ITEM`` of each link, with the row of its ``post``, best first."""
    posts = posts.with_columns(post=pl.int_range(pl.len()))
    parts = [_FOUND.to_frame().drop(*JUDGEMENT)]
    for stretch, plays in stretches(view, posts, chosen[1]) if view.state.plays else ():
        if not plays.is_empty():
            links = link_posts(stretch, plays, _matcher(view, chosen), marked_accounts(view))
            parts.append(links.select(parts[0].columns))
    links = with_corrections(view, posts, pl.concat(parts))
    links = links.sort("post", -pl.col("score"), "play_id", "station")
    return links.hstack(judgements(view, links, posts))


def _shown(posts: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    rows = posts.select(_SHOWN)[links["post"]].hstack(links)
    return rows.with_columns(post_id="id", repost=is_repost()).select(*LINK, *JUDGEMENT, "id")


def _stored(posts: pl.DataFrame) -> pl.DataFrame:
    return _shown(posts, json_rows(posts["links"], LINK_ITEM))


def _all_links(view: View, chosen: _Settings) -> pl.DataFrame:
    batches = view.posts(columns=POST_COLUMNS)
    parts = (_shown(posts, _linked(view, posts, chosen)) for posts in batches)
    rows = pl.concat([_stored(STORED_POST.to_frame()), *parts])
    return rows.sort(ORDER, maintain_order=True).drop("id")
