"""Words as numbers, so that counting them and finding phrases among them is arithmetic."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray


def encode(values: pl.Series) -> tuple[pl.Series, NDArray[np.int32]]:
    """The distinct ``values`` in order, and the position of each value among them."""
    # Looking up 64-bit hashes takes a third of the time of Polars' categories.
    hashes = values.hash()
    first = hashes.arg_unique()
    first = first.gather(values.gather(first).arg_sort())
    positions = pl.int_range(len(first), dtype=pl.Int32, eager=True)
    coded = hashes.replace_strict(hashes.gather(first), positions, return_dtype=pl.Int32)
    return values.gather(first), coded.to_numpy()


def find_phrases(
    words: NDArray[np.int32], vocabulary: pl.Series, phrases: pl.Series
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Where each use of a phrase starts, in rising order, and which phrase it is.

    Each phrase has two words or more, and ``words`` ends with one that is in none of them.
    All places walk down a trie of the phrases together, one word a step. A node is the rank of a
    (parent node, word) pair among the pairs at its depth.
    """
    steps = (
        phrases.str.split(" ")
        .to_frame("word")
        .with_row_index("phrase")
        .with_columns(
            length=pl.col("word").list.len(), depth=pl.int_ranges(pl.col("word").list.len())
        )
        .explode("word", "depth")
        .join(
            vocabulary.to_frame("word").with_row_index("number"), on="word", maintain_order="left"
        )
        .filter(pl.len().over("phrase") == pl.col("length"))
    )
    phrase, length, depth, word = (
        steps[name].to_numpy().astype(np.int64) for name in ("phrase", "length", "depth", "number")
    )
    size = len(vocabulary)
    can_be = [np.bincount(word[depth == step], minlength=size) > 0 for step in (0, 1)]
    places = np.flatnonzero(can_be[0][words[:-1]] & can_be[1][words[1:]])
    place_nodes, phrase_nodes = words[places].astype(np.int64), word[depth == 0]

    found = [np.empty((2, 0), np.int64)]
    for step in range(1, int(length.max(initial=0))):
        here = depth == step
        edges, phrase_nodes = np.unique(phrase_nodes * size + word[here], return_inverse=True)
        taken = place_nodes * size + words[places + step]
        nodes = np.minimum(np.searchsorted(edges, taken), len(edges) - 1)
        is_on_trie = edges[nodes] == taken
        places, nodes = places[is_on_trie], nodes[is_on_trie]

        is_last = length[here] == step + 1
        ends_phrase = np.full(len(edges), -1)
        ends_phrase[phrase_nodes[is_last]] = phrase[here][is_last]
        found.append(np.stack([places, ends_phrase[nodes]])[:, ends_phrase[nodes] >= 0])
        phrase_nodes = phrase_nodes[~is_last]
        goes_on = (np.bincount(phrase_nodes, minlength=len(edges)) > 0)[nodes]
        places, place_nodes = places[goes_on], nodes[goes_on]

    places, numbers = np.concatenate(found, axis=1)
    order = np.argsort(places, kind="stable")
    return places[order], numbers[order].astype(np.int32)
