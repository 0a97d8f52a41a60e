"""The rival in ``build``: six term sets and ten neighbours in each, with scikit-learn alone.

It works in single precision on every core, stores nothing and cannot search.

python -m benchmarks.sklearn_script POSTS TAGS DICTIONARY
"""

import csv
import json
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from joblib import Parallel, cpu_count, delayed
from scipy.sparse import vstack
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

WORD = r"\w+"


def neighbours(counts, k=10):
    weights = counts.astype(np.float32)
    df = np.bincount(weights.indices, minlength=weights.shape[1])
    idf = np.log1p(weights.shape[0] / np.maximum(df, 1), dtype=np.float32)
    weights.data = np.log1p(weights.data) * idf[weights.indices]
    weights = normalize(weights)
    by_term, found = weights.T.tocsr(), []
    for start in range(0, weights.shape[0], 1_000):
        cosines = (weights[start : start + 1_000] @ by_term).toarray()
        np.fill_diagonal(cosines[:, start:], -1)
        best = np.argpartition(-cosines, k, axis=1)[:, :k]
        order = np.argsort(-np.take_along_axis(cosines, best, axis=1), axis=1)
        found.append(np.take_along_axis(best, order, axis=1))
    return np.vstack(found)


def word_neighbours(documents):
    return neighbours(CountVectorizer(token_pattern=WORD).fit_transform(documents))


def main(posts_file, tags_file, dictionary_file):
    texts = defaultdict(list)
    with Path(posts_file).open() as lines:
        for post in map(json.loads, lines):
            texts[post["artist"]].append(post["text"])
    documents = [" postbreak ".join(own) for own in texts.values()]

    with Path(tags_file).open() as lines:
        tags = list(csv.DictReader(lines))
    totals = Counter()
    for tag in tags:
        totals[tag["tag"]] += int(tag["count"])
    lists = [
        {*texts, *(tag["artist"] for tag in tags)},
        [line for line in Path(dictionary_file).read_text().splitlines() if line[:1] not in "#"],
        [tag for tag, _ in totals.most_common(250)],
        {tag["tag"] for tag in tags if tag["artist"] in texts},
        totals,
    ]
    sets = [{" ".join(re.findall(WORD, phrase.lower())) for phrase in own} for own in lists]
    column = {phrase: number for number, phrase in enumerate(set().union(*sets))}
    longest = max(phrase.count(" ") for phrase in column) + 1

    phrases = CountVectorizer(token_pattern=WORD, vocabulary=column, ngram_range=(1, longest))
    size = -(-len(documents) // (4 * cpu_count()))
    # Counting holds the GIL, so it takes processes; forked ones start soonest.
    _, *parts = Parallel(-1, backend="multiprocessing", batch_size=1)(
        [
            delayed(word_neighbours)(documents),
            *(
                delayed(phrases.transform)(documents[start : start + size])
                for start in range(0, len(documents), size)
            ),
        ]
    )
    counts = vstack(parts)
    Parallel(-1, prefer="threads")(
        delayed(neighbours)(counts[:, [column[phrase] for phrase in own]]) for own in sets
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
