"""The artists of each post. A write runs this annotator at once, since their documents need it."""

from functools import partial

import polars as pl

from overheard.indexer.annotator import Annotate, Annotator
from overheard.indexer.reviews import in_force, with_answers
from overheard.ner.finding.attribution import attribute
from overheard.records import ATTRIBUTION, CONTEXT, NAMES, json_lists, json_rows, value_lists
from overheard.storage.interface import Store
from overheard.text.names import name_key


def _prepare(store: Store) -> Annotate:
    phrases, answers = (
        store.table("phrases"),
        in_force(store.table("reviews").filter(what="artists")),
    )
    keys = name_key(answers["subject"])
    names = phrases.filter(pl.col("key").is_in(keys.implode())).unique("key")
    now = keys.replace_strict(names["key"], names["artist"], default=None)  # after any renaming
    return partial(_reviewed_artists, phrases, answers.with_columns(subject=now))


def _reviewed_artists(
    phrases: pl.DataFrame, answers: pl.DataFrame, posts: pl.DataFrame
) -> pl.DataFrame:
    """Without those that answers to ``review`` deny."""
    rows = _artists(phrases, posts)
    if answers.is_empty():
        return rows
    pairs = (
        rows.select(artist="artists", post=pl.int_range(pl.len())).explode("artist").drop_nulls()
    )
    artists, places = (
        with_answers(found, "artist", posts, answers)[0]
        for found in (pairs, json_rows(rows["attributions"], ATTRIBUTION))
    )
    return pl.select(
        artists=value_lists(artists, "artist", posts.height),
        attributions=json_lists(places, ATTRIBUTION, posts.height),
    )


def _artists(phrases: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """Those that its column names or, if it has none, those that its text and context do."""
    spellings = posts["named"].explode().drop_nulls().unique()
    given = phrases.filter("is_given").unique("key")
    meant = name_key(spellings).replace_strict(given["key"], given["artist"], default=None)
    artist = pl.element().replace_strict(spellings, meant, default=None, return_dtype=pl.String)
    artists = pl.col("named").list.eval(artist).list.drop_nulls().list.unique().list.sort()
    rows = posts.select(artists=artists.cast(NAMES), attributions=pl.lit(None, pl.String))
    is_unnamed = posts["named"].list.len() == 0
    if not is_unnamed.any():
        return rows
    raw = posts.filter(is_unnamed).select("text", "reading", context=CONTEXT)
    found = attribute(raw, phrases).with_columns(index=is_unnamed.arg_true())
    return rows.with_row_index().update(found, on="index").drop("index")


ANNOTATOR = Annotator(
    "Finding artists", reads=["text", "named", "reading", "context"], prepare=_prepare
)
