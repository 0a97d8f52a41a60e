"""What posts say of an artist, once repeats and the words inside artists' names are taken out."""

import polars as pl
from scipy import sparse

from overheard.indexer.counting import count_terms
from overheard.indexer.matrix import TermMatrix
from overheard.indexer.term_sets import ALL_TERMS, ARTIST_NAMES
from overheard.indexer.view import View
from overheard.text.analysis import analyse


def descriptions(view: View, term_set: str) -> TermMatrix:
    """A term set's counts, in which Daft Punk is no mention of punk nor Beach House of house."""
    name = view.term_set(term_set)
    if name in (ALL_TERMS, ARTIST_NAMES):
        return view.distinct_matrix(name)
    return view.memo(("descriptions", name), lambda: _outside_names(view, name))


def _outside_names(view: View, term_set: str) -> TermMatrix:
    matrix, mentions = view.distinct_matrix(term_set), view.distinct_matrix(ARTIST_NAMES)
    if not matrix.counts.nnz or not mentions.counts.nnz:
        return matrix
    phrases = view.vocabulary.phrase_sets[term_set]
    # That some band is called Death Metal does not make every mention of the style theirs.
    words = pl.col("terms")
    names = pl.DataFrame({"artist": mentions.terms, "terms": analyse(mentions.terms)}).with_columns(
        terms=pl.when(words.is_in(phrases.forms["terms"].implode()))
        .then(pl.lit(""))
        .otherwise(words)
    )
    inside = count_terms(names, {term_set: phrases})[term_set]
    surplus = TermMatrix(-(mentions.counts @ inside.counts), matrix.artists, inside.terms)
    total = TermMatrix.add_up([matrix, surplus], matrix.artists)
    counts = sparse.csr_array(total.counts.maximum(0))
    return TermMatrix(counts, total.artists, total.terms).without_unused_terms()
