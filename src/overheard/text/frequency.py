"""How common words and phrases are in each language. ``data/word-frequencies.md`` has the sources.

Frequencies are on the Zipf scale: 6 is once in a thousand words, and 3 once in a million. The table
stops there, and anything rarer has 0.
"""

from functools import cache
from pathlib import Path

import polars as pl

TABLE = Path(__file__).parents[1] / "data" / "word-frequencies.parquet"
LEAST_ZIPF = 3.0


@cache
def known_languages() -> tuple[str, ...]:
    """The ISO 639-1 codes of the languages in the table."""
    return tuple(pl.read_parquet_metadata(TABLE)["languages"].split())


@cache
def vocabulary(language: str) -> pl.DataFrame:
    """Each analysed ``phrase`` with its ``zipf``, and whether it ``is_name``, as London is."""
    rows = pl.scan_parquet(TABLE).filter(language=language)
    return rows.select("phrase", "is_name", zipf=pl.col("tenths") / 10).collect()


def look_up(phrases: pl.Series, languages: pl.Series | None = None) -> pl.DataFrame:
    """The ``zipf`` of each analysed phrase in its language, and whether it ``is_everyday`` there.

    English stands in for a language that is not given, or not in the table.
    """
    language = pl.lit("en")
    if languages is not None:
        is_known = languages.is_in(known_languages())
        language = pl.when(is_known).then(languages).otherwise(language)
    asked = phrases.to_frame("phrase").with_columns(language=language)
    rows = pl.concat(
        vocabulary(code)
        .filter(pl.col("phrase").is_in(asked.filter(language=code)["phrase"].implode()))
        .with_columns(language=pl.lit(code))
        for code in asked["language"].unique().to_list() or ["en"]
    )
    return asked.join(rows, ["phrase", "language"], "left", maintain_order="left").select(
        pl.col("zipf").round(1).fill_null(0), is_everyday=~pl.col("is_name").fill_null(True)
    )


def zipf(phrases: pl.Series, languages: pl.Series | None = None) -> pl.Series:
    """How common each analysed phrase is.

    >>> zipf(pl.Series(["ultimo", "ultimo", "radiohaed"]), pl.Series(["it", "en", "en"])).to_list()
    [5.2, 0.0, 0.0]
    """
    return look_up(phrases, languages)["zipf"]
