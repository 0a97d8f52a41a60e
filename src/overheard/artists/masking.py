"""Which words of a post lie inside a name or a title, and so describe nothing.

Daft Punk is no mention of punk, and "Sad But True" none of sadness. Names and titles are known
from the collection and the catalogues, or by their capitals, quotes or the dash of a credit. No
model is run, so posts that came with an artist column need not be tagged first.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from overheard.artists.senses import dictionary_forms
from overheard.artists.tokens import Ints, Mask, Spans, Tokens
from overheard.catalogue.builtin import built_in
from overheard.indexer.snapshot import Snapshot
from overheard.text.everyday import FUNCTION_WORDS, is_everyday
from overheard.text.names import name_key
from overheard.text.phrases import spellings

#: Words that a title leaves in lower case.
_SMALL_WORDS = frozenset("a but for in of on the to".split())  # noqa: SIM905
_LONGEST_TITLE = 10


class KnownNames(NamedTuple):
    """Names and titles as analysed ``phrases``, and the posts in which each is one."""

    phrases: pl.Series
    is_distinctive: Mask  # in any post
    owners: pl.DataFrame  # a ``phrase``, by its row, in the posts about an ``artist``


def known_names(snapshot: Snapshot) -> KnownNames:
    """The collection's artists, the built-in catalogue's, and the titles of those with posts."""

    def collect() -> KnownNames:
        roster = snapshot.vocabulary.roster
        famous, built_in_works = _built_in()
        works = pl.concat([built_in_works, _keyed_works(snapshot.table("catalogue"))])
        works = works.join(roster.names.select("key", "artist"), on="key")
        titles = spellings(works["work"]).filter(pl.col("terms").str.contains(" "))
        owned = pl.concat(
            [
                roster.forms.select("terms", "artist"),
                titles.select("terms", artist=works["artist"].gather(titles["phrase"])),
            ]
        )
        names = pl.concat([_distinctive(roster.forms["terms"]), famous])
        phrases = pl.concat([owned["terms"], names]).unique()
        # A band called Death Metal does not own the style.
        phrases = phrases.filter(~phrases.is_in(dictionary_forms("genres|styles").implode()))
        owners = owned.join(phrases.to_frame().with_row_index("phrase"), on="terms")
        is_distinctive = phrases.is_in(names.implode()).to_numpy()
        return KnownNames(phrases, is_distinctive, owners.select("phrase", "artist").unique())

    return snapshot.memo("known names", collect)


@cache
def _built_in() -> tuple[pl.Series, pl.DataFrame]:
    rows = built_in().rows
    return _distinctive(spellings(rows["contributor"].unique())["terms"]), _keyed_works(rows)


def _keyed_works(catalogue: pl.DataFrame) -> pl.DataFrame:
    """Each ``work``, with the ``key`` of its contributor."""
    works = catalogue.drop_nulls("work")
    names = works["contributor"].unique()
    return works.select("work", key=pl.col("contributor").replace(names, name_key(names)))


def _distinctive(names: pl.Series) -> pl.Series:
    """The analysed names of several words that no sentence holds by chance."""
    names = names.filter(names.str.contains(" ")).unique()
    return names.filter(pl.Series([not is_everyday(name) for name in names], dtype=pl.Boolean))


def in_known_names(tokens: Tokens, known: KnownNames, about: pl.DataFrame) -> Mask:
    """The words inside known names. ``about`` has each ``post``, by its place, and ``artist``."""
    found = tokens.find(known.phrases)
    uses = pl.DataFrame({"phrase": found.phrase, "post": tokens.post[found.start]})
    uses = uses.cast(pl.UInt32).with_row_index()
    own = uses.join(about, on="post").join(known.owners, on=["phrase", "artist"])["index"]
    is_name = known.is_distinctive[found.phrase]
    is_name[own.to_numpy()] = True
    return found.where(is_name).mask(len(tokens))


def in_titles(tokens: Tokens, in_name: Mask, terms: Spans, forms: pl.Series) -> Mask:
    """The words written as a title or an unknown name. ``terms`` are the uses of some ``forms``."""
    is_credit = tokens.follows_dash & (tokens.is_capitalised | np.roll(in_name, 1))
    place = np.arange(len(tokens), dtype=np.int32)
    clause = np.maximum.accumulate(np.where(tokens.starts_clause, place, 0))
    is_marked = (is_credit | tokens.starts_quote)[clause] & (place - clause < _LONGEST_TITLE)

    runs = _capitalised_runs(tokens, tokens.is_capitalised & ~in_name)
    # Post Rock and Swedish Pop are written with capitals too, but Happy or Quiet is a title.
    is_mood = forms.is_in(dictionary_forms("moods").implode()).to_numpy()[terms.phrase]
    ends_style = np.zeros(len(tokens) + 1, bool)
    ends_style[terms.end[~is_mood]] = True
    is_all_terms = runs.marked(terms.mask(len(tokens))) == runs.end - runs.start
    is_title = ~(is_all_terms & ends_style[runs.end])
    # The first word of a sentence has its capital anyway.
    is_title &= (runs.end - runs.start > 1) | ~tokens.starts_clause[runs.start]
    return np.asarray(is_marked | runs.where(is_title).mask(len(tokens)))


def _capitalised_runs(tokens: Tokens, is_capitalised: Mask) -> Spans:
    """Capitalised words in a row, with any small words between them."""
    is_opener = tokens.starts_clause & tokens.is_in(FUNCTION_WORDS - {"the"})
    places: Ints = np.flatnonzero(is_capitalised & ~tokens.is_in(frozenset(["i"])))
    gaps = Spans(places[:-1] + 1, places[1:], places[1:])
    is_joined = gaps.marked(~tokens.is_in(_SMALL_WORDS)) == 0
    is_joined &= gaps._replace(end=gaps.end + 1).marked(tokens.starts_clause) == 0
    is_joined &= ~is_opener[places[:-1]] | (gaps.start == gaps.end)
    start = places[np.concatenate([[True], ~is_joined])[: len(places)]]
    end = places[np.concatenate([~is_joined, [True]])[: len(places)]] + 1
    return Spans(start, end, np.zeros_like(start))
