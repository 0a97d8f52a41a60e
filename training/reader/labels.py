"""A language model's opinions of targets in 4,302 real posts, kept in ``labels.csv`` by id.

The posts are from github.com/umbrae/reddit-top-2.5-million (PDDL), WNUT 2017 (Derczynski and
others; CC BY 4.0) and GoEmotions (Demszky and others 2020; Apache 2.0). The test split was set
aside before any model was fitted, and shares no thread with the rest. Only the Reddit posts are all
about musicians: the others are about any person or group, to bring in tweets and dislike.

``whole_posts.csv`` has a language model's opinion of whole posts, and the kind of those on music,
by a hash of the text. It also covers the Broad Twitter Corpus (Derczynski and others 2016),
Tweebank (Jiang and others 2022) and the YouTube Spam Collection (Alberto and others 2015).
"""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from overheard.ner.taggers.tagger import text_hashes

LABELS = Path(__file__).with_name("labels.csv")

#: An opinion of a whole post runs from -2 to 2.
_ODDS = {
    -2: (0.94, 0.05, 0.01),
    -1: (0.5, 0.47, 0.03),
    0: (0.03, 0.93, 0.04),
    1: (0.03, 0.47, 0.5),
    2: (0.01, 0.05, 0.94),
}

# WNUT's posts come as tokens; these are put back as people type them.
_SPACED_OUT = re.compile(r" ?(?<=\w) ?' (?=(?:s|t|m|d|re|ve|ll)\b)| (?=n'?t\b|n ' t\b|'\w|[.,!?])")


def labelled(data: Path, split: str) -> pl.DataFrame:
    """The ``set``, ``id``, ``text``, ``artist`` and ``opinion`` of the real posts in a split."""
    labels = pl.read_csv(LABELS).filter(split=split)
    reddit = pl.read_ndjson(data / "reddit-unlabelled/posts.jsonl.gz").select("id", "text")
    comments = [_comments(data, part).select("id", "text") for part in ("train", "test")]
    posts = labels.join(pl.concat([reddit, *comments, _wnut(data)]), on="id", maintain_order="left")
    return posts.select(
        "set",
        "id",
        pl.col("text").map_elements(_as_typed, pl.String),
        pl.col("text")
        .str.slice("start", pl.col("end") - pl.col("start"))
        .map_elements(_as_typed, pl.String)
        .alias("artist"),
        "opinion",
    )


def whole_posts(texts: list[str]) -> Iterator[tuple[str, tuple[float, ...], str | None]]:
    """Those of ``texts`` that are labelled, with each opinion's probability and any kind."""
    labels = pl.read_csv(LABELS.with_name("whole_posts.csv"), infer_schema=False)
    posts = pl.DataFrame({"text": texts, "hash": list(map(short_hash, text_hashes(texts)))})
    rows = posts.unique("hash", keep="first", maintain_order=True)
    for text, _, opinion, kind in rows.join(labels, "hash", maintain_order="left").iter_rows():
        yield text, _ODDS[int(opinion)], kind


def short_hash(number: int) -> str:
    return f"{number:016x}"[:10]


def _comments(data: Path, part: str) -> pl.DataFrame:
    path, columns = data / f"goemotions/{part}.tsv", ["text", "labels", "id"]
    return pl.read_csv(
        path,
        separator="\t",
        has_header=False,
        new_columns=columns,
        quote_char=None,
        infer_schema=False,
    )


def _wnut(data: Path) -> pl.DataFrame:
    rows = [
        (f"{part}-{number}", " ".join(line.split("\t")[0] for line in post.split("\n")))
        for part in ("train", "dev", "test")
        for number, post in enumerate(
            (data / f"wnut17/{part}.bio").read_text().strip().split("\n\n")
        )
    ]
    return pl.DataFrame(rows, ["id", "text"], orient="row")


def _as_typed(text: str) -> str:
    """GoEmotions hides every name, so one is put back."""
    text = _SPACED_OUT.sub(lambda gap: gap[0].strip(), text)
    return text.replace("[NAME]", "Jo Reyes")
