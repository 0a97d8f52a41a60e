"""What Kibana asks of a collection, sent as plain HTTP."""

import json
import re
from collections import Counter
from importlib.resources import files
from pathlib import Path

import polars as pl

from tests.made_up import found, frame

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "cluster.md"
DEMO = files("overheard.data") / "demo"


def fields(server, name):
    """The type of each field that a data view of the posts offers for a chart."""
    offered = server.get(f"{name}.posts/_field_caps", params={"fields": "*"}).json()["fields"]
    return {
        field: kind
        for field, kinds in offered.items()
        for kind, can in kinds.items()
        if can["aggregatable"]
    }


def counts(aggregation):
    return {bucket["key"]: bucket["doc_count"] for bucket in aggregation["buckets"]}


def test_the_manuals_charts_count_what_overheard_does(direct, server, name):
    posts = pl.read_ndjson(str(DEMO / "onair.jsonl"))
    posts = posts.with_columns(show=pl.format("Show {}", pl.row_index() % 2), likes=pl.row_index())
    direct.ingest(posts, plays=str(DEMO / "plays.csv"))
    direct.refresh()  # which stores each post again, and leaves the old one behind the alias

    (charts,) = re.findall(r"```json\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    reply = server.post(f"{name}.posts/_search", json=json.loads(charts)).raise_for_status()
    by_name = reply.json()["aggregations"]
    charted = {bucket["key"]: bucket for bucket in by_name["shows"]["buckets"]}

    with direct.view() as snapshot:
        stored = pl.concat(
            snapshot.posts(columns=["artists", "works", "opinion", "plays", "extra"])
        )

    def tally(rows, field):
        return dict(Counter(rows[field].explode().drop_nulls()))

    assert counts(by_name["artists"]) == tally(stored, "artists") != {}
    for artist in by_name["artists"]["buckets"]:
        assert sum(counts(artist["days"]).values()) == artist["doc_count"]
    links = direct.links().drop_nulls("play_id").unique(["post_id", "play_id"])
    assert counts(by_name["plays"]) == dict(Counter(links["play_id"])) != {}
    for play in by_name["plays"]["buckets"]:
        own = stored.filter(pl.col("plays").list.contains(play["key"]))
        assert counts(play["opinion"]) == tally(own, "opinion")
    assert tally(stored, "opinion")
    for show, likes in posts.group_by("show").agg(pl.sum("likes")).rows():
        own = stored.filter(pl.col("extra").str.contains(show))
        assert charted[show]["likes"]["value"] == likes
        assert counts(charted[show]["works"]) == tally(own, "works") != {}
    assert fields(server, name)["created_at"] == "date"


def test_any_columns_make_a_bounded_number_of_fields(direct, server, name):
    odd = {"a": "x", "a.b": ["y", "2"], " ": "NaN", "post": 1e308, "Größe (cm)": True}
    direct.ingest([{"id": "odd", "artist": "A", "text": "jazz", **odd}])
    own = {field: kind for field, kind in fields(server, name).items() if "." in field}
    names = ["a", "a_b", "_", "post", "Größe__cm_"]
    keywords = {f"column.{each}": "keyword" for each in names}
    assert own == {**keywords, "number.a_b": "double", "number.post": "double"}
    assert server.get(f"{name}.posts/_count", params={"q": "column.a_b:y"}).json()["count"] == 1

    wide = ({f"c{n}-{m}": m for m in range(90)} for n in range(4))
    direct.ingest(
        frame(
            *({"id": f"w{n}", "artist": "A", "text": "rock", **each} for n, each in enumerate(wide))
        )
    )
    assert sum(field.startswith("column.") for field in fields(server, name)) == 100
    assert "column.c3_89" not in fields(server, name)
    assert found(direct, "rock", where={"c3-89": "89"}) == ["w3"]
