"""Which stored or blocked post each row of a batch is.

A post without an id goes by a hash of its text, author and time. A row that is read better than
before (its markup stripped, its author found, its title set apart) would so become another post.
A batch therefore also says what else each row may have been read as. The row is a stored post if
any of those readings is, and it is blocked if any of them is.
"""

from collections import Counter
from collections.abc import Callable

import polars as pl

from overheard.indexer.merge import MADE_ID, identified
from overheard.records import IDENTITY, INCOMING_POST, PLAIN_SOURCE, Batch, conform

#: Gives the stored posts with these identities.
Find = Callable[[pl.DataFrame], pl.DataFrame]

#: Gives the posts that are not blocked, and counts the others.
Admit = Callable[[pl.DataFrame, Counter[str]], pl.DataFrame]

_CONTENT = ["text", "author", "created_at"]


def admitted(
    batch: Batch, find: Find, admit: Admit, left_out: Counter[str], replace: bool
) -> pl.DataFrame:
    """The posts that may be stored, each under the identity that it has in the collection.

    A stored text stays as it was read then, unless ``replace``.
    """
    posts = identified(batch.rows.with_row_index("position").filter(~pl.col("deleted")))
    if batch.withdrawn is not None:
        gone = _shown_to_be(posts, batch.withdrawn)
        left_out += Counter({"withdrawn further on": gone.height})
        posts = posts.join(gone, on="position", how="anti", maintain_order="left")
    if batch.former is None or posts.is_empty():
        return admit(posts, left_out).drop("position")
    readings = _readings(batch.rows, batch.former, posts)
    posts = admit(_as_stored(posts, readings, find, replace), left_out)
    readings = readings.join(posts, on="position", how="semi")
    blocked = readings.join(admit(readings, Counter()), on="reading", how="anti")
    kept = posts.join(blocked, on="position", how="anti", maintain_order="left")
    left_out += Counter({"forgotten or deleted": posts.height - kept.height})
    return kept.drop("position")


def withdrawn(batch: Batch, find: Find) -> pl.DataFrame:
    """Deletions for the stored posts that the batch shows to be private, opted out or removed."""
    if batch.withdrawn is None or batch.withdrawn.is_empty():
        return INCOMING_POST.to_frame()
    stored = find(identified(batch.withdrawn).select(IDENTITY).unique())
    gone = _shown_to_be(stored, batch.withdrawn).select(IDENTITY)
    return conform(gone.with_columns(deleted=True), INCOMING_POST)


def _shown_to_be(posts: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """The posts that are among the rows. A plain file's id is no proof: each numbers its own."""
    pairs = posts.join(identified(rows).select(*IDENTITY, *_CONTENT), on=IDENTITY, suffix="_row")
    agrees = (pl.col(name) == pl.col(f"{name}_row") for name in ("text", "created_at"))
    return pairs.filter(pl.any_horizontal(pl.col("source") != PLAIN_SOURCE, *agrees)).unique(
        IDENTITY
    )


def _readings(rows: pl.DataFrame, former: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """Each mix of the two frames' values for a ``position`` of ``posts``, less the post itself."""
    mixes = rows.select(pl.concat_list(name, former[name]).list.unique() for name in former.columns)
    mixes = mixes.with_row_index("position")[posts["position"]].explode("source").explode("id")
    for name in _CONTENT:
        if name != "text":  # which is all that tells apart two posts with one id
            own = pl.concat_list(pl.lit(rows[name]).gather("position"))
            mixes = mixes.with_columns(pl.when(pl.col("id").is_null()).then(name).otherwise(own))
        mixes = mixes.explode(name)
    mixes = mixes.drop_nulls("text")
    readings = identified(conform(mixes, INCOMING_POST)).with_columns(position=mixes["position"])
    others = readings.join(posts, on=["position", *IDENTITY, "text"], how="anti")
    return others.with_row_index("reading")


def _as_stored(
    posts: pl.DataFrame, readings: pl.DataFrame, find: Find, replace: bool
) -> pl.DataFrame:
    """Give each post that is stored under one of its readings that identity again."""
    columns = ["position", *IDENTITY, *_CONTENT]
    own = posts.filter(pl.col("position").is_in(readings["position"].implode()))
    every = pl.concat([own.select(columns), readings.select(columns)])
    held = find(every.select(IDENTITY).unique()).select(*IDENTITY, *_CONTENT, "context")
    if held.is_empty():
        return posts

    def agrees(name: str) -> pl.Expr:
        return pl.col(name).is_null() | pl.col(f"{name}_read").list.contains(pl.col(name))

    is_own = (pl.col("source") == pl.col("source_own")) & (pl.col("id") == pl.col("id_own"))
    has_context = (pl.col("context") == pl.col("context_own")).fill_null(True)
    is_alike = (
        pl.when(pl.col("id").str.contains(MADE_ID))
        .then(agrees("author") & agrees("created_at") & has_context)
        .otherwise(agrees("author") | agrees("created_at"))
    )
    matches = (
        every.select("position", *IDENTITY)
        .unique()
        .join(held, on=IDENTITY)
        .join(every.group_by("position").agg(pl.col(_CONTENT).name.suffix("_read")), on="position")
        .join(own.select("position", *IDENTITY, "context"), on="position", suffix="_own")
        .with_columns(is_own=is_own)
        # A post that is stored under its own identity is no other.
        .filter(pl.col("is_own") | ~pl.col("is_own").any().over("position"))
        .filter(agrees("text"), pl.col("is_own") | is_alike)
    )
    # Of rows that were once taken for one post, the first keeps its place.
    moved = (
        matches.filter(~pl.col("is_own"))
        .join(posts, on=IDENTITY, how="anti")
        .sort("position", *IDENTITY)
        .unique(IDENTITY, keep="first", maintain_order=True)
    )
    found = pl.concat([matches.filter("is_own"), moved]).select(
        pl.col(*IDENTITY, "text").name.suffix("_held"), source="source_own", id="id_own"
    )
    kept = IDENTITY if replace else [*IDENTITY, "text"]
    return (
        posts.join(found.unique(IDENTITY, keep="first"), IDENTITY, "left", maintain_order="left")
        .with_columns(pl.coalesce(f"{name}_held", name).alias(name) for name in kept)
        .select(posts.columns)
    )
