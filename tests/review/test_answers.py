"""Drawing rows, and storing their answers."""

import os
import pty
import subprocess
import sys

import polars as pl
import pytest

import overheard
from overheard.collection.sample import ingest_sample
from overheard.errors import InputError, NotFoundError


def answered(rows, answer):
    return rows.with_columns(answer=pl.lit(answer))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with overheard.open(tmp_path_factory.mktemp("demo")) as collection:
        ingest_sample(collection)
        yield collection


@pytest.mark.parametrize("what", ["artists", "works", "links", "requests"])
def test_a_sample_has_posts_in_which_nothing_was_found(demo, what):
    assert set(demo.review(what, 4)["guess"]) == {"yes", "no"}
    assert demo.review(what, 10_000, sample="random")["post_id"].n_unique() == 320


def test_doubtful_rows_are_less_sure_than_random_ones(demo):
    doubtful, random = (demo.review("opinions", 40, sample=s) for s in ("doubtful", "random"))
    assert doubtful["score"].mean() < random["score"].mean() - 0.1


def test_a_seed_fixes_the_sample_and_a_slice_bounds_it(crowd):
    first, again, other = (crowd.review("opinions", 9, sample="random", seed=s) for s in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert set(crowd.review("opinions", artist="oasis")["subject"]) == {"Oasis"}
    assert crowd.review("opinions", where={"author": "fan7"}).height == 1
    assert crowd.review("opinions", since="2030-01-01").columns == first.columns


def test_doubtful_rows_hold_no_near_duplicates(tmp_path):
    texts = [
        f"RT @fan{n}: not sure about this one at all{'!' * n} http://t.co/{n}" for n in range(9)
    ]
    texts += ["not sure about this onee at all", "quel son"]
    with overheard.open(tmp_path) as collection:
        collection.ingest([{"artist": "Blur", "text": text} for text in texts])
        assert collection.review("opinions").height == 2


def test_answers_survive_a_spreadsheet(crowd, command, tmp_path, truthfully):
    command("review", "opinions", "-n", "6", "--sample", "random", "--out", "rows.csv")
    rows = truthfully(pl.read_csv(tmp_path / "rows.csv", infer_schema=False))
    typed = rows["answer"].str.to_titlecase().scatter(5, None) + " "
    as_saved = rows.with_columns(answer=typed, post_id=pl.lit("1,76543E+18")).reverse()
    (tmp_path / "rows.csv").write_bytes(as_saved.write_csv(separator=";").encode("cp1252"))
    assert "Stored 5 answers" in command("review", "opinions", "--answers", "rows.csv").stderr
    stored = crowd.reviews("opinions")["post_id", "answer"]
    assert sorted(stored.rows()) == sorted(rows.head(5)["post_id", "answer"].rows())
    assert "may hold answers" in command("review", "opinions", "--out", "rows.csv", status=1).stderr

    as_saved.write_excel(tmp_path / "rows.xlsx")
    assert crowd.answer_review("opinions", tmp_path / "rows.xlsx")[:4] == (None, 0, 5, 0)


@pytest.mark.parametrize(
    ("what", "change", "message"),
    [
        ("opinions", {"answer": "great"}, "is not positive, neutral or negative"),
        ("opinions", {"key": "WyJvcGluaW9u"}, "key has been changed"),
        ("artists", {}, "not drawn by: overheard review artists"),
    ],
)
def test_one_bad_row_stores_nothing(crowd, what, change, message):
    *good, last = answered(crowd.review("opinions", 3), "neutral").to_dicts()
    with pytest.raises(InputError, match=message):
        crowd.answer_review(what, [*good, last | change])
    assert crowd.reviews(what).is_empty()
    if change:
        stored = crowd.answer_review(what, [*good, last | change], skip_bad=True)
        assert (stored.stored, len(stored.bad_rows)) == (2, 1)


def test_answers_are_records(collection, posts):
    collection.ingest(posts.head(6))
    before = collection.opinions()
    rows = answered(collection.review("opinions", 3, sample="random"), "negative")
    number = collection.answer_review("opinions", rows).number
    sure = collection.opinions().filter(score=1.0, opinion="negative")
    assert set(sure["post_id"]) == set(rows["post_id"])
    assert not set(collection.review("opinions", sample="random")["post_id"]) & set(rows["post_id"])

    collection.forget(rows["post_id"][0])
    collection.rebuild()
    assert set(collection.reviews("opinions")["post_id"]) == set(rows["post_id"][1:])
    assert collection.answer_review("opinions", rows)[:4] == (None, 0, 2, 1)
    assert collection.undo_review("opinions", number) == 2
    assert collection.opinions().equals(before.remove(post_id=rows["post_id"][0]))
    with pytest.raises(NotFoundError, match="no answers to undo"):
        collection.undo_review("opinions")


def test_answers_outlast_a_copy_and_a_renaming(crowd, tmp_path, truthfully):
    crowd.answer_review("opinions", truthfully(crowd.review("opinions", 30, sample="random")))
    crowd.rename_artist("Blur", "Seymour")
    with overheard.open(tmp_path / "copy") as copy:
        crowd.copy(copy)
        assert copy.review_status("opinions").rows["reviewed"].sum() == 30


def test_a_terminal_asks_one_at_a_time(crowd, tmp_path):
    rows = crowd.review("opinions", 4, sample="random")
    ours, theirs = pty.openpty()
    os.write(ours, b"3\nwhat\n1\nu\nneutral\n\nq\n")
    done = subprocess.run(
        [sys.executable, "-m", "overheard", "review", "opinions", "--sample", "random"],
        cwd=tmp_path,
        stdin=theirs,
        stdout=theirs,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )
    os.close(ours)
    os.close(theirs)
    assert rows["text"][3] in done.stderr
    assert done.stderr.endswith("Stored 2 answers.\n")
    stored = crowd.reviews("opinions")["post_id", "answer"].rows()
    assert stored == list(zip(rows["post_id"], ["positive", "neutral"], strict=False))
