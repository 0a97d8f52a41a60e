import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import overheard
from overheard.errors import InputError
from tests.made_up import WORDS, frame, posts_by

PAPER = {"method": "paper", "terms": "all_terms", "weighting": "tfidf"}


@pytest.fixture
def small(tmp_path):
    collection = overheard.open(tmp_path / "small")
    texts = {"Miles": "jazz jazz piano", "Monk": "jazz piano", "Slayer": "metal", "Sodom": "metal"}
    collection.ingest(posts_by(**texts))
    return collection


def table(*rows):
    return pl.DataFrame(rows[1:], rows[0], orient="row")


def test_the_grid_agrees_with_scikit_learn(tmp_path):
    random, names = np.random.default_rng(0), [f"Band {number:02}" for number in range(30)]
    collection = overheard.open(tmp_path)
    collection.ingest(posts_by(**{name: " ".join(random.choice(WORDS, 400)) for name in names}))
    # Two genres and an odd k leave no tied votes. Five artists have no genre and only weigh in df.
    genres = random.choice(["rock", "jazz"], 25)
    report = collection.evaluate_similarity(pl.DataFrame({"artist": names[:25], "genre": genres}))
    grid = report.table("accuracy_by_k").filter(method="paper")
    assert grid.height == 3 * 2 * 20
    for weighting, k in ("tfidf", 1), ("tfidf", 9), ("tf", 5):
        values = collection.matrix("all_terms", weighting).values[:25].toarray()
        classifier = KNeighborsClassifier(k, metric="cosine")
        expected = cross_val_score(classifier, values, genres, cv=LeaveOneOut()).mean()
        found = grid.filter(terms="all_terms", weighting=weighting, k=k)["accuracy"].item()
        assert found == pytest.approx(expected)
    confusions = report.table("confusions").filter(**PAPER)
    assert confusions["artists"].sum() == 25
    right = confusions.filter(pl.col("genre") == pl.col("predicted"))["artists"].sum()
    assert right / 25 == pytest.approx(report.table("summary").filter(**PAPER)["score"].item())


def test_both_means_of_overlap_and_the_constant_answer(small):
    tags = table(("artist", "tag", "count"), ("miles", "Piano", 2), ("miles", "Jazz", 9),
                 ("Slayer", "metal", 5), ("Slayer", "piano", 1), ("Nobody", "pop", 1))  # fmt: skip
    report = small.evaluate_tags(tags)
    by_n = report.table("overlap_by_n").filter(n=2)
    measures = ["overlap", "paper_overlap", "artists_with_n_labels"]
    assert by_n.filter(**PAPER)[measures].row(0) == (0.75, 1.0, 1)
    assert by_n.filter(method="commonest tags")["overlap"].item() == 0.75
    assert "1 of 3 artists have no posts" in report.notes[0]


def test_an_artists_own_tags_do_not_leak_into_its_score(small):
    tags = frame(*({"artist": name, "tag": f"only {name}"} for name in ("Miles", "Monk")))
    scores = small.evaluate_tags(tags).table("artists").filter(method="default with known tags")
    assert scores["score"].to_list() == [0, 0]


def test_hetrec_files_give_similar_artists_and_tags(small, tmp_path):
    files = {
        "artists": ["id\tname", "1\tMiles", "2\tMonk", "3\tSlayer", "4\tSodom"],
        "tags": ["tagID\ttagValue", "7\tjazz"],
        "user_taggedartists": ["userID\tartistID\ttagID", "1\t1\t7", "2\t1\t7"],
        "user_artists": [
            "userID\tartistID\tweight",
            *(f"{user}\t{1 + user // 15 * 2 + one}\t1" for user in range(30) for one in (0, 1)),
        ],
    }
    for name, lines in files.items():
        (tmp_path / f"{name}.dat").write_text("\r\n".join(lines))
    report = small.evaluate_similarity(similar=tmp_path, tags=tmp_path)
    scores = report.table("summary").filter(**PAPER)["measure", "artists", "score"]
    assert scores.rows() == [("precision@10", 4, pytest.approx(0.1)), ("overlap@10", 1, 0.1)]


def test_truth_that_cannot_be_used_is_named(small):
    with pytest.raises(InputError, match="--genres FILE"):
        small.evaluate_similarity()
    with pytest.raises(InputError, match="--tags FILE"):
        small.evaluate_tags()
    with pytest.raises(InputError, match="names no artist that has posts"):
        small.evaluate_similarity(frame({"artist": "Nobody", "genre": "pop"}))
    with pytest.raises(InputError, match="'Miles' has the genres"):
        small.evaluate_similarity(table(("artist", "genre"), ("Miles", "jazz"), ("Miles", "funk")))


def test_one_command_writes_the_papers_five_figures(small, command, tmp_path):
    (tmp_path / "g.csv").write_text(
        "artist,genre\nMiles,jazz\nMonk,Jazz\nSlayer,metal\nSodom,metal"
    )
    (tmp_path / "t.csv").write_text("artist,tag\nMiles,jazz\nSodom,metal")
    options = "--genres g.csv --tags t.csv --report out.html -c small --format jsonl"
    rows = command("eval", "similarity", *options.split()).rows
    accuracy = {row["method"]: row["score"] for row in rows[:8] if row["table"] == "summary"}
    assert (accuracy["default"], accuracy["majority class"]) == (1, 0.5)
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert all(f"Figure {number}." in page for number in range(1, 6))
    assert len(list((tmp_path / "out_files").glob("figure-*.svg"))) == 5


def test_the_defaults_beat_the_baselines_on_real_posts(shared, tmp_path):
    data, collection = shared / "data/reddit-2013", overheard.open(tmp_path)
    collection.ingest(data / "posts.jsonl")
    truth = (data / "genres.csv", data / "similar.csv")
    summary = collection.evaluate_similarity(*truth, tags=data / "tags.csv").table("summary")
    ours = summary.filter(pl.col("method").str.starts_with("default"))
    assert (ours["gain_low"] > 0).all()
    assert (ours["score"].to_numpy() > [0.874, 0.379, 0.499, 0.561]).all()
    assert summary.filter(**PAPER)["score"][1] == pytest.approx(0.308, abs=0.005)
