"""Opinions of texts: what the models say, and how they are taught and scored."""

from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score

import overheard
from overheard.eval.opinions import evaluate_opinions, opinion_scores
from overheard.ner.opinion import find_opinions, train_opinions
from overheard.sources.opinions import read_opinions
from training.reader.labels import labelled


def opinion(text, artist, model="fast"):
    return find_opinions(pl.DataFrame({"text": [text], "artist": [artist]}), model)["opinion"][0]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("love Blur, can't stand Oasis", {"Blur": "positive", "Oasis": "negative"}),
        ("Coldplay are dull but Muse were superb", {"Coldplay": "negative", "Muse": "positive"}),
        ("I adore Björk and Radiohead", {"Björk": "positive", "Radiohead": "positive"}),
        ("Beyoncé is way better than Rihanna", {"Beyoncé": "positive", "Rihanna": "negative"}),
    ],
)
def test_each_artist_in_a_post_has_its_own_opinion(text, wanted):
    assert dict(find_opinions(text).select("artist", "opinion").rows()) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Seeing Low on Sunday, so excited", "positive"),
        ("Low next month #cantwait", "positive"),
        ("that new Low record slaps", "positive"),
        ("looooove Low", "positive"),
        ("Low 😍", "positive"),
        ("Low never disappoint", "positive"),
        ("Low announce three dates in Spain", "neutral"),
        ("Low cancel Tuesday's concert", "neutral"),
        ("Low - Lullaby", "neutral"),
        ("Low. Dreadful.", "negative"),
        ("Low are not good", "negative"),
        ("I don’t like Low", "negative"),
        ("Low 🤢", "negative"),
        ("oh great, yet another Low song", "negative"),
    ],
)
def test_slang_negation_emoji_news_and_sarcasm(text, wanted):
    assert opinion(text, "Low") == wanted


@pytest.mark.parametrize("form", ["{} are in town on Monday", "{} are awful", "I love {}"])
def test_the_words_of_a_name_never_count(form):
    names = ["The Killers", "Garbage", "Best Coast", "The Beautiful South", "Hate Eternal", "Blur"]
    texts = pl.DataFrame({"text": map(form.format, names), "artist": names})
    assert find_opinions(texts).select("opinion", "score").n_unique() == 1


def test_the_words_of_a_title_never_count():
    for title in ("Bad Blood", "Perfect Day", "I Hate Myself for Loving You"):
        assert opinion(f"Taylor Swift performs {title} in Paris", "Taylor Swift") == "neutral"
    assert opinion("Garbage are garbage", "Garbage") == "negative"


@given(st.lists(st.tuples(st.text(max_size=40), st.none() | st.text(max_size=5)), max_size=3))
def test_any_text_gets_an_answer_that_its_neighbours_do_not_change(rows):
    posts = pl.DataFrame(rows, {"text": pl.String, "artist": pl.String}, orient="row")
    found = find_opinions(posts)
    assert found.height == len(rows)
    assert found["score"].is_between(1 / 3 - 0.001, 1).all()
    assert found["score"].is_null().to_list() == found["opinion"].is_null().to_list()
    assert find_opinions(posts.head(1)).equals(found.head(1))


@pytest.fixture(scope="module")
def held_out(shared):
    return labelled(shared / "data", "test")


def test_the_default_beats_vader_on_real_posts(held_out):
    pytest.importorskip("vaderSentiment")
    from benchmarks.opinions import vader

    ours = evaluate_opinions(held_out).table("scores").row(0, named=True)
    theirs = opinion_scores(held_out["opinion"], vader(held_out["text"]))
    assert ours["mean_recall"] > max(0.66, theirs["mean_recall"] + 0.12)
    assert ours["reversed"] < theirs["reversed"] / 2


@pytest.mark.xfail(strict=True, reason="it reverses 2.3%")
def test_the_default_seldom_takes_praise_for_dislike_or_dislike_for_praise(held_out):
    assert evaluate_opinions(held_out).table("scores")["reversed"][0] < 0.019


@pytest.mark.xfail(strict=True, reason="on these tweets, of which 24 are negative, fast is better")
def test_the_neural_model_does_better(held_out):
    pytest.importorskip("transformers")
    tweets = held_out.filter(set="wnut17")
    fast, neural, _ = evaluate_opinions(tweets, ["fast", "neural"]).table("scores")["mean_recall"]
    assert neural > max(0.71, fast)


def test_the_neural_model_does_better_on_posts_about_music(held_out):
    pytest.importorskip("transformers")
    posts = held_out.filter(set="reddit")
    fast, neural, _ = evaluate_opinions(posts, ["fast", "neural"]).table("scores")["mean_recall"]
    assert neural > max(0.66, fast)
    assert opinion("love Blur, can't stand Oasis", "Oasis", "neural") == "negative"


def test_scores_agree_with_scikit_learn():
    wanted = pl.Series(["positive"] * 4 + ["neutral"] * 2 + ["negative"] * 2)
    said = pl.Series(["positive"] * 3 + ["negative", "neutral", "positive"] + ["negative"] * 2)
    scores = opinion_scores(wanted, said)
    assert scores["mean_recall"] == pytest.approx(balanced_accuracy_score(wanted, said))
    assert (scores["reversed"], scores["accuracy"], scores["neutral"]) == (1 / 8, 6 / 8, 1 / 2)


SLANG = [
    (text.format(word), "Blur", label)
    for word, label in [("bostin", "positive"), ("yampy", "negative"), ("tonight", "neutral")]
    for text in ("Blur are {}", "Blur were {}", "{}, Blur", "that Blur song is {}", "so {} Blur")
]


def test_training_teaches_new_words_and_keeps_the_old(tmp_path):
    texts = ["the Pulp album is yampy", "the Pulp album is bostin"]
    assert [opinion(text, "Pulp") for text in texts] != ["negative", "positive"]
    train_opinions(pl.DataFrame(SLANG, ["text", "artist", "opinion"], orient="row"), tmp_path)
    assert [opinion(text, "Pulp", tmp_path) for text in texts] == ["negative", "positive"]
    assert opinion("Pulp are wonderful", "Pulp", tmp_path) == "positive"


def test_a_model_is_trained_scored_and_used_from_the_command_line(command, tmp_path):
    digits = {"negative": 0, "neutral": 2, "positive": 4}
    lines = (f"{text};{artist};{digits[label]}" for text, artist, label in SLANG)
    (tmp_path / "own.csv").write_text("\n".join(["Tweet;Topic;Sentiment", *lines]))
    assert "--label 0=negative" in command("eval", "opinions", "own.csv", status=1).stderr
    labels = [f"--label={digit}={name}" for name, digit in digits.items()]
    command("train", "--opinions", "own.csv", "--out", "own", *labels)
    scored = command("eval", "opinions", "own.csv", "--model", "own", *labels, "--format", "jsonl")
    own, baseline = (row["mean_recall"] for row in scored.rows[:2])
    assert (own > 0.9, baseline) == (True, pytest.approx(1 / 3))
    [row] = command("opinions", "Radiohead are yampy", "--model", "own", "--format", "jsonl").rows
    assert (row["artist"], row["opinion"]) == ("Radiohead", "negative")


def test_a_model_that_a_release_saved_gives_the_answers_that_it_gave():
    folder = Path(__file__).parents[1] / "fixtures/opinion-model-0.2"
    posts = pl.DataFrame({"text": ["Pulp are yampy", "so bostin, Pulp"], "artist": "Pulp"})
    assert find_opinions(posts, folder).select("opinion", "score").rows() == [
        ("negative", 0.614),
        ("positive", 0.527),
    ]


def test_a_language_beyond_the_model_is_not_called_neutral():
    assert opinion("Blur の新しいアルバムは最高です", "Blur") is None


def test_bad_models_and_labels_are_explained(tmp_path):
    with pytest.raises(overheard.NotFoundError, match="No opinion model"):
        find_opinions("Blur", tmp_path)
    (tmp_path / "opinions.npz").write_text("not a model")
    with pytest.raises(overheard.InputError, match="not a readable model"):
        find_opinions("Blur", tmp_path)
    liked = read_opinions(pl.DataFrame({"text": ["yes", "ok"], "label": ["POS", None]}))
    assert (liked.rows.rows(), liked.left_out) == ([("yes", None, "positive")], {"no opinion": 1})
    with pytest.raises(overheard.InputError, match="no post is negative or neutral"):
        train_opinions(liked.rows, tmp_path, scratch=True)
