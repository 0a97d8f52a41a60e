"""The rival on raw posts: spaCy's small English recogniser at its fastest, and perhaps VADER.

It runs alone, since it does not listen to the other components, in a process for each core. Those
send back offsets, which is quicker than the whole documents that ``n_process`` sends.
"""

import os
from functools import cache
from multiprocessing import get_context

import spacy
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from benchmarks.measure import seconds

_BATCH = 256  # the best of 32 to 1,000


@cache
def recogniser() -> spacy.Language:
    return spacy.load("en_core_web_sm", enable=["ner"])


def offsets(texts: list[str]) -> list[list[tuple[int, int]]]:
    docs = recogniser().pipe(texts, batch_size=_BATCH)
    return [[(span.start_char, span.end_char) for span in doc.ents] for doc in docs]


def offsets_and_sentiment(texts: list[str]) -> list[tuple[object, float]]:
    score = SentimentIntensityAnalyzer().polarity_scores
    return list(zip(offsets(texts), (score(text)["compound"] for text in texts), strict=True))


def tagging_seconds(texts: list[str], with_sentiment: bool = False) -> float:
    """The time to tag ``texts`` on every core, once the model is loaded."""
    cores = os.cpu_count() or 1
    shares = [texts[core::cores] for core in range(cores)]
    with get_context("spawn").Pool(cores, initializer=recogniser) as pool:
        pool.map(offsets, [share[:_BATCH] for share in shares], chunksize=1)
        work = offsets_and_sentiment if with_sentiment else offsets
        return seconds(lambda: pool.map(work, shares, chunksize=1), runs=2)
