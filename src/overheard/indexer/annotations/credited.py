"""Whom a collection's plays credit."""

import polars as pl

from overheard.catalogue.credits import Credits
from overheard.indexer.annotations.catalogues import listed_catalogue, listed_stamp
from overheard.indexer.view import View
from overheard.records import NAMES


def credit_reader(view: View) -> Credits:
    return view.memo("credits", lambda: Credits(listed_catalogue(view).names), listed_stamp(view))


def contributors(view: View, plays: pl.DataFrame) -> pl.Series:
    """For each ``PLAY`` row, the formal names of its composer, artist and performers."""
    return credited_names(credit_reader(view), plays)


def credited_names(reader: Credits, plays: pl.DataFrame) -> pl.Series:
    names = [list(dict.fromkeys(name for name, _ in credited)) for credited in reader.of(plays)]
    return pl.Series("contributors", names, dtype=NAMES)


def linked_plays(plays: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """The ``PLAY`` rows that these links name, each with its ``play_id``."""
    named = plays.with_columns(play_id="id")
    return named.join(links, on=["station", "play_id"], how="semi", nulls_equal=True)
