"""Corrected counts and their intervals."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

import overheard
from overheard.review.estimates import corrected_count


def test_one_large_stratum_gives_wilsons_interval():
    found = corrected_count(*np.array([[1e9], [200], [28]]))
    wilson = binomtest(28, 200).proportion_ci(method="wilson")
    assert np.divide(found, 1e9) == pytest.approx([0.14, *wilson], rel=1e-4)


@pytest.mark.parametrize("n", [50, 300])
@pytest.mark.parametrize("shares", [(0.6, 0.1, 0.02), (0.15, 0.15, 0.15), (0.95, 0.5, 0.3)])
def test_intervals_cover_the_truth_and_are_no_wider_than_the_samples_own(shares, n):
    rng, sizes = np.random.default_rng(0), np.array([1000, 5000, 4000])
    having = (sizes * shares).astype(int)
    draws = rng.multivariate_hypergeometric([*having, *(sizes - having)], n, 1500).astype(float)
    covered = []
    for hits, misses in draws.reshape(-1, 2, 3):
        _, low, high = corrected_count(sizes, hits + misses, hits)
        alone = corrected_count(*np.array([[sizes.sum()], [n], [hits.sum()]]))
        assert high - low <= alone.high - alone.low
        covered.append(low <= having.sum() <= high)
    assert 0.93 <= np.mean(covered) <= 0.975


def test_only_random_samples_of_the_slice_count(crowd, posts, truthfully):
    def needed(**posts):
        return crowd.review_status("opinions", **posts).needed

    crowd.answer_review("opinions", truthfully(crowd.review("opinions", 35)))
    assert (needed(), crowd.review_status("opinions").rows["estimate"].count()) == (30, 0)
    of_one = crowd.review("opinions", 30, sample="random", artist="Oasis")
    crowd.answer_review("opinions", truthfully(of_one))
    assert (needed(), needed(artist="Oasis"), needed(artist="Blur")) == (30, 0, 30)
    of_all = crowd.review("opinions", 25, sample="random")
    crowd.answer_review("opinions", truthfully(of_all))
    assert (needed(), needed(artist="Blur")) == (5, 30 - (of_all["subject"] == "Blur").sum())
    assert "5 more answers" in crowd.review_status("opinions").method

    crowd.ingest(posts.head(100).with_columns(id="new" + pl.col("id")))
    assert needed() == 30


def test_the_command_gives_corrected_counts_and_a_method(crowd, command, truthfully):
    crowd.answer_review("opinions", truthfully(crowd.review("opinions", 40, sample="random")))
    done = command("review", "opinions", "--status", "--format", "jsonl")
    found = dict(crowd.opinions()["opinion"].value_counts().rows())
    for row in done.rows:
        assert row["found"] == found.get(row["value"], 0)
        assert row["low"] <= 160 <= row["high"]
    assert sum(row["reviewed"] for row in done.rows) == 40
    assert "40 answers by people" in done.stderr


def test_misses_are_counted_under_the_name_given(tmp_path):
    posts = [("1", "Blur"), ("2", "Blur"), ("3", "Oasis"), ("4", None), ("5", None)]
    answers = {"1": "Y", "2": "oasis", "3": "yes", "4": "Oasis", "5": "no"}
    with overheard.open(tmp_path) as collection:
        collection.ingest([{"id": id, "artist": artist, "text": "so so"} for id, artist in posts])
        rows = collection.review("artists", sample="random")
        collection.answer_review(
            "artists", rows.with_columns(answer=rows["post_id"].replace(answers))
        )
        status = collection.review_status("artists").rows
    assert sorted(status["value", "reviewed", "precision", "estimate", "low", "high"].rows()) == [
        ("Blur", 2, 0.5, 1, 1, 1),
        ("Oasis", 1, 1.0, 3, 3, 3),
        ("no", 2, 0.5, 1, 1, 1),
        ("yes", 3, 0.667, 4, 4, 4),
    ]
