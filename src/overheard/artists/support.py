"""How well attested each artist is."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.repeats import repeated_posts
from overheard.indexer.term_sets import ARTIST_NAMES
from overheard.indexer.view import View

#: With this many posts each, two artists can be at most half as similar as two well-known ones.
_HALF_TRUST = 3
#: So many of the most discussed artists are anchors, with all that have as many posts as the last
#: of them. For those others, at least the first figure is needed and the second is enough.
_FEWEST_ANCHORS, _ANCHOR_POSTS = 1_000, (3, 5)


def post_counts(view: View) -> NDArray[np.int64]:
    """Each artist's posts, copies included."""
    posts_of = view.vocabulary.posts_of
    return view.memo(
        "post counts", lambda: np.fromiter(map(posts_of.get, view.artists), np.int64, len(posts_of))
    )


def distinct_posts(view: View) -> NDArray[np.int64]:
    """The same with copies counted once."""
    return view.memo(
        "distinct posts", lambda: post_counts(view) - _in_rows(view, repeated_posts(view))
    )


def trust(posts: NDArray[np.int64]) -> NDArray[np.float64]:
    """From 0 to 1, by an artist's posts. A similarity is multiplied by that of both its artists."""
    return np.asarray(posts / np.hypot(posts, _HALF_TRUST))


def anchors(view: View) -> NDArray[np.bool_]:
    """Marks the artists that everyone is compared with. In a raw dump, most have a post or two."""

    def mark() -> NDArray[np.bool_]:
        posts = post_counts(view)
        top = np.argsort(-posts, kind="stable")[:_FEWEST_ANCHORS]
        least, enough = _ANCHOR_POSTS
        is_anchor = posts >= max(int(posts[top].min(initial=enough)), least)
        is_anchor[top] = True
        return is_anchor

    return view.memo("anchors", mark)


def named_by(view: View) -> NDArray[np.int64]:
    """For each artist, how many artists' posts hold its name."""

    def count() -> pl.DataFrame:
        names = view.matrix(ARTIST_NAMES)
        return pl.DataFrame({"artist": view.vocabulary.roster.resolve(names.terms), "df": names.df})

    return view.memo("named by", lambda: _in_rows(view, view.cached("named by", count)))


def _in_rows(view: View, counted: pl.DataFrame) -> NDArray[np.int64]:
    """A frame of artists and counts, as a count for each row."""
    artists, counts = counted.get_columns()
    rows = artists.replace_strict(view.rows, default=len(view.rows), return_dtype=pl.Int64)
    totals = np.bincount(rows.cast(pl.Int64), counts, len(view.rows) + 1)
    return totals[:-1].astype(np.int64)
