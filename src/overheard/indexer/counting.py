"""Count every term set's terms in analysed documents, as arithmetic on numbered words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
import scipy  # its subpackages load on first use, which most questions never come to
from numpy.typing import NDArray

from overheard.records import ALL_TERMS
from overheard.storage.matrix import TermMatrix
from overheard.text.numbering import encode, find_phrases
from overheard.text.phrases import POST_BREAK, Phrases


def count_terms(documents: pl.DataFrame, sets: Mapping[str, Phrases]) -> dict[str, TermMatrix]:
    """The counts of ``all_terms`` and of ``sets``, a row for each (``artist``, ``terms``) given.

    Every occurrence of a phrase counts: "indie rock" holds ``indie rock``, ``indie`` and ``rock``.
    """
    split = (documents["terms"] + f" {POST_BREAK}").str.split(" ")
    vocabulary, words = encode(split.explode())
    ends = split.list.len().cum_sum().to_numpy()
    del split
    possible = {name: phrases.starting_with(vocabulary) for name, phrases in sets.items()}
    forms = pl.concat(own["terms"] for own in possible.values()).unique()
    phrases = forms.filter(forms.str.contains(" ", literal=True))

    # A row for each word and then each phrase, and a column for each document.
    places, numbers = find_phrases(words, vocabulary, phrases)
    uses = scipy.sparse.vstack(
        [
            _tally(words, np.arange(len(words), dtype=np.int32), ends, len(vocabulary)),
            _tally(numbers, places, ends, len(phrases)),
        ],
        format="csr",
    )
    rows = pl.concat([vocabulary, phrases]).to_frame("terms").with_row_index("row")
    artists = documents["artist"].to_list()

    def matrix(by_term: scipy.sparse.csr_array, terms: pl.Series) -> TermMatrix:
        return TermMatrix(by_term.T.tocsr(), artists, terms.rename("term"))

    def count(forms: pl.DataFrame) -> TermMatrix:
        found = forms.join(rows, on="terms")
        terms, entries = encode(found["term"])
        counts_as = scipy.sparse.csr_array(
            (np.ones(found.height, np.int32), (entries, found["row"].cast(pl.Int32))),
            shape=(len(terms), rows.height),
        )
        return matrix(counts_as @ uses, terms).without_unused_terms()

    is_term = ~vocabulary.is_in(["", POST_BREAK])
    every_word = matrix(uses[is_term.arg_true().to_numpy()], vocabulary.filter(is_term))
    return {ALL_TERMS: every_word, **{name: count(own) for name, own in possible.items()}}


def _tally(
    numbers: NDArray[Any], places: NDArray[Any], ends: NDArray[Any], height: int
) -> scipy.sparse.csr_array:
    """How often each number occurs in each document, given the rising place of every use."""
    starts = np.searchsorted(places, np.concatenate([[0], ends]).astype(places.dtype))
    uses = (np.ones(len(numbers), np.int32), numbers, starts.astype(np.int32))
    # Transposing sorts in linear time, and puts the repeats side by side.
    counts = scipy.sparse.csr_array(uses, shape=(len(ends), height)).T.tocsr()
    counts.sum_duplicates()
    return counts
