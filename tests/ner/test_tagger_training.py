"""Training on a user's labels, and scoring the result."""

import polars as pl
import pytest

from overheard import InputError, UnavailableError
from overheard.eval.entities import evaluate_entities, span_counts, span_scores
from overheard.ner.taggers import load_tagger, train_tagger
from overheard.ner.taggers.now_playing import now_playing_posts
from overheard.records import PLAY, conform
from overheard.sources import ReadOptions, read_plays
from tests.marked import labelled, marked, station_posts

TRAIN, TEST = station_posts(45), station_posts(30, first=100)


def macro_f1(tagger, posts=TEST):
    return span_scores(span_counts(posts, tagger.tag([post.text for post in posts])))["f1"][-1]


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    train_tagger(TRAIN, folder, epochs=30)
    return folder


def test_the_fast_model_learns_a_house_style_and_keeps_what_it_knew(tuned):
    assert macro_f1(load_tagger()) < 0.8
    assert macro_f1(load_tagger(tuned)) > 0.95
    known = [labelled("loving this {sibelius} <violin concerto>")]
    assert macro_f1(load_tagger(tuned), known) == 1


def test_training_from_scratch_repeats_with_its_seed_and_replaces_the_cached_model(tmp_path):
    def trained(seed):
        return train_tagger(TRAIN, tmp_path, scratch=True, epochs=40, seed=seed)

    first, other, again = trained(1), trained(2), trained(1)
    assert macro_f1(first) > 0.9
    assert first.fingerprint == again.fingerprint != other.fingerprint


def test_a_neural_model_trains_on_another_encoder_and_then_needs_no_hub(tmp_path, monkeypatch):
    pytest.importorskip("transformers")
    encoder = "sentence-transformers/all-MiniLM-L6-v2"
    first = train_tagger(TRAIN, tmp_path / "first", "neural", encoder=encoder, epochs=14)
    assert macro_f1(first) > 0.8

    def refuse(*_):
        pytest.fail("a connection was opened")

    monkeypatch.setattr("socket.socket.connect", refuse)
    further = train_tagger(TRAIN[:9], tmp_path / "further", tmp_path / "first", epochs=1)
    assert further.fingerprint != first.fingerprint
    assert macro_f1(further) > 0.8


def test_an_encoder_that_cannot_be_had_is_named(tmp_path):
    pytest.importorskip("transformers")
    with pytest.raises(UnavailableError, match="Cannot get the encoder"):
        train_tagger(TRAIN, tmp_path / "model", "neural", encoder=str(tmp_path))


def test_the_thesis_model_trains_on_one_label_alone(tmp_path):
    pytest.importorskip("en_core_web_sm")
    posts = [labelled(f"we heard {{{name}}} today") for name in ("Bach", "Ravel", "Zorblat") * 4]
    tagger = train_tagger(posts, tmp_path, "thesis", schedule=["Quill Zorblat"])
    text = "they played Mozart again"
    assert marked(text, tagger.tag([text])[0]) == "they played {Mozart} again"


@pytest.mark.parametrize(
    ("posts", "options", "message"),
    [
        ([labelled("nothing here")], {}, "nothing to learn"),
        (TRAIN, {"encoder": "roberta-base"}, "only for --model neural"),
        (TRAIN, {"schedule": ["Bach"]}, "only for --model thesis"),
    ],
)
def test_training_refuses_what_it_cannot_use(tmp_path, posts, options, message):
    with pytest.raises(InputError, match=message):
        train_tagger(posts, tmp_path, **options)


def test_span_scores_are_strict_and_averaged_over_labels():
    wanted = ["{Bach} <Mass in B minor>", "{Ravel} and {Satie}", "<Tosca>", "none"]
    given = ["{Bach} <Mass> in B minor", "{Ravel} and <Satie>", "<Tosca>", "{none}"]
    counts = span_counts(list(map(labelled, wanted)), [labelled(each).mentions for each in given])
    scores = span_scores(counts)
    assert scores["precision"].to_list() == pytest.approx([2 / 3, 1 / 3, 1 / 2])
    assert scores["recall"].to_list() == pytest.approx([2 / 3, 1 / 2, 7 / 12])
    assert scores["f1"].to_list() == pytest.approx([2 / 3, 2 / 5, 8 / 15])
    assert scores["mentions"].to_list() == [3, 2, 5]
    assert (scores["low"] < scores["f1"]).all()
    assert (scores["f1"] < scores["high"]).all()


def test_a_label_that_never_occurs_is_left_out_of_the_mean():
    posts = [labelled("{Bach}")]
    assert span_scores(span_counts(posts, [posts[0].mentions]))["f1"][-1] == 1


def test_a_report_compares_models_and_owns_up_to_training_posts(tuned, tmp_path):
    report = evaluate_entities([*TRAIN[:10], *TEST], ["fast", tuned])
    assert report.table("scores")["trained_on"].to_list() == [0] * 3 + [10] * 3
    assert "trained on 10 of these posts" in report.notes[0]
    assert report.table("differences")["low"].item() > 0
    assert "missed" in report.table("mistakes")["mistake"]
    assert "<svg" in report.write(tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_play_becomes_the_post_that_the_thesis_describes():
    play = {"title": "Symphony No.6", "composer": "Tchaikovsky, Pyotr", "performers": ["Ann Lee"]}
    plays = conform(pl.DataFrame([play, play, {"title": "News"}]), PLAY)
    (post,) = now_playing_posts(plays)
    assert marked(post.text, post.mentions).startswith(
        "Now Playing {Pyotr Tchaikovsky}, {Ann Lee} - <Symphony No.6> #pyotrtchaikovsky,#annlee "
    )


def test_the_thesis_tables_on_real_play_logs(shared):
    pytest.importorskip("en_core_web_sm")
    (log,) = read_plays(shared / "data/us-classical-playlogs/plays.csv", ReadOptions())
    report = evaluate_entities(now_playing_posts(log.rows), ["thesis"])
    scores, confusions = report.table("table-5"), report.table("table-6")
    assert scores["classifier"].unique().len() == 4
    assert scores.filter(classifier="SVM")["f1"].min() > 0.8
    works = confusions.filter(classifier="SVM", label="Work").row(0)[2:]
    recall = scores.filter(classifier="SVM", label="Work")["recall"].item()
    assert recall == pytest.approx(works[1] / sum(works))
    assert {"position", "POStag"} <= set(report.table("table-7")["attribute"])
    assert report.table("attributes").height == 23


def test_too_few_posts_for_the_thesis_tables_still_get_their_scores():
    pytest.importorskip("en_core_web_sm")
    report = evaluate_entities([labelled("more {Bach} please")])
    assert list(report.tables) == ["scores", "differences"]
    assert "Too few" in report.notes[0]
