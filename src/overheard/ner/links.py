"""Link posts to the plays that they are about."""

from collections.abc import Iterator
from datetime import datetime, timedelta

import polars as pl

from overheard.errors import InputError, NotFoundError
from overheard.indexer.view import View
from overheard.ner.catalogue import Catalogue
from overheard.ner.known import listed_catalogue, stamp_of
from overheard.ner.onair.matcher import LEAD, DefaultMatcher
from overheard.ner.onair.schedule import MAX_LENGTH, Matcher
from overheard.ner.onair.thesis import ThesisMatcher
from overheard.progress import report

LINK = pl.Schema(
    {
        "post_id": pl.String(),
        "play_id": pl.String(),
        "score": pl.Float64(),
        "because": pl.String(),
        "source": pl.String(),  # the post's
        "station": pl.String(),  # the play's
    }
)
METHODS: dict[str, type[DefaultMatcher | ThesisMatcher]] = {
    "default": DefaultMatcher,
    "thesis": ThesisMatcher,
}
MAX_WINDOW = 24 * 60
POST_COLUMNS = ["source", "id", "text", "created_at", "station"]

#: Posts are linked, and their links cached, a stretch of time at once.
_STRETCH = timedelta(days=7)
_POSTS_AT_ONCE = 20_000


def make_matcher(
    method: str, catalogue: Catalogue, window: float | None = None, threshold: float | None = None
) -> Matcher:
    """The matcher of that name, with its own window (minutes) and threshold unless given."""
    if method.lower() not in METHODS:
        raise InputError(f"No method {method!r} for links. Choose {' or '.join(METHODS)}.")
    if window is not None and not 0 <= window <= MAX_WINDOW:
        raise InputError(f"The window is {window:g} minutes. Give 0 to {MAX_WINDOW}.")
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"The threshold is {threshold:g}. Give a number from 0 to 1.")
    kind = METHODS[method.lower()]
    return kind(
        catalogue,
        kind.window if window is None else float(window),
        kind.threshold if threshold is None else float(threshold),
    )


def link_posts(posts: pl.DataFrame, plays: pl.DataFrame, matcher: Matcher) -> pl.DataFrame:
    """At most one ``LINK`` for each post (``POST_COLUMNS``) among these ``PLAY`` rows."""
    links = [LINK.to_frame()]
    plays = plays.sort("start", "station", "id")
    for batch in posts.drop_nulls("created_at").iter_slices(_POSTS_AT_ONCE):
        verdicts = matcher.match(batch, plays)
        found = pl.DataFrame(
            [(post, *verdict) for post, verdict in enumerate(verdicts) if verdict],
            {"post": pl.Int64, "play": pl.Int64, "score": pl.Float64, "because": pl.String},
            orient="row",
        )
        links.append(
            found.select(
                post_id=batch["id"].gather(found["post"]),
                play_id=plays["id"].gather(found["play"]),
                score=pl.col("score").round(4),
                because="because",
                source=batch["source"].gather(found["post"]),
                station=plays["station"].gather(found["play"]),
            )
        )
    return pl.concat(links)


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

    Only the stretches of time whose posts or plays have changed are linked again.
    """
    catalogue, catalogue_stamp = listed_catalogue(view)
    matcher = make_matcher(method, catalogue, window, threshold)
    name = f"links {method.lower()} {matcher.window} {matcher.threshold}"
    links = view.cached(
        name, lambda: _updated(view, matcher, f"{name} by stretch", catalogue_stamp)
    )
    if station is not None:
        links = links.filter(pl.col("station").is_null() | (pl.col("station") == station))
    if play is not None:
        links = links.filter(pl.col("play_id") == play)
        if links.is_empty() and play not in view.plays(station=station)["id"]:
            raise NotFoundError(f"No play has the id {play!r}. The command plays lists them.")
    return links


def stretches(view: View, window: float) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The posts of each stretch of time, with every play that one of them could be about."""
    starts: set[datetime] = set()
    for batch in view.posts(columns=["created_at"]) if view.state.plays else ():
        starts.update(batch["created_at"].drop_nulls().dt.truncate(_STRETCH).unique())
    reach = MAX_LENGTH + timedelta(minutes=window)
    for done, start in enumerate(sorted(starts)):
        report("Linking posts to plays", done, len(starts))
        end = start + _STRETCH
        plays = view.plays(start - reach, end + timedelta(seconds=LEAD))
        if not plays.is_empty():
            posts = pl.concat(view.posts(since=start, until=end, columns=POST_COLUMNS))
            yield posts.select(POST_COLUMNS).sort("created_at", "source", "id"), plays


def _updated(view: View, matcher: Matcher, name: str, stamp: str) -> pl.DataFrame:
    cached = view.cache.load(name, stamp)
    kept = {} if cached is None else cached.partition_by("stretch", as_dict=True)
    # A stretch with no links keeps one empty row, to show that it has been done.
    parts = [LINK.to_frame().with_columns(stretch=pl.lit(""))]
    for posts, plays in stretches(view, matcher.window):
        stretch = stamp_of(posts, plays)
        if (stretch,) not in kept:
            links = pl.concat([link_posts(posts, plays, matcher), LINK.to_frame().clear(1)])
            kept[stretch,] = links.with_columns(stretch=pl.lit(stretch))
        parts.append(kept[stretch,])
    links = pl.concat(parts)
    view.cache.save(name, links, stamp)
    return links.drop_nulls("post_id").drop("stretch")
