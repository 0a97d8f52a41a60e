"""What a batch of posts says of its artists: the words and terms outside names and titles."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.forms import cues, forms_in
from overheard.artists.masking import in_known_names, in_titles, known_names
from overheard.artists.senses import dictionary_forms, is_musical
from overheard.artists.tokens import Ints, Mask, Spans, Tokens
from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import ARTIST_NAMES, DICTIONARY
from overheard.records import ALL_TERMS
from overheard.text.numbering import encode

#: A post on a cover or a remix mostly describes someone else's music, so it is shared more widely.
_REWORKED = frozenset("cover covers covered covering remix remixed mashup mashups".split())  # noqa: SIM905
_REWORKERS = 5


class Uses(NamedTuple):
    """The ``post`` of each use of a term, in order, and the term's place in sorted ``terms``."""

    terms: pl.Series
    post: Ints
    column: Ints
    is_said: Mask  # outside names and titles, and of the music


class Descriptions:
    """Reads posts that have ``text`` and ``artists``."""

    def __init__(self, snapshot: Snapshot, posts: pl.DataFrame) -> None:
        self._snapshot, self._posts = snapshot, posts
        self.tokens = Tokens(posts["text"])

    @cached_property
    def shares(self) -> NDArray[np.float64]:
        """What each post counts for with each of its artists."""
        sharers = self._posts["artists"].list.len().to_numpy().astype(float)
        sharers[self.tokens.post[self.tokens.is_in(_REWORKED)]] *= _REWORKERS
        return np.asarray(1 / sharers)

    def uses(self, term_set: str) -> Uses:
        """Every word, or every listed phrase that is not part of a longer name."""
        tokens = self.tokens
        if term_set == ALL_TERMS:
            is_said = ~(self._is_masked | self._is_everyday)
            return Uses(tokens.vocabulary, tokens.post[:-1], tokens.word[:-1], is_said[:-1])
        forms = forms_in(self._snapshot, term_set)
        found = self._terms if term_set == DICTIONARY else tokens.find(forms["terms"])
        if term_set == ARTIST_NAMES:
            is_kept = is_said = _is_longest(found, len(tokens))
        else:
            is_kept = found.marked(self._in_name) == 0
            is_said = found.marked(self._is_masked) == 0
            if term_set == DICTIONARY:
                is_said &= self._is_musical
            else:
                is_said &= is_musical(tokens, found, forms["terms"], self._is_masked)
        terms, columns = encode(forms["term"])
        kept = np.flatnonzero(is_kept)[np.argsort(found.start[is_kept], kind="stable")]
        return Uses(
            terms, tokens.post[found.start[kept]], columns[found.phrase[kept]], is_said[kept]
        )

    @cached_property
    def _forms(self) -> pl.Series:
        return forms_in(self._snapshot, DICTIONARY)["terms"]

    @cached_property
    def _terms(self) -> Spans:
        found = self.tokens.find(self._forms)
        breaks = found._replace(start=found.start + 1).marked(self.tokens.starts_clause)
        return found.where(breaks == 0)

    @cached_property
    def _in_name(self) -> Mask:
        about = self._posts.select(artist="artists").with_row_index("post").explode("artist")
        return in_known_names(self.tokens, known_names(self._snapshot), about)

    @cached_property
    def _is_masked(self) -> Mask:
        is_cue = self._forms.is_in(cues()["terms"].implode()).to_numpy()
        terms = self._terms.where(~is_cue[self._terms.phrase])
        return self._in_name | in_titles(self.tokens, self._in_name, terms, self._forms)

    @cached_property
    def _is_musical(self) -> Mask:
        return is_musical(self.tokens, self._terms, self._forms, self._is_masked)

    @cached_property
    def _is_everyday(self) -> Mask:
        """The terms used in an everyday sense. A place stays a word to search for."""
        terms, size = self._terms, len(self.tokens)
        is_place = self._forms.is_in(dictionary_forms("places").implode()).to_numpy()
        is_kept = self._is_musical | is_place[terms.phrase]
        return terms.where(~is_kept).mask(size) & ~terms.where(is_kept).mask(size)


def _is_longest(found: Spans, size: int) -> Mask:
    """Which spans lie inside no other, as Queen does in Queen Latifah."""
    reach = np.zeros(size + 1, np.int64)
    np.maximum.at(reach, found.start + 1, found.end)
    earlier = np.maximum.accumulate(reach)[found.start]
    return np.asarray((found.end == reach[found.start + 1]) & (found.end > earlier))
