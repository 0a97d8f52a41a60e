"""The terms in each artist's distinct posts, which are all that the default methods read.

One pass gives two counts of posts. ``used`` has those that hold a term, and is what artists are
compared by. ``said`` has those that hold it outside names and titles, and in a musical sense.
Tags, descriptions and the reasons for a similarity rest on ``said`` alone.
"""

from typing import TYPE_CHECKING

import polars as pl

from overheard.artists.postings import Count, Postings
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import ARTIST_NAMES, DICTIONARY
from overheard.records import ALL_TERMS

if TYPE_CHECKING:
    from overheard.storage.matrix import TermMatrix

#: One pass counts these together.
_DEFAULT_SETS = (ALL_TERMS, DICTIONARY, ARTIST_NAMES)


def evidence(snapshot: Snapshot, count: Count, term_set: str = ALL_TERMS) -> pl.DataFrame:
    """The ``packed`` frame that holds one count in ``term_set``."""
    term_sets = _DEFAULT_SETS if term_set in _DEFAULT_SETS else (term_set,)

    def work_out() -> pl.DataFrame:
        from overheard.artists.counting import count_evidence

        return snapshot.memo(("evidence", term_sets), lambda: count_evidence(snapshot, term_sets))[
            count
        ]

    return snapshot.cached(f"{count} in {term_sets}", work_out)


def evidence_matrix(snapshot: Snapshot, count: Count, term_set: str) -> "TermMatrix":
    """One count as it is now, with a row for each artist."""

    def load() -> "TermMatrix":
        return Postings(snapshot, evidence(snapshot, count, term_set), term_set).matrix()

    return snapshot.memo((count, term_set), load)
