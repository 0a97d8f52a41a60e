"""The rival in ``entities`` and ``artists``: spaCy's small English recogniser, at its fastest.

It runs alone, since it does not listen to the other components, in a process for each core. Those
send back offsets, which is quicker than the whole documents that ``n_process`` sends.
"""

import os
from functools import cache
from multiprocessing import get_context

import spacy

from benchmarks.measure import seconds

_BATCH = 256  # the best of 32 to 1,000


@cache
def recogniser() -> spacy.Language:
    return spacy.load("en_core_web_sm", enable=["ner"])


def offsets(texts: list[str]) -> list[list[tuple[int, int]]]:
    docs = recogniser().pipe(texts, batch_size=_BATCH)
    return [[(span.start_char, span.end_char) for span in doc.ents] for doc in docs]


def tagging_seconds(texts: list[str]) -> float:
    """The time to tag ``texts`` on every core, once the model is loaded."""
    cores = os.cpu_count() or 1
    shares = [texts[core::cores] for core in range(cores)]
    with get_context("spawn").Pool(cores, initializer=recogniser) as pool:
        pool.map(offsets, [share[:_BATCH] for share in shares], chunksize=1)
        return seconds(lambda: pool.map(offsets, shares, chunksize=1), runs=2)
