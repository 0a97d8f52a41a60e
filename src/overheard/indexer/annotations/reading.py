"""The costly step, which rests on a post's text alone and so is done once."""

import polars as pl

from overheard.indexer.annotator import Annotator


def read(posts: pl.DataFrame) -> pl.DataFrame:
    """A post keeps the reading that it has: a new model rebuilds the collection."""
    from overheard.ner.finding.spans import with_spans

    return with_spans(posts, posts["spans"].is_null()).select("spans")


ANNOTATOR = Annotator[object]("Reading posts", reads=["text"], prepare=lambda _: read)
