"""The default tags: what the posts of an artist and its neighbours say, and neighbours' tags."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from overheard.artists.diffusion import SPARE_EVIDENCE, neighbourhoods
from overheard.artists.evidence import evidence_matrix
from overheard.artists.forms import SHE
from overheard.artists.fusion import Fusion
from overheard.artists.known_tags import ballots
from overheard.artists.ranking import Ranked, best_in_rows, in_blocks
from overheard.artists.support import trust
from overheard.artists.tag_hierarchy import UNLISTED, hierarchy, tag_key
from overheard.artists.weighting import idf, scale_rows, shares
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import DICTIONARY, dictionary
from overheard.text.everyday import FUNCTION_WORDS
from overheard.threads import in_threads

#: A tag that is less likely than this is not given.
_LEAST_SCORE = 0.1
#: What an artist's own posts count for beside all its neighbours'.
_OWN_SHARE = 0.25
#: Some posts about anyone say "rock", so this much of a tag's usual share is taken for noise.
_NOISE = 0.25
#: The usual shares are drawn towards nothing as if by this many artists.
_FEW_ARTISTS = 20
#: A tag with this share of the evidence is as likely as not, and its odds grow by this power.
_EVEN_SHARE, _STEEPNESS = 0.028, 1.5
#: The likelihood of a term that the hierarchy does not hold, in a set that the user asked for.
_CHOSEN = 0.5
#: Who sings says little about who sings in the next band, so these need the artist's own posts.
_PERSONAL = [SHE, "male vocalists"]
#: How many of the nearest artists with known tags vote.
_VOTERS = 40
#: The posts count as much as one voter at this similarity, so they prevail where none is near.
_POSTS_AS_VOTER = 3.0
#: A mean of ballots understates a tag's chance, since they fade with rank and leave tags out.
_UNDERSTATED = 1.5
_REASONS = 3


class TagRanker:
    """Scores every tag for every artist, by the chance that listeners would give it.

    An artist's own ``known`` tags are never used for that artist. With a ``term_set``, the
    evidence and the tags come from that set alone.
    """

    def __init__(self, fusion: Fusion, known: pl.DataFrame, term_set: str | None = None) -> None:
        snapshot = self._snapshot = fusion.snapshot
        self._fusion = fusion
        found = evidence_matrix(snapshot, "said", term_set or DICTIONARY)
        known = ballots(snapshot, known)
        meanings = _meanings(found.terms, own_terms_only=term_set is not None)

        # A user's spelling of a tag comes before ours, and the commonest before the others.
        spelt = known.group_by("key", "tag").len().sort("len", "tag", descending=[True, False])
        if term_set:
            spelt = spelt.clear()
        tags = pl.concat([spelt.select("key", "tag"), meanings.select("key", "tag")])
        tags = tags.unique("key", keep="first").filter(~pl.col("key").is_in(_barred(snapshot)))
        tags = tags.sort("tag").with_row_index("column")
        self.tags = tags["tag"]
        self._is_personal = tags["key"].is_in(tag_key(pl.Series(_PERSONAL)).implode()).to_numpy()
        self._terms = found.terms.replace(SHE, "she, her")

        def matrix(cells: pl.DataFrame, height: int) -> sparse.csr_array:
            cells = cells.join(tags, on="key")
            places = (cells["row"], cells["column"])
            return sparse.csr_array((cells["weight"], places), shape=(height, tags.height))

        count = len(snapshot.artists)
        self._meanings = matrix(meanings, len(found.terms))
        self._ballots = matrix(known, count)
        self._own_names = matrix(_own_names(snapshot), count)
        worth = (np.diff(self._meanings.indptr) > 0).astype(np.float64)
        if fusion.recipe.weighting != "tf":
            worth *= idf(found.counts) / 2
        self._evidence = shares(sparse.csr_array(found.counts * worth), SPARE_EVIDENCE)
        self._said = self._evidence @ self._meanings
        self._said.sort_indices()
        # The neighbours of an artist with few posts are a guess, and count for that much less.
        sureness = trust(fusion.posts) ** 2
        self._neighbours = scale_rows(neighbourhoods(self._fusion.graph, 0), sureness)
        self._noise = _NOISE * (sureness @ self._said) / (sureness.sum() + _FEW_ARTISTS)

    def best(self, rows: NDArray[np.int64], n: int) -> Ranked:
        """The ``n`` likeliest of ``tags`` for each of the sorted ``rows``."""
        return self._best(rows, n, self._votes(rows))

    def best_with_reasons(self, rows: NDArray[np.int64], n: int) -> tuple[Ranked, pl.Series]:
        """The same, and for each the artist's own terms that imply it, or whom it comes from."""
        votes = self._votes(rows)
        best = self._best(rows, n, votes)
        return best, self._reasons(best, votes)

    def _best(self, rows: NDArray[np.int64], n: int, weights: sparse.csr_array) -> Ranked:
        def rank(block: NDArray[Any]) -> Ranked:
            own = self._said[block]
            heard = self._neighbours[block] @ self._said
            heard -= heard * self._is_personal - (heard * self._is_personal).multiply(own > 0)
            chances = sparse.csr_array(_OWN_SHARE * own + (1 - _OWN_SHARE) * heard)
            odds = (
                (chances.data - self._noise[chances.indices]).clip(0) / _EVEN_SHARE
            ) ** _STEEPNESS
            chances.data = _POSTS_AS_VOTER * odds / (1 + odds)
            votes = weights[block]
            total = scale_rows(
                chances + votes @ self._ballots, 1 / (_POSTS_AS_VOTER + votes.sum(axis=1))
            )
            voted = votes.sum(axis=1) / (_POSTS_AS_VOTER + votes.sum(axis=1))
            powers = np.repeat(1 + _UNDERSTATED * voted, np.diff(total.indptr))
            total.data = 1 - (1 - total.data).clip(0) ** powers
            total -= total.multiply(self._own_names[block] > 0)
            total.data[total.data < _LEAST_SCORE] = 0
            top = best_in_rows(total, n)
            return top._replace(rows=block[top.rows])

        blocks = in_blocks(rows, min(len(self.tags) + 1, 1_000))
        return Ranked.joined(list(in_threads(rank, blocks, "Tagging artists")))

    def _reasons(self, given: Ranked, votes: sparse.csr_array) -> pl.Series:
        own = self._evidence[given.rows]
        own.data *= _cells(
            self._meanings, own.indices, np.repeat(given.columns, np.diff(own.indptr))
        )
        terms = best_in_rows(own, _REASONS)

        lacking = np.setdiff1d(np.arange(len(given.rows)), terms.rows)
        rows, columns = given.rows[lacking], given.columns[lacking]
        near = sparse.csr_array(self._neighbours + votes)[rows]
        tagged = sparse.csr_array(self._said + self._ballots)
        near.data *= _cells(tagged, near.indices, np.repeat(columns, np.diff(near.indptr)))
        sources = best_in_rows(near, _REASONS - 1)
        names = pl.concat(
            [self._terms, "via " + pl.Series(self._snapshot.artists, dtype=pl.String)]
        )
        sources = Ranked(lacking[sources.rows], sources.columns + len(self._terms), sources.scores)
        return Ranked.joined([terms, sources]).listed(names, len(given.rows))

    def _votes(self, rows: NDArray[np.int64]) -> sparse.csr_array:
        """How much each voter counts for each artist: more if nearer, and if it has more tags."""
        count = len(self._snapshot.artists)
        richness = self._ballots.sum(axis=1)
        if not richness.any():
            return sparse.csr_array((count, count))
        voters = self._fusion.reached(rows, _VOTERS, richness > 0)
        weights = voters.scores * richness[voters.columns] / richness[richness > 0].mean()
        return voters._replace(scores=weights).matrix(count, count)


def _cells(matrix: sparse.csr_array, rows: NDArray[Any], columns: NDArray[Any]) -> NDArray[Any]:
    """``matrix[rows, columns]``, which SciPy leaves sparse when there are none."""
    return np.asarray(matrix[rows, columns]) if len(rows) else np.empty(0)


def _meanings(terms: pl.Series, own_terms_only: bool) -> pl.DataFrame:
    """What each term (``row``) implies: ``tag``, ``key`` and ``weight``."""
    named = pl.DataFrame({"term": terms, "key": tag_key(terms)}).with_row_index("row")
    implied = named.join(hierarchy().implied, on="key").select("row", "tag", "weight")
    implied = implied.with_columns(key=tag_key(implied["tag"]))
    weight = pl.lit(_CHOSEN if own_terms_only else UNLISTED, pl.Float64)
    itself = named.select("row", tag="term", weight=weight, key="key")
    if own_terms_only:
        implied = implied.filter(pl.col("key").is_in(named["key"].implode()))
    else:
        itself = itself.join(implied, on="row", how="anti")
    both = pl.concat([itself.sort("row"), implied.sort("row", "tag")])
    return both.group_by("row", "key", maintain_order=True).agg(pl.first("tag"), pl.max("weight"))


def _own_names(snapshot: Snapshot) -> pl.DataFrame:
    """The ``key`` of each name and alias of each artist (``row``)."""
    names = [
        (snapshot.rows[artist], name, 1.0)
        for name, artist in snapshot.vocabulary.roster.artist_of.items()
        if artist in snapshot.rows
    ]
    rows = pl.DataFrame(names, ["row", "key", "weight"], orient="row")
    return pl.concat(rows.with_columns(keys) for keys in _name_keys(rows["key"]))


def _name_keys(names: pl.Series) -> list[pl.Series]:
    """The keys of names as they are, and as listeners shorten them: The Beatles and beatles."""
    return [tag_key(names), tag_key(names.str.replace("(?i)^the ", ""))]


def _barred(snapshot: Snapshot) -> pl.Series:
    """The keys that are no tags: filler, and artists' names that are not also musical terms."""
    names = pl.concat(_name_keys(pl.Series(list(snapshot.vocabulary.roster.artist_of))))
    is_term = names.is_in(tag_key(pl.Series(dictionary())).implode())
    glue = pl.Series(["", *FUNCTION_WORDS])
    return pl.concat([hierarchy().filler, glue, names.filter(~is_term)]).implode()
