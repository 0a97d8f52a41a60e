"""Plays, links and entities on every engine: fresh after each change, and not worked out twice."""

from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

import overheard
from overheard.indexer.annotations import links
from overheard.onair.matcher import DefaultMatcher

TUNING = Path(__file__).resolve().parents[2] / "benchmarks/data/onair-tuning"


def at(clock, day=1):
    return f"2024-07-{day:02}T{clock}:00Z"


def posts(*rows):
    return pl.DataFrame(rows, ["id", "created_at", "text"], orient="row")


def plays(*rows):
    return pl.DataFrame(rows, ["id", "start", "composer", "title"], orient="row")


def linked(collection, **options):
    return dict(collection.links(**options)["post_id", "play_id"].rows())


@pytest.fixture
def matched(monkeypatch):
    """The texts that the default matcher has been asked about."""
    texts, match = [], DefaultMatcher.match

    def noting(self, posts, plays):
        texts.extend(posts["text"])
        return match(self, posts, plays)

    monkeypatch.setattr(DefaultMatcher, "match", noting)
    return texts


def test_a_local_log_and_a_post_in_utc(collection):
    log = plays(("p", "2024-07-01 20:00", "SIBELIUS, Jean", "Finlandia"))
    collection.ingest(posts(("1", at("19:02"), "Sibelius!")), plays=log, tz="Europe/London")
    assert collection.links()["because"].to_list() == [
        '"sibelius" is the composer, Jean Sibelius; 2 min in'
    ]
    assert collection.plays()["contributors", "posts"].rows() == [(["Jean Sibelius"], 1)]


def test_a_play_with_no_duration_ends_with_the_next_or_at_the_cap(collection):
    log = plays(*((clock, at(clock), "Bach", "Air") for clock in ("10:00", "10:20", "15:00")))
    collection.ingest(plays=log, station="One")
    collection.ingest(plays=plays(("x", at("10:05"), "Bach", "Air")), station="Two")
    ends = [datetime(2024, 7, 1, *clock, tzinfo=UTC) for clock in ((10, 20), (11, 50), (16, 30))]
    assert collection.plays(station="one")["end"].to_list() == ends
    assert collection.plays(since=at("10:00"), until=at("10:05"))["end"].to_list() == ends[:1]


def test_stations(collection):
    collection.ingest(plays=plays(("a", at("10:00"), "Grieg", "Holberg Suite")), station="One")
    collection.ingest(plays=plays(("b", at("10:00"), "Elgar", "Sospiri")), station="Two")
    asked = "what is this lovely piece?"
    collection.ingest(posts(("1", at("10:02"), asked), ("2", at("10:02"), "Elgar!")), station="ONE")
    collection.ingest(posts(("3", at("10:03"), asked), ("4", at("10:03"), "Elgar!")))
    assert linked(collection) == {"1": "a", "4": "b"}
    assert linked(collection, station="two") == linked(collection, play="b") == {"4": "b"}
    with pytest.raises(overheard.NotFoundError, match="No play has the id 'c'"):
        collection.links(play="c")


def test_late_plays_and_corrections_relink_only_the_posts_around_them(collection, matched):
    collection.ingest(posts(("1", at("10:02"), "Grieg!"), ("2", at("10:02", day=2), "Elgar!")))
    assert linked(collection) == {}
    collection.ingest(plays=plays(("a", at("10:00"), "Grieg", "Holberg Suite")))
    assert linked(collection) == {"1": "a"}
    matched.clear()
    collection.ingest(plays=plays(("b", at("10:00", day=2), "Elgar", "Sospiri")))
    assert linked(collection) == {"1": "a", "2": "b"}
    collection.ingest(posts(("3", at("10:03"), "Holberg!")))
    assert linked(collection) == {"1": "a", "3": "a", "2": "b"}
    assert matched == ["Elgar!", "Holberg!"]

    collection.ingest(plays=plays(("b", at("10:00", day=2), "Delius", "Brigg Fair")))
    assert linked(collection) == {"1": "a", "3": "a"}
    assert matched[2:] == ["Elgar!"]
    collection.ingest(posts(("1", at("10:02"), "Hello")), replace=True)
    assert linked(collection) == {"3": "a"}
    collection.forget("3")
    assert linked(collection) == {}
    assert collection.plays()["posts"].to_list() == [0, 0]


def test_plays_are_indexed_and_corrections_win_until_undone(collection):
    log = plays(
        ("a", at("10:00"), "Grieg", "Holberg Suite"), ("b", at("10:20"), "Elgar", "Sospiri")
    )
    said = ["Loving the Grieg", "Grieg and then Elgar, what a treat", "good morning"]
    collection.ingest(
        posts(*((str(n), at("10:21"), text) for n, text in enumerate(said))), plays=log
    )

    def stored():
        with collection.view_by(["plays"]) as snapshot:
            return dict(snapshot.reader.count_posts(["plays"]).drop_nulls().rows())

    assert stored() == {"a": 2, "b": 1}
    collection.confirm_link("1")
    collection.correct_link("0", None)
    moved = collection.correct_link("2", "b")
    links = collection.links()
    assert links["post_id", "play_id"].rows() == [("1", "a"), ("1", "b"), ("2", "b")]
    assert set(links["score", "because"].rows()) == {(1, "set by hand")}
    assert stored() == {"a": 1, "b": 2}
    assert "0" not in linked(collection, method="thesis", window=30)

    collection.ingest(plays=plays(("b", at("10:20"), "Elgar", "Elegy")))
    assert collection.links(play="b")["title"].to_list() == ["Elegy", "Elegy"]
    collection.undo(moved)
    assert stored() == {"a": 1, "b": 1}


def test_a_new_alias_updates_the_links(collection):
    log = plays(("a", at("10:00"), "Ada Okonkwo", "Les Marées"))
    collection.ingest(posts(("1", at("10:02"), "Zuzubird!")), plays=log)
    assert linked(collection) == {}
    collection.ingest(catalogue=pl.DataFrame({"contributor": "Ada Okonkwo", "aliases": "Zuzubird"}))
    assert linked(collection) == {"1": "a"}


def test_links_are_the_same_however_the_posts_are_batched(collection, tmp_path, monkeypatch):
    every_post = pl.read_ndjson(TUNING / "posts.jsonl").drop("entities").tail(170)
    at_once = overheard.open(tmp_path / "at-once")
    at_once.ingest(every_post, plays=TUNING / "plays.csv")
    expected = at_once.links()
    assert expected.height > 80

    monkeypatch.setattr(links, "_CHARACTERS_AT_ONCE", 2000)
    collection.ingest(every_post.gather_every(2), plays=TUNING / "plays.csv")
    collection.links()
    collection.ingest(every_post)
    assert collection.links().equals(expected)


def test_names_in_posts_follow_the_log(collection):
    collection.ingest(
        posts(("1", at("10:02"), "Okonkwo's Piano Trio is lovely")), find_artists=False
    )
    assert collection.entities()["name"][0] is None
    collection.ingest(plays=plays(("a", at("10:00", day=9), "OKONKWO, Ada", "Les Marées")))
    assert collection.entities()["name"][0] == "Ada Okonkwo"


def test_a_mention_takes_its_name_from_the_play(collection):
    said = "Strauss: the waltz"
    collection.ingest(posts(("1", at("10:02"), said), ("2", at("10:02", day=2), said)))
    assert collection.entities()["name"].to_list() == [None] * 4
    for composer, title in (("Josef Strauss", "Delirien Waltz"), ("Richard Strauss", "Waltz in F")):
        collection.ingest(plays=plays(("a", at("10:00"), composer, title)))
        assert collection.entities()["name"].to_list() == [composer, title, None, None]


def test_nothing_to_link(collection):
    collection.ingest(plays=plays(("a", at("10:00"), "Grieg", "Holberg Suite")))
    assert collection.entities().is_empty()
    collection.ingest(pl.DataFrame({"text": ["Grieg, at no time"]}))
    assert collection.links().columns[:4] == ["post_id", "play_id", "score", "because"]
    assert linked(collection) == linked(collection, method="thesis") == {}
