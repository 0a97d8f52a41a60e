"""What a query finds, on every engine."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import overheard
from tests.made_up import found, frame, posts_by

POSTS = {
    "rain": ("Sigur Rós", "Sigur Rós in the rain, calm piano", "2024-01-01"),
    "mo": ("MØ", "MØ was loud", "2024-01-02"),
    "pawel": ("Górecki", "Paweł conducts Dvořák's ninth", "2024-01-03"),
    "acdc": ("AC/DC", "AC/DC loud guitar", "2024-01-04"),
    "acdc-tag": ("AC/DC", "#ACDC on tour with Guns N' Roses", "2024-02-01"),
    "pink": ("P!nk", "P!nk sings R&B &amp; soul https://example.org/piano", "2024-02-02"),
    "chk": ("!!!", "new !!! album, wow!!!", "2024-02-03"),
    "utada": ("宇多田ヒカル", "今日は宇多田ヒカルを聴く", "2024-02-04"),
    "delta": ("Son House", "pure delta blues", "2024-02-05"),
    "delta-end": ("Bessie Smith", "songs of the delta", "2024-02-06"),
    "blues-start": ("Bessie Smith", "blues forever", "2024-02-07"),
    "hop1": ("Nas", "real hip-hop", None),
    "hop2": ("Nas", "Hip Hop is alive", None),
    "hop3": ("Rakim", "#hiphop", None),
}


@pytest.fixture(scope="module")
def music(new_collection):
    rows = (
        {"id": id, "artist": artist, "text": text, "created_at": day and f"{day}T00:00:00Z"}
        for id, (artist, text, day) in POSTS.items()
    )
    collection = new_collection()
    collection.ingest(frame(*rows))
    return collection


def artists(collection, query, **options):
    return sorted(collection.search(query, **options)["artist"])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("sigur ros", ["rain"]),
        ("mo", ["mo"]),
        ("PAWEL dvorak", ["pawel"]),
        ("AC/DC", ["acdc", "acdc-tag"]),
        ("P!nk", ["pink"]),
        ("Guns N' Roses", ["acdc-tag"]),
        ("guns and roses", []),
        ("R&B", ["pink"]),
        ("!!!", ["chk"]),
        ("宇多田ヒカル", ["utada"]),
        ("piano", ["rain"]),
        ("amp", []),
        ("loud guitar", ["acdc"]),
        ("loud -guitar", ["mo"]),
        ("loud guitar OR was", ["acdc", "mo"]),
        ("calm OR soul OR nothing", ["pink", "rain"]),
        ('"delta blues"', ["delta"]),
        ("“delta blues”", ["delta"]),
        ('"blues delta"', []),
        ('"delta blues', ["delta"]),
        ('delta -"delta blues"', ["delta-end"]),
        *((spelling, ["hop1", "hop2", "hop3"]) for spelling in ("hip-hop", "Hip Hop", "#hiphop")),
        *((nothing, []) for nothing in ("", '"', "-", "OR", "-loud", "* AND (", "terms:|")),
    ],
)
def test_posts_that_match(music, query, expected):
    assert found(music, query) == expected


@given(st.text() | st.text('"-OR ()*:\\/!~^[]{}&|aé'))
def test_no_text_is_a_syntax_error(music, query):
    assert set(found(music, query)) <= POSTS.keys()
    assert music.search(query).columns[:3] == ["artist", "score", "snippet"]


def test_an_artist_matches_words_from_different_posts_but_no_phrase_across_them(music):
    assert artists(music, "delta blues") == ["Bessie Smith", "Son House"]
    assert artists(music, '"delta blues"') == ["Son House"]
    assert artists(music, '"forever songs"') == []
    assert artists(music, "loud -tour") == ["MØ"]


def test_artists_are_searched_within_a_term_set(music):
    assert artists(music, "hiphop", terms="dictionary") == ["Nas", "Rakim"]
    assert artists(music, '"delta blues"', terms="dictionary") == ["Son House"]
    assert artists(music, "forever", terms="dictionary") == []
    with pytest.raises(overheard.NotFoundError, match="all_terms, artist_names, dictionary"):
        music.search("x", terms="moods")


def test_filters_by_artist_and_time(music):
    assert found(music, "loud", artist="ac/dc") == ["acdc"]
    assert found(music, "loud", since="2024-01-04") == ["acdc"]
    assert found(music, "loud OR hiphop", until="2024-01-04") == ["mo"]
    assert artists(music, "loud", artist="MØ") == ["MØ"]
    assert artists(music, "delta blues", until="2024-02-07") == ["Son House"]


def test_the_snippet_is_the_original_text(music):
    ((artist, score, snippet, *_),) = music.search("dvorak").rows()
    assert (artist, snippet) == ("Górecki", "Paweł conducts Dvořák's ninth")
    assert score > 0


def test_an_unknown_artist_gets_a_suggestion(music):
    with pytest.raises(overheard.NotFoundError, match="Did you mean 'Bessie Smith'"):
        music.profile("Besie Smit")


def test_a_batch_gives_what_its_queries_give_singly(music):
    queries = ["jazz", "blues OR piano", "jaz*", "pianno", "-jazz", "nothing at all", "jazz"] * 5
    batch = music.search(queries, "posts", n=2)
    singly = [(text, *row) for text in queries for row in music.search(text, "posts", n=2).rows()]
    assert batch.rows() == singly
    assert {"blues OR piano", "pianno"} <= {*batch["query"]}
    assert music.search([], "posts").schema == batch.schema


def test_the_best_few_for_rare_and_common_words_head_the_whole_ranking(collection):
    texts = [" ".join(["the"] * (1 + at % 3) + ["song"] * (at % 7)) for at in range(200)]
    texts += ["oboe", "the oboe", "the the oboe song", "lute", "the " + "long " * 900 + "lute"]
    collection.ingest(posts_by(A=texts))
    for query in ("oboe OR the", "lute OR the OR song", "oboe OR lute OR the -song"):
        whole = collection.search(query, "posts", n=10_000)["score"].to_list()
        for n in (1, 2, 3, 5, 8):
            best = collection.search(query, "posts", n=n)["score"].to_list()
            assert best == pytest.approx(whole[:n])


def test_more_uses_rank_higher_and_ties_go_newest_first(collection):
    ties = (
        {
            "id": f"t{day:02}",
            "artist": "C",
            "text": "a b c",
            "created_at": f"2024-01-{day:02}T00:00Z",
        }
        for day in range(1, 31)
    )
    collection.ingest([posts_by(A="piano piano calm", B="piano loud calm"), frame(*ties)])
    assert collection.search("piano")["artist"].to_list() == ["A", "B"]
    assert collection.search("piano", "posts")["id"].to_list() == ["A0", "B0"]
    assert collection.search("b", "posts", n=2)["id"].to_list() == ["t30", "t29"]
    assert collection.search("b", "posts", n=0).is_empty()


@pytest.mark.parametrize(("word", "every"), [("jazz", 2), ("oboe", 30)])
def test_artists_are_scored_by_bm25_for_common_and_rare_words(collection, word, every):
    said = {f"Act {n}": [word] * (n % every == 0) * (1 + n % 7) + ["la"] * 3 for n in range(150)}
    collection.ingest(posts_by(**{artist: " ".join(words) for artist, words in said.items()}))
    tf = {artist: words.count(word) for artist, words in said.items() if word in words}
    idf = math.log(1 + (len(said) - len(tf) + 0.5) / (len(tf) + 0.5))
    mean = sum(map(len, said.values())) / len(said)
    expected = {
        artist: idf * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * len(said[artist]) / mean))
        for artist, count in tf.items()
    }
    scores = collection.search(word, method="bm25", n=200).select("artist", "score").rows()
    assert dict(scores) == pytest.approx(expected, rel=1e-4)
