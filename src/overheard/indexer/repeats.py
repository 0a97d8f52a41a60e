"""What reposts and copy-paste spam add to the virtual documents."""

from collections.abc import Iterable, Mapping

import polars as pl

from overheard.indexer.counting import count_terms
from overheard.indexer.matrix import TermMatrix
from overheard.indexer.term_sets import ALL_TERMS
from overheard.text.analysis import URL, analyse
from overheard.text.phrases import Phrases

_REPOST_MARK = r"^rt @[\w.@-]+:"


def surplus_counts(
    batches: Iterable[pl.DataFrame], sets: Mapping[str, Phrases]
) -> dict[str, list[TermMatrix]]:
    """For each term set, negative counts that leave one copy of each of an artist's texts.

    Copies may differ in case, spacing, links and a leading "RT @name:", which is taken out too.
    """
    text = pl.col("text").str.to_lowercase()
    body = text.str.replace(_REPOST_MARK, "").str.replace_all(URL, "").str.strip_chars()
    surplus: dict[str, list[TermMatrix]] = {name: [] for name in (ALL_TERMS, *sets)}
    seen = pl.Series(dtype=pl.UInt64)
    for posts in batches:
        copies = (
            posts.select(artist="artists", body=body, mark=text.str.extract(_REPOST_MARK, 0))
            .explode("artist")
            .drop_nulls("artist")
            .with_columns(key=pl.struct("artist", "body").hash())
        )
        is_copy = ~copies["key"].is_first_distinct() | copies["key"].is_in(seen.implode())
        seen.append(copies["key"].filter(~is_copy))
        extra = pl.concat(
            [
                copies.filter(is_copy).select("artist", text="body"),
                copies.select("artist", text="mark").drop_nulls(),
            ]
        )
        if not extra.is_empty():
            extra = extra.with_columns(terms=analyse(extra["text"]))
            for name, matrix in count_terms(extra, sets).items():
                negative = TermMatrix(-matrix.counts, matrix.artists, matrix.terms)
                surplus[name].append(TermMatrix.add_up([negative]))
    return surplus


def without(matrix: TermMatrix, surplus: list[TermMatrix]) -> TermMatrix:
    """``matrix`` less its surplus."""
    if not surplus:
        return matrix
    total = TermMatrix.add_up([matrix, *surplus], matrix.artists)
    return TermMatrix(total.counts.maximum(0), total.artists, total.terms).without_unused_terms()
