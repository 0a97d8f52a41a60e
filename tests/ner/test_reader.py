"""The reader: one pass over a post for its language, spans, opinions, topic and kind."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from overheard.ner.reader import (
    KINDS,
    heads,
    likeliest,
    load_reader,
    opinions_of,
    places_of,
    unpack,
    verdicts,
    with_texts,
)


def read(*texts, model="fast"):
    return unpack(load_reader(model).read(pl.Series(texts, dtype=pl.String)))


def names(text):
    return with_texts(likeliest(read(text).spans), pl.Series([text]))["text"].to_list()


@pytest.mark.parametrize(
    ("text", "language", "understood"),
    [
        ("that was a long wait", "en", True),
        ("heute spielen sie nicht", "de", True),
        ("no me lo puedo creer", "es", True),
        ("não acredito nisso", "pt", True),
        ("vivement la suite", "fr", True),
        ("очень хорошо", "ru", True),
        ("Listening to Je Ne Regrette Rien on the bus", "en", True),
        ("ずっと待ってるよ", "ja", False),
        ("너무 좋아요", "ko", False),
        ("tämä on todella hyvä kappale", "fi", False),
        ("habari za asubuhi rafiki yangu mpendwa ninakupenda", "und", False),
        ("🔥🔥 10/10", None, True),
    ],
)
def test_a_language_is_named_and_one_beyond_the_model_has_no_opinion(text, language, understood):
    posts = read(text).posts
    assert posts.select("language", "understood").row(0) == (language, understood)
    assert (verdicts(posts)["opinion"].item() is not None) == understood


@pytest.mark.parametrize(
    ("text", "opinion", "kind"),
    [
        ("soooo goooood", "positive", "reaction"),
        ("quel son", "positive", "reaction"),
        ("❤️❤️❤️", "positive", "reaction"),
        (":red_heart::fire:", "positive", "reaction"),
        ("was für eine geile stimme", "positive", "reaction"),
        ("qué canción más aburrida", "negative", "reaction"),
        ("love Oasis but this one is awful", "negative", "reaction"),
        ("No more Coldplay please", "negative", "reaction"),
        ("Pulp announce a tour of Japan", "neutral", "announcement"),
        ("who is on after this?", "neutral", "question"),
        ("David Bowie has died aged 69", "neutral", "other"),
    ],
)
def test_the_opinion_and_kind_of_a_whole_post(text, opinion, kind):
    posts = read(text).posts
    assert verdicts(posts)["opinion"].item() == opinion
    assert max(KINDS, key=posts.row(0, named=True).get) == kind


def test_requests_and_topic_do_not_go_by_the_opening_words():
    posts = read("can we get some blondie", "pongan algo de Shakira", "can we get a refund").posts
    assert (posts["request"] > 0.5).to_list() == [True, True, False]
    assert (posts["music"] > 0.5).to_list() == [True, True, False]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("mañana voy al concierto de Laura Pausini con mi madre", ["Laura Pausini"]),
        ("hab gestern rammstein gehört", ["rammstein"]),
        ("Blur🔥Oasis", ["Blur", "Oasis"]),
        (":eyes: ohhh yesss", []),
    ],
)
def test_names_are_found_in_any_language_and_case_but_never_in_emoji(text, wanted):
    assert names(text) == wanted


def test_a_target_takes_the_opinion_of_its_span_or_else_of_the_post():
    text = "love Blur, but this song is awful"
    readings = read(text)
    places = places_of(readings, pl.Series([text]), pl.Series([["Blur"]]))
    assert places.to_list() == [[{"start": 5, "end": 9}]]
    targets = pl.DataFrame({"post": [0, 0], "start": [5, None], "end": [9, None]})
    assert opinions_of(readings, targets)["opinion"].to_list() == ["positive", "negative"]


def test_a_long_review_is_judged_on_all_of_it():
    filler = "The record has twelve tracks and was made in a barn in Wales over two winters. " * 12
    praise, scorn = "It is a gorgeous, moving album. " * 3, "It is a dull, lazy mess. " * 3
    posts = read(f"{filler}\n{praise}", f"{filler}\n{scorn}").posts
    assert posts["positive"][0] > posts["negative"][0]
    assert posts["negative"][1] > posts["positive"][1]


@settings(max_examples=30, deadline=None)
@given(st.lists(st.text(max_size=30) | st.sampled_from(["Blur ❤️", "\n", ":ok:<br>"]), max_size=4))
def test_any_text_has_a_reading_that_its_neighbours_do_not_change(texts):
    together, alone = read(*texts), read(*texts[:1])
    assert together.posts.height == len(texts)
    assert together.posts["language"].head(1).equals(alone.posts["language"])
    assert np.allclose(together.posts[KINDS].head(1), alone.posts[KINDS], atol=0.002)
    lengths = pl.Series(list(map(len, texts)), dtype=pl.Int64).gather(together.spans["post"])
    assert (together.spans["end"] <= lengths).all()


def test_the_gradient_of_the_pooled_loss_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    scores, places = rng.normal(size=(7, heads.SCORES)), np.array([[3, 4], [0, 4], [1, 6]])
    wanted = heads.Logits(rng.random((2, heads.POST_CLASSES)), rng.random((2, 3)))

    def loss(scores):
        given = heads.probabilities(heads.Pooling(scores, *places).logits)
        return -sum((w * np.log(p)).sum() for w, p in zip(wanted, given, strict=True))

    step = 1e-2 * rng.normal(size=scores.shape)
    slope = (heads.Pooling(scores, *places).gradient(wanted) * step).sum()
    assert (loss(scores + step) - loss(scores - step)) / 2 == pytest.approx(slope, rel=0.01)


def test_real_listeners_are_understood(shared):
    from benchmarks.opinions import labelled_sets, scores_of

    sets = labelled_sets(shared / "data")
    recall = {
        name: scores_of(sets[name], load_reader())["mean_recall"]
        for name in ("Spanish tweets", "German tweets", "Delighted live chat")
    }
    assert (recall["Spanish tweets"] + recall["German tweets"]) / 2 > 0.54
    assert recall["Delighted live chat"] > 0.85


def test_the_neural_reader_judges_languages_that_the_fast_one_cannot():
    pytest.importorskip("transformers")
    posts = read("この曲は本当に素晴らしい", "この曲は最悪だ、大嫌い", model="neural").posts
    assert verdicts(posts)["opinion"].to_list() == ["positive", "negative"]
