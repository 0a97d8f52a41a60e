"""The opinions that are stored with each post, of its artists and of its plays."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from overheard.indexer.annotated import annotated_posts
from overheard.indexer.annotations.link_opinions import opinions_version, with_corrected_opinions
from overheard.indexer.annotations.links import LINK_ITEM
from overheard.indexer.annotations.opinion_corrections import opinion_corrections, overruled
from overheard.indexer.annotator import Annotator
from overheard.indexer.view import View
from overheard.progress import report
from overheard.records import (
    IDENTITY,
    MENTION,
    NAMES,
    STORED_POST,
    json_lists,
    json_rows,
    value_lists,
)
from overheard.storage.interface import EVERY_POST, PostFilter

if TYPE_CHECKING:
    from overheard.ner.opinion import OpinionModel

#: One item of a post's ``opinions``. It has an ``artist`` or a ``play_id``.
_ITEM = pl.Struct(
    {"artist": pl.String, "play_id": pl.String, "opinion": pl.String, "score": pl.Float64}
)
_POST = ["source", "post_id"]


def _opinions(corrections: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    from overheard.ner.opinion import load_opinion_model

    items = _judged(posts, load_opinion_model(), corrections)
    sided = items.drop_nulls("artist").filter(pl.col("opinion") != "neutral")
    stances = sided.select("post", stance=pl.format("{} {}", "opinion", "artist"))
    return pl.select(
        opinions=json_lists(items, _ITEM, posts.height),
        opinion=value_lists(items, "opinion", posts.height),
        stances=value_lists(stances, "stance", posts.height),
    )


ANNOTATOR = Annotator[View](
    "Reading opinions",
    reads=["text", "artists", "mentions", "links"],
    prepare=lambda view: partial(_opinions, opinion_corrections(view)),
    version=lambda _: opinions_version(),
)
OPINION = "opinions"


def stored_opinions(
    view: View, where: PostFilter, columns: Sequence[str]
) -> Iterator[pl.DataFrame]:
    """Batches of ``artist``, ``opinion`` and ``score``, with some ``columns`` of each post."""
    for posts in annotated_posts(view, [*columns, "opinions"], where):
        yield _of_artists(json_rows(posts["opinions"], _ITEM), posts, columns)


def collection_opinions(
    view: View, where: PostFilter = EVERY_POST, model: str | Path = "fast"
) -> pl.DataFrame:
    """A row for each post and artist, in order of time. Only ``fast`` answers are stored."""
    columns = [*IDENTITY, "text", "created_at"]
    if model == "fast":
        batches = stored_opinions(view, where, columns)
    else:
        batches = _by_another_model(view, where, columns, model)
    nothing = (
        STORED_POST.to_frame().select(columns).with_columns(pl.DataFrame(schema=_ITEM.to_schema()))
    )
    rows = pl.concat([nothing, *batches], how="diagonal")
    # A post passes a filter by any of its artists or opinions, but a row only by its own.
    for field, wanted in where.facets:
        if field in ("artists", "opinion"):
            rows = rows.filter(pl.col(field.removesuffix("s")).is_in(list(wanted)))
    return rows.sort("created_at", *IDENTITY, "artist", nulls_last=True).select(
        pl.col("id").alias("post_id"), "source", "artist", "opinion", "score", "text", "created_at"
    )


def _by_another_model(
    view: View, where: PostFilter, columns: list[str], model: str | Path
) -> Iterator[pl.DataFrame]:
    from overheard.ner.opinion import load_opinion_model

    loaded, done = load_opinion_model(model), 0
    # The stored ``opinion`` is the default model's, so it cannot choose posts for this one.
    values = {field: wanted for field, wanted in where.values.items() if field != "opinion"}
    needed = list(dict.fromkeys([*columns, *ANNOTATOR.reads]))
    for posts in annotated_posts(view, needed, replace(where, values=values)):
        report(ANNOTATOR.task, done)
        done += posts.height
        yield _of_artists(_judged(posts, loaded, opinion_corrections(view)), posts, columns)


def _of_artists(items: pl.DataFrame, posts: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    rows = items.drop_nulls("artist")
    shown = (posts[name].gather(rows["post"]) for name in columns)
    return rows.select("artist", "opinion", "score", *shown)


def _judged(posts: pl.DataFrame, model: "OpinionModel", corrections: pl.DataFrame) -> pl.DataFrame:
    """The ``_ITEM`` for each of the posts' artists and plays, with the row of its ``post``."""
    from overheard.ner.opinion.targets import artist_targets, judge

    numbered = posts.with_columns(
        pl.col("mentions").str.json_decode(pl.List(MENTION)),
        post_id="id",
        post=pl.int_range(pl.len()),
    )
    links = json_rows(posts["links"], LINK_ITEM).join(numbered.select("post", *_POST), on="post")
    plays = with_corrected_opinions(links, corrections).with_columns(score="sureness")
    credited = plays.explode("contributors").group_by("post", artist="contributors").agg("play_id")
    targets = artist_targets(numbered)
    artists = (
        targets.select("post", *_POST, "artist")
        .hstack(judge(targets, model))
        .join(credited, on=["post", "artist"], how="left", maintain_order="left")
    )
    subjects = pl.concat_list("artist", pl.col("play_id").fill_null(pl.lit([], NAMES)))
    artists = overruled(artists, corrections, subjects).drop("play_id")
    items = pl.concat([artists, plays.sort("play_id", "station")], how="diagonal")
    return items.drop_nulls("opinion").select("post", *_ITEM.to_schema())
