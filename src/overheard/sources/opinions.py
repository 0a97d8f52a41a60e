"""Posts that are labelled with their opinion of an artist, to train or score a model."""

from collections.abc import Mapping

import polars as pl

from overheard.errors import InputError
from overheard.records import OPINIONS, Batch
from overheard.sources.options import ReadOptions, Source
from overheard.sources.tables.columns import Field, Kind
from overheard.sources.tables.reading import read_table

LABELLED = pl.Schema({"text": pl.String(), "artist": pl.String(), "opinion": pl.String()})

_KIND = Kind(
    "labelled posts",
    [
        Field("text", "tweet post message body content comment sentence", required=True),
        Field("artist", "target topic entity musician aspect name"),
        Field("opinion", "sentiment polarity label stance class", required=True),
    ],
)
# Digits are left to the user: sets number the three from -1, from 0, and as 0, 2 and 4.
_SPELLINGS = {word: opinion for opinion in OPINIONS for word in (opinion, opinion[:3])}


def read_opinions(
    source: Source, options: ReadOptions | None = None, labels: Mapping[str, str] | None = None
) -> Batch:
    """Read ``text``, ``opinion`` and, if the opinion is not of the whole text, ``artist``.

    Args:
        source: A file, a frame or a list of dicts.
        options: How to read it.
        labels: The opinion that each other label means.

    >>> read = read_opinions([{"text": "dull", "opinion": "0"}], labels={"0": "negative"})
    >>> read.rows["opinion"].item()
    'negative'
    """
    meanings = dict(_SPELLINGS)
    for typed, opinion in (labels or {}).items():
        if opinion.lower() not in _SPELLINGS:
            raise InputError(f"--label: {opinion!r} is not one of {', '.join(OPINIONS)}.")
        meanings[typed.lower()] = _SPELLINGS[opinion.lower()]
    table = read_table(source, _KIND, options or ReadOptions())
    table.leave_out(pl.col("text").is_null(), "no text")
    table.leave_out(pl.col("opinion").is_null(), "no opinion")
    label = pl.col("opinion").str.to_lowercase()
    table.reject(
        ~label.is_in(list(meanings)),
        "has a label that is not positive, neutral or negative. Say what each one means, as in "
        "--label 0=negative",
    )
    table.rows = table.rows.with_columns(label.replace(meanings))
    return table.batch(LABELLED)
