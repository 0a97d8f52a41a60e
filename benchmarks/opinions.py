"""Score the reader's opinions and languages on real posts, beside VADER.

python -m benchmarks.opinions [--data DIR] [--neural]

Settings were chosen on the other part of each set.
"""

import argparse
from pathlib import Path
from zlib import crc32

import polars as pl

from overheard.cli.output import print_rows
from overheard.eval.opinions import opinion_scores
from overheard.ner.reader import Reader, load_reader, opinions_of, places_of, unpack
from training.reader.labels import labelled

_LANGUAGES = {"Spanish": "es", "German": "de", "Portuguese": "pt", "French": "fr"}
_SOURCES = {"reddit": "Reddit, on music", "wnut17": "Tweets, on people", "goemotions": "Comments"}


def labelled_sets(data: Path) -> dict[str, pl.DataFrame]:
    """Each set's ``text``, ``opinion`` and ``language``, with the ``artist`` that is judged."""
    sets = {}
    for name, code in _LANGUAGES.items():
        tweets = pl.read_ndjson(data / f"tweets-multilingual/{name.lower()}.jsonl")
        sets[f"{name} tweets"] = tweets.filter(split="test").with_columns(language=pl.lit(code))
    festival = pl.read_ndjson(data / "fan-comments/coachella.jsonl")
    is_test = pl.Series([crc32(text.encode()) % 2 == 1 for text in festival["text"]])
    sets["Tweets on Coachella"] = festival.filter(is_test, pl.col("label") != "cant tell")
    chat = pl.read_ndjson(data / "live-chat/posts.jsonl.gz").unnest("labels")
    delighted = chat.filter(station="s02", feeling_pos=2)
    sets["Delighted live chat"] = delighted.with_columns(label=pl.lit("positive"))
    targets = labelled(data, "test").rename({"opinion": "label"})
    sets |= {name: targets.filter(set=source) for source, name in _SOURCES.items()}
    defaults = {"artist": pl.lit(None, pl.String), "language": pl.lit("en")}
    return {
        name: posts.select(
            "text",
            opinion="label",
            **{key: key if key in posts else value for key, value in defaults.items()},
        )
        for name, posts in sets.items()
    }


def scores_of(posts: pl.DataFrame, reader: Reader) -> dict[str, float | None]:
    """The scores of the opinions that a collection would store, and of the languages."""
    readings = unpack(reader.read(posts["text"]))
    names = posts.select(pl.concat_list("artist")).to_series()
    places = places_of(readings, posts["text"], names)
    given = opinions_of(readings, pl.select(post=pl.int_range(posts.height), places=places))
    return opinion_scores(posts["opinion"], given["opinion"]) | {
        "negative_precision": (posts["opinion"] == "negative")
        .filter(given["opinion"] == "negative")
        .mean(),
        "language": readings.posts["language"].eq_missing(posts["language"]).mean(),
    }


def vader(texts: pl.Series) -> pl.Series:
    """VADER's verdicts, with the thresholds that its authors give."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    analyser = SentimentIntensityAnalyzer()
    scores = [analyser.polarity_scores(text)["compound"] for text in texts]
    return pl.Series(
        ["positive" if s >= 0.05 else "negative" if s <= -0.05 else "neutral" for s in scores]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--neural", action="store_true")
    arguments = parser.parse_args()
    rows = []
    for name, posts in labelled_sets(arguments.data).items():
        scores = {"vader": opinion_scores(posts["opinion"], vader(posts["text"]))}
        for model in ("fast", "neural") if arguments.neural else ("fast",):
            scores[model] = scores_of(posts, load_reader(model))
        rows += [{"set": name, "posts": posts.height, "model": m} | s for m, s in scores.items()]
    print_rows(pl.DataFrame(rows), "table")


if __name__ == "__main__":
    main()
