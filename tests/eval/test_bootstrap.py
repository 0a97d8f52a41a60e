import numpy as np
import pytest
from scipy import stats

from overheard.eval import bootstrap


def test_interval_of_a_mean_agrees_with_scipy():
    scores = np.random.default_rng(1).random(400) < 0.8
    expected = stats.bootstrap([scores], np.mean, method="percentile", rng=1).confidence_interval
    found = bootstrap.interval(scores)
    assert found.value == pytest.approx(scores.mean())
    assert (found.low, found.high) == pytest.approx(expected, abs=0.006)


def test_pairing_finds_a_small_steady_gain_that_separate_intervals_hide():
    baseline = np.random.default_rng(2).random(100)
    gain = bootstrap.paired_interval(baseline + 0.01, baseline)
    assert (gain.low, gain.value, gain.high) == pytest.approx((0.01, 0.01, 0.01))
    assert bootstrap.interval(baseline + 0.01).low < bootstrap.interval(baseline).high


def test_f1_comes_from_summed_counts_not_from_each_items_own():
    counts = [[3, 1, 0], [0, 0, 2], [1, 0, 1]]
    assert bootstrap.interval(counts, bootstrap.precision).value == pytest.approx(4 / 5)
    assert bootstrap.interval(counts, bootstrap.recall).value == pytest.approx(4 / 7)
    assert bootstrap.interval(counts, bootstrap.f1).value == pytest.approx(8 / 12)


def test_macro_f1_weighs_labels_alike():
    counts = np.array([[[9, 0, 0], [0, 0, 1]], [[9, 0, 0], [0, 1, 0]]])
    assert bootstrap.interval(counts, bootstrap.macro_f1).value == pytest.approx(0.5)
    assert bootstrap.paired_interval(counts, 0 * counts, bootstrap.macro_f1).low == 0.5


def test_no_items_score_zero():
    assert bootstrap.interval([]) == bootstrap.Interval(0, 0, 0)
    assert bootstrap.paired_interval([], [], bootstrap.f1) == bootstrap.Interval(0, 0, 0)
