import importlib.util

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from overheard.errors import InputError, NotFoundError
from tests.made_up import frame, posts_by, random_posts

SCENES = {
    "Miles": ["cool jazz trumpet at night", "a modal jazz ballad", "jazz quintet, with brushes"],
    "Chet": ["soft jazz trumpet ballad", "cool jazz singing with brushes"],
    "Monk": ["angular jazz piano at night", "a bebop quintet"],
    "Slayer": ["thrash metal riffs", "fast metal drums and a mosh pit"],
    "Anthrax": ["thrash riffs for the mosh pit", "loud metal drums"],
    "Sodom": ["fast and loud thrash metal"],
}


def others(collection, artist, **options):
    return collection.similar(artist, **options)["similar"].to_list()


@pytest.fixture(scope="module")
def scenes(ingested):
    return ingested(posts_by(**SCENES))


def test_scenes_keep_together_and_say_why(scenes):
    assert others(scenes, "Miles", n=2) == ["Chet", "Monk"]
    assert set(others(scenes, "Sodom", n=2)) == {"Slayer", "Anthrax"}
    because = scenes.similar("Miles")["because"][0].to_list()
    assert "cool jazz" in because
    assert not {"a", "at", "with"} & set(because)


def test_one_artist_two_artists_and_strangers(ingested):
    assert ingested(posts_by(A="jazz")).similar().is_empty()
    assert ingested(posts_by(Abba="disco", Burzum="frost")).similar().is_empty()
    pair = ingested(posts_by(Abba="disco tonight", Chic="more disco")).similar()
    assert pair.drop("score", "posts").rows() == [
        ("Abba", "Chic", 1, ["disco"]),
        ("Chic", "Abba", 1, ["disco"]),
    ]


def test_one_artists_answer_is_part_of_everyones_at_any_length(ingested):
    collection = ingested(frame(*random_posts(80)))
    everyone = collection.similar(n=50)
    assert everyone["because"].list.len().min() > 0
    for n in (0, 3, 50):
        expected = everyone.filter(pl.col("rank") <= n, artist="Björk")
        assert_frame_equal(collection.similar("bjork", n=n), expected)


def test_a_long_ranking_goes_on_past_what_the_graph_reaches(ingested):
    texts = {
        f"{scene}{number}": f"{scene}one {scene}two {scene}three common"
        for scene in ("red", "blue")
        for number in range(20)
    }
    ranking = ingested(posts_by(**texts)).similar("red0", n=100)
    assert ranking["similar"].str.starts_with("red").to_list() == [True] * 19 + [False] * 20
    assert ranking["score"].round(9).is_sorted(descending=True)


def test_genres_and_known_tags_play_no_part(ingested, scenes):
    genres = frame({"artist": "Miles", "genre": "metal"}, {"artist": "Slayer", "genre": "metal"})
    tags = genres.rename({"genre": "tag"})
    told = ingested(posts_by(**SCENES), artists=genres, tags=tags)
    assert_frame_equal(told.similar(), scenes.similar())


SPAM = "Win thrash metal riffs, mosh pit, loud drums"


def with_spam(*copies):
    return posts_by(**{**SCENES, "Miles": [*SCENES["Miles"], SPAM, *copies]})


@pytest.fixture(scope="module")
def once(ingested):
    return ingested(with_spam())


@pytest.mark.parametrize(
    "copy", ["{}", "RT @fan{n}: {}", "{} https://t.example/{n}", "{} {n}", "@user{n} {}!"]
)
def test_reposts_and_spam_count_once_but_the_papers_method_keeps_them(ingested, once, copy):
    flooded = ingested(with_spam(*(copy.format(SPAM, n=n) for n in range(200))))
    assert_frame_equal(flooded.similar(), once.similar())
    assert_frame_equal(flooded.tags(), once.tags())
    assert others(flooded, "Miles", n=1) == ["Chet"]
    assert others(flooded, "Miles", n=1, method="paper")[0] in ("Slayer", "Anthrax")


def test_a_name_inside_another_is_no_mention(ingested):
    texts = {
        "Queen": "Queen live",
        "Queen Latifah": "Queen Latifah raps",
        "Nas": "like Queen Latifah",
    }
    collection = ingested(posts_by(**texts))
    assert others(collection, "Nas", terms="artist_names") == ["Queen Latifah"]


def test_mistakes_are_named(ingested):
    collection = ingested(posts_by(**SCENES), artists=frame({"artist": "Silent"}))
    with pytest.raises(InputError, match="default, paper or neural"):
        collection.similar(method="best")
    with pytest.raises(NotFoundError, match="no post is about them"):
        collection.similar("Silent")


def test_the_map_puts_scenes_apart(scenes):
    points = {a: complex(x, y) for a, x, y, *_ in scenes.map().rows()}
    assert all(0 <= point.real <= 1 and 0 <= point.imag <= 1 for point in points.values())
    assert abs(points["Miles"] - points["Chet"]) < abs(points["Miles"] - points["Slayer"])


@pytest.mark.skipif(not importlib.util.find_spec("transformers"), reason="needs the neural extra")
def test_embeddings_match_meaning_and_each_text_is_encoded_once(ingested, monkeypatch):
    from overheard.artists import embeddings

    encoded, encode = [], embeddings._encode
    monkeypatch.setattr(
        embeddings, "_encode", lambda texts: encoded.extend(texts["text"]) or encode(texts)
    )
    texts = {
        "Ann": "sad tearful heartbreaking",
        "Bob": "sorrow grief crying",
        "Cat": "party nightclub dancing",
        "Dan": "rave festival dancefloor",
    }
    collection = ingested(posts_by(**texts))
    assert collection.similar().is_empty()
    nearest = collection.similar(method="neural", n=1)["similar"]
    assert nearest.to_list() == ["Bob", "Ann", "Dan", "Cat"]

    collection.ingest(posts_by(Eve="weeping and mourning"))
    assert others(collection, "Eve", method="neural")[0] in ("Ann", "Bob")
    assert sorted(encoded) == sorted([*texts.values(), "weeping and mourning"])


def takes(count, text):
    return [f"{text} {'ha' * (number + 1)}" for number in range(count)]


def test_few_posts_make_a_low_score_and_a_later_place(ingested):
    text = "dubstep garage ghosts"
    collection = ingested(posts_by(Burial=takes(20, text), Kode=takes(20, text), Once=text, B=text))
    rows = collection.similar("Burial")
    assert rows.select("similar", "posts").row(0) == ("Kode", 20)
    assert rows["score"][0] > 0.8 > 0.4 > rows["score"][1]
    assert collection.similar("Once")["score"].max() < 0.35


def test_reasons_open_with_neither_the_pairs_names_nor_everyday_words(ingested):
    text = "Abba and Chic tomorrow, tomorrow, tomorrow: disco"
    because = ingested(posts_by(Abba=text, Chic=text)).similar("Abba")["because"][0]
    assert because.to_list() == ["disco", "named together"]


def test_in_a_long_tail_everyone_is_compared_with_the_well_attested(ingested, monkeypatch):
    monkeypatch.setattr("overheard.artists.support._FEWEST_ANCHORS", 2)
    scenes = ("dubstep garage ghosts", "thrash riffs pit")
    stars = {f"Star {n}": takes(6, scenes[n % 2]) for n in range(6)}
    collection = ingested(posts_by(**stars, **{f"Act {n}": scenes[n % 2] for n in range(30)}))
    everyone = collection.similar(n=2)
    assert everyone["artist"].is_sorted()
    assert everyone.height == 2 * 36
    assert set(everyone.filter(artist="Act 7")["similar"]) < {"Star 1", "Star 3", "Star 5"}
    assert_frame_equal(collection.similar("Act 7", n=2), everyone.filter(artist="Act 7"))
    points = {name: complex(x, y) for name, x, y, *_ in collection.map().rows()}
    assert abs(points["Act 7"] - points["Star 1"]) < abs(points["Act 7"] - points["Star 0"])


def test_the_map_hardly_moves_for_300_more_posts_and_a_new_artist(shared, ingested):
    posts = pl.read_ndjson(shared / "data/reddit-2013/posts.jsonl")
    collection = ingested(posts.filter(pl.int_range(pl.len()) % 100 > 0))
    before = collection.map()
    more = posts_by(Metallica="thrash with Slayer", Aaa="folk like Bon Iver")
    collection.ingest([posts.gather_every(100), more])
    both = before.join(collection.map(), on="artist")
    moved = ((both["x"] - both["x_right"]) ** 2 + (both["y"] - both["y_right"]) ** 2).sqrt()
    assert moved.mean() < 0.02
    assert not {"rap", "hip hop"} <= set(before["group"])


def test_a_tag_joins_the_listed_genre_that_it_is_another_word_for(ingested):
    genres = frame({"artist": "Nas", "genre": "Rap"})
    collection = ingested(posts_by(Nas="bars", Rakim=takes(3, "hip hop")), artists=genres)
    assert collection.map()["group"].to_list() == ["Rap", "Rap"]
