"""The researchers' walk-through, on tweets that people labelled and the reader never saw."""

import polars as pl

import overheard
from overheard.records import OPINIONS


def test_600_answers_raise_mean_recall_and_correct_the_counts(shared, tmp_path):
    posts = pl.read_ndjson(shared / "data/fan-comments/coachella.jsonl").with_row_index("id")
    posts = posts.filter(pl.col("label").is_in(OPINIONS)).cast({"id": pl.String})
    labels = posts.select(post_id="id", answer="label")
    with overheard.open(tmp_path) as collection:
        collection.ingest(posts.select("id", "text"), artist="Coachella")
        rows = collection.review("opinions", 600, sample="random").drop("answer")

        def mean_recall():
            others = collection.opinions().join(rows, "post_id", "anti").join(labels, "post_id")
            is_right = pl.col("opinion").eq_missing(pl.col("answer"))
            return others.group_by("answer").agg(is_right.mean())["opinion"].mean()

        before = mean_recall()
        collection.answer_review("opinions", rows.join(labels, "post_id"))
        assert mean_recall() >= before + 0.03
        status = collection.review_status("opinions").rows
    for value, low, high in status["value", "low", "high"].rows():
        assert low <= (labels["answer"] == value).sum() <= high
