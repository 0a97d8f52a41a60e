"""The costly step, which depends on a post's text alone and so is done once.

Its result is stored as a JSON list of numbers: the topic score in thousandths, and then the start,
end, label and score in thousandths of each span. Faint and overlapping spans are kept, since the
rest of a collection may bear them out.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from overheard.ner.finding.topic import about_music
from overheard.ner.taggers import crf, load_tagger
from overheard.ner.taggers.fast import FastModel
from overheard.text.tokens import Tokens, tokenise
from overheard.threads import in_threads

_FAINTEST = 0.03
_CHARACTERS_AT_ONCE = 1_500_000
_WORK = crf.LABELS.index("Work")


class Tagged(NamedTuple):
    topic: pl.Series  # by post
    spans: pl.DataFrame  # post, start, end, is_work and score


def tag_spans(texts: pl.Series, task: str | None = None) -> pl.Series:
    """The ``spans`` of each text. A text that is repeated is read once."""
    distinct = texts.unique(maintain_order=True).to_frame("text")
    chunk = pl.col("text").str.len_chars().cast(pl.Int64).cum_sum() // _CHARACTERS_AT_ONCE
    chunks = [part["text"] for _, part in distinct.group_by(chunk.alias("n"), maintain_order=True)]
    if not chunks:
        return pl.Series("spans", [], pl.String)
    load_tagger()  # once, rather than in every thread
    spans = pl.concat(in_threads(_tag_chunk, chunks, task))
    return texts.replace_strict(distinct["text"], spans, return_dtype=pl.String).rename("spans")


def with_spans(posts: pl.DataFrame, is_wanted: pl.Series) -> pl.DataFrame:
    """Fill in the ``spans`` of some of the posts."""
    rows = is_wanted.arg_true()
    spans = tag_spans(posts["text"].gather(rows), "Finding names")
    return posts.with_columns(posts["spans"].clone().scatter(rows, spans))


def faint_spans(texts: list[str]) -> tuple[Tokens, crf.Candidates]:
    """The tokens of some texts, and every span that the default tagger gives a chance."""
    model, tokens = load_tagger().model, tokenise(texts)
    assert isinstance(model, FastModel)
    scores = model.scores(tokens)
    return tokens, crf.candidates(scores, tokens, _FAINTEST)


def _tag_chunk(texts: pl.Series) -> pl.Series:
    tokens, found = faint_spans(texts.to_list())
    score = np.minimum(np.rint(found.score * 1000), 1000).astype(np.int64)
    columns = (tokens.start[found.first], tokens.end[found.last], found.label, score)
    post = tokens.post[found.first]
    order = np.lexsort([*columns[::-1], post])
    topic = np.rint(about_music(tokens, found, len(texts)) * 1000).astype(np.int64)
    numbers = pl.DataFrame(
        {
            "post": np.concatenate([np.arange(len(texts)), np.repeat(post[order], 4)]),
            "number": np.concatenate([topic, np.column_stack(columns)[order].ravel()]),
        }
    )
    lists = numbers.group_by("post", maintain_order=True).agg(pl.col("number").cast(pl.String))
    return "[" + lists["number"].list.join(",") + "]"


def read_spans(stored: pl.Series) -> Tagged:
    """What ``tag_spans`` found, as numbers."""
    numbers = stored.str.json_decode(pl.List(pl.Int64))
    rest = numbers.list.slice(1)
    start, end, label, score = rest.explode().drop_nulls().to_numpy().reshape(-1, 4).T
    post = np.repeat(np.arange(len(stored)), rest.list.len().to_numpy() // 4)
    columns = {"post": post, "start": start, "end": end, "is_work": label == _WORK}
    return Tagged(numbers.list.first() / 1000, pl.DataFrame({**columns, "score": score / 1000}))


def likeliest(spans: pl.DataFrame) -> pl.DataFrame:
    """The spans that the tagger would give as its mentions."""
    spans = spans.filter(pl.col("score") > crf.THRESHOLD)
    columns = (spans[name].to_numpy() for name in ("post", "start", "end", "score"))
    return spans[crf.without_overlaps(*columns)]


def with_texts(spans: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Add the ``text`` of each span."""
    # Python finds a character at once, where a column of UTF-8 counts up to it.
    whole = texts.to_list()
    places = zip(*(spans[name].to_list() for name in ("post", "start", "end")), strict=True)
    words = [whole[post][start:end] for post, start, end in places]
    return spans.with_columns(text=pl.Series(words, dtype=pl.String))
