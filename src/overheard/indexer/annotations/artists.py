"""The artists of each post. A write runs this annotator at once, since their documents need it."""

from functools import partial

import polars as pl

from overheard.indexer.annotator import Annotate, Annotator
from overheard.indexer.name_tables import NameTables
from overheard.ner.finding.finder import attribute
from overheard.ner.finding.spans import read_spans
from overheard.ner.finding.uses import find_uses
from overheard.records import NAMES
from overheard.text.names import name_key


def _prepare(names: NameTables) -> Annotate:
    return partial(_artists, names.forms, names.profiles, names.groups.select("key", "shown"))


def _artists(
    forms: pl.Series, profiles: pl.DataFrame, groups: pl.DataFrame, posts: pl.DataFrame
) -> pl.DataFrame:
    """Those that its column names or, if it has none, those that its text does."""
    spellings = posts["named"].explode().drop_nulls().unique()
    meant = name_key(spellings).replace_strict(groups["key"], groups["shown"], default=None)
    artist = pl.element().replace_strict(spellings, meant, default=None, return_dtype=pl.String)
    rows = posts.select(
        artists=pl.col("named")
        .list.eval(artist)
        .list.drop_nulls()
        .list.unique()
        .list.sort()
        .cast(NAMES),
        attributions=pl.lit(None, pl.String),
    ).with_row_index()
    is_unnamed = posts["named"].list.len() == 0
    if not (raw := posts.filter(is_unnamed)).is_empty():
        uses = find_uses(raw["text"], read_spans(raw["spans"]), forms)
        found = attribute(uses, profiles, raw["text"]).with_columns(index=is_unnamed.arg_true())
        rows = rows.update(found, on="index")
    return rows.drop("index")


ANNOTATOR = Annotator("Finding artists", reads=["text", "named", "spans"], prepare=_prepare)
