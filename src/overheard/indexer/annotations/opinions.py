"""The opinions that are stored with each post, of its artists and of its plays."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from overheard.indexer.annotated import annotated_posts
from overheard.indexer.annotations.link_opinions import with_corrected_opinions
from overheard.indexer.annotations.links import LINK_ITEM
from overheard.indexer.annotations.opinion_corrections import opinion_corrections, overruled
from overheard.indexer.annotations.refits import collection_refit, refit_version
from overheard.indexer.annotator import Annotator
from overheard.indexer.snapshot import Snapshot
from overheard.ner.refitting import Refit, refitted_verdicts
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

#: One item of a post's ``opinions``. It has an ``artist`` or a ``play_id``, and no ``opinion`` if
#: the post's language is beyond the model. ``guess`` is the model's own, whatever a user has said.
OPINION_ITEM = pl.Struct(
    {**dict.fromkeys(["artist", "play_id", "opinion", "guess"], pl.String), "score": pl.Float64}
)
_UNSURE = 0.5


def _opinions(
    refit: "Refit | None", corrections: pl.DataFrame, posts: pl.DataFrame
) -> pl.DataFrame:
    items = _with_plays(posts, _of_each_artist(posts, refit), corrections)
    sided = items.drop_nulls("artist").filter(pl.col("opinion") != "neutral")
    stances = sided.select("post", stance=pl.format("{} {}", "opinion", "artist"))
    return pl.select(
        opinions=json_lists(items, OPINION_ITEM, posts.height),
        opinion=value_lists(items.drop_nulls("opinion"), "opinion", posts.height),
        stances=value_lists(stances, "stance", posts.height),
    )


ANNOTATOR = Annotator[Snapshot](
    "Reading opinions",
    reads=["text", "reading", "artists", "mentions", "links"],
    prepare=lambda snapshot: partial(
        _opinions, collection_refit(snapshot, "opinions"), opinion_corrections(snapshot)
    ),
    version=lambda snapshot: refit_version(snapshot, "opinions"),
)
OPINION = "opinions"


def stored_opinions(
    snapshot: Snapshot, where: PostFilter, columns: Sequence[str]
) -> Iterator[pl.DataFrame]:
    """Batches of ``artist``, ``opinion`` and ``score``, with some ``columns`` of each post."""
    for posts in annotated_posts(snapshot, [*columns, "opinions"], where):
        yield _of_artists(json_rows(posts["opinions"], OPINION_ITEM), posts, columns)


def collection_opinions(
    snapshot: Snapshot, where: PostFilter = EVERY_POST, model: str | Path = "fast"
) -> pl.DataFrame:
    """A row for each post and artist, in order of time. Only ``fast`` answers are stored."""
    columns = [*IDENTITY, "text", "created_at"]
    if model == "fast":
        batches = stored_opinions(snapshot, where, columns)
    else:
        batches = _by_another_model(snapshot, where, columns, model)
    nothing = (
        STORED_POST.to_frame()
        .select(columns)
        .with_columns(pl.DataFrame(schema=OPINION_ITEM.to_schema()))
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
    snapshot: Snapshot, where: PostFilter, columns: list[str], model: str | Path
) -> Iterator[pl.DataFrame]:
    from overheard.ner.opinion import load_opinion_model
    from overheard.ner.opinion.targets import artist_targets, judge

    loaded, done, corrections = load_opinion_model(model), 0, opinion_corrections(snapshot)
    # The stored ``opinion`` is the default model's, so it cannot choose posts for this one.
    values = {field: wanted for field, wanted in where.values.items() if field != "opinion"}
    needed = list(dict.fromkeys([*columns, *ANNOTATOR.reads]))
    for posts in annotated_posts(snapshot, needed, replace(where, values=values)):
        report(ANNOTATOR.task, done)
        done += posts.height
        mentions = pl.col("mentions").str.json_decode(pl.List(MENTION))
        targets = artist_targets(posts.with_columns(mentions, post=pl.int_range(pl.len())))
        judged = targets.select("post", "artist").hstack(judge(targets, loaded))
        yield _of_artists(_with_plays(posts, judged, corrections), posts, columns)


def _of_artists(items: pl.DataFrame, posts: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    rows = items.drop_nulls("artist")
    shown = (posts[name].gather(rows["post"]) for name in columns)
    return rows.select("artist", "opinion", "score", *shown)


def _of_each_artist(posts: pl.DataFrame, refit: "Refit | None") -> pl.DataFrame:
    """The reader's ``opinion`` and ``score`` for each ``post`` and ``artist``."""
    from overheard.ner.reader import opinions_of, unpack

    mentions, artist = json_rows(posts["mentions"], MENTION), pl.col("artist")
    places = (
        mentions.filter(label="Contributor")
        .group_by("post", artist="name")
        .agg(places=pl.struct("start", "end"))
    )
    makers = mentions.filter(label="Work").drop_nulls("artist").group_by("post").agg(makers=artist)
    targets = (
        posts.select(artist="artists", post=pl.int_range(pl.len()))
        .explode("artist")
        .drop_nulls("artist")
        .join(places, on=["post", "artist"], how="left", maintain_order="left")
        .join(makers, on="post", how="left", maintain_order="left")
    )
    shares = opinions_of(unpack(posts["reading"]), targets)
    judged = targets.hstack(refitted_verdicts(refit, posts[targets["post"]], shares))
    # Praise for another's song says nothing of an artist whom only a column or a thread names.
    is_bystander = pl.col("places").is_null() & ~pl.col("makers").list.contains(artist)
    is_bystander &= pl.col("opinion").is_not_null()
    return judged.select(
        "post",
        "artist",
        opinion=pl.when(is_bystander).then(pl.lit("neutral")).otherwise("opinion"),
        score=pl.when(is_bystander).then(_UNSURE).otherwise("score"),
    )


def _with_plays(
    posts: pl.DataFrame, artists: pl.DataFrame, corrections: pl.DataFrame
) -> pl.DataFrame:
    """Each ``post``'s items: the opinions of its ``artists`` and of its plays, as corrected."""
    identities = posts.select("source", post_id="id", post=pl.int_range(pl.len()))
    links = json_rows(posts["links"], LINK_ITEM).join(identities, on="post")
    links, artists = (rows.with_columns(guess="opinion") for rows in (links, artists))
    plays = with_corrected_opinions(links, corrections).with_columns(score="sureness")
    credited = plays.explode("contributors").group_by("post", artist="contributors").agg("play_id")
    artists = artists.join(identities, on="post", maintain_order="left").join(
        credited, on=["post", "artist"], how="left", maintain_order="left"
    )
    subjects = pl.concat_list("artist", pl.col("play_id").fill_null(pl.lit([], NAMES)))
    artists = overruled(artists, corrections, subjects).drop("play_id")
    items = pl.concat([artists, plays.sort("play_id", "station")], how="diagonal")
    is_rejected = pl.col("opinion").is_null() & pl.col("score").is_not_null()
    return items.remove(is_rejected).select("post", *OPINION_ITEM.to_schema())
