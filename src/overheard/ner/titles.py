"""The spellings of one artist's work, put under the one that is most used."""

import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

from overheard.text.names import best_spelling, name_key

_SHORTEST_SLIP = 8
#: A slip is this many times rarer than the title that it is a slip of.
_RARER = 3


def grouped_titles(works: pl.DataFrame) -> pl.DataFrame:
    """The ``title`` for each ``artist`` and ``text``, given how often each is written (``len``).

    A text that is its own title has no row.
    """
    text = pl.col("text")
    spelt = works.with_columns(key=name_key(works["text"]))
    titles = (
        spelt.sort(
            text == text.str.to_lowercase(), -pl.col("len").cast(pl.Int64), *best_spelling(text)
        )
        .group_by("artist", "key")
        .agg(pl.col("len").sum(), title=text.first())
    )
    # Titles that differ in a number, in figures or Roman, are different works.
    is_plain = ~pl.col("title").str.contains(r"[0-9]|\b[IVX]+\b|\b[A-G]\b")
    long = titles.filter(pl.col("key").str.len_chars() >= _SHORTEST_SLIP, is_plain)
    key = pl.col("key")
    long = long.with_columns(initial=key.str.head(1), size=key.str.len_chars().cast(pl.Int64))
    common = long.filter(pl.col("len") >= _RARER)
    common = pl.concat(common.with_columns(pl.col("size") + change) for change in (-1, 0, 1))
    pairs = long.join(common, on=["artist", "initial", "size"])
    pairs = pairs.filter(pl.col("len_right") >= _RARER * pl.col("len"))
    keys = (pairs[side].to_list() for side in ("key", "key_right"))
    edits = process.cpdist(*keys, scorer=OSA.distance, score_cutoff=1)
    slips = pairs.filter(pl.Series(edits <= 1)).sort("len_right", "key_right")
    slips = slips.unique(["artist", "key"], keep="last").select(
        "artist", "key", title="title_right"
    )
    titles = titles.update(slips, on=["artist", "key"])
    rows = spelt.join(titles, on=["artist", "key"]).select("artist", "text", "title")
    return rows.filter(text != pl.col("title"))
