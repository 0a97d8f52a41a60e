"""Exports are inert in a spreadsheet and come back as they were. All posts are made up."""

import csv
import io
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import overheard
from overheard.errors import InputError
from overheard.formatting import as_written, write_rows

FORMULAS = ["=1+1", "+44", "-x", "@ann", " =SUM(A1)", "\t1", "\n=1", "＝1", "'=quoted", "''+2"]
TEXTS = [*FORMULAS, "'tis", 'a "b", c;\r\nd', "bare\rreturn", "🎻\u2028  ", "NA", "&amp; <b>"]
POSTS = [
    {"id": 2**64 - 1, "text": "x", "artist": ["+44", "A; B"], "geo": {"lat": 1.5}, "n": 2**63},
    {"id": "007", "text": "x", "author": "@ann", "station": "=1", "lang": "cs", "place": "Brno"},
    {"text": "no id", "created_at": "2024-03-01T10:00:00.123456+01:00", "source": "web"},
    *({"id": f"t{number}", "text": text} for number, text in enumerate(TEXTS)),
]
TWEETS = [
    {"id_str": "1", "text": "RT @a: of an unnamed post"},
    {"id_str": "2", "text": "RT", "retweeted_status": {"id_str": "9", "text": "whole"}},
    {"id_str": str(2**60), "text": "edited", "edit_history": {"initial_tweet_id": "3"}},
]
PLAYS = [
    {"start": "2024-10-27T01:30:00+01:00", "title": "=", "artist": "+44", "duration": 12.345},
    {"start": "2024-10-27T01:30:00Z", "title": "1999", "duration": 187, "label": "4AD"},
    {
        "id": "p",
        "station": "r3",
        "start": "2024-07-01 20:00",
        "timezone": "Europe/London",
        "work": "Symphony No. 9",
        "title": "Largo",
        "composer": "Dvořák, Antonín",
        "performers": ["B, piano", "A"],
    },
]


@pytest.fixture
def filled(collection, write):
    collection.ingest([write(POSTS, "posts"), write(TWEETS, "x")], plays=write(PLAYS, "plays"))
    return collection


def records(collection):
    with collection.view() as snapshot:
        return sorted(pl.concat(snapshot.posts()).rows(), key=str), sorted(
            snapshot.plays().rows(), key=str
        )


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_an_export_comes_back_without_loss(filled, tmp_path, ending):
    posts, plays = tmp_path / f"posts.{ending}", tmp_path / f"plays.{ending}"
    filled.export("posts", posts)
    filled.export("plays", plays)
    other = overheard.open(tmp_path / "other")
    other.ingest(posts, plays=plays)
    assert records(other) == records(filled)
    assert [len(rows) for rows in records(other)] == [len(POSTS + TWEETS), len(PLAYS)]
    again = filled.ingest(posts, plays=plays)
    assert [(tally.new, tally.changed) for tally in again] == [(0, 0), (0, 0)]


@pytest.mark.parametrize("what", ["posts", "plays", "matrix"])
def test_no_cell_of_a_csv_export_is_a_formula(filled, what):
    out = io.BytesIO()
    filled.export(what, out, "csv")
    cells = [cell for row in csv.reader(io.StringIO(out.getvalue().decode(), "")) for cell in row]
    assert "'+44" in cells
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]


@given(st.text("'=+-@ \t\na", min_size=1, max_size=5))
def test_the_apostrophe_before_a_formula_can_be_taken_back(text):
    out = io.BytesIO()
    write_rows([pl.DataFrame({"text": [text], "n": [-1]})], out, "csv")
    _, (cell, number) = csv.reader(io.StringIO(out.getvalue().decode(), ""))
    assert (pl.select(as_written(pl.lit(cell))).item(), number) == (text, "-1")


def test_an_export_that_fails_leaves_the_earlier_file(filled, write, tmp_path):
    earlier = write("earlier", "out/matrix.csv")
    with pytest.raises(overheard.NotFoundError):
        filled.export("matrix", earlier, terms="no such set", replace=True)
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["earlier"]
    with pytest.raises(InputError, match=r"no export as \.xlsx"):
        filled.export("posts", tmp_path / "posts.xlsx")
    with pytest.raises(InputError, match="no such folder"):
        filled.export("posts", tmp_path / "absent/posts.csv")
    filled.export("posts", earlier, "jsonl", n=1, replace=True)
    assert json.loads(earlier.read_text())["text"]


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_an_export_brings_back_the_artists_that_a_list_gave(collection, tmp_path, ending):
    listed = pl.DataFrame({"artist": ["Miles Davis", "Chet Baker"], "aliases": ["Dewey III", None]})
    posts = pl.DataFrame({"text": ["Dewey III with Chet Baker", "rain"]})
    collection.ingest(posts, artists=listed)
    collection.export("posts", file := tmp_path / f"posts.{ending}")
    (other := overheard.open(tmp_path / "other")).ingest(file)
    assert other.artists().select("artist", "posts").rows() == [
        ("Chet Baker", 1),
        ("Miles Davis", 1),
    ]
    assert collection.ingest(file)[0].repeated == 2
    (with_list := overheard.open(tmp_path / "with list")).ingest(file, artists=listed)
    assert records(with_list) == records(collection)
