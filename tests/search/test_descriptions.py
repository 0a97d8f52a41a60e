"""The default search for artists, on made-up posts."""

import importlib.util

import pytest

import overheard
from tests.made_up import frame, posts_by

ALTERNATIVE = ["alternative rock guitars", "moody art rock at the festival", "britpop era singles"]
POSTS = {
    "Radiohead": [*ALTERNATIVE, "Radiohead and Deftones and Travis"],
    "Deftones": [*ALTERNATIVE, "crushing heavy riffs", "so heavy, nearly metal"],
    "Travis": [*ALTERNATIVE, "gentle and mellow", "Radiohead without the worry"],
    "Red Hot Chili Peppers": ["funk bass all day", "slap bass on the beach"],
    "Warrant": ["hair metal ballads, not RHCP"],
    "Godspeed You Black Emperor": ["drones and strings"],
    "Nick Drake": ["sad tunes", "one acoustic guitar", "what a songwriter"],
    "The Smiths": [f"sad, sad and {more}" for more in ("wry", "droll", "arch", "funny", "bitter")],
    "Sodom": ["thrash all night", "teutonic thrash, very heavy"],
    "Rakim": ["the rapper of rappers", "internal rhyming"],
}


@pytest.fixture(scope="module")
def music(tmp_path_factory):
    collection = overheard.open(tmp_path_factory.mktemp("music"))
    tags = frame({"artist": "Sodom", "tag": "Gelsenkirchen sound"})
    collection.ingest(posts_by(**POSTS), tags=tags)
    return collection


def found(collection, query, **options):
    return collection.search(query, **options)["artist"].to_list()


def test_a_full_match_comes_before_partial_ones_that_bm25_leaves_out(music):
    assert found(music, "sad acoustic songwriter")[:2] == ["Nick Drake", "The Smiths"]
    assert found(music, "sad acoustic songwriter", method="bm25") == ["Nick Drake"]
    assert found(music, "sad acoustic oboe")[0] == "Nick Drake"


@pytest.mark.parametrize(
    ("query", "first", "change"),
    [
        ("radiohed", "Radiohead", ("radiohed", ["radiohead"], "spelling")),
        ("radioh", "Radiohead", ("radioh", ["radiohead"], "spelling")),
        ("radioh*", "Radiohead", ("radioh*", ["radiohead"], "prefix")),
        ("RHCP", "Red Hot Chili Peppers", ("rhcp", ["Red Hot Chili Peppers"], "name")),
        ("gybe", "Godspeed You Black Emperor", ("gybe", ["Godspeed You Black Emperor"], "name")),
        ("smiths", "The Smiths", None),
        ("rhymes", "Rakim", None),
        ("songwriters", "Nick Drake", None),
        ("funk AND bass", "Red Hot Chili Peppers", None),
        ("gelsenkirchen sound", "Sodom", None),
    ],
)
def test_what_was_meant_is_found_and_said(music, query, first, change):
    assert found(music, query)[0] == first
    assert music.explain(query).rows() == ([change] if change else [])


def test_quotes_and_exclusions_stay_exact(music):
    assert found(music, '"radiohed"') == found(music, '"acoustic guitars"') == []
    assert found(music, '"heavy riffs" sad') == ["Deftones"]
    assert "Deftones" not in found(music, "heavy -riffs") + found(music, "heavy NOT riffs")
    assert "Deftones" in found(music, "heavy -riff")


def test_a_narrower_style_matches_and_the_row_says_which(music):
    row = music.search("metal", artist="Sodom").row(0, named=True)
    assert (row["matched"], row["posts"]) == (["thrash"], 2)
    assert "thrash" in row["snippet"]
    assert music.search("gelsenkirchen sound")["because"][0].to_list() == [
        "gelsenkirchen sound: known tag"
    ]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("like Radiohead but heavier", "Deftones"),
        ("bands similar to radiohed, but gentler", "Travis"),
        ("like Radiohead but less heavy", "Travis"),
    ],
)
def test_like_starts_from_an_artists_neighbours(music, query, first):
    ranked = found(music, query)
    assert ranked[0] == first
    assert "Radiohead" not in ranked
    assert set(ranked) <= set(music.similar("Radiohead", n=100)["similar"])


def test_neighbours_speak_for_an_artist_only_where_several_agree(tmp_path):
    scene = ["walls of reverb pedals", "buried whispers", "tremolo arm wobble", "pink haze sleeve"]
    said = {name: [*scene, "pure shoegaze"] for name in ("Ride", "Lush", "Curve", "Moose")}
    said["Ride"].append("from Oxford")
    collection = overheard.open(tmp_path)
    collection.ingest(posts_by(**said, Quiet=scene, Monk="bebop piano"))
    rows = collection.search("shoegaze")
    assert set(rows["artist"]) == {*said, "Quiet"}
    assert rows.row(-1, named=True)["because"][0].startswith("shoegaze: via ")
    assert found(collection, "oxford") == ["Ride"]


def test_several_queries_are_one_call(music):
    rows = music.search(["thrash", "nothing-here", "rapper"], n=1)
    assert rows.select("query", "artist").rows() == [("thrash", "Sodom"), ("rapper", "Rakim")]
    assert music.search([]).columns == rows.columns


def test_too_many_prefixes_are_refused(music):
    with pytest.raises(overheard.InputError, match="10 words that end in a star"):
        music.search("a* " * 11)


def test_posts_are_respelt_only_for_a_word_that_none_holds(music):
    assert music.search("teutonik", "posts")["id"].to_list() == ["Sodom1"]
    assert music.search("teutonik", "posts", method="bm25").is_empty()
    assert music.count("rap*")["posts"].item() == 1
    assert music.explain("drones heavy", "posts").is_empty()


@pytest.mark.skipif(not importlib.util.find_spec("transformers"), reason="needs the neural extra")
def test_embeddings_find_what_no_post_says(music):
    assert found(music, "unhappy") == []
    assert found(music, "unhappy", method="neural")[:2] == ["The Smiths", "Nick Drake"]


def test_a_snippet_does_not_depend_on_how_many_artists_are_asked_for(tmp_path):
    collection = overheard.open(tmp_path)
    texts = [f"metal, said number {word}" for word in "abcdefgh"]
    collection.ingest(posts_by(Accept=[*texts, "thrash thrash"], Sodom="thrash"))
    both = collection.search("metal")
    assert both["matched"].to_list() == [["metal"], ["thrash"]]
    assert collection.search("metal", n=1).equals(both.head(1))
