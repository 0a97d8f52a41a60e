"""The reader's spans and topic, for callers that want nothing else."""

from typing import NamedTuple

import polars as pl

from overheard.ner.reader import likeliest, load_reader, unpack, with_texts
from overheard.ner.taggers import crf
from overheard.text.tokens import Tokens, tokenise

__all__ = ["likeliest", "with_texts"]


class Tagged(NamedTuple):
    topic: pl.Series  # by post
    spans: pl.DataFrame  # post, start, end, is_work and score


def tag_spans(texts: pl.Series, task: str | None = None) -> pl.Series:
    return load_reader().read(texts, task).rename("spans")


def with_spans(posts: pl.DataFrame, is_wanted: pl.Series) -> pl.DataFrame:
    """Fill in the ``spans`` of some of the posts."""
    if not is_wanted.any():
        return posts
    rows = is_wanted.arg_true()
    spans = tag_spans(posts["text"].gather(rows), "Reading posts")
    return posts.with_columns(posts["spans"].clone().scatter(rows, spans))


def faint_spans(texts: list[str]) -> tuple[Tokens, crf.Candidates]:
    """The tokens of some texts, and every span that the default tagger gives a chance."""
    tokens = tokenise(texts)
    return tokens, crf.candidates(load_reader().tagger.scores(tokens), tokens, 0.03)


def read_spans(stored: pl.Series) -> Tagged:
    posts, spans = unpack(stored.replace("[0]", str([0] * 12)))
    return Tagged(posts["music"], spans.select("post", "start", "end", "is_work", "score"))
