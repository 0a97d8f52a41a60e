"""Six term sets indexed and their vectors read back: both embedded engines against Pyserini.

We start from the file of posts, and also store and index each post. Pyserini starts from finished
documents, with the phrases already found. It starts once and indexes on every core. Its reading is
timed on a sample, and credited with perfect scaling over the cores.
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

# Prints the time to start and index, and then that to read the vectors of every step-th document.
THEIRS = """
import os, sys, time
start = time.perf_counter()
from pyserini.index.lucene import LuceneIndexReader
from pyserini.pyclass import autoclass
step, *folders = sys.argv[1:]
for folder in folders:
    words = ["-stemmer", "none", "-keepStopwords", "-storePositions"]
    autoclass("io.anserini.index.IndexCollection").main([
        "-collection", "JsonCollection", "-input", folder + ".input", "-index", folder,
        "-threads", str(os.cpu_count()), "-storeDocvectors",
        *(words if folder.endswith("all_terms") else ["-pretokenized"]),
    ])
indexed = time.perf_counter()
for folder in folders:
    reader = LuceneIndexReader(folder)
    numbers = range(0, reader.stats()["documents"], int(step))
    names = [reader.convert_internal_docid_to_collection_docid(number) for number in numbers]
    assert sum(len(reader.get_document_vector(name)) for name in names)
print(indexed - start, time.perf_counter() - indexed)
"""
CORES = os.cpu_count() or 1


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


def write_inputs(documents: pl.DataFrame, folder: Path) -> None:
    folder.mkdir()
    for thread in range(CORES):  # Anserini gives each file one thread
        documents.gather_every(CORES, thread).write_ndjson(folder / f"{thread}.jsonl")


def their_seconds(folders: list[Path], step: int) -> tuple[float, float]:
    command = [sys.executable, "-c", THEIRS, str(step), *folders]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    indexing, reading = map(float, printed.split()[-2:])
    return indexing, reading * step / CORES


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
        collection = overheard.open(scratch / "tantivy")
        term_sets = collection.info()["term_sets"].item()
        for terms in term_sets:
            documents = virtual_documents(collection, data.posts, terms)
            write_inputs(documents, scratch / f"{terms}.input")
        indexing, reading = their_seconds([scratch / terms for terms in term_sets], given.step)

    print(f"Pyserini: {indexing:.1f} s to index, {reading:.1f} s to read (1 in {given.step} timed)")
    for engine, cost in ours.items():
        compare(f"{engine} ({cost.megabytes:.0f} MB)", cost.seconds, indexing + reading, "Pyserini")


if __name__ == "__main__":
    main()
