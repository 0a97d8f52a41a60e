"""How well attested each artist is."""

import numpy as np
from numpy.typing import NDArray

from overheard.artists.evidence import evidence
from overheard.artists.postings import all_posts
from overheard.indexer.snapshot import Snapshot

#: With this many posts each, two artists can be at most half as similar as two well-known ones.
_HALF_TRUST = 3
#: So many of the most discussed artists are anchors, with all that have as many posts as the last
#: of them. For those others, at least the first figure is needed and the second is enough.
_FEWEST_ANCHORS, _ANCHOR_POSTS = 1_000, (3, 5)


def post_counts(snapshot: Snapshot) -> NDArray[np.int64]:
    """Each artist's posts, copies included."""
    posts_of = snapshot.vocabulary.posts_of
    return snapshot.memo(
        "post counts",
        lambda: np.fromiter(map(posts_of.get, snapshot.artists), np.int64, len(posts_of)),
    )


def distinct_posts(snapshot: Snapshot) -> NDArray[np.int64]:
    """The same with copies counted once."""

    def count() -> NDArray[np.int64]:
        return all_posts(snapshot, evidence(snapshot, "used")).astype(np.int64)

    return snapshot.memo("distinct posts", count)


def trust(posts: NDArray[np.int64]) -> NDArray[np.float64]:
    """From 0 to 1, by an artist's posts. A similarity is multiplied by that of both its artists."""
    return np.asarray(posts / np.hypot(posts, _HALF_TRUST))


def anchors(snapshot: Snapshot) -> NDArray[np.bool_]:
    """Marks the artists that everyone is compared with. In a raw dump, most have a post or two."""

    def mark() -> NDArray[np.bool_]:
        posts = post_counts(snapshot)
        top = np.argsort(-posts, kind="stable")[:_FEWEST_ANCHORS]
        least, enough = _ANCHOR_POSTS
        is_anchor = posts >= max(int(posts[top].min(initial=enough)), least)
        is_anchor[top] = True
        return is_anchor

    return snapshot.memo("anchors", mark)
