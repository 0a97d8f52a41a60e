"""What the schedule adds to a collection's mentions, whose ``post`` is a row of ``posts``."""

import polars as pl

from overheard.catalogue.credits import CREDIT_COLUMNS
from overheard.indexer.annotations.catalogues import listed_catalogue
from overheard.indexer.annotations.credited import corrected_plays, linked_plays
from overheard.indexer.annotations.links import POST_COLUMNS, collection_links, stretches, tracks
from overheard.indexer.snapshot import Snapshot
from overheard.ner.mention_rows import KEYED_MENTION, mention_rows
from overheard.onair.formal_names import names_from_plays
from overheard.onair.thesis import ThesisMatcher

_POST = ["source", "post_id"]
_MENTIONS_AT_ONCE = 20_000


def named_by_plays(snapshot: Snapshot, mentions: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """A mention of a play that its ``post`` is linked to takes its name from that play."""
    if links.is_empty() or mentions.is_empty():
        return mentions
    key = pl.struct(CREDIT_COLUMNS).hash()
    played = linked_plays(corrected_plays(snapshot), links).select(
        "station", "play_id", *CREDIT_COLUMNS, key=key
    )
    keys = links.join(played, on=["station", "play_id"], nulls_equal=True, maintain_order="left")
    said = ["text", "label", "name", "key"]
    linked = mentions.with_row_index("row").join(
        keys.select("post", "key"), on="post", maintain_order="left_right"
    )
    credits = played.select("key", *CREDIT_COLUMNS).unique("key")
    parts = [linked.select(said).clear().with_columns(new=pl.col("name"))]
    for batch in linked.select(said).unique().sort("key").iter_slices(_MENTIONS_AT_ONCE):
        on_air = tracks(snapshot).of(batch.join(credits, on="key", maintain_order="left"))
        names = names_from_plays(list(zip(*batch.drop("key"), on_air, strict=True)))
        parts.append(batch.with_columns(new=pl.Series(names, dtype=pl.String)))
    named = linked.join(pl.concat(parts), on=said, nulls_equal=True, maintain_order="left")
    # The likeliest play comes first, and so has the last word.
    named = named.filter(pl.col("new").ne_missing(pl.col("name"))).unique("row", keep="first")
    return mentions.with_columns(mentions["name"].clone().scatter(named["row"], named["new"]))


def named_by_links(snapshot: Snapshot, mentions: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """``named_by_plays``, with the collection's links."""
    links = collection_links(snapshot).join(_numbers(posts), on=_POST, maintain_order="left")
    return named_by_plays(snapshot, mentions, links)


def with_matched(snapshot: Snapshot, mentions: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """The union with what the thesis's matcher finds (Porcaro 2018, section 3.5).

    Overlapping mentions of one label become one.
    """
    if not snapshot.state.plays:
        return mentions
    matcher = ThesisMatcher(listed_catalogue(snapshot))

    parts = [pl.Schema({**KEYED_MENTION, **dict.fromkeys(_POST, pl.String())}).to_frame()]
    for batch in snapshot.posts(columns=POST_COLUMNS):
        keyed = batch.with_columns(key=pl.row_index().cast(pl.UInt64))
        for stretch, plays in stretches(snapshot.plays(), keyed, matcher.window):
            found = mention_rows(stretch["key"], matcher.mentions(stretch, plays))
            parts.append(found.join(stretch.select("key", "source", post_id="id"), on="key"))
    matched = pl.concat(parts)
    reached = pl.col("end").cum_max().shift(fill_value=0).over("post", "label")
    return (
        pl.concat([mentions, _numbers(posts).join(matched, on=_POST).select(mentions.columns)])
        .sort("post", "label", "start", "end", "name")
        .with_columns(overlap=reached.cast(pl.Int64) - pl.col("start"))
        .with_columns(
            pl.col("text").str.slice(pl.col("overlap").clip(0)),
            group=(pl.col("overlap") <= 0).cum_sum(),
        )
        .group_by("group")
        .agg(
            pl.col("post", "label", "start").first(),
            pl.col("end", "score").max(),
            pl.col("text").str.join(),
            pl.col("name", "name_score").drop_nulls().first(),
        )
        .sort("post", "start", "label")
    )


def _numbers(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.select("source", post_id="id").with_row_index("post")
