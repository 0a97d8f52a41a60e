"""Mentions as the rows of a frame."""

from collections.abc import Iterable, Sequence

import polars as pl

from overheard.records import Mention

#: The fields of a ``Mention``, after a key for the text or post that it is in.
KEYED_MENTION = pl.Schema(
    {
        "key": pl.UInt64(),
        "start": pl.Int64(),
        "end": pl.Int64(),
        "text": pl.String(),
        "label": pl.String(),
        "score": pl.Float64(),
        "name": pl.String(),
    }
)


def mention_rows(keys: Iterable[int], posts: Iterable[Sequence[Mention]]) -> pl.DataFrame:
    """One row for each mention, under the key of its post."""
    rows = [
        (key, m.start, m.end, m.text, m.label, m.score, m.name)
        for key, mentions in zip(keys, posts, strict=True)
        for m in mentions
    ]
    return pl.DataFrame(rows, KEYED_MENTION, orient="row")
