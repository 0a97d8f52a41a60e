"""The stale queue: the posts that each annotator has yet to see.

Each new or changed post takes the next place in the queue, which it keeps in ``changed``, and each
annotator remembers the place that it has come to. To have other posts annotated again, a write
moves them to the end. It picks them by a query, which may take too many but never too few.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

import polars as pl

from overheard.onair.schedule import MAX_LENGTH
from overheard.records import IDENTITY
from overheard.storage.interface import EVERY_POST, PostFilter, State, Writer, in_batches
from overheard.text.analysis import analyse

#: A stored link rests on the plays that start this long before its post, or this long after.
PLAYS_BEFORE, PLAYS_AFTER = MAX_LENGTH + timedelta(hours=1), timedelta(minutes=10)

#: Past any of these, sending an annotator back to the start is quicker than moving posts.
_MOST_POSTS, _MOST_SHARE, _MOST_QUERIES, _MOST_PHRASES = 1_000, 0.25, 100, 500


def new_places(state: State, count: int) -> tuple[State, pl.Series]:
    """The next places at the end of the queue, and the state that has handed them out."""
    places = pl.int_range(1, count + 1, eager=True) + state.changed
    return replace(state, changed=state.changed + count), places.rename("changed")


def enqueue(writer: Writer, state: State, annotator: str, posts: Sequence[PostFilter]) -> State:
    """Make these posts stale for an annotator, and so for those that read its columns."""
    if annotator not in state.annotated or not posts:
        return state
    if (identities := _few(writer, posts)) is None:
        return replace(state, restarts={**state.restarts, annotator: state.write + 1})
    for batch in in_batches([identities]):
        state, places = new_places(state, batch.height)
        writer.annotate_posts(batch.with_columns(places), state.changed)
    return state


def holding(phrases: Iterable[str]) -> list[PostFilter]:
    """Filters for the posts whose text or context may hold one of these analysed phrases."""
    sought = sorted(set(phrases) - {""})
    if len(sought) > _MOST_PHRASES:
        return [EVERY_POST]
    words = sorted({max(phrase.split(" "), key=len) for phrase in sought})
    return (
        [PostFilter(holding=sought), PostFilter(values={"context_words": words})] if sought else []
    )


def after_write(
    writer: Writer, plays: pl.DataFrame, newly_played: pl.Series, names_before: pl.DataFrame
) -> list[tuple[str, Sequence[PostFilter]]]:
    """What goes stale, besides a write's own posts, with the plays and names that it changed."""
    if not writer.state.annotated:
        return []
    given = [
        rows.filter(pl.col("origin").ne_missing("found"))
        for rows in (names_before, writer.table("names"))
    ]
    names = pl.concat(given).unique(keep="none")["name"]
    return [
        ("links", _near(writer, plays)),
        ("mentions", holding(_with_words(pl.concat([names, newly_played])))),
    ]


def _few(writer: Writer, filters: Sequence[PostFilter]) -> pl.DataFrame | None:
    """The identities of the posts that pass any filter, unless they are many."""
    if EVERY_POST in filters or len(filters) > _MOST_QUERIES:
        return None
    found, most = pl.DataFrame(schema=dict.fromkeys(IDENTITY, pl.String)), writer.state.posts
    for where in filters:
        for posts in writer.posts(where, IDENTITY):
            found.vstack(posts, in_place=True)
            if found.height > max(_MOST_POSTS, _MOST_SHARE * most):
                return None
    return found.unique()


def _near(writer: Writer, plays: pl.DataFrame) -> list[PostFilter]:
    """The posts within reach of these plays, and those that a user may have linked from afar."""
    if plays.is_empty():
        return []
    start = pl.col("start")
    run = (start.diff() > PLAYS_BEFORE + PLAYS_AFTER).fill_null(False).cum_sum().alias("run")
    runs = plays.sort("start").group_by(run)
    spans = runs.agg(since=start.min() - PLAYS_AFTER, until=start.max() + PLAYS_BEFORE)
    corrected = writer.table("corrections").filter(kind="link")["post_id"].to_list()
    near = (PostFilter(since=since, until=until) for _, since, until in spans.rows())
    return [*near, PostFilter(ids=corrected)]


def _with_words(names: pl.Series) -> set[str]:
    """The terms of each name, and also each of its longer words."""
    whole = analyse(names.drop_nulls().unique())
    words = whole.str.split(" ").explode()
    return {*whole, *words.filter(words.str.len_chars() > 3)}
