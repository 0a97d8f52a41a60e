"""Posts tagged a second, against spaCy's small English recogniser on the same cores.

python -m benchmarks.entities [--posts 20000] [--text FILE] [--neural]
"""

import argparse
from pathlib import Path

import polars as pl
import spacy

from benchmarks.corpus import TEXT
from benchmarks.measure import command, compare, python, seconds
from overheard.ner.entities import find_entities
from overheard.ner.taggers import load_tagger
from overheard.sources import ReadOptions, read_posts

_POST = "loving this sibelius violin concerto"
_NEURAL_POSTS = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=20_000)
    parser.add_argument("--text", type=Path, default=TEXT, help="any file of posts")
    parser.add_argument("--neural", action="store_true", help="time the neural model too")
    arguments = parser.parse_args()
    read = pl.concat(batch.rows["text"] for batch in read_posts(arguments.text, ReadOptions()))
    texts = read.sample(min(arguments.posts, len(read)), seed=1, shuffle=True).to_list()

    # spaCy at its best: the recogniser alone, which does not listen to the other components.
    rival = spacy.load("en_core_web_sm", enable=["ner"])
    tagger = load_tagger("fast")
    find_entities([_POST])
    theirs = seconds(lambda: [doc.ents for doc in rival.pipe(texts, batch_size=256)], runs=2)
    ours = seconds(lambda: tagger.tag(texts), runs=2)
    compare(f"fast, {len(texts) / ours:,.0f} posts a second", ours, theirs, "spaCy")
    compare("fast, with formal names", seconds(lambda: find_entities(texts), 2), theirs, "spaCy")

    few = texts[:500]
    compare(
        f"fast, {len(few)} posts one at a time",
        seconds(lambda: [tagger.tag([text]) for text in few], runs=2),
        seconds(lambda: [rival(text).ents for text in few], runs=2),
        "spaCy",
    )
    script = f"import spacy; spacy.load('en_core_web_sm', enable=['ner'])({_POST!r})"
    ours = min(command("entities", _POST).seconds for _ in range(3))
    compare("one post, from a cold start", ours, python("-c", script).seconds, "spaCy")

    if arguments.neural:
        neural, few = load_tagger("neural"), texts[:_NEURAL_POSTS]
        neural.tag([_POST])
        ours = seconds(lambda: neural.tag(few))
        theirs = seconds(lambda: [doc.ents for doc in rival.pipe(few, batch_size=256)])
        compare(f"neural, {len(few) / ours:,.0f} posts a second", ours, theirs, "spaCy")


if __name__ == "__main__":
    main()
