"""The uses of some phrases in posts, each described by what its own post shows."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.ner.reader import Readings, load_reader, unpack
from overheard.text.folding import fold
from overheard.text.frequency import look_up, zipf
from overheard.text.tokens import Ints, ranges
from overheard.text.words import Words

Flags = NDArray[np.bool_]

#: The words or signs around a use, by their distance from it.
NEIGHBOURS = {"second_before": -2, "before": -1, "after": 1, "second_after": 2}

#: A word this common counts only where something marks it out, or "I" would swamp the rest.
_COMMONEST = 5.5


class Text:
    """Some posts word by word, with what the reader made of them. Flags have an item a word."""

    def __init__(self, texts: pl.Series, readings: Readings) -> None:
        self.texts, self.readings = texts, readings
        self.words = words = Words(texts)
        self._plain = fold(words.bare)
        self._opens_line = self._flags(words.pieces.str.contains("\n", literal=True))
        self._opens_line[np.flatnonzero(np.diff(words.post, prepend=-1))] = True
        is_spaced = self._opens_line | self._flags(words.pieces != words.bare)

        # "!!!" is a band's name only where it stands by itself.
        self.is_word = self._flags((words.terms != "") & ~words.is_decoration)
        self.is_word &= is_spaced | self._flags(words.bare.str.contains(r"[\p{L}\p{N}]"))
        self.is_capitalised = self._flags(words.bare.str.contains(r"^\p{Lu}")) & self.is_word
        self.has_capital = self._flags(words.bare.str.contains(r"\p{Lu}")) & self.is_word
        self._has_small = self._flags(words.bare.str.contains(r"\p{Ll}")) & self.is_word
        self.is_hashtag = self._follows("#") & ~is_spaced
        self.is_handle = self._follows("@") & ~is_spaced
        self.opens_sentence = self._opens_line | self._follows(*".!?:")
        is_chosen = self.is_capitalised & ~self.opens_sentence & self._has_small
        #: For each post, the capitals that grammar does not call for.
        self.capitals_by_post = np.bincount(words.post, is_chosen, len(texts))

    @cached_property
    def spans(self) -> pl.DataFrame:
        """The reader's spans that hold a word, each with the ``first`` and ``last`` of those."""
        spans, words = self.readings.spans, np.flatnonzero(self.is_word)
        post, start, end = (spans[name].to_numpy() for name in ("post", "start", "end"))
        first = np.searchsorted(words, self.words.at(post, start))
        last = np.searchsorted(words, self.words.at(post, end - 1), "right") - 1
        has_words = first <= last
        return spans.filter(has_words).with_columns(
            first=words[first[has_words]], last=words[last[has_words]]
        )

    def uses(self, phrases: pl.Series) -> pl.DataFrame:
        """A row for each use of some distinct ``phrases``, in order, and longer ones first."""
        first, last, row = self.words.find(phrases)
        post = self.words.post[first]
        rows = pl.DataFrame({"post": post, "first": first, "last": last, "phrase": phrases[row]})
        # "Indochine" stands in "d'Indochine", but "M" does not in "I'm".
        is_own_word = self.words.terms.gather(self.words.piece[first]) == rows["phrase"]
        is_apart = is_own_word | (rows["phrase"].str.len_bytes() > 2)
        rows = rows.filter(pl.Series(self.is_word[first] & self.is_word[last]) & is_apart)
        rows = rows.with_columns(self.readings.posts["language", "music"][rows["post"]])
        rows = rows.with_columns(look_up(rows["phrase"], rows["language"]))

        first = rows["first"].to_numpy()
        is_marked = pl.Series(self.is_hashtag[first] | np.isin(first, self.spans["first"]))
        is_marked |= rows["phrase"] == "!!!"
        rows = rows.filter(
            (pl.col("zipf") < _COMMONEST) | (pl.col("first") < pl.col("last")) | is_marked
        )
        rows = rows.sort("first", -pl.col("last"), "phrase")
        return rows.with_columns(
            **self._as_typed(rows), **self._surroundings(rows), **self._as_read(rows)
        )

    def _as_typed(self, rows: pl.DataFrame) -> dict[str, NDArray[Any]]:
        post, first, last = (rows[name].to_numpy() for name in ("post", "first", "last"))

        def within(flags: Flags) -> Ints:
            total = np.r_[0, np.cumsum(flags)]
            return np.asarray(total[last + 1] - total[first])

        def elsewhere(flags: Flags) -> NDArray[Any]:
            in_post = np.bincount(self.words.post, flags, len(self.texts))
            return np.asarray(in_post[post] - within(flags))

        length, others = within(self.is_word), elsewhere(self.is_word)
        capitals, smalls = within(self.has_capital), within(self._has_small)
        return {
            "start": self.words.start[first],
            "end": self.words.end[last],
            "is_lower": (capitals == 0) & (smalls > 0),
            "is_upper": (capitals > 0) & (smalls == 0),
            "capitalised": within(self.is_capitalised) / length,
            "signs": np.minimum(last - first + 1 - length, 3),
            "is_possessive": self.words.is_possessive[last],
            "is_hashtag": self.is_hashtag[first],
            "is_handle": self.is_handle[first],
            "opens_sentence": self.opens_sentence[first],
            "other_words": np.log2(1 + others),
            "other_capitals": elsewhere(self.has_capital) / np.maximum(others, 1),
        }

    def _surroundings(self, rows: pl.DataFrame) -> dict[str, pl.Series | NDArray[Any]]:
        """The ``NEIGHBOURS`` on its line, passing over emoji, and what the nearest make of it."""
        words, line = self.words, np.cumsum(self._opens_line)
        kept = np.flatnonzero(self._flags(~words.is_decoration))
        columns: dict[str, pl.Series | NDArray[Any]] = {}
        for side, step in NEIGHBOURS.items():
            own = rows["first" if step < 0 else "last"].to_numpy()
            word = np.r_[kept, -1, -1][np.searchsorted(kept, own) + step]
            is_there = (word >= 0) & (line[word] == line[own])
            columns[side] = self._plain.gather(words.piece[word]).set(pl.Series(~is_there), "")
            if abs(step) == 1:
                # How common a phrase the two make, as "fresh air" is.
                terms, phrase = words.terms.gather(words.piece[word]), rows["phrase"]
                pairs = terms + " " + phrase if step < 0 else phrase + " " + terms
                columns[f"zipf_{side}"] = zipf(pairs, rows["language"]).to_numpy() * is_there
                columns[f"capital_{side}"] = self.is_capitalised[word] & is_there
        return columns

    def _as_read(self, rows: pl.DataFrame) -> dict[str, NDArray[Any]]:
        """The reader's scores for just these words, for more or fewer, and for the rest."""
        post, first, last = (rows[name].to_numpy() for name in ("post", "first", "last"))
        owner, starts, ends, is_work, score = (
            self.spans[name].to_numpy() for name in ("post", "first", "last", "is_work", "score")
        )
        pairs = _each_word(first, last, "use").join(_each_word(starts, ends, "span"), on="word")
        use, span = pairs.select("use", "span").unique().sort(pl.all()).to_numpy().T
        is_same = (starts[span] == first[use]) & (ends[span] == last[use])
        is_part = (starts[span] >= first[use]) & (ends[span] <= last[use]) & ~is_same
        is_longer, work = ~is_same & ~is_part, is_work[span]

        def total(is_chosen: Flags) -> NDArray[Any]:
            return np.bincount(use, score[span] * is_chosen, len(first))

        def others(is_kind: Flags) -> NDArray[Any]:
            in_post = np.bincount(owner, score * is_kind, len(self.texts))[post]
            return np.asarray(np.log2(1 + (in_post - total(is_kind[span])).round(3)))

        scores = {
            "as_name": total(is_same & ~work),
            "as_title": total(~is_longer & work),
            "in_name": total(is_longer & ~work),
            "in_title": total(is_longer & work),
            "holds_name": total(is_part & ~work),
        }
        capped = {name: np.minimum(each, 1.0) for name, each in scores.items()}
        return capped | {"other_names": others(~is_work), "other_titles": others(is_work)}

    def _flags(self, by_piece: pl.Series) -> Flags:
        return self.words.each(by_piece) > 0

    def _follows(self, *signs: str) -> Flags:
        return np.asarray(np.roll(self._flags(self._plain.is_in(signs)), 1) & ~self._opens_line)


def read_contexts(titles: pl.Series) -> Text:
    """Titles are few, so their readings are not stored."""
    return Text(titles, unpack(load_reader().read(titles)))


def _each_word(first: Ints, last: Ints, name: str) -> pl.DataFrame:
    lengths = last - first + 1
    return pl.DataFrame(
        {"word": ranges(first, lengths), name: np.repeat(np.arange(len(first)), lengths)}
    )
