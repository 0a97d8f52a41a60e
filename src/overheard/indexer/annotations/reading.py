"""The costly step, which rests on a post's text alone and so is done once."""

import polars as pl

from overheard.indexer.annotator import Annotator


def read(posts: pl.DataFrame) -> pl.DataFrame:
    """A post keeps the reading that it has: a new model rebuilds the collection."""
    from overheard.ner.reader import load_reader

    if (unread := posts["reading"].is_null().arg_true()).is_empty():
        return posts.select("reading")
    readings = load_reader().read(posts["text"].gather(unread))
    return posts["reading"].clone().scatter(unread, readings).to_frame()


def _with_language(posts: pl.DataFrame) -> pl.DataFrame:
    """The language that a post came with, or else the one that the reader finds."""
    from overheard.ner.reader import unpack

    readings = read(posts).to_series()
    language = pl.coalesce("lang", unpack(readings).posts["language"])
    return posts.select(readings, language=pl.concat_list(language).list.drop_nulls())


ANNOTATOR = Annotator[object]("Reading posts", ["text", "lang"], lambda _: _with_language)
