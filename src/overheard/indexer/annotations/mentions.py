"""The Contributors and Works that each post names, and those that its context does."""

from functools import partial

import polars as pl

from overheard.catalogue.catalogue import Catalogue
from overheard.indexer.annotations.catalogues import full_catalogue, given_roster, listed_stamp
from overheard.indexer.annotator import Annotator
from overheard.ner.naming import default_mentions, name_mentions, within_quotes
from overheard.ner.reader import load_reader, unpack, with_texts
from overheard.records import ATTRIBUTION, CONTEXT, MENTION, json_lists, json_rows
from overheard.text.names import name_key
from overheard.text.roster import Roster


def _annotate(catalogue: Catalogue, roster: Roster, posts: pl.DataFrame) -> pl.DataFrame:
    threads = posts.select("artists", text=CONTEXT)
    distinct = threads.drop_nulls("text").unique(maintain_order=True)
    distinct = distinct.with_columns(
        reading=load_reader().read(distinct["text"]), attributions=pl.lit(None, pl.String)
    )
    distinct = distinct.with_columns(context_mentions=_mentions(catalogue, roster, distinct))
    threads = threads.join(distinct, on=["text", "artists"], how="left", maintain_order="left")
    return threads.select("context_mentions", mentions=_mentions(catalogue, roster, posts))


ANNOTATOR = Annotator(
    "Naming entities",
    reads=["text", "context", "parent_title", "reading", "attributions", "artists"],
    prepare=lambda snapshot: partial(_annotate, full_catalogue(snapshot), given_roster(snapshot)),
    version=listed_stamp,
)


def _mentions(catalogue: Catalogue, roster: Roster, posts: pl.DataFrame) -> pl.Series:
    """A Contributor who is one of the post's artists has that name. Others are looked up."""
    texts, readings = posts["text"], unpack(posts["reading"])
    spans = within_quotes(texts, readings.spans)
    found = with_attributions(default_mentions(texts, spans, catalogue), posts)
    found = _with_artists(found, posts["artists"])
    named = name_mentions(
        texts, found, readings.posts["music"], catalogue, roster, posts["artists"]
    )
    return json_lists(named, MENTION, posts.height)


def _with_artists(mentions: pl.DataFrame, artists: pl.Series) -> pl.DataFrame:
    """Name the mentions that spell an artist whom the post has from its column or its context."""
    own = pl.select(post=pl.int_range(len(artists)), own=artists).explode("own").drop_nulls()
    own = own.with_columns(key=name_key(own["own"])).unique(["post", "key"], keep="first")
    rows = mentions.with_columns(key=name_key(mentions["text"]))
    rows = rows.join(own, on=["post", "key"], how="left", maintain_order="left")
    is_own = (
        (pl.col("label") == "Contributor") & pl.col("name").is_null() & pl.col("own").is_not_null()
    )
    return rows.with_columns(
        name=pl.when(is_own).then("own").otherwise("name"),
        name_score=pl.when(is_own).then(1.0).otherwise("name_score"),
    ).drop("key", "own")


def with_attributions(mentions: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """Put the words that gave each post an artist in place of any mention that they overlap."""

    found = (
        json_rows(posts["attributions"], ATTRIBUTION)
        .drop_nulls("start")
        .select(
            "post",
            "start",
            "end",
            "score",
            label=pl.lit("Contributor"),
            is_faint=False,
            name="artist",
            name_score="score",
        )
    )
    rows = mentions.select(
        pl.col("post", "start", "end").cast(pl.Int64), "score", "label", "is_faint"
    )
    last = found.select("post", last_start="start", last_end="end").sort("last_start")
    rows = rows.sort("end").join_asof(
        last,
        left_on="end",
        right_on="last_start",
        by="post",
        allow_exact_matches=False,
        check_sortedness=False,
    )
    rows = rows.filter(pl.col("last_end").fill_null(0) <= pl.col("start")).drop(
        "last_start", "last_end"
    )
    # Where the two agree, the score of the span is still the tagger's.
    found = found.update(
        mentions.filter(label="Contributor").select(
            pl.col("post", "start", "end").cast(pl.Int64), "score"
        ),
        on=["post", "start", "end"],
    )
    return with_texts(pl.concat([rows, found], how="diagonal").sort("post", "start"), posts["text"])
