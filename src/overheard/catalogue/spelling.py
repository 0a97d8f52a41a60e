"""Find the listed words that a word could be a misspelling or another transliteration of."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

# Letters that transliteration and spelling by ear swap for each other.
_SOUNDS = {
    "tsch": "ch",
    "tch": "ch",
    "sch": "sh",
    "ph": "f",
    "ff": "v",
    "ck": "k",
    "kh": "ch",
    "w": "v",
    "y": "i",
    "z": "s",
    "oe": "o",
    "ae": "a",
    "ou": "u",
    **{letter * 2: letter for letter in "bcdglmnprst"},
}
_BLOCK_LETTERS = 3
_MOST_EDITS = 2


def allowed_edits(length: int) -> int:
    """How many typos a word of this length survives without becoming some other word."""
    return 0 if length < 4 else 1 if length < 9 else _MOST_EDITS


def sounds_of(words: pl.Series) -> pl.Series:
    """One spelling for the words that sound alike."""
    return words.str.replace_many(_SOUNDS, leftmost=True)


def _block(sound: str) -> str:
    return sound[: min(_BLOCK_LETTERS, max(1, (len(sound) - 1) // 2))]


class SpellingIndex:
    """Words sorted by how they start and by how they end.

    A typo leaves one end of a word intact, so only the words that share its first or its last few
    letters are compared with it, however long the list is.
    """

    def __init__(self, words: pl.Series) -> None:
        listed = pl.DataFrame({"word": words.unique()})
        forwards = listed.with_columns(sound=sounds_of(listed["word"]))
        backwards = forwards.with_columns(pl.col("sound").str.reverse())
        self._orders = (forwards.sort("sound"), backwards.sort("sound"))

    def near(self, words: Sequence[str]) -> list[dict[str, int]]:
        """For each word, the listed words within reach of it and how many edits away they sound."""
        found: list[dict[str, int]] = [{} for _ in words]
        forwards = sounds_of(pl.Series(words, dtype=pl.String))
        reach = np.array([allowed_edits(len(word)) for word in words])
        both_ways = (forwards.to_list(), forwards.str.reverse().to_list())
        for order, queries in zip(self._orders, both_ways, strict=True):
            blocks = defaultdict(list)
            for at in np.flatnonzero(reach).tolist():
                blocks[_block(queries[at])].append(at)
            sounds, listed = order["sound"], order["word"]
            starts = pl.Series(list(blocks), dtype=pl.String)
            bounds = (sounds.search_sorted(starts + last) for last in ("", "\U0010ffff"))
            for asked, first, last in zip(blocks.values(), *bounds, strict=True):
                if first == last:
                    continue
                distances = process.cdist(
                    [queries[at] for at in asked],
                    sounds.slice(first, last - first).to_list(),
                    scorer=OSA.distance,
                    score_cutoff=_MOST_EDITS,
                    dtype=np.uint8,
                )
                rows, columns = (distances <= reach[asked, None]).nonzero()
                for row, column, edits in zip(
                    rows.tolist(), columns.tolist(), distances[rows, columns].tolist(), strict=True
                ):
                    if edits <= allowed_edits(len(word := listed[first + column])):
                        found[asked[row]][word] = edits
        return found
