"""How well every artist fits one term of a description, by its posts, tags and neighbours."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from overheard.artists.diffusion import neighbour_count, neighbourhoods
from overheard.artists.evidence import NO_EVIDENCE, Evidence, evidence_job, forms_of
from overheard.artists.fusion import Fusion, Recipe
from overheard.artists.graph import links_in, named_links
from overheard.artists.support import anchors, distinct_posts, trust
from overheard.artists.tag_hierarchy import tag_key
from overheard.artists.weighting import scale_rows, shares
from overheard.indexer.view import PROVISIONAL, Job, View
from overheard.records import ALL_TERMS
from overheard.search.concepts import Concept, Concepts
from overheard.search.description import Term
from overheard.search.literal import Grounds, Scores, by_documents
from overheard.text.everyday import FUNCTION_WORDS

#: What an artist's own posts count for, and the most that any one neighbour does.
_OWN_SHARE, _MOST_FOR_ONE = 0.15, 0.05
#: Neighbours alone make a match only where this much of them agree: three at the least.
_AGREEING = 0.11
#: Mentions are counted as a share of this many more posts, and this root of the share is taken.
_SPARE_POSTS, _ROOT = 10, 0.3
#: What these count for beside the term itself: another form of the word, the term in a title, its
#: words apart, a broader tag, the styles that have a mood, and a known tag.
_OTHER_FORM, _IN_TITLE, _WORDS_APART, _BROADER, _TYPICAL, _KNOWN = 0.5, 0.5, 0.3, 0.3, 0.6, 0.5
#: What one standard deviation of the embeddings' cosine counts for, times the root of the mean
#: belief: embeddings tell broad styles and moods apart, and blur narrow ones.
_EMBEDDED = 0.25
#: A term is embedded in these frames, less half of what they mean when empty.
_FRAMES = ("{} music", "a {} band or artist")
#: How much of a match it is to have only a broader tag, or only some words of a phrase.
PARTLY = 0.5


class Fit(NamedTuple):
    """For each artist."""

    belief: Scores  # from 0 to 1
    match: Scores  # 1, ``PARTLY`` or 0
    is_said: Scores  # 1 where the match rests on its own posts or known tags, and 0 if inferred
    own: Scores  # what its own posts say, which is what it passes on to its neighbours


class _Evidence(NamedTuple):
    """Everyone's evidence, as the matcher asks it."""

    terms: pl.Series
    columns: dict[str, list[int]]  # those of each key
    mentions: sparse.csr_array
    outside_titles: sparse.csr_array
    sizes: Scores


class ArtistMatcher:
    """Fits terms to all the artists of a view.

    With no evidence or no neighbours at hand, it goes by the words of each artist's posts.
    """

    def __init__(self, view: View, neural: bool) -> None:
        self._view, self._neural = view, neural
        recipe, count = Recipe(neural=neural), len(view.artists)
        said = view.at_hand(evidence_job())
        near = view.at_hand(Job(f"search links {recipe}", partial(_neighbours, recipe)))
        if not (said and near):
            view.as_of.add(PROVISIONAL)
        self._neighbours = view.memo(
            ("search links", neural, near and near.revision),
            lambda: links_in(view, near.rows) if near else sparse.csr_array((count, count)),
        )
        self._terms, self._columns, self._mentions, self._outside_titles, self._sizes = view.memo(
            ("search evidence", said and said.revision),
            lambda: _arranged(Evidence.of(view, said.rows if said else NO_EVIDENCE)),
        )

    def fit(self, term: Term) -> Fit:
        own = self._written(term.phrases) + _OTHER_FORM * self._written(term.other_forms)
        fit = self._described(term, term.concept, own) if term.concept else self._spread(own)
        return self._with_embeddings(fit, term) if self._neural else fit

    def grounds(self, term: Term, fit: Fit, row: int) -> Grounds:
        """Why an artist matches a term that its posts do not hold."""
        label, view = term.phrases[0], self._view
        if concept := term.concept:
            if self._known(concept.named)[row]:
                return Grounds([], [f"{label}: known tag"])
            for keys in (concept.named, concept.typical | concept.broader):
                said = _row(
                    self._outside_titles if concept.typical else self._mentions, row
                ) * self._term_weights(keys)
                if said.any():
                    forms = forms_of(view, self._terms[int(said.argmax())])
                    return Grounds([f for f in forms if self._written([f])[row]][:2], [])
        near = _row(self._neighbours, row)
        if near @ (fit.own > 0) >= _AGREEING:
            return Grounds([], [f"{label}: via {view.artists[(near * fit.own).argmax()]}"])
        if words := [word for word in _content_words(term) if self._written([word])[row]]:
            return Grounds(words, [])
        return Grounds([], [f"{label}: posts of like meaning"])

    def _described(self, term: Term, concept: Concept, written: Scores) -> Fit:
        # Blues in a title says something of the music, but Lonely or Happy does not.
        mentions = self._outside_titles if concept.typical else self._mentions
        named, known = self._said(concept.named, mentions), self._known(concept.named)
        own = self._said(concept.hints | concept.named, mentions)
        own = np.maximum(own, known * (own.max(initial=0) or 1))
        belief = self._smoothed(own) + _KNOWN * known
        match = self._matches(named + known)

        words = _content_words(term)
        apart = [self._written([word]) for word in words] if len(words) > 1 else [written]
        belief += _WORDS_APART * np.prod(list(map(self._smoothed, apart)), 0) ** (1 / len(apart))
        has_words = np.mean(np.greater(apart, 0), axis=0)
        match = np.maximum(match, np.where(has_words == 1, 1, PARTLY * (has_words > 0)))
        kin = (concept.broader, _BROADER, PARTLY), (concept.typical, _TYPICAL, 1)
        for keys, weight, worth in kin:
            if keys:
                kindred = self._said(keys, self._mentions)
                belief += weight * self._smoothed(kindred)
                match = np.maximum(match, worth * self._matches(kindred))
                own = own + weight * kindred
        return Fit(scaled(belief), match, 1.0 * ((named + known > 0) | (has_words == 1)), own)

    def _with_embeddings(self, fit: Fit, term: Term) -> Fit:
        from overheard.artists.embeddings import embed, mean_embeddings

        texts = [frame.format(words) for words in (term.phrases[0], "") for frame in _FRAMES]
        filled, empty = np.split(embed(texts), 2)
        cosines = mean_embeddings(self._view) @ (filled - empty / 2).mean(axis=0)
        sureness = trust(distinct_posts(self._view))
        cosines = (cosines - cosines.mean()) * sureness
        cosines = _OWN_SHARE * cosines + self._neighbours @ cosines
        spread = cosines / (cosines.std() or 1)
        breadth = np.average(fit.belief, weights=sureness**2) + 0.01
        belief = scaled(np.maximum(fit.belief + _EMBEDDED * np.sqrt(breadth) * spread, 0))
        return fit._replace(belief=belief, match=np.maximum(fit.match, spread >= 1))

    def _spread(self, own: Scores) -> Fit:
        return Fit(self._smoothed(own), self._matches(own), np.sign(own), own)

    def _smoothed(self, own: Scores) -> Scores:
        return scaled(_OWN_SHARE * own + self._neighbours @ own)

    def _matches(self, own: Scores) -> Scores:
        has = own > 0
        return np.asarray(has | (self._neighbours @ has >= _AGREEING), dtype=float)

    def _written(self, phrases: list[str]) -> Scores:
        return by_documents(self._view, ALL_TERMS, phrases)

    def _said(self, keys: Mapping[str, float], mentions: sparse.csr_array) -> Scores:
        return np.asarray((mentions @ self._term_weights(keys) / self._sizes) ** _ROOT)

    def _term_weights(self, keys: Mapping[str, float]) -> NDArray[np.float64]:
        """What each column of ``mentions`` counts for."""
        weights = np.zeros(self._mentions.shape[1])
        for key, weight in keys.items():
            weights[self._columns.get(key, [])] = weight
        return weights

    def _known(self, keys: Mapping[str, float]) -> Scores:
        known, tags = np.zeros(len(self._sizes)), Concepts(self._view).known_tags
        for key in filter(tags.spans.__contains__, keys):
            rows, weights = tags.rows[tags.spans[key]], tags.weights[tags.spans[key]]
            known[rows] = np.maximum(known[rows], np.multiply(weights, keys[key] ** _ROOT))
        return known


def _arranged(found: Evidence) -> _Evidence:
    columns = defaultdict(list)
    for column, key in enumerate(tag_key(found.terms)):
        columns[key].append(column)
    mentions = sparse.csr_array(found.said + _IN_TITLE * found.titled)
    return _Evidence(found.terms, columns, mentions, found.said, found.posts + _SPARE_POSTS)


def _neighbours(recipe: Recipe, view: View) -> pl.DataFrame:
    """What each artist counts for with each: its links and, for an anchor, its most similar too."""
    fusion, count = Fusion(view, recipe), len(view.artists)
    similar = fusion.reached(np.flatnonzero(anchors(view)), neighbour_count(count))
    both = shares(neighbourhoods(fusion.graph, 0) + shares(similar.matrix(count, count) ** 2))
    both.data = np.minimum((1 - _OWN_SHARE) * both.data, _MOST_FOR_ONE)
    return named_links(view, scale_rows(both, trust(fusion.posts)))


def _content_words(term: Term) -> list[str]:
    return [word for word in term.phrases[0].split(" ") if word not in FUNCTION_WORDS]


def _row(matrix: sparse.csr_array, row: int) -> Scores:
    cells, dense = slice(*matrix.indptr[row : row + 2]), np.zeros(matrix.shape[1])
    dense[matrix.indices[cells]] = matrix.data[cells]
    return dense


def scaled(values: Scores) -> Scores:
    """The same with the greatest at 1."""
    return values / (values.max(initial=0) or 1)
