"""The term sets of Schedl 2010 and the user's own, and the counting of their terms."""

import re
import zlib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np
import polars as pl
from scipy import sparse

from overheard.errors import InputError
from overheard.indexer.matrix import TermMatrix, encode
from overheard.text.analysis import ANALYSIS_VERSION
from overheard.text.phrases import POST_BREAK, Phrases, count_phrases

ALL_TERMS = "all_terms"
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
    return f"{ANALYSIS_VERSION}-{zlib.crc32(' '.join(dictionary()).encode()):08x}"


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
    known: list[str], with_posts: list[str], tags: pl.DataFrame, own: pl.DataFrame
) -> dict[str, Phrases]:
    """Every term set but ``all_terms``. One of the user's may take a built-in one's place."""
    lists = {ARTIST_NAMES: known, DICTIONARY: dictionary()}
    if not tags.is_empty():
        of_artists = tags.drop_nulls("artist")
        overall = tags.filter(pl.col("artist").is_null())
        if overall.is_empty():
            totals = of_artists.group_by("tag").agg(pl.col("count").fill_null(1).sum())
            overall = totals.sort("count", "tag", descending=[True, False]).head(OVERALL_TAGS)
        in_collection = of_artists.filter(pl.col("artist").is_in(with_posts))
        for name, rows in (
            (TAGS_OVERALL, overall),
            (TAGS_COLLECTION, in_collection),
            (TAGS_TOP_ARTISTS, of_artists),
        ):
            lists[name] = rows["tag"].unique().sort().to_list()
    lists.update(own.group_by("term_set").agg("term").sort("term_set").iter_rows())
    return {name: Phrases(listed) for name, listed in lists.items()}


def count_words(documents: pl.DataFrame) -> TermMatrix:
    """The ``all_terms`` counts, with a row for each of ``documents`` (``artist``, ``terms``)."""
    words = documents["terms"].str.extract_all("[^ ]+")
    terms, columns = encode(words.explode().drop_nulls().rename("term"))
    starts = np.concatenate([[0], words.list.len().cum_sum()]).astype(np.int32)
    is_term = (terms != POST_BREAK).to_numpy().astype(np.int32)
    uses = sparse.csr_array((is_term[columns], columns, starts), shape=(len(words), len(terms)))
    # Going through columns sorts in linear time, and puts repeats side by side.
    by_term = uses.tocsc()
    by_term.sum_duplicates()
    by_term.eliminate_zeros()
    counts = TermMatrix(by_term.tocsr(), documents["artist"].to_list(), terms)
    return counts.without_unused_terms()


def count_phrase_sets(
    documents: pl.DataFrame, sets: Mapping[str, Phrases]
) -> dict[str, TermMatrix]:
    """Each set's counts, with a row for each of ``documents``, from one pass over the text."""
    forms = pl.concat(phrases.forms["terms"] for phrases in sets.values())
    found = count_phrases(documents["terms"], forms)
    present, columns = encode(found["terms"])
    uses = sparse.csr_array(
        (found["tf"].cast(pl.Int32), (found["document"].cast(pl.Int32), columns)),
        shape=(documents.height, len(present)),
    )
    numbered = present.to_frame().with_row_index("form")

    def count(phrases: Phrases) -> TermMatrix:
        entries = phrases.forms.join(numbered, on="terms")
        terms, entry = encode(entries["term"])
        counts_as = sparse.csr_array(
            (np.ones(entries.height, np.int32), (entries["form"].cast(pl.Int32), entry)),
            shape=(len(present), len(terms)),
        )
        return TermMatrix((uses @ counts_as).sorted_indices(), documents["artist"].to_list(), terms)

    return {name: count(phrases) for name, phrases in sets.items()}
