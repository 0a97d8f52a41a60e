"""Filters, counts and trends by any field, on every engine."""

import io
import json
from datetime import date

import pytest

from overheard.errors import InputError
from tests.made_up import frame

COLUMNS = ("artist", "text", "forum", "author", "lang", "created_at")
POSTS = [
    ("Abba", "I love this disco song, wonderful", "Pop", "ann", "en", "2024-01-31T20:00Z"),
    ("Abba", "disco is awful, I hate it", "pop", "bob", "en", "2024-02-02T10:00Z"),
    ("Chic", "disco und funk", "Pop", "ann", "de", "2024-02-03T10:00Z"),
    ("Chic", "funk guitar", "Funk", "cy", "en", "2024-04-03T10:00Z"),
]
KEEN = pytest.mark.xfail(strict=True, reason='the reader takes "funk guitar" for a keen request')


@pytest.fixture(scope="module")
def posts(new_collection):
    collection = new_collection()
    rows = (dict(zip(COLUMNS, post, strict=True), id=str(n)) for n, post in enumerate(POSTS))
    collection.ingest(frame(*rows))
    return collection


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ({"FORUM": "POP"}, "012"),
        ({"forum": "pop", "language": "de"}, "2"),
        ({"author": ["bob", "cy"]}, "13"),
        ({"artist": "chic"}, "23"),
        ({"opinion": "negative"}, "1"),
        pytest.param({"opinion": "positive"}, "0", marks=KEEN),
        ({"forum": "jazz"}, ""),
    ],
)
def test_search_count_and_export_take_the_same_slice(posts, where, ids):
    assert sorted(posts.search("disco OR funk", "posts", where=where)["id"]) == list(ids)
    assert posts.count(where=where)["posts"].item() == len(ids)
    posts.export("posts", out := io.BytesIO(), where=where)
    assert sorted(json.loads(line)["id"] for line in out.getvalue().splitlines()) == list(ids)


def test_a_hit_has_its_artists_author_and_opinion(collection):
    collection.ingest(frame(dict(zip(COLUMNS, POSTS[0], strict=True))))
    for _ in ("before the opinions are stored", "after"):
        hits = collection.search("disco", "posts", opinions=True)
        assert hits.select("artists", "author", "opinion").rows() == [
            (["Abba"], "ann", ["positive"])
        ]
        collection.opinions()


@pytest.mark.parametrize("method", ["default", "bm25"])
def test_only_the_slices_posts_speak_for_an_artist(posts, method):
    rows = posts.search("disco", where={"author": "bob"}, method=method)
    assert rows.select("artist", "snippet").rows() == [("Abba", POSTS[1][1])]


def test_matches_are_counted_by_value_with_spellings_merged(posts):
    assert posts.count("disco", by=["forum", "author"], top=1).rows() == [
        ("forum", "Pop", 3),
        ("author", "ann", 2),
    ]


def test_trends_go_by_month_in_any_zone_and_by_any_field(posts):
    def abba(**options):
        return posts.trends("month", artist="Abba", **options)["period", "posts"].rows()

    assert abba() == [(date(2024, 2, 1), 1), (date(2024, 1, 1), 1)]
    assert abba(tz="+05:30") == abba(tz="Asia/Tokyo") == [(date(2024, 2, 1), 2)]
    assert posts.trends("forum", where={"lang": "en"}, opinions=False).drop("rise").rows() == [
        ("Abba", "Pop", 2, pytest.approx(4 / 3)),
        ("Chic", "Funk", 1, pytest.approx(1 / 3)),
    ]


def test_an_unknown_field_is_named_with_the_known_ones(posts):
    with pytest.raises(InputError, match=r"no field 'froum'.*forum"):
        posts.count(where={"froum": "pop"})
