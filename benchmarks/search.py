"""Post search through the Python API against bm25s: the same posts and the same OR queries.

Both return the ten best posts with their text. bm25s is at its fastest: on Numba, with its index
and texts in arrays in memory, given queries already split into words, and on every core in a batch.
"""

import argparse
import random

import bm25s
import polars as pl

import overheard
from benchmarks import corpus
from benchmarks.measure import seconds


def make_queries(texts: pl.Series, count: int, seed: int) -> list[list[str]]:
    """Two to four words of a random post, so that words are as common in queries as in posts."""
    draw = random.Random(seed)
    posts = texts.sample(count, seed=seed).str.to_lowercase().str.extract_all(r"\b[a-z]{3,}\b")
    return [draw.sample(words, min(len(words), draw.randint(2, 4))) for words in posts.to_list()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser)
    parser.add_argument("--queries", type=int, default=1_000)
    arguments = parser.parse_args()
    with corpus.generated(arguments) as (data, scratch):
        collection = overheard.open(scratch / "collection")
        collection.ingest(data.posts)
        texts = pl.read_ndjson(data.posts)["text"]
        queries = make_queries(texts, arguments.queries, arguments.seed)

        quiet = {"show_progress": False}
        documents, rival = texts.to_numpy(), bm25s.BM25(backend="numba")
        rival.index(bm25s.tokenize(texts.to_list(), stopwords=None, **quiet), **quiet)

        def ask_rival() -> None:
            for words in queries:
                rival.retrieve([words], corpus=documents, k=10, **quiet)

        def ask_rival_at_once() -> None:
            rival.retrieve(queries, corpus=documents, k=10, n_threads=-1, **quiet)

        typed = [" OR ".join(words) for words in queries]

        def ask_ours() -> None:
            for text in typed:
                collection.search(text, "posts")

        for how, *asks in (
            ("Singly", ask_ours, ask_rival),
            ("In a batch", lambda: collection.search(typed, "posts"), ask_rival_at_once),
        ):
            ours, theirs = (len(queries) / seconds(ask, runs=3) for ask in asks)
            print(f"{how}: {ours:,.0f} a second, bm25s {theirs:,.0f}: {ours / theirs:.2f} times")


if __name__ == "__main__":
    main()
