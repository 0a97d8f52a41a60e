"""The annotations of a few posts, without waiting for those of the whole collection."""

import polars as pl

from overheard.indexer.annotations.annotate import Annotator, is_current
from overheard.indexer.view import View
from overheard.records import IDENTITY


def with_annotations(view: View, annotator: Annotator, posts: pl.DataFrame) -> pl.DataFrame:
    """Some stored posts with this annotator's fields made current. Nothing is saved."""
    if posts.is_empty() or is_current(view, annotator):
        return posts
    for needed in annotator.needs:
        posts = with_annotations(view, needed, posts)
    given = posts.select(list(dict.fromkeys([*IDENTITY, *annotator.reads, *annotator.fields])))
    return posts.with_columns(annotator.annotate(view, given).select(annotator.fields))
