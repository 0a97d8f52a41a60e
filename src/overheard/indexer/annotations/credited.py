"""Whom a collection's plays credit."""

import polars as pl

from overheard.catalogue.credits import Credits
from overheard.indexer.annotations.catalogues import listed_catalogue, listed_stamp
from overheard.indexer.annotations.followed import followed_plays
from overheard.indexer.view import View
from overheard.records import NAMES


def contributors(view: View, plays: pl.DataFrame) -> pl.Series:
    """For each ``PLAY`` row, the formal names of its composer, artist and performers."""
    reader = view.kept(
        "credit reader", listed_stamp(view), lambda: Credits(listed_catalogue(view).names)
    )
    credits = reader.of(plays)
    names = [list(dict.fromkeys(name for name, _ in credited)) for credited in credits]
    return pl.Series("contributors", names, dtype=NAMES)


def linked_plays(view: View, links: pl.DataFrame) -> pl.DataFrame:
    """The ``PLAY`` rows that these links name, each with its ``play_id``."""
    plays = followed_plays(view).filter(pl.col("id").is_in(links["play_id"].implode()))
    named = plays.with_columns(play_id="id")
    return named.join(links, on=["station", "play_id"], how="semi", nulls_equal=True)
