"""Slices of an artist's posts, and artists by their fans. The posts are made up."""

import math
from collections import Counter

import pytest

import overheard
from overheard.errors import InputError
from tests.made_up import frame, posts_by

FORUMS = {
    "live": [
        "Blur: muddy sound tonight",
        "Blur had muddy sound again, great songs",
        "muddy sound but great songs",
        "RT @fan: muddy sound but great songs",
    ],
    "records": ["Blur: great songs", "great songs on vinyl", "warm vinyl sound"],
}


@pytest.fixture(scope="module")
def blur(tmp_path_factory):
    rows = [
        {"artist": "Blur", "text": text, "forum": forum, "created_at": f"{year}-01-01T00:00Z"}
        for year, (forum, texts) in enumerate(FORUMS.items(), 2023)
        for text in texts
    ]
    collection = overheard.open(tmp_path_factory.mktemp("blur"))
    collection.ingest(frame(*rows, {"artist": "Oasis", "text": "muddy"}).with_row_index("id"))
    return collection


def test_a_slice_has_its_words_and_phrases_with_examples(blur):
    rows = blur.profile("Blur", where={"forum": "Live"}, n=2)
    assert rows.drop("score").rows() == [
        ("muddy", 3, 0, "Blur: muddy sound tonight", "0"),
        ("muddy sound", 3, 0, "Blur: muddy sound tonight", "0"),
    ]
    assert blur.profile("Blur", until="2024-01-01", n=2).equals(rows)
    assert blur.profile("Blur", where={"forum": "records"})["term"][0] == "vinyl"


def test_the_score_is_that_of_monroe_colaresi_and_quinn(ingested):
    sides = {"a": ["red", "red green", "red, blue"], "b": ["green", "blue, green", "red!  pink"]}
    rows = [{"artist": "Blur", "text": t, "side": s} for s, texts in sides.items() for t in texts]
    found = ingested(frame(*rows)).profile("Blur", where={"side": "a"})
    one = Counter({"red": 3, "green": 1, "blue": 1, "red green": 1})
    other = Counter({"green": 2, "blue": 1, "red": 1, "pink": 1})
    prior = one + other

    def log_odds(counts):
        red = counts["red"] + prior["red"]
        return math.log(red / (counts.total() + prior.total() - red))

    spread = math.sqrt(1 / (3 + prior["red"]) + 1 / (1 + prior["red"]))
    assert found.row(0)[:2] == ("red", pytest.approx((log_odds(one) - log_odds(other)) / spread))


@pytest.mark.parametrize("forums", [["none"], ["live", "records"]])
def test_nothing_sets_apart_an_empty_slice_or_a_whole_one(blur, forums):
    assert blur.profile("Blur", where={"forum": forums}).is_empty()


def test_an_opinion_is_of_the_artist_that_is_profiled(ingested):
    texts = {"Blur": ["tinny drums", "tinny mix", "lush strings"]}
    both = ({"id": "both", "artist": name, "text": "sneering"} for name in ("Blur", "Oasis"))
    collection = ingested([posts_by(**texts), frame(*both)])
    for post, opinion in ("Blur0", "negative"), ("Blur1", "negative"), ("Blur2", "positive"):
        collection.correct_opinion(post, opinion)
    collection.correct_opinion("both", "positive", artist="Blur")
    collection.correct_opinion("both", "negative", artist="Oasis")
    terms = collection.profile("Blur", where={"opinion": "Negative"})["term"]
    assert terms[0] == "tinny"
    assert "sneering" not in terms
    with pytest.raises(InputError, match="No opinion 'angry'"):
        collection.profile("Blur", where={"opinion": "angry"})


def test_fans_are_corrected_for_fame_and_for_those_who_post_about_everyone(ingested):
    others = [f"Act {number}" for number in range(12)]
    likes = [
        *[["Low", "Duster", "Star"]] * 3,
        *[["Low", "Star"]],
        *[["Low", "Spammed", *others]] * 5,
        *([act, "Star"] for act in others for _ in range(3)),
    ]
    rows = (
        {"artist": artist, "text": "wow", "author": f"fan{number}"}
        for number, own in enumerate(likes)
        for artist in own
    )
    collection = ingested(frame(*rows).with_row_index("id"))
    near = collection.similar("Low", method="fans")
    # By shared authors alone, the order would be the other way round.
    assert near.select("similar", "because").row(0) == ("Duster", ["3 shared authors"])
    assert near["score"].is_between(0, 1).all()
    assert collection.similar(method="fans").filter(artist="Low").equals(near)


def test_with_no_authors_there_are_no_fans(blur):
    with pytest.raises(InputError, match="has an author"):
        blur.similar("Blur", method="fans")
