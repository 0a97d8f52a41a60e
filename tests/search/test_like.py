"""Searches that start from an artist. The posts are made up."""

import pytest

import overheard
from tests.made_up import frame

SCENE = ["metal riffs on tour", "guitar solos and a mosh pit"]
SAID = {
    "Yes": [],
    "!!!": [],
    "+/-": [],
    "Jungle": [],
    "Boston": ["heavy"],
    "Crusher": ["crushing and brutal", "so heavy", "one soft moment"],
    "Feather": ["gentle ballads", "mellow and soft", "one heavy moment"],
    "Absent": ["soft", "heavy"],
    "Goldie": ["jungle and dubstep"],
}


@pytest.fixture(scope="module")
def music(tmp_path_factory):
    rows = [
        {
            "artist": artist,
            "text": text,
            "forum": "old" if artist == "Absent" else "new",
            "created_at": "2020-01-01" if artist == "Absent" else "2024-01-01",
        }
        for artist, own in SAID.items()
        for text in [*SCENE, *own]
    ]
    collection = overheard.open(tmp_path_factory.mktemp("music"))
    collection.ingest(frame(*rows).with_row_index("id"), tz="UTC")
    return collection


def found(collection, query, **options):
    return collection.search(query, n=20, **options)["artist"].to_list()


@pytest.mark.parametrize("name", ["Yes", "!!!", "+/-", "Jungle", "Boston"])
@pytest.mark.parametrize("query", ["like {}", 'something like "{}"', "similar to {} but softer"])
def test_any_name_can_be_started_from_or_searched_for(music, name, query):
    assert music.explain(query.format(name)).rows() == [("like", [name], "neighbours")]
    assert found(music, name)[0] == name


def test_a_style_in_lower_case_is_not_the_band(music):
    assert music.explain("something like jungle").is_empty()
    assert found(music, "jungle")[0] == "Goldie"


@pytest.mark.parametrize("chosen", [{}, {"where": {"forum": "new"}}, {"since": "2023-01-01"}])
def test_opposite_comparisons_give_opposite_ends_within_the_slice(music, chosen):
    assert set(found(music, "like Boston", **chosen)) == SAID.keys() - {"Boston"} - (
        {"Absent"} if chosen else set()
    )
    softer, heavier = (
        found(music, f"like Boston but {how}", **chosen) for how in ("softer", "heavier")
    )
    assert (softer[0], heavier[0]) == ("Feather", "Crusher")
