"""The artists of each post. A write runs this annotator at once, since their documents need it."""

from functools import partial

import polars as pl

from overheard.indexer.annotator import Annotate, Annotator
from overheard.ner.finding.attribution import attribute
from overheard.records import CONTEXT, NAMES
from overheard.storage.interface import Store
from overheard.text.names import name_key


def _prepare(store: Store) -> Annotate:
    return partial(_artists, store.table("phrases"))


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
    raw = posts.filter(is_unnamed).select("text", reading="spans", context=CONTEXT)
    found = attribute(raw, phrases).with_columns(index=is_unnamed.arg_true())
    return rows.with_row_index().update(found, on="index").drop("index")


ANNOTATOR = Annotator(
    "Finding artists", reads=["text", "named", "spans", "context"], prepare=_prepare
)
