"""The taggers: their speed against spaCy's small recogniser, and their scores.

python -m benchmarks.entities [speed] [--posts 20000] [--text FILE] [--neural]
python -m benchmarks.entities accuracy [--neural]
python -m benchmarks.entities one --collection FOLDER
"""

import argparse
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

import polars as pl

import overheard
from benchmarks import spacy_script
from benchmarks.corpus import TEXT
from benchmarks.measure import command, compare, python, seconds
from overheard.cli.output import print_rows
from overheard.eval.entities import span_counts, span_scores
from overheard.ner.entities import find_entities
from overheard.ner.reader import load_reader
from overheard.ner.taggers import load_tagger
from overheard.records import Mention
from overheard.sources import ReadOptions, read_posts
from overheard.sources.labelled import LabelledPost, read_labelled

DATA = TEXT.parents[1]
SETS = {
    "Reddit, development": DATA / "reddit-entities/dev.jsonl",
    "MusicRecoNER, fold 1": DATA / "musicreconer/fold1/test.bio",
    "Made-up radio posts": Path(__file__).parent / "data/onair-tuning/posts.jsonl",
}

_POST = "loving this sibelius violin concerto"
_RIVAL_POSTS = 10_000


def looked_up(texts: list[str], training: list[LabelledPost]) -> list[list[Mention]]:
    """The trivial baseline: the longest phrases that are mostly mentions in ``training``."""
    named = Counter((m.text.lower(), m.label) for post in training for m in post.mentions)
    labels = {phrase: label for (phrase, label), _ in reversed(named.most_common())}
    phrases = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    pattern = re.compile(rf"(?<!\w)(?:{phrases})(?!\w)")
    seen = Counter(phrase for post in training for phrase in pattern.findall(post.text.lower()))
    return [
        [
            Mention(*found.span(), found[0], labels[found[0]])
            for found in pattern.finditer(text.lower())
            if 2 * named[found[0], labels[found[0]]] >= seen[found[0]]
        ]
        for text in texts
    ]


def accuracy(kinds: list[str]) -> None:
    training = read_labelled(
        DATA / "reddit-entities/train.jsonl", DATA / "musicreconer/fold1/train.bio"
    ).posts
    for name, path in SETS.items():
        posts = read_labelled(path).posts
        texts = [post.text for post in posts]
        answers = {"look-up": looked_up(texts, training)}
        answers |= {kind: load_tagger(kind).tag(texts) for kind in kinds}
        tables = [
            span_scores(span_counts(posts, found)).select(pl.lit(model).alias("model"), pl.all())
            for model, found in answers.items()
        ]
        print_rows(pl.concat(tables), "table", title=name)


def speed(texts: list[str]) -> None:
    tagger, sample = load_tagger("fast"), texts[:_RIVAL_POSTS]
    find_entities([_POST])
    theirs = spacy_script.tagging_seconds(sample) * len(texts) / len(sample)
    ours = seconds(lambda: tagger.tag(texts), runs=2)
    compare(f"fast, {len(texts) / ours:,.0f} posts a second", ours, theirs, "spaCy")
    compare("fast, with formal names", seconds(lambda: find_entities(texts), 2), theirs, "spaCy")

    few, rival = texts[:500], spacy_script.recogniser()
    compare(
        f"fast, {len(few)} posts one at a time",
        seconds(lambda: [tagger.tag([text]) for text in few], runs=2),
        seconds(lambda: [rival(text).ents for text in few], runs=2),
        "spaCy",
    )
    script = f"import spacy; spacy.load('en_core_web_sm', enable=['ner'])({_POST!r})"
    ours = min(command("entities", _POST).seconds for _ in range(3))
    compare("one post, from a cold start", ours, python("-c", script).seconds, "spaCy")


def neural_speed() -> None:
    """On posts that it did not learn from, since its tagger skips those that seem easy."""
    texts = [post.text for post in read_labelled(SETS["Reddit, development"]).posts]
    texts = [f"{text} {copy}" for copy in range(6) for text in texts]  # a repeat is read once
    reader = load_reader("neural")
    reader.read(pl.Series(texts[:50]))
    ours = seconds(lambda: reader.read(pl.Series(texts)))
    theirs = spacy_script.tagging_seconds(texts, with_sentiment=True)
    compare(f"neural, {len(texts) / ours:,.0f} posts a second", ours, theirs, "spaCy and VADER")


def one_text(texts: list[str], folder: Path) -> None:
    """The entities of one text after another, with a collection open and with none."""
    collection, rival = overheard.open(folder), spacy_script.recogniser()

    def taken(find: Callable[[str], object]) -> float:
        find(_POST)
        return mean(seconds(partial(find, text)) for text in texts)

    for how, find in (("with the collection", collection.entities), ("with none", find_entities)):
        compare(f"A text, on average, {how}", taken(find), taken(rival), "spaCy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "accuracy", "one"], nargs="?", default="speed")
    parser.add_argument("--posts", type=int, default=20_000)
    parser.add_argument("--text", type=Path, default=TEXT, help="any file of posts")
    parser.add_argument("--neural", action="store_true", help="the neural model too")
    parser.add_argument("--collection", type=Path, help="for one")
    arguments = parser.parse_args()
    if arguments.what == "accuracy":
        accuracy(["thesis", "fast", *["neural"] * arguments.neural])
        return
    read = pl.concat(batch.rows["text"] for batch in read_posts(arguments.text, ReadOptions()))
    texts = read.sample(min(arguments.posts, len(read)), seed=1, shuffle=True).to_list()
    if arguments.what == "one":
        one_text(texts[:200], arguments.collection)
        return
    speed(texts)
    if arguments.neural:
        neural_speed()


if __name__ == "__main__":
    main()
