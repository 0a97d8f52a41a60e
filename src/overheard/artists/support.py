"""How well attested each artist is."""

import numpy as np
from numpy.typing import NDArray

from overheard.artists.evidence import evidence
from overheard.artists.postings import all_posts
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

    def count() -> NDArray[np.int64]:
        return all_posts(view, evidence(view, "used")).astype(np.int64)

    return view.memo("distinct posts", count)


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
