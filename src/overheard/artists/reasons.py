"""Why two artists are similar, in terms that tell a reader something."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from overheard.artists.evidence import evidence_matrix
from overheard.artists.fusion import Fusion
from overheard.artists.pairs import shared_terms
from overheard.artists.ranking import Ranked
from overheard.artists.tag_hierarchy import hierarchy, tag_key
from overheard.artists.weighting import scale_rows
from overheard.indexer.term_sets import ARTIST_NAMES
from overheard.records import ALL_TERMS
from overheard.text.analysis import analyse
from overheard.text.everyday import everyday_words

#: Stands for the pair's own names, where the posts of one name the other.
TOGETHER = "named together"
#: A rare word may be a coincidence, so it counts for this much beside a name or a musical term.
_WORD_WEIGHT = 0.5


class _Columns(NamedTuple):
    """Some columns of the fused vectors, with the row of the artist that each names, or -1."""

    vectors: sparse.csr_array
    terms: pl.Series
    owners: NDArray[np.int64]


def reasons_for(fusion: Fusion, pairs: Ranked, count: int) -> pl.Series:
    """Up to ``count`` reasons for each pair.

    They are the telling terms that it shares, and last whether one names the other. A pair with
    none of these gets a neighbour of both, or else any shared word.
    """
    height = len(pairs.rows)
    if not count or not height:
        return Ranked.joined([]).listed(pl.Series(dtype=pl.String), height)
    snapshot = fusion.snapshot
    telling = fusion.memo("telling terms", lambda: _telling(fusion))
    shared = shared_terms(telling.vectors, pairs, count + 2)
    owners = telling.owners[shared.columns]
    is_own = (owners == pairs.rows[shared.rows]) | (owners == pairs.columns[shared.rows])
    is_together = np.bincount(shared.rows[is_own], minlength=height) > 0
    kept = shared.where(~is_own)
    kept = kept.where(kept.ranks <= np.maximum(count - is_together[kept.rows], 1))
    together = np.flatnonzero(is_together & (np.bincount(kept.rows, minlength=height) < count))
    found = [
        (kept, telling.terms),
        (Ranked(together, 0 * together, together), pl.Series([TOGETHER])),
    ]

    for vectors, names, most in (
        (fusion.graph, "via " + pl.Series(snapshot.artists, dtype=pl.String), 1),
        (_said(fusion), fusion.terms["term"], count),
    ):
        lacking = np.setdiff1d(np.arange(height), np.concatenate([part.rows for part, _ in found]))
        more = shared_terms(vectors, pairs.where(lacking), most)
        found.append((more._replace(rows=lacking[more.rows]), names))
    lists = [part.listed(names, height).alias(str(n)) for n, (part, names) in enumerate(found)]
    joined = pl.concat_list(pl.all()).list.unique(maintain_order=True)
    return pl.DataFrame(lists).select(joined).to_series()


def _said(fusion: Fusion) -> sparse.csr_array:
    """The fused vectors, without the terms that an artist has only inside names and titles."""

    def is_said(term_set: str, terms: pl.Series) -> sparse.csr_array:
        said = evidence_matrix(fusion.snapshot, "said", term_set)
        places = pl.DataFrame({"term": terms}).with_row_index("column")
        found = said.terms.to_frame("term").with_row_index("row").join(places, on="term")
        cells = np.ones(found.height), (found["row"], found["column"])
        return (said.counts @ sparse.csr_array(cells, shape=(len(said.terms), len(terms)))) > 0

    def compute() -> sparse.csr_array:
        groups = fusion.terms.group_by("term_set", maintain_order=True)
        kept = sparse.hstack([is_said(str(name), rows["term"]) for (name,), rows in groups])
        return sparse.csr_array(fusion.vectors.multiply(kept.tocsr()))

    return fusion.memo("said vectors", compute) if fusion.vectors.nnz else fusion.vectors


def _telling(fusion: Fusion) -> _Columns:
    """Leave out everyday words, filler, and words that a name or a phrase says better."""
    snapshot, terms = fusion.snapshot, fusion.terms
    term, is_word = terms["term"], terms["term_set"] == ALL_TERMS
    in_phrases = analyse(term.filter(~is_word)).str.split(" ").explode()
    is_dull_word = (
        term.is_in(list(everyday_words()))
        | term.is_in(in_phrases.implode())
        | term.str.contains(r"^[a-z0-9]{1,3}$")
    )
    terms = terms.with_row_index("column").filter(~(is_word & is_dull_word))
    terms = terms.filter(~tag_key(terms["term"]).is_in(hierarchy().filler.implode()))

    names = terms.filter(term_set=ARTIST_NAMES)
    is_name = pl.col("term_set") == ARTIST_NAMES
    terms = terms.filter(is_name | ~pl.col("term").is_in(names["term"].implode()))
    names = names.select("column", artist=snapshot.vocabulary.roster.resolve(names["term"]))
    terms = terms.join(names, on="column", how="left", maintain_order="left")
    owners = terms["artist"].replace_strict(snapshot.rows, default=-1, return_dtype=pl.Int64)
    weights = np.where(terms["term_set"] == ALL_TERMS, np.sqrt(_WORD_WEIGHT), 1)
    vectors = scale_rows(_said(fusion)[:, terms["column"].to_numpy()].T.tocsr(), weights).T.tocsr()
    shown = terms.select(pl.coalesce("artist", "term")).to_series()
    return _Columns(vectors, shown, owners.to_numpy())
