"""Rows that rest on each artist's own posts, so that a write redoes only the artists it touched."""

from collections.abc import Callable, Sequence

import polars as pl

from overheard.indexer.view import View
from overheard.storage.interface import PostFilter

#: Picking posts out is slower than reading them all, from about this share of them.
_MOST_PICKED = 0.4


def by_artist(
    view: View, name: str, stamp: str, compute: Callable[[Sequence[str] | None], pl.DataFrame]
) -> pl.DataFrame:
    """What ``compute(None)`` gives, by ``artist``. Given some artists, it gives their rows alone.

    ``stamp`` changes with anything else that the rows depend on.
    """
    saved, now = view.cache.latest(name), f"{stamp} {view.state.revision}"
    if saved is None or saved.revision != now:
        feed = view.table("changes").drop_nulls("revision")
        writes = {f"{stamp} {each}": write for each, write in feed["revision", "write"].rows()}
        if saved and saved.revision in writes:
            rows = _patched(view, saved.rows, writes[saved.revision], compute)
        else:
            rows = compute(None)
        # Each artist's number of posts is saved too, in a row of its own.
        rows = pl.concat([rows.sort("artist", maintain_order=True), _counts(view)], how="diagonal")
        view.cache.save(name, rows, now)
    else:
        rows = saved.rows
    return rows.filter(pl.col("posts").is_null()).drop("posts")


def _patched(
    view: View,
    rows: pl.DataFrame,
    since: int,
    compute: Callable[[Sequence[str] | None], pl.DataFrame],
) -> pl.DataFrame:
    """Whoever has lost a post has either gained one too, or has fewer."""
    counts, gained = (
        _counts(view),
        view.reader.count_posts(["artists"], PostFilter(changed_since=since)),
    )
    same = counts.join(rows.drop_nulls("posts"), on=["artist", "posts"], how="semi")
    same = same.filter(~pl.col("artist").is_in(gained["artists"].implode()))
    touched = counts.join(same, on="artist", how="anti")
    if touched["posts"].sum() > _MOST_PICKED * view.state.posts:
        return compute(None)
    kept = rows.filter(pl.col("posts").is_null() & pl.col("artist").is_in(same["artist"].implode()))
    return pl.concat([kept.drop("posts"), compute(touched["artist"].to_list())])


def _counts(view: View) -> pl.DataFrame:
    return view.table("documents").select("artist", "posts")
