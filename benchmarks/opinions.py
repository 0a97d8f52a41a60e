"""Score the opinion models beside VADER on the test split, and time them against the tagger.

python -m benchmarks.opinions [DATA]
"""

import sys
import time
from pathlib import Path

import polars as pl
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from overheard.cli.output import print_rows
from overheard.eval.opinions import opinion_scores
from overheard.ner.opinion import judge, load_opinion_model
from overheard.ner.opinion.targets import named_targets
from overheard.ner.taggers import load_tagger
from training.reader.labels import labelled


def vader(texts: pl.Series) -> pl.Series:
    """VADER's verdicts, with the thresholds that its authors give."""
    analyser = SentimentIntensityAnalyzer()
    scores = [analyser.polarity_scores(text)["compound"] for text in texts]
    return pl.Series(
        ["positive" if s >= 0.05 else "negative" if s <= -0.05 else "neutral" for s in scores]
    )


def scores(data: Path) -> None:
    posts = named_targets(labelled(data, "test"))
    posts = posts.with_columns(
        vader=vader(posts["text"]),
        **{kind: judge(posts, load_opinion_model(kind))["opinion"] for kind in ("fast", "neural")},
    )
    parts = {("all",): posts} | posts.partition_by("set", as_dict=True)
    rows = [
        {"set": name, "posts": part.height, "model": model}
        | opinion_scores(part["opinion"], part[model])
        for (name,), part in parts.items()
        for model in ("vader", "fast", "neural")
    ]
    print_rows(pl.DataFrame(rows), "table")


def speed(data: Path) -> None:
    """The least CPU time of three rounds, on posts that each name an artist."""
    posts = pl.read_ndjson(data / "reddit-2013/posts.jsonl").select("text", "artist").head(15_000)
    targets, texts = named_targets(posts), posts["text"].unique().to_list()
    tagger, model = load_tagger(), load_opinion_model()
    tagging = judging = float("inf")
    for _ in range(3):
        started = time.process_time()
        tagger.tag(texts)
        tagged = time.process_time()
        judge(targets, model)
        tagging, judging = (
            min(tagging, tagged - started),
            min(judging, time.process_time() - tagged),
        )
    print(
        f"Tagging {len(texts):,} posts: {tagging:.2f} s. Their {posts.height:,} opinions: ", end=""
    )
    print(f"{judging:.2f} s, or {judging / tagging:.2f} of it.")


if __name__ == "__main__":
    folder = Path(sys.argv[1] if sys.argv[1:] else "../shared/data")
    speed(folder)
    scores(folder)
