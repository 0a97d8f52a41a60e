"""What the pages are made from, through the Python API."""

import re
from datetime import UTC, date, datetime

import polars as pl
import pytest

import overheard


def test_an_artist_is_found_by_alias_or_suggested_by_a_typo(sample):
    assert sample.artist("prince of darkness").select("artist", "genre", "posts").rows() == [
        ("Miles Davis", "jazz", 25)
    ]
    assert sample.suggest("bjo")["artist"][0] == "Björk"
    assert sample.suggest("chet bakker")["artist"][0] == "Chet Baker"
    assert sample.suggest(" ").is_empty()


def test_posts_come_newest_first(sample):
    texts = sample.posts("Miles Davis", n=2, offset=1)["text"]
    assert [text[-7:] for text in texts] == ["take 23", "take 22"]
    assert sample.posts("Nobody Yet").is_empty()


@pytest.mark.parametrize(
    ("last", "unit", "counts"),
    [
        ("2024-01-01T02:59", "hour", [2, 0, 1]),
        ("2024-01-05T00:00", "day", [2, 0, 0, 0, 1]),
        ("2024-04-07T23:00", "week", [2, *[0] * 12, 1]),
        ("2026-01-31T00:00", "month", [2, *[0] * 23, 1]),
        ("2035-06-01T00:00", "year", [2, *[0] * 10, 1]),
    ],
)
def test_activity_has_quiet_periods_and_a_unit_that_fits(tmp_path, last, unit, counts):
    collection, times = (
        overheard.open(tmp_path),
        ["2024-01-01T00:10", "2024-01-01T00:20", last, None],
    )
    collection.ingest(
        pl.DataFrame({"text": list("abcd"), "created_at": times}), artist="Low", tz="UTC"
    )
    activity = collection.activity("Low")
    assert activity.row(0) == (datetime(2024, 1, 1, tzinfo=UTC), unit, 2)
    assert activity["posts"].to_list() == counts


def test_a_day_is_the_stations_own(sample):
    # Boléro began at 23:30 UTC on the 28th.
    assert sample.days().filter(station="Radio/3?").select("day", "plays").rows() == [
        (date(2024, 6, 29), 1),
        (date(2024, 7, 1), 3),
    ]
    silent = sample.station_day("radio/3?", date(2024, 6, 30))
    assert (silent.tracks, silent.earlier, silent.later) == (
        [],
        date(2024, 6, 29),
        date(2024, 7, 1),
    )


def test_the_latest_day_has_each_track_with_its_reactions(sample):
    day = sample.station_day()
    assert (day.station, day.day, day.zones) == ("Radio/3?", date(2024, 7, 1), ["Europe/London"])
    times = [[f"{post.created_at:%H:%M}" for post in track.reactions] for track in day.tracks]
    assert times == [["20:05", "20:10"], [], ["20:42"]]
    assert [track.id for track in day.most_discussed(5)] == ["a", "c"]


def test_the_day_that_the_clocks_go_back_on_an_unnamed_station(tmp_path, client_of):
    starts = ["00:30:00+01:00", "01:30:00+01:00", "01:30:00+00:00", "23:30:00+00:00"]
    plays = pl.DataFrame({"start": [f"2024-10-27T{s}" for s in starts], "title": list("abcd")})
    collection = overheard.open(tmp_path)
    collection.ingest(plays=plays)
    day = collection.station_day()
    assert [f"{track.start:%H:%M}" for track in day.tracks] == ["00:30", "01:30", "01:30", "23:30"]
    assert (day.station, day.zones) == (None, ["UTC+01:00", "UTC"])
    assert client_of(collection).get("/on-air").text.count("<line ") >= 25


def test_an_artists_page_counts_opinions_of_that_artist(tmp_path, client_of):
    texts = ["love Coldplay, can't stand Nickelback", "Nickelback are awful", "Nickelback - Gone"]
    collection = overheard.open(tmp_path)
    collection.ingest(pl.DataFrame({"text": texts}), artist="Nickelback")
    page = client_of(collection).get("/artist", params={"name": "Nickelback"}).text
    assert re.findall(r"\d+ posts?, \d+%", page) == ["0 posts, 0%", "1 post, 33%", "2 posts, 67%"]


def test_an_artists_page_sets_what_is_disliked_beside_what_is_liked(tmp_path, client_of):
    texts = ["I love the harmonies", "great harmonies!", "I hate the autotune", "awful autotune"]
    collection = overheard.open(tmp_path)
    collection.ingest(pl.DataFrame({"text": texts}), artist="Cher")
    client = client_of(collection)
    liked, disliked = client.get("/artist?name=Cher").text.split("What they dislike")
    assert "<bdi>harmonies</bdi>" in liked.split("What they like")[1]
    assert "<bdi>autotune</bdi>" in disliked
    rows = client.get("/api/profile?artist=Cher&where=opinion=negative").json()["rows"]
    assert rows == collection.profile("Cher", where={"opinion": "negative"}).to_dicts()
