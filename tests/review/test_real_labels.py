"""The researchers' walk-through, on tweets that people labelled and the reader never saw."""

import polars as pl
import pytest

import overheard
from overheard.records import OPINIONS


@pytest.fixture(scope="module")
def reviewed(shared, tmp_path_factory):
    """After 600 answers: the gain in mean recall on the other posts, and each corrected count."""
    posts = pl.read_ndjson(shared / "data/fan-comments/coachella.jsonl").with_row_index("id")
    posts = posts.filter(pl.col("label").is_in(OPINIONS)).cast({"id": pl.String})
    labels = posts.select(post_id="id", answer="label")
    with overheard.open(tmp_path_factory.mktemp("coachella")) as collection:
        collection.ingest(posts.select("id", "text"), artist="Coachella")
        rows = collection.review("opinions", 600, sample="random").drop("answer")

        def mean_recall():
            others = collection.opinions().join(rows, "post_id", "anti").join(labels, "post_id")
            is_right = pl.col("opinion").eq_missing(pl.col("answer"))
            return others.group_by("answer").agg(is_right.mean())["opinion"].mean()

        before = mean_recall()
        collection.answer_review("opinions", rows.join(labels, "post_id"))
        true = labels.group_by(value="answer").len("true")
        return mean_recall() - before, collection.review_status("opinions").rows.join(true, "value")


def test_600_answers_raise_mean_recall_and_correct_the_counts(reviewed):
    gain, status = reviewed
    assert gain >= 0.02
    assert status.select(pl.col("true").is_between("low", "high")).to_series().sum() == 3


@pytest.mark.xfail(strict=True, reason="the gain is 0.024")
def test_600_answers_reach_the_goal(reviewed):
    assert reviewed[0] >= 0.03
