from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from overheard.eval.ranking_metrics import majority_votes, overlaps, precision


def ranking(unique):
    """Up to six labels, and then -1 for none."""
    return st.lists(st.integers(0, 6), max_size=6, unique=unique).map(lambda x: (x + [-1] * 6)[:6])


@given(ranking(unique=False))
def test_a_tied_vote_goes_to_the_nearest(labels):
    # Counter lists equal counts in the order in which it first met them.
    votes = (Counter(label for label in labels[:k] if label >= 0) for k in range(1, 7))
    expected = [counts.most_common(1)[0][0] if counts else -1 for counts in votes]
    assert majority_votes(np.array([labels]))[0].tolist() == expected


@given(ranking(unique=False), ranking(unique=True))
def test_overlap_is_the_share_in_common(labels, tags):
    expected = [len(set(labels[:n]) & set(tags[:n]) - {-1}) / n for n in range(1, 7)]
    assert overlaps(np.array([labels]), np.array([tags]))[0] == pytest.approx(expected)


def test_a_missing_neighbour_is_a_miss():
    found, true = np.array([[1, 2], [0, -1]]), np.array([[0, 2], [0, 1], [1, 0], [1, 2]])
    assert precision(found, true, np.array([0, 1])).tolist() == [1, 0.5]
