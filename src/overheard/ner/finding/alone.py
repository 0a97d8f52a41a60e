"""The name decision for spans that a catalogue has named, with no collection to go by."""

import polars as pl

from overheard.ner.finding import decision
from overheard.ner.finding.uses import Text
from overheard.ner.reader import Readings, with_texts
from overheard.records import EVIDENCE
from overheard.text.analysis import analyse
from overheard.text.names import name_key

_PRIOR = -3.5  # that of a star in the built-in catalogue


def name_scores(
    texts: pl.Series, spans: pl.DataFrame, tagged: tuple[pl.Series, pl.DataFrame]
) -> pl.Series:
    """The probability that each span is a musician's name, or 0 if it is no run of words.

    ``spans`` has ``post`` (a row of ``texts``), ``start``, ``end`` and the ``name`` that the span
    would stand for. ``tagged`` has each text's chance of being on music, and a tagger's spans.
    """
    if spans.is_empty():
        return pl.Series("name_score", [], pl.Float64)
    asked = with_texts(spans.select(pl.col("post", "start", "end").cast(pl.Int64), "name"), texts)
    link = (
        pl.when(name_key(asked["text"]) == name_key(asked["name"])).then(pl.lit(""))
        .when(pl.col("text").str.contains(" ", literal=True)).then(pl.lit("alias"))
        .otherwise(pl.lit("short"))
    )  # fmt: skip
    asked = asked.with_row_index("span").select(
        "span",
        "post",
        "name",
        link=link,
        phrase=analyse(asked["text"]),
        span_start="start",
        span_end="end",
        **dict.fromkeys(EVIDENCE, 0) | {"prior": _PRIOR},
    )
    music, marked = tagged
    posts = music.to_frame("music").with_columns(language=pl.lit(None, pl.String))
    uses = Text(texts, Readings(posts, marked)).uses(
        asked["phrase"].replace("", None).drop_nulls().unique()
    )
    rows = uses.join(asked, on=["post", "phrase"], maintain_order="left")
    rows = rows.filter(pl.col("start") < pl.col("span_end"), pl.col("end") > pl.col("span_start"))
    rows = decision.with_features(rows.unique("span", keep="first", maintain_order=True), texts)
    zeros = pl.zeros(spans.height, eager=True).rename("name_score")
    return zeros.scatter(rows["span"], decision.scores(rows))
