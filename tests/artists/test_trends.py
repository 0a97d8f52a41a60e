from datetime import date, timedelta

import polars as pl
import pytest
from scipy.stats import binomtest

import overheard
from overheard.errors import InputError
from overheard.formatting import as_text
from tests.made_up import frame, posts_by

SUNDAY, MONDAY = date(2024, 3, 3), date(2024, 3, 4)


@pytest.fixture(scope="module")
def collection(ingested):
    counts = [
        ("Abba", "2024-03-03T12:00Z", "London", 9),
        ("Abba", "2024-03-04T12:00Z", "Oslo", 7),
        ("Blur", "2024-03-04T01:00Z", "london", 4),
        ("Blur", None, None, 2),
    ]
    rows = [
        {"artist": artist, "text": "wow", "created_at": time, "place": place}
        for artist, time, place, count in counts
        for _ in range(count)
    ]
    return ingested(frame(*rows).with_row_index("id"))


def test_most_discussed_and_fastest_rising(collection):
    assert collection.trends(opinions=False).rows() == [
        ("Abba", MONDAY, 7, 9, -0.5),
        ("Blur", MONDAY, 4, 0, 2.0),
        ("Abba", SUNDAY, 9, None, None),
    ]
    assert collection.trends(rising=True, top=1)["artist"].to_list() == ["Blur", "Abba"]


def test_weeks_start_on_monday(collection):
    weeks = collection.trends("week", artist="abba")
    assert weeks["period", "posts"].rows() == [(MONDAY, 7), (date(2024, 2, 26), 9)]


@pytest.mark.parametrize("zone", ["America/New_York", "-05:00"])
def test_a_day_starts_at_the_zones_midnight(collection, zone):
    assert collection.trends(artist="Blur", tz=zone)["period"].to_list() == [SUNDAY]


def test_the_period_before_since_still_gives_the_expectation(collection):
    assert collection.trends(since="2024-03-04T00:00Z")["expected"].to_list() == [9, 0]


def test_places_merge_their_spellings_and_expect_everyones_taste(collection):
    assert collection.trends("place", opinions=False).drop("rise").rows() == [
        ("Abba", "London", 9, pytest.approx(13 * 16 / 20)),
        ("Blur", "London", 4, pytest.approx(13 * 4 / 20)),
        ("Abba", "Oslo", 7, pytest.approx(7 * 16 / 20)),
    ]


def test_posts_without_times_or_places_have_no_trends(ingested):
    collection = ingested(posts_by(Abba="wow"))
    assert all(collection.trends(by).is_empty() for by in ("day", "week", "place"))
    with pytest.raises(InputError, match="no field 'mood'"):
        collection.trends("mood")


def weekly(artist, counts, text="a fine record"):
    return [
        {"artist": artist, "text": text, "created_at": f"{MONDAY + timedelta(weeks=week)}T12:00Z"}
        for week, count in enumerate(counts)
        for _ in range(count)
    ]


def test_the_baseline_is_eight_weeks_with_quiet_ones_counted(ingested):
    counts = [50, 8, 8, 8, 8, 8, 8, 8, 0, 8]
    weeks = ingested(frame(*weekly("Abba", counts)).with_row_index("id")).trends(
        "week", artist="Abba"
    )
    assert weeks["posts"].to_list() == counts[::-1]
    assert weeks["expected"].to_list()[:2] == [7, 106 / 8]
    assert weeks["expected"].to_list()[-3:] == [29, 50, None]


def test_a_real_rise_comes_before_a_later_single_post(ingested):
    rows = [*weekly("Abba", [1, 1, 9]), *weekly("Blur", [0, 0, 0, 1])]
    rising = ingested(frame(*rows).with_row_index("id")).trends("week", rising=True)
    assert rising["artist", "posts"].rows()[:2] == [("Abba", 9), ("Blur", 1)]


def test_a_spike_names_its_works_and_words(ingested):
    rows = [
        *weekly("Radiohead", [3, 3, 3, 3], "Radiohead made a fine record"),
        *weekly("Radiohead", [0, 0, 0, 9], "Radiohead - Burn the Witch"),
        *weekly("Radiohead", [0, 0, 0, 6], "Radiohead headline Glastonbury, a fine record"),
    ]
    rising = ingested(frame(*rows).with_row_index("id")).trends("week", rising=True)
    assert rising.select("works", "words").rows()[:2] == [
        (["Burn the Witch"], ["glastonbury", "headline"]),
        ([], []),
    ]


@pytest.mark.parametrize(
    ("zone", "starts", "posts"),
    [
        ("Europe/London", ["02:00+00:00", "01:00+00:00", "01:00+01:00"], [1, 0, 2]),
        ("Asia/Kolkata", ["07:00+05:30", "06:00+05:30", "05:00+05:30"], [1, 1, 1]),
        ("-01:00", ["01:00-01:00", "00:00-01:00", "23:00-01:00"], [1, 0, 2]),
    ],
)
def test_hours_follow_the_zones_clock_even_when_it_goes_back(clock_change, zone, starts, posts):
    hours = clock_change.trends("hour", artist="Abba", tz=zone, opinions=False)
    assert [start[11:16] + start[-6:] for start in as_text(hours)["period"]] == starts
    assert hours["posts"].to_list() == posts
    assert hours["expected"].to_list() == [1, posts[-1], None]


@pytest.fixture(scope="module")
def clock_change(tmp_path_factory):
    times = [f"2024-10-27T{time}Z" for time in ("00:10", "00:50", "02:20")]
    collection = overheard.open(tmp_path_factory.mktemp("hours"))
    collection.ingest(pl.DataFrame({"artist": "Abba", "text": list("abc"), "created_at": times}))
    return collection


def test_shares_of_opinions_come_with_wilsons_intervals(ingested):
    collection = ingested(frame(*weekly("Abba", [4, 0, 1])).with_row_index("id"))
    for post, opinion in enumerate(["positive", "positive", "positive", "negative"]):
        collection.correct_opinion(str(post), opinion)
    _, quiet, first = collection.trends("week", artist="Abba").to_dicts()
    for side, count in ("positive", 3), ("negative", 1):
        expected = binomtest(count, 4).proportion_ci(method="wilson")
        assert first[f"{side}_share"] == count / 4
        assert (first[f"{side}_low"], first[f"{side}_high"]) == pytest.approx(expected)
        assert quiet[f"{side}_share"] is quiet[f"{side}_low"] is None
