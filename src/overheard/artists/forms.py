"""The phrases that count as evidence for the terms of a set."""

from functools import cache

import polars as pl

from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import DICTIONARY

#: The term that a surplus of "she" and "her" counts as.
SHE = "female vocalists"
#: What each pronoun adds to the evidence that an artist is a woman.
PRONOUNS = {"she": 1, "her": 1, "he": -2, "his": -2, "him": -2, "they": -2, "their": -2}


def forms_in(snapshot: Snapshot, term_set: str) -> pl.DataFrame:
    """Each analysed form (``terms``) that counts in a term set, with its ``term``."""
    forms = snapshot.vocabulary.phrase_sets[term_set].forms
    if term_set != DICTIONARY:
        return forms
    withcues = pl.concat([forms, cues()])
    return snapshot.memo(
        "forms", lambda: withcues.unique("terms", keep="first", maintain_order=True)
    )


@cache
def cues() -> pl.DataFrame:
    """Forms that count beside the dictionary's: years, for their decades, and pronouns."""
    years = [(str(year), f"{year // 10 % 10}0s") for year in range(1950, 2000)]
    pronouns = zip(PRONOUNS, PRONOUNS, strict=True)
    return pl.DataFrame([*years, *pronouns], ["terms", "term"], orient="row")
