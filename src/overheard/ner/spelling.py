"""Find the listed words that a word could be a misspelling or another transliteration of."""

from bisect import bisect_left
from collections.abc import Sequence

import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

# Letters that transliteration and spelling by ear swap for each other.
_SOUNDS = {
    "tsch": "ch", "tch": "ch", "sch": "sh", "ph": "f", "ff": "v", "ck": "k", "kh": "ch",
    "w": "v", "y": "i", "z": "s", "oe": "o", "ae": "a", "ou": "u",
    **{letter * 2: letter for letter in "bcdglmnprst"},
}
_BLOCK_LETTERS = 3


def allowed_edits(length: int) -> int:
    """How many slips a word of this length survives without becoming some other word."""
    return 0 if length < 4 else 1 if length < 9 else 2


def _sounds(words: pl.Series) -> pl.Series:
    return words.str.replace_many(_SOUNDS, leftmost=True)


class SpellingIndex:
    """Words sorted by how they start and by how they end.

    A slip leaves one end of a word intact, so only the words that share its first or its last few
    letters are compared with it, however long the list is.
    """

    def __init__(self, words: pl.Series) -> None:
        listed = pl.DataFrame({"word": words.unique()})
        forwards = listed.with_columns(sound=_sounds(listed["word"]))
        backwards = forwards.with_columns(pl.col("sound").str.reverse())
        self._orders = [
            (order["sound"].to_list(), order["word"].to_list())
            for order in (forwards.sort("sound"), backwards.sort("sound"))
        ]

    def near(self, words: Sequence[str]) -> list[dict[str, int]]:
        """For each word, the listed words within reach of it and how many edits away they sound."""
        sounds = _sounds(pl.Series(words, dtype=pl.String))
        return [self._near(word, sound) for word, sound in zip(words, sounds, strict=True)]

    def _near(self, word: str, sound: str) -> dict[str, int]:
        edits = allowed_edits(len(word))
        found: dict[str, int] = {}
        if not edits:
            return found
        letters = min(_BLOCK_LETTERS, max(1, (len(sound) - 1) // 2))
        for (sounds, listed), query in zip(self._orders, (sound, sound[::-1]), strict=True):
            first = bisect_left(sounds, query[:letters])
            last = bisect_left(sounds, query[:letters] + "\U0010ffff", first)
            if first < last:
                for _, distance, offset in process.extract_iter(
                    query, sounds[first:last], scorer=OSA.distance, score_cutoff=edits
                ):
                    candidate = listed[first + offset]
                    if distance <= allowed_edits(len(candidate)):
                        found[candidate] = int(distance)
        return found
