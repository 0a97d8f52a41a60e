"""Descriptions, tags and reasons rest on the words outside names and titles. Posts are made up."""

import pytest

import overheard
from tests.made_up import frame, posts_by

#: Each artist's posts hold a word only where it describes nothing.
MISLEADING = {
    "Listed": ("gentle", "saw them open for gentle giant"),
    "Capitals": ("dark", "they toured with Dark Harbour last year"),
    "Catalogued": ("punk", "better than daft punk"),
    "Quoted": ("sad", 'playing "sad songs and waltzes" again'),
    "Credited": ("jazz", "credited - jazz on a tuesday"),
    "Titled": ("happy", "I keep playing Happy on repeat"),
    "Owner": ("lonely", "lonely satellite is their best"),
    "Soft Parade": ("soft", "soft parade were great"),
    "Landlord": ("house", "we played it at my house"),
    "Traveller": ("country", "they are touring the country"),
    "Wrecker": ("breakbeat", "that chorus breaks my heart"),
    "Tourist": ("japanese", "the tour in Japan sold out"),
    "Visitor": ("british", "flying to Liverpool for the show"),
}
DESCRIBED = {
    "gentle": "so gentle",
    "dark": "Dark and cold",
    "punk": "Anthem [Skate Punk]",
    "sad": "THIS IS SO SAD",
    "jazz": "I love Jazz",
    "happy": "a happy tune",
    "lonely": "such a lonely sound",
    "soft": "really soft",
    "house": "deep house",
    "country": "a country singer",
    "breakbeat": "dubstep breaks",
    "japanese": "a band from Japan",
    "british": "the Liverpool group",
}


@pytest.fixture(scope="module")
def music(tmp_path_factory):
    collection = overheard.open(tmp_path_factory.mktemp("music"))
    texts = {artist: text for artist, (_, text) in MISLEADING.items()}
    texts |= {f"Real {number}": text for number, text in enumerate(DESCRIBED.values())}
    collection.ingest(
        posts_by(**texts, **{"Gentle Giant": "prog"}).with_columns(forum=1),
        catalogue=frame({"artist": "Owner", "title": "Lonely Satellite"}),
    )
    return collection


@pytest.mark.parametrize("where", [None, {"forum": 1}])
@pytest.mark.parametrize("artist", MISLEADING)
def test_a_word_that_describes_nothing_is_no_match(music, artist, where):
    word = MISLEADING[artist][0]
    rows = music.search(word, where=where, n=50)
    matched = rows.filter(rows["matched"].list.len() > 0)["artist"]
    assert f"Real {list(DESCRIBED).index(word)}" in matched
    assert artist not in matched


def test_nor_is_it_a_tag(music):
    tags = music.tags(n=50)
    own = tags.filter(~tags["because"].list.first().str.starts_with("via "))
    given = set(own.select("artist", "tag").rows())
    assert not given & {(artist, word) for artist, (word, _) in MISLEADING.items()}
    for word in ("punk", "jazz", "house", "country", "breakbeat", "japanese", "british"):
        assert (f"Real {list(DESCRIBED).index(word)}", word) in given


def test_literal_searches_and_titles_still_find_those_words(music):
    assert "Listed" in music.search("gentle", method="bm25")["artist"]
    assert "Listed" in music.search('"gentle"')["artist"]
    assert music.search("lonely satellite")["artist"][0] == "Owner"


def test_no_reason_is_a_word_inside_a_name_or_a_title(tmp_path):
    text = 'theremin all over "Zanzibar Blues", like Quixotic Disco Orchestra'
    collection = overheard.open(tmp_path)
    collection.ingest(posts_by(Abba=text, Chic=text))
    assert collection.similar("Abba")["because"].to_list() == [["theremin"]]
    assert "zanzibar" in collection.similar("Abba", method="paper", reasons=20)["because"][0]
