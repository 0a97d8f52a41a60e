"""Answers change the guesses on other posts, if and only if that helps."""

import polars as pl
import pytest

import overheard
from overheard.records import OPINIONS


def accuracy(collection, posts, without):
    rows = collection.opinions().join(posts, left_on="post_id", right_on="id")
    rows = rows.join(without, "post_id", "anti")
    return (rows["opinion"] == rows["truth"]).mean()


def test_answers_teach_and_what_was_learnt_goes_with_their_posts(crowd, posts, truthfully):
    before, rows = crowd.opinions(), truthfully(crowd.review("opinions", 150, sample="random"))
    assert accuracy(crowd, posts, rows) < 0.6
    crowd.answer_review("opinions", rows)
    assert accuracy(crowd, posts, rows) > 0.9
    crowd.forget(rows["post_id"].to_list())
    assert crowd.opinions().equals(before.join(rows, "post_id", "anti", maintain_order="left"))


def test_the_order_of_the_answers_does_not_matter(crowd, tmp_path, posts, truthfully):
    rows = truthfully(crowd.review("opinions", 105, sample="random"))
    crowd.answer_review("opinions", rows)
    with overheard.open(tmp_path / "other") as other:
        other.ingest(posts.reverse())
        other.answer_review("opinions", rows.reverse())
        assert other.opinions().equals(crowd.opinions())


@pytest.mark.parametrize("n", [20, 200])
def test_answers_given_at_random_teach_nothing(crowd, n):
    before, rows = crowd.opinions(), crowd.review("opinions", n, sample="random")
    noise = pl.Series(OPINIONS).sample(n, with_replacement=True, seed=0)
    crowd.answer_review("opinions", rows.with_columns(answer=noise))
    assert (
        crowd.opinions().join(rows, "post_id", "anti").equals(before.join(rows, "post_id", "anti"))
    )


def test_a_rows_own_answer_does_not_feed_its_guess(crowd, truthfully):
    rows = truthfully(crowd.review("opinions", 150, sample="random"))
    crowd.answer_review("opinions", rows)
    odd = rows.filter(answer="positive").head(10).with_columns(answer=pl.lit("negative"))
    crowd.answer_review("opinions", odd)
    status = crowd.review_status("opinions").rows.filter(value="positive").row(0, named=True)
    assert round(status["reviewed"] * (1 - status["precision"])) >= 9


def test_answers_teach_what_a_request_looks_like(crowd, posts):
    wishes = posts.filter(pl.col("text").str.ends_with("zorfy"))["id"]
    rows = crowd.review("requests", 200, sample="random")
    is_wish = pl.col("post_id").is_in(wishes.implode())
    assert crowd.requests().height < 20
    crowd.answer_review("requests", rows.with_columns(answer=is_wish))
    found = crowd.requests().join(rows, "post_id", "anti").unique("post_id")
    assert found.filter(is_wish).height == found.height > 70
