"""What ``ingest`` takes in Python besides paths. Posts are made up."""

from datetime import UTC, datetime

import polars as pl
import pytest

from overheard.errors import InputError

WHEN = datetime(2024, 7, 1, 19, tzinfo=UTC)
RECORDS = [
    {"id": 7, "artist": "Can", "words": "motorik", "created_at": WHEN},
    {"id": 8, "artist": 1975, "words": "catchy", "created_at": WHEN},
]
FRAME = pl.DataFrame(RECORDS, strict=False)


def pandas():
    return pytest.importorskip("pandas")


GIVEN = {
    "lazy": FRAME.lazy,
    "arrow": lambda: pytest.importorskip("pyarrow").table(FRAME),
    "pandas": lambda: pandas().DataFrame(FRAME.to_dicts()).set_index("id"),
    "pandas, mixed types": lambda: pandas().DataFrame(RECORDS),
    "dicts": lambda: RECORDS,
    "generator": lambda: iter(RECORDS),
    "several": lambda: [FRAME[:1], RECORDS[1:]],
}


@pytest.mark.parametrize("given", GIVEN.values(), ids=GIVEN)
def test_frames_and_dicts(collection, given):
    collection.ingest(given(), columns={"text": "words"})
    found = [
        collection.posts(artist).select("id", "text", "created_at") for artist in ("Can", "1975")
    ]
    assert pl.concat(found).rows() == [("7", "motorik", WHEN), ("8", "catchy", WHEN)]


def test_plain_lists_of_names_and_terms(collection):
    names = ["Earth, Wind & Fire", "Name"]
    collection.ingest(artists=names, terms={"moods": pl.Series(["sad", "upbeat"])})
    with collection.view() as snapshot:
        assert sorted(snapshot.table("artists")["artist"]) == names
        assert snapshot.table("terms")["term"].to_list() == ["sad", "upbeat"]


def test_a_reply_of_a_service_is_read_as_its_file_is(collection):
    play = {"sh_id": 1, "played_at": 1719860400, "song": {"artist": "Can", "title": "Spoon"}}
    [tally] = collection.ingest(plays=[{"now_playing": play}])
    assert (tally.format, tally.new) == ("AzuraCast", 1)


@pytest.mark.parametrize(
    "arguments",
    [
        {"posts": 7},
        {"posts": b"text"},
        {"posts": {"text": ["a"]}},
        {"posts": [("1", "a")]},
        {"posts": [{"text": "a"}, 7]},
        {"artists": [None]},
        {"tags": object()},
        {"terms": ["sad"]},
        {"posts": FRAME, "columns": "words"},
        {"posts": FRAME, "colums": {}},
        {"posts": FRAME.lazy().select("nothing")},
    ],
    ids=lambda arguments: str(arguments)[:30].split(" at ")[0],
)
def test_anything_else_is_refused(collection, arguments):
    with pytest.raises(InputError):
        collection.ingest(**arguments)
    assert not collection.exists()
