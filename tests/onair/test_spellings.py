"""Misspelt artists and titles: in a log, where a user merges them, and among requests."""

import polars as pl
import pytest

import overheard
from overheard.onair.spellings import commonest_spellings

LOG = [
    ("07", "Portishead", None, "Glory Box"),
    ("08", "Portished feat. Ada Okonkwo", None, "Glory Bocks"),
    ("09", None, "SIBELUS, Jean", "Finlandia"),
    ("10", None, "Jean Sibelius", "Finlandia"),
]


@pytest.fixture
def station(tmp_path):
    plays = pl.DataFrame(LOG, ["start", "artist", "composer", "title"], orient="row")
    collection = overheard.open(tmp_path / "overheard-data")
    collection.ingest(
        [{"text": "I love this Portishead song", "created_at": "2024-07-01T08:01Z"}],
        plays=plays.with_columns(start=pl.format("2024-07-01T{}:00Z", "start"), duration=240),
    )
    return collection


def tracks(station):
    return station.report().table("tracks").sort("title")["artist", "title", "plays"].rows()


def test_merges_reach_the_log_until_they_are_undone(station, command):
    before = tracks(station)
    command("correct", "merge", "portished", "Portishead")
    command("correct", "merge", "Jean Sibelus", "Jean Sibelius")
    command("correct", "merge", "--works", "glory bocks", "Glory Box")
    assert tracks(station) == [("Jean Sibelius", "Finlandia", 2), ("Portishead", "Glory Box", 2)]
    assert station.plays()["contributors"][1].to_list() == ["Portishead", "Ada Okonkwo"]
    assert station.links()["title"].to_list() == ["Glory Box"]
    for _ in range(3):
        station.undo()
    assert tracks(station) == before
    assert len(before) == 4


def test_a_later_merge_or_renaming_carries_the_earlier_along(station):
    station.merge_artists("Portished", "Portishead")
    station.rename_artist("Portishead", "P.H.")
    assert station.plays()["contributors"].list.first().to_list()[:2] == ["P.H."] * 2


def test_a_name_in_no_log_or_post_is_refused(station):
    with pytest.raises(overheard.NotFoundError, match="No artist 'Zzyzx'"):
        station.merge_artists("Zzyzx", "Portishead")


def test_near_spellings_join_the_known_or_the_commonest():
    meant = {
        "Waterloo Sunset": "Waterloo Sunset",
        "waterloo sunset!": "Waterloo Sunset",
        "Waterlo Sunset": "Waterloo Sunset",
        "Beleiver": "Believer",
        "Believer": "Believer",
        "Believe": "Believe",  # two known names
        "Hello": "Hello",
        "Hell": "Hell",  # too short to tell
        "Symphony No. 5": "Symphony No. 5",
        "Symphony No. 6": "Symphony No. 6",
        None: None,
    }
    rows = pl.DataFrame({"name": [*meant, "Waterloo Sunset"], "scope": "one artist"})
    rows = rows.with_columns(is_known=pl.col("name").str.starts_with("Believe").fill_null(False))
    assert commonest_spellings(rows).to_list()[:-1] == list(meant.values())
