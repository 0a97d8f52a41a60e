"""Links on real live chat, and requests among real posts, against model-labelled samples.

python -m benchmarks.chat_quality [--development] [--show]

The test split is for reporting. Choose settings with --development alone.
"""

import argparse
import gzip
import re
import tempfile
from pathlib import Path

import polars as pl

import overheard
from benchmarks.link_quality import SHARED, comments
from overheard.cli.output import print_rows

_LABELS = Path(__file__).with_name("data")
#: Where the artist's name ends in the title of a stream.
_AFTER_ARTIST = re.compile(r" - |, | \| | LIVESTREAM")


def chat(shared: Path) -> pl.DataFrame:
    with gzip.open(shared / "data/live-chat/posts.jsonl.gz") as file:
        return pl.read_ndjson(file.read()).drop("labels")


def concerts(shared: Path, split: str) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The posts, plays and labelled links of a split's streams. Each concert is one play."""
    labels = pl.read_csv(_LABELS / "live-chat/labels.csv").filter(split=split)
    labels = labels.with_columns(station=pl.col("id").str.head(3))
    posts = chat(shared).join(labels, on="station", how="semi")
    titles = dict(pl.read_csv(shared / "data/live-chat/streams.csv")["station", "title"].rows())
    time = pl.col("created_at").str.to_datetime()
    plays = posts.group_by("station").agg(
        start=pl.col("created_at").min(), duration=(time.max() - time.min()).dt.total_seconds()
    )
    artists = [_AFTER_ARTIST.split(titles[stream])[0] for stream in plays["station"]]
    plays = plays.with_columns(id="station", artist=pl.Series(artists), title=pl.lit("Full set"))
    links = labels.select(
        "kind", post_id="id", play_id=pl.when(pl.col("kind") == "reaction").then("station")
    )
    return posts, plays, links


def link_scores(shared: Path, folder: Path, split: str) -> dict[str, pl.DataFrame]:
    """The tables of ``eval links`` for the ``test`` or ``development`` streams."""
    posts, plays, links = concerts(shared, split)
    collection = overheard.open(folder)
    collection.ingest(posts, plays=plays, tz="Europe/Berlin")
    report = collection.evaluate_links(links)
    return report.tables | report.details


def request_mix(shared: Path, split: str) -> pl.DataFrame:
    """Real posts with their ``set`` and ``text``, and whether each is a ``request``."""
    turns = pl.read_ndjson(shared / "data/cpcd/turns.jsonl", infer_schema_length=None)
    queries = pl.read_csv(shared / "data/musicreconer/fold1/queries.csv")
    texts = pl.concat(
        [
            turns.select("text", id=pl.format("{}-{}", "dialog", "turn")),
            queries.select(text="original", id=pl.int_range(pl.len()).cast(pl.String)),
            chat(shared).select("text", "id"),
        ]
    )
    labels = pl.read_csv(_LABELS / "requests.csv", schema_overrides={"id": pl.String})
    others = pl.read_csv(_LABELS / "live-chat/labels.csv").join(labels, on="id", how="anti")
    labels = pl.concat(
        [labels, others.with_columns(set=pl.lit("live-chat"), request=0).drop("kind")],
        how="diagonal_relaxed",
    )
    off_topic = comments(shared, "dev" if split == "development" else "test")[:1000]
    return pl.concat(
        [
            labels.filter(split=split).join(texts, on="id").select("set", "text", "request"),
            pl.DataFrame({"set": "goemotions", "text": off_topic, "request": 0}),
        ],
        how="vertical_relaxed",
    )


def found_requests(shared: Path, folder: Path, split: str) -> pl.DataFrame:
    """The mix, with whether each post was ``found`` to be a request."""
    mix = request_mix(shared, split).with_columns(id=pl.int_range(pl.len()).cast(pl.String))
    collection = overheard.open(folder)
    collection.ingest(mix.select("id", "text"))
    is_found = pl.col("id").is_in(collection.requests()["post_id"].implode())
    return mix.with_columns(pl.col("request") > 0, found=is_found)


def request_scores(found: pl.DataFrame) -> pl.DataFrame:
    right = (pl.col("request") & pl.col("found")).sum()
    return (
        pl.concat([found.with_columns(set=pl.lit("all")), found])
        .group_by("set", maintain_order=True)
        .agg(
            posts=pl.len(),
            requests=pl.col("request").sum(),
            found=pl.col("found").sum(),
            precision=right / pl.col("found").sum(),
            recall=right / pl.col("request").sum(),
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--show", action="store_true", help="list every mistake")
    given = parser.parse_args()
    split = "development" if given.development else "test"
    with tempfile.TemporaryDirectory() as scratch:
        tables = link_scores(given.shared, Path(scratch, "chat"), split)
        found = found_requests(given.shared, Path(scratch, "requests"), split)
    for name in ("scores", "baseline"):
        print_rows(tables[name], "table", title=f"Links in the {split} streams: {name}")
    print_rows(request_scores(found), "table", title="Requests")
    if given.show:
        print_rows(tables["mistakes"].filter(method="default"), "table")
        print_rows(found.filter(pl.col("request") != pl.col("found")), "table")


if __name__ == "__main__":
    main()
