"""What some posts show of each word and name, as integers that add up and can be taken away."""

import numpy as np
import polars as pl

from overheard.ner.finding.uses import Text, read_contexts
from overheard.ner.reader import unpack, with_texts
from overheard.records import NAME_COUNT
from overheard.text.analysis import analyse
from overheard.text.frequency import look_up
from overheard.text.names import name_key

COUNT_KEYS = ["phrase", "name", "key"]

_FAINTEST_NAME, _FAINTEST_TITLE = 0.1, 0.3
_LONGEST_NAME = 60


def count_names(posts: pl.DataFrame) -> pl.DataFrame:
    """The ``NAME_COUNT`` of posts with their ``text``, ``reading``, ``context`` and ``named``.

    Of a post that has an artist column, only the column counts.
    """
    column = posts["named"].explode().drop_nulls().to_frame("name")
    parts = [_spelt(column.group_by("name").agg(in_column=pl.len()))]
    if len(raw := posts.filter(pl.col("named").list.len() == 0)):
        text = Text(raw["text"], unpack(raw["reading"]))
        parts += [_words(text), _marked(text), *_contexts(raw["context"])]
    return summed(parts)


def summed(counts: list[pl.DataFrame]) -> pl.DataFrame:
    """Some counts added up, without the rows that come to nothing."""
    rows = pl.concat([NAME_COUNT.to_frame(), *counts], how="diagonal_relaxed")
    rows = rows.with_columns(pl.col("name", "key").fill_null("")).group_by(COUNT_KEYS).sum()
    return rows.filter(pl.any_horizontal(pl.exclude(COUNT_KEYS) != 0)).cast(NAME_COUNT)


def _words(text: Text) -> pl.DataFrame:
    words, posts = text.words, text.readings.posts
    uses = pl.DataFrame(
        {
            "piece": words.piece,
            "language": posts["language"].gather(words.post),
            "uses": np.ones(len(words.piece), np.int64),
            "capitals": text.is_capitalised & ~text.opens_sentence,
            "lower": ~text.has_capital & (text.capitals_by_post[words.post] > 0),
            "tags": text.is_hashtag | text.is_handle,
            "music": _thousandths(posts["music"]).gather(words.post),
        }
    )
    rows = uses.filter(text.is_word).group_by("piece", "language").sum()
    rows = rows.with_columns(phrase=words.terms.gather(rows["piece"]).str.split(" "))
    rows = rows.explode("phrase")
    zipf, is_everyday = look_up(rows["phrase"], rows["language"])
    return rows.drop("piece", "language").with_columns(
        zipf=_thousandths(zipf) * rows["uses"], everyday=rows["uses"] * is_everyday
    )


def _marked(text: Text) -> pl.DataFrame:
    spans, is_work, score = _proposals(text), pl.col("is_work"), pl.col("score")
    music = text.readings.posts["music"].gather(spans["post"])
    spans = spans.with_columns(
        _thousandths(spans["score"]), music=_thousandths(spans["score"] * music)
    )
    names = (
        spans.remove(is_work).group_by("name").agg(named=score.sum(), named_music=pl.sum("music"))
    )
    titles = spans.filter(is_work).group_by("name").agg(titled=score.sum())
    titles = titles.select("titled", phrase=analyse(titles["name"]))
    return pl.concat([_spelt(names), titles], how="diagonal")


def _contexts(contexts: pl.Series) -> list[pl.DataFrame]:
    """A title proposes its names, but is no evidence for them, or each comment would repeat it."""
    titles = contexts.drop_nulls().rename("text").value_counts(name="in_context")
    if titles.is_empty():
        return []
    words = titles.select("in_context", phrase=analyse(titles["text"]).str.split(" "))
    names = _proposals(read_contexts(titles["text"])).remove("is_work")
    names = names.select("name", titles["in_context"].gather(names["post"]))
    return [words.explode("phrase"), _spelt(names)]


def _proposals(text: Text) -> pl.DataFrame:
    """The reader's spans that could be a name or title, each as a tidy ``name``."""
    faintest = pl.when("is_work").then(_FAINTEST_TITLE).otherwise(_FAINTEST_NAME)
    spans = text.spans.filter(
        pl.col("score") >= faintest, pl.col("end") - pl.col("start") <= _LONGEST_NAME
    )
    # A handle may be a known artist's, but it never gives a new one its name.
    spans = spans.filter(~text.is_handle[spans["first"].to_numpy()])
    name = pl.col("text").str.replace_all("&amp;", "&").str.replace_all(r"[\s\p{Cc}]+", " ")
    name = name.str.replace_all(r"^#|['’]s$", "")
    return with_texts(spans, text.texts).with_columns(name=name)


def _spelt(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(phrase=analyse(rows["name"]), key=name_key(rows["name"]))


def _thousandths(values: pl.Series) -> pl.Series:
    return (values * 1000).round().cast(pl.Int64)
