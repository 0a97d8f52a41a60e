"""The sparse, tiled arithmetic against plain dense arithmetic."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

from overheard.artists.diffusion import Diffusion, neighbour_count, neighbour_graph, neighbourhoods
from overheard.artists.neighbours import nearest, nearest_to, roughly_nearest
from overheard.artists.pairs import shared_terms
from overheard.artists.ranking import best_in_rows
from overheard.artists.shortlists import nearly_nearest
from overheard.artists.weighting import unit_rows, weigh

# Few distinct values make many ties, empty rows and identical rows.
COUNTS = arrays(
    np.int32, array_shapes(min_dims=2, max_dims=2, max_side=14), elements=st.integers(0, 3)
)


def vectors_of(counts):
    return unit_rows(weigh(sparse.csr_array(counts), "tfidf"))


def zipf_counts(rows, terms_each, seed=0):
    columns = np.random.default_rng(seed).zipf(1.2, (rows, terms_each)) % 3000
    cells = (np.arange(rows).repeat(terms_each), columns.ravel())
    return sparse.csr_array((np.ones(columns.size, np.int32), cells))


def top(scores, k):
    """Each row's best positive (row, column), a tie going to the lower column."""
    order = np.argsort(-scores.round(12), axis=1, kind="stable")[:, :k]
    return [
        (row, column) for row, own in enumerate(order) for column in own if scores[row, column] > 0
    ]


def assert_best(ranked, scores, k):
    assert list(zip(ranked.rows, ranked.columns, strict=True)) == top(scores, k)
    np.testing.assert_allclose(ranked.scores, scores[ranked.rows, ranked.columns], atol=1e-14)


def products(vectors):
    scores = (vectors @ vectors.T).toarray()
    np.fill_diagonal(scores, 0)
    return scores


@given(COUNTS, st.integers(0, 15))
def test_nearest_is_the_top_of_the_dense_product(counts, k):
    vectors = vectors_of(counts)
    assert_best(nearest(vectors, k), products(vectors), k)
    first = nearest_to(vectors, 0, k)
    assert first.columns.tolist() == [column for _, column in top(products(vectors)[:1], k)]


@pytest.mark.parametrize("terms_each", [2, 400])
def test_several_tiles_of_common_and_rare_terms(terms_each):
    vectors = vectors_of(zipf_counts(1100, terms_each))
    assert_best(nearest(vectors, 10), products(vectors), 10)


def test_scores_that_single_precision_cannot_tell_apart():
    vectors = sparse.csr_array([[1.0], [0.5], [0.5 + 1e-10], [0.5 + 2e-10]])
    assert nearest(vectors, 1).columns.tolist() == [3, 0, 0, 0]


def test_dense_columns_count_beside_the_sparse_ones():
    vectors, beside = vectors_of(zipf_counts(40, 9)), np.random.default_rng(0).normal(size=(40, 4))
    scores = products(sparse.hstack([vectors, sparse.csr_array(beside)]))
    found = roughly_nearest(vectors, 5, beside)
    assert list(zip(found.rows, found.columns, strict=True)) == top(scores, 5)


@given(COUNTS, st.integers(0, 5))
def test_best_in_rows(counts, k):
    assert_best(best_in_rows(sparse.csr_array(counts.astype(float)), k), counts, k)


@given(COUNTS, st.integers(1, 4))
def test_shared_terms_add_most_to_each_cosine(counts, count):
    vectors = vectors_of(counts)
    pairs, dense = nearest(vectors, 3), vectors.toarray()
    added = dense[pairs.rows] * dense[pairs.columns]
    assert_best(shared_terms(vectors, pairs, count), added, count)


def diffusion_of(vectors):
    count = vectors.shape[0]
    graph = neighbour_graph(roughly_nearest(vectors, neighbour_count(count)), np.ones(count, bool))
    return Diffusion(graph, sparse.csr_array((count, 0)), np.ones(count), np.arange(count))


@given(COUNTS)
def test_diffused_rankings_are_ordered_bounded_and_never_hold_the_artist(counts):
    diffusion, rows = diffusion_of(vectors_of(counts)), np.arange(len(counts))
    found = diffusion.nearest(rows, 20)
    assert (found.rows != found.columns).all()
    assert ((found.scores > 0) & (found.scores <= 1)).all()
    assert (np.diff(found.scores)[found.ranks[1:] > 1] < 1e-9).all()
    even = diffusion.nearest(rows, 20, rows % 2 == 0)
    assert even.columns.tolist() == found.where(found.columns % 2 == 0).columns.tolist()


def test_shortlists_keep_nearly_all_of_the_nearest_with_their_true_scores(monkeypatch):
    monkeypatch.setattr("overheard.artists.neighbours.MANY", 0)
    vectors = vectors_of(zipf_counts(700, 200))
    scores = products(vectors)[:, :600]
    found = nearly_nearest(vectors, 40, None, among=600)
    np.testing.assert_allclose(found.scores, scores[found.rows, found.columns], atol=1e-6)
    kept = set(zip(found.rows, found.columns, strict=True)).intersection(top(scores, 40))
    assert len(kept) > 0.98 * 700 * 40


@pytest.mark.parametrize(("many", "pair_cost"), [(0, 0), (10_000, 10**6)])
def test_diffusion_is_its_dense_formula(monkeypatch, many, pair_cost):
    monkeypatch.setattr("overheard.artists.diffusion.MANY", many)
    monkeypatch.setattr("overheard.artists.diffusion._PAIR_COST", pair_cost)
    count, among, random = 400, 300, np.random.default_rng(0)
    near = roughly_nearest(vectors_of(zipf_counts(count, 40)), 40, among=among)
    graph = neighbour_graph(near, np.arange(count) < among)
    styles, trust = random.random((count, 6)) ** 8, random.uniform(0.3, 1, count)
    diffusion = Diffusion(graph, sparse.csr_array(styles), trust, np.arange(among))

    mixtures, links = neighbourhoods(graph).toarray(), graph.toarray()
    reach = mixtures @ (links + np.diag(links.max(axis=1)))
    reach[reach < np.sort(reach)[:, -80, None]] = 0
    scale = (reach * mixtures).sum(axis=1) ** -0.5
    said = np.sqrt(mixtures @ (styles / (styles.sum(axis=1, keepdims=True) + 2)))
    said -= said[:among].mean(axis=0)
    said /= np.linalg.norm(said, axis=1, keepdims=True)
    scores = reach @ mixtures.T * np.outer(scale, scale) * np.exp(said @ said.T - 1)
    scores = (np.minimum(scores, 1) * np.outer(trust, trust) * (1 - np.eye(count)))[:, :among]
    found = diffusion.nearest(np.arange(count), 10)
    np.testing.assert_allclose(found.scores, scores[found.rows, found.columns], atol=1e-5)
    np.testing.assert_allclose(found.scores, np.sort(scores)[:, :-11:-1].ravel(), atol=1e-5)


def test_a_hub_is_linked_less_strongly_than_its_cosine_says():
    # Everyone has a cosine of 0.3 with row 0, and of 0.25 with one friend.
    cosines = np.kron(np.eye(6), [[0, 0.25], [0.25, 0]])
    cosines[0, 1:] = cosines[1:, 0] = 0.3
    graph = neighbour_graph(
        best_in_rows(sparse.csr_array(cosines), neighbour_count(12)), np.ones(12, bool)
    )
    assert graph[2, 3] > graph[2, 0] > 0


def test_memory_is_far_below_that_of_all_pairs_even_when_everything_ties(monkeypatch):
    monkeypatch.setattr("overheard.threads._THREADS", 1)
    count = 6000
    vectors = vectors_of(np.eye(2, dtype=np.int32)[np.arange(count) % 2])
    tracemalloc.start()
    found = nearest(vectors, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.columns[-3:].tolist() == [1, 3, 5]
    assert peak < count**2
