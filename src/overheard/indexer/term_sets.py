"""The term sets of Schedl 2010 and the user's own."""

import re
import zlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import polars as pl

from overheard.errors import InputError
from overheard.ner.version import models_version
from overheard.records import ALL_TERMS, STORED_POST
from overheard.storage.interface import TABLES
from overheard.text.analysis import ANALYSIS_VERSION
from overheard.text.phrases import Phrases, kept_phrases

ARTIST_NAMES = "artist_names"
DICTIONARY = "dictionary"
TAGS_OVERALL = "lastfm_toptags_overall"
TAGS_COLLECTION = "lastfm_toptags_collection"
TAGS_TOP_ARTISTS = "lastfm_toptags_topartists"

#: The length of last.fm's overall list when the paper was written.
OVERALL_TAGS = 250


@cache
def dictionary() -> list[str]:
    """The built-in genres, styles, instruments, moods, places and epochs."""
    text = (files("overheard") / "data" / "dictionary.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


@cache
def analysis_fingerprint() -> str:
    """Differs between versions of Overheard that would index the same records differently."""
    words = zlib.crc32(" ".join([*dictionary(), *STORED_POST, *TABLES]).encode())
    return f"{ANALYSIS_VERSION}-{models_version()}-{words:08x}"


def own_name(name: str) -> str:
    """Check the name of a user's term set, which also names a folder or an index."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,49}", name):
        raise InputError(
            f"{name!r} cannot name a term set. Use up to 50 letters, digits, '_' and '-'."
        )
    if name.lower() in (ALL_TERMS, ARTIST_NAMES):
        raise InputError(f"The term set {name!r} is made from the posts. Choose another name.")
    return name.lower()


def phrase_sets(
    known: Sequence[str] | pl.Series,
    with_posts: Sequence[str] | pl.Series,
    tags: pl.DataFrame,
    own: pl.DataFrame,
) -> dict[str, Phrases]:
    """Every term set but ``all_terms``. One of the user's may take a built-in one's place."""
    lists: dict[str, Sequence[str] | pl.Series] = {ARTIST_NAMES: known, DICTIONARY: dictionary()}
    if not tags.is_empty():
        of_artists = tags.drop_nulls("artist")
        overall = tags.filter(pl.col("artist").is_null())
        if overall.is_empty():
            totals = of_artists.group_by("tag").agg(pl.col("count").fill_null(1).sum())
            overall = totals.sort("count", "tag", descending=[True, False]).head(OVERALL_TAGS)
        in_collection = of_artists.filter(
            pl.col("artist").is_in(pl.Series(with_posts, dtype=pl.String).implode())
        )
        for name, rows in (
            (TAGS_OVERALL, overall),
            (TAGS_COLLECTION, in_collection),
            (TAGS_TOP_ARTISTS, of_artists),
        ):
            lists[name] = rows["tag"].unique().sort()
    lists.update(own.group_by("term_set").agg("term").sort("term_set").iter_rows())
    return {name: kept_phrases(name, listed) for name, listed in lists.items()}
