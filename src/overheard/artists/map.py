"""A flat map on which similar artists lie close together."""

import numpy as np
import polars as pl
from scipy import sparse

from overheard.artists.evidence import evidence_matrix
from overheard.artists.fusion import Fusion
from overheard.artists.layout import LINKS, Points, layout
from overheard.artists.rows import rows_of
from overheard.artists.support import anchors, post_counts
from overheard.artists.tag_hierarchy import hierarchy, tag_key
from overheard.artists.tags import tags
from overheard.artists.weighting import scale_rows, shares
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import DICTIONARY

#: Broad styles in the order in which they lie around every map, so that people keep their bearings.
_WHEEL = [
    *("metal", "punk", "rock", "indie", "folk", "country", "blues", "jazz"),
    *("soul", "reggae", "hip hop", "pop", "dance", "electronic", "ambient", "classical"),
]


def artist_map(snapshot: Snapshot) -> pl.DataFrame:
    """``artist``, ``x`` and ``y`` (from 0 to 1), ``posts``, and ``group``: a genre or broad tag."""
    drawn = snapshot.recent("map", _draw)
    if drawn.revision == snapshot.state.revision:
        return drawn.rows
    rows = drawn.rows.with_columns(rows_of(snapshot, drawn.rows["artist"])).drop_nulls("row")
    return rows.with_columns(posts=post_counts(snapshot)[rows["row"].to_numpy()]).drop("row")


def _draw(snapshot: Snapshot) -> pl.DataFrame:
    points = np.empty((0, 2))
    if snapshot.artists:
        fusion, is_anchor, count = Fusion(snapshot), anchors(snapshot), len(snapshot.artists)
        similar = fusion.reached(np.flatnonzero(is_anchor), LINKS)
        links = similar.matrix(count, count) + scale_rows(fusion.graph, ~is_anchor)
        points = layout(links, snapshot.artists, is_anchor, _homes(snapshot))
    artists = pl.Series(snapshot.artists, dtype=pl.String)
    places = {"artist": artists, "x": points[:, 0], "y": points[:, 1]}
    rows = pl.DataFrame({**places, "posts": post_counts(snapshot)})
    return rows.join(_groups(snapshot), on="artist", how="left", maintain_order="left")


def _homes(snapshot: Snapshot) -> Points:
    """For each artist, the mean of its styles' places on the ``_WHEEL``, or else the middle."""
    used = evidence_matrix(snapshot, "used", DICTIONARY)
    kinds = hierarchy().implied.filter("is_kind", pl.col("tag").is_in(_WHEEL))
    kinds = tag_key(used.terms).to_frame("key").with_row_index("row").join(kinds, on="key")
    places = kinds["row"], kinds["tag"].cast(pl.Enum(_WHEEL)).to_physical()
    meanings = sparse.csr_array((kinds["closeness"], places), (len(used.terms), len(_WHEEL)))
    styles = shares(sparse.csr_array(used.counts.log1p() @ meanings), spare=1)
    return np.asarray(styles @ np.exp(2j * np.pi * np.arange(len(_WHEEL)) / len(_WHEEL)))


def _groups(snapshot: Snapshot) -> pl.DataFrame:
    """Each artist's listed genre, or else its first tag, under one name for each group."""
    listed = snapshot.table("artists").select("artist", group="genre").drop_nulls()
    first = tags(snapshot, None, "default", None, None, 1).select("artist", group="tag")
    rows = pl.concat([listed.with_columns(is_listed=True), first.with_columns(is_listed=False)])
    rows = rows.unique("artist", keep="first", maintain_order=True)
    rows = rows.with_columns(key=tag_key(rows["group"]), uses=pl.len().over("group", "is_listed"))
    kin = pl.col("key").replace(*_synonyms().get_columns())
    name = pl.col("group").sort_by("is_listed", "uses", "group", descending=[True, True, False])
    # The user's own genres stay apart, but for their spellings.
    group = pl.when("is_listed").then(name.first().over("key")).otherwise(name.first().over(kin))
    return rows.select("artist", group)


def _synonyms() -> pl.DataFrame:
    """The keys of tags that imply each other and are as common, such as rap and hip hop."""
    implied = hierarchy().implied.with_columns(other=tag_key(hierarchy().implied["tag"]))
    own = implied.filter(closeness=1).select("key", own="other", commonness="weight")
    is_as_common = (pl.col("weight") / pl.col("closeness") - pl.col("commonness")).abs() < 1e-9
    kinds = implied.filter("is_kind").join(own, on="key").filter(is_as_common)
    both_ways = kinds.join(implied, left_on=["other", "own"], right_on=["key", "other"], how="semi")
    return both_ways.sort("closeness").unique("key", keep="first").select("key", "other")
