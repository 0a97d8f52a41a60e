"""Six term sets indexed and their vectors read back: both embedded engines against Pyserini.

We start from the file of posts, and also store and index each post. Pyserini starts from finished
documents, with the phrases already found, and indexes on every core. Each step is a new process.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl

import overheard
from benchmarks import corpus
from benchmarks.measure import compare, python

OURS = """
import sys, overheard
folder, engine, posts, tags = sys.argv[1:]
with overheard.open(folder, engine=engine) as collection:
    collection.ingest(posts, tags=tags)
with overheard.open(folder) as collection:
    term_sets = collection.info()["term_sets"].item()
    assert len(term_sets) == 6
    for terms in term_sets:
        assert collection.matrix(terms, "tf")[0].nnz
"""

# Prints the time that all vectors would take: start-up once, and the sample's time scaled up.
THEIR_READING = """
import sys, time
start = time.perf_counter()
from pyserini.index.lucene import LuceneIndexReader
step, unread = int(sys.argv[1]), 0
for folder in sys.argv[2:]:
    reader = LuceneIndexReader(folder)
    numbers = range(0, reader.stats()["documents"], step)
    names = [reader.convert_internal_docid_to_collection_docid(number) for number in numbers]
    began = time.perf_counter()
    assert sum(len(reader.get_document_vector(name)) for name in names)
    unread += (time.perf_counter() - began) * (step - 1)
print(time.perf_counter() - start + unread)
"""


def virtual_documents(collection: overheard.Collection, posts: Path, terms: str) -> pl.DataFrame:
    if terms == "all_terms":
        texts = pl.read_ndjson(posts).group_by("artist").agg(pl.col("text").str.join("\n"))
        return texts.select(id="artist", contents="text")
    counts, artists, phrases = collection.matrix(terms, "tf")
    tokens = np.array([phrase.replace(" ", "_") for phrase in phrases], dtype=object)
    uses = np.split(counts.indices, counts.indptr[1:-1]), np.split(counts.data, counts.indptr[1:-1])
    contents = [
        " ".join(np.repeat(tokens[columns], tf.astype(int)))
        for columns, tf in zip(*uses, strict=True)
    ]
    return pl.DataFrame({"id": artists, "contents": contents})


def their_indexing(documents: pl.DataFrame, folder: Path, is_running_text: bool) -> float:
    threads, inputs = os.cpu_count() or 1, folder.with_suffix(".input")
    inputs.mkdir()
    for thread in range(threads):  # Anserini gives each file one thread
        documents.gather_every(threads, thread).write_ndjson(inputs / f"{thread}.jsonl")
    words = ["--stemmer", "none", "--keepStopwords", "--storePositions"]
    return python(
        *("-m", "pyserini.index.lucene", "--collection", "JsonCollection", "--input", inputs),
        *("--index", folder, "--threads", threads, "--storeDocvectors"),
        *(words if is_running_text else ["--pretokenized"]),
    ).seconds


def their_reading(folders: list[Path], step: int) -> float:
    command = [sys.executable, "-c", THEIR_READING, str(step), *folders]
    return float(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser)
    parser.add_argument("--step", type=int, default=5, help="Pyserini reads one vector in STEP")
    given = parser.parse_args()
    with corpus.generated(given) as (data, scratch):
        ours = {
            engine: python("-c", OURS, scratch / engine, engine, data.posts, data.tags)
            for engine in ("tantivy", "lucene")
        }
        collection, indexing = overheard.open(scratch / "tantivy"), 0.0
        term_sets = collection.info()["term_sets"].item()
        for terms in term_sets:
            documents = virtual_documents(collection, data.posts, terms)
            indexing += their_indexing(documents, scratch / terms, terms == "all_terms")
        reading = their_reading([scratch / terms for terms in term_sets], given.step)

    print(f"Pyserini: {indexing:.1f} s to index, {reading:.1f} s to read (1 in {given.step} timed)")
    for engine, cost in ours.items():
        compare(f"{engine} ({cost.megabytes:.0f} MB)", cost.seconds, indexing + reading, "Pyserini")


if __name__ == "__main__":
    main()
