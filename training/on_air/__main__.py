"""Rebuild the shipped link model, in two minutes: python -m training.on_air [--data DIR]

Its real posts are from the training split of GoEmotions (Demszky and others 2020; Apache 2.0) and
the tagger's sets. Off-topic ones are scattered over made-up logs, and those about an artist are
timed during that artist's play. The rest are made up, from a model-written grammar and the tuning
set in benchmarks/data. Word clusters come from all-MiniLM-L6-v2's embeddings (Apache 2.0).
"""

import argparse
import re
from pathlib import Path
from random import Random

import numpy as np
import polars as pl

from overheard.cli.output import print_rows, say
from overheard.ner.taggers import load_tagger
from overheard.onair.model import SHIPPED
from overheard.sources.labelled import LabelledPost
from training.corpus import Corpus, part_of
from training.on_air.days import Days
from training.on_air.fit import Fit

_CREDIT = re.compile(r"[-–—\[|]")


def examples(corpus: Corpus, rng: Random) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Posts with their answers, and plays."""
    days = Days(corpus, rng)
    days.add_made_up()
    music = [text for text, channel in corpus.unlabelled.items() if part_of(channel) != "test"]
    rng.shuffle(music)
    talk = [text for text in music[8000:] if len(text) < 130 and not _CREDIT.search(text)]
    tagged = map(LabelledPost, talk, map(tuple, load_tagger().tag(talk)))
    clear = [post for post in tagged if [each.score > 0.9 for each in post.mentions] == [True]]
    days.add_about_artists([*corpus.reddit, *corpus.hard_posts, *clear[:6000]])
    off_topic = [text for text, _ in corpus.off_topic("decision")]
    tweets = [post.text for post in corpus.unmusical]
    days.add_coincidences(rng.sample([text for text in off_topic + tweets if len(text) < 90], 9000))
    comments = [text for text, channel in corpus.off_topic("tagger") if "comments" in channel]
    days.add_scattered(
        off_topic
        + tweets
        + [text for text in comments if len(text) < 60 or "this" in text.lower()],
        "off_topic",
    )
    days.add_scattered(music[:8000], "music")
    return days.frames()


def held_out_scores(posts: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """For each kind of post, its links wanted, found and wrongly made."""
    is_true, is_made = pl.col("is_true"), pl.col("odds") > 0
    made = pairs.group_by("kind").agg(
        found=(is_true & is_made).sum(), false=(~is_true & is_made).sum()
    )
    wanted = posts.group_by("kind").agg(posts=pl.len(), wanted=pl.col("plays").list.len().sum())
    return wanted.join(made, on="kind").sort("kind")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the data sets")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    corpus = Corpus(arguments.data)
    posts, plays = examples(corpus, Random(arguments.seed))
    fit = Fit(posts)
    print_rows(held_out_scores(posts, fit.run(plays)), "table", title="Held out in three folds")
    np.savez_compressed(SHIPPED, allow_pickle=False, **fit.model.arrays)
    say(f"Wrote {SHIPPED}")


if __name__ == "__main__":
    main()
