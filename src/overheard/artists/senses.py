"""Whether a term of the dictionary is used of the music: "deep house", but not "my house"."""

import re
from functools import cache
from importlib.resources import files

import numpy as np
import polars as pl

from overheard.artists.tokens import Mask, Spans, Tokens
from overheard.text.everyday import FUNCTION_WORDS
from overheard.text.phrases import spellings

#: A use is musical if it is this many times commoner in posts on music than in others.
_LEAST_RATIO = 2.0

_PERFORMERS = frozenset(
    """act artist artists band bands based born collective duo group groups legend legends music
    musician musicians native outfit rappers scene singers sound star""".split()  # noqa: SIM905
)
_LINKING = frozenset("am are comes come hail hails hailing is originally re was were".split())  # noqa: SIM905
_DETERMINERS = frozenset("a an her his my our that the their this your".split())  # noqa: SIM905
_LOCATING = frozenset(["at", "in", "to"])


@cache
def dictionary_forms(section: str) -> pl.Series:
    """The analysed forms of the built-in dictionary's terms, under the headings that match."""
    text = (files("overheard") / "data" / "dictionary.txt").read_text(encoding="utf-8")
    listed = re.findall(rf"(?m)^# (?:{section}).*\n([^#]+)", text)
    return spellings(pl.Series("\n".join(listed).splitlines()))["terms"].unique()


def is_musical(tokens: Tokens, uses: Spans, forms: pl.Series, in_name: Mask) -> Mask:
    """For each use of one of ``forms``, whether it describes music.

    A place does where it gives an origin. A term that is also an everyday word is judged by the
    words on either side. Moods and all other terms always do.
    """
    names, columns = features(tokens, uses, forms, in_name)
    known = names.replace_strict(*_weights(), default=None, return_dtype=pl.Float64).to_numpy()
    log_ratio = known[columns[0]] + np.nan_to_num(known)[columns[1:]].sum(axis=0)
    is_place = _uses_of("places", uses, forms)
    is_everyday = log_ratio < np.log(_LEAST_RATIO)  # false for NaN, a term with no weight
    is_everyday &= ~_is_bare_style(tokens, uses, forms, in_name)
    return np.where(is_place, _gives_origin(tokens, uses, forms, in_name), ~is_everyday)


def features(
    tokens: Tokens, uses: Spans, forms: pl.Series, in_name: Mask
) -> tuple[pl.Series, np.ndarray]:
    """The names of all features, and a row of those of each use: its term, and what is beside it.

    Those are the word on each side, its kind, and the two kinds together.
    """
    size = len(tokens)
    marks = {
        "<word>": np.ones(size, bool),
        "<function word>": tokens.is_in(FUNCTION_WORDS),
        "<determiner>": tokens.is_in(_DETERMINERS),
        "<term>": uses.mask(size),
        "<performer>": tokens.is_in(_PERFORMERS),
        "<style>": uses.where(_uses_of("genres|styles", uses, forms)).mask(size),
        "<name>": in_name,
    }
    kinds, kind = pl.Series([*marks, "<nothing>"]), np.zeros(size, np.int32)
    for number, is_marked in enumerate(marks.values()):
        kind[is_marked] = number
    names, columns, both = [forms], [uses.phrase], np.zeros_like(uses.phrase)
    for side, place, edge in ("before", uses.start - 1, uses.start), ("after", uses.end, uses.end):
        found = np.where(tokens.starts_clause[edge], len(marks), kind[place])
        is_hidden = tokens.starts_clause[edge] | in_name[place]
        first, both = sum(map(len, names)), both * len(kinds) + found
        names.append(f"{side}:" + pl.concat([kinds, tokens.vocabulary]))
        columns += [
            first + found,
            first + np.where(is_hidden, found, len(kinds) + tokens.word[place]),
        ]
    columns.append(sum(map(len, names)) + both)
    names.append(pl.Series([f"between:{one} {other}" for one in kinds for other in kinds]))
    return pl.concat(names), np.array(columns)


def _is_bare_style(tokens: Tokens, uses: Spans, forms: pl.Series, in_name: Mask) -> Mask:
    """A building or a nation needs an article, and a style does not: "they play house"."""
    is_content, ends = ~tokens.is_in(FUNCTION_WORDS), tokens.starts_clause
    before = uses.start - 1
    opens = (ends[uses.start] | in_name[before]) & is_content[uses.end]
    has_article = tokens.is_in(_DETERMINERS | _LOCATING)[before - 1] & ~ends[before]
    closes = ends[uses.end] & is_content[before] & ~has_article
    is_singular = ~forms.str.ends_with("s").to_numpy()[uses.phrase]
    return np.asarray((opens | closes) & is_singular & _uses_of("genres|styles", uses, forms))


def _gives_origin(tokens: Tokens, uses: Spans, forms: pl.Series, in_name: Mask) -> Mask:
    """As in "Swedish pop", "a band from Leeds", "she is Irish" and "[UK]", but not "in London"."""
    of_music = uses.where(_uses_of("genres|styles|instruments|epochs", uses, forms))
    is_music = of_music.mask(len(tokens)) | tokens.is_in(_PERFORMERS)
    is_subject = is_music | in_name | tokens.is_in(_LINKING)
    before, after, ends = uses.start - 1, uses.end, tokens.starts_clause
    second = np.minimum(after + 1, len(tokens) - 1)
    before -= tokens.is_in(frozenset(["the"]))[before] & (before > 0)

    qualifies = ~ends[after] & (is_music[after] | ~ends[second] & is_music[second])
    is_source = tokens.is_in(frozenset(["from"]))[before] & is_subject[before - 1]
    stands_alone = ends[after] & (ends[uses.start] | tokens.is_in(_LINKING)[before])
    is_location = tokens.is_in(_LOCATING)[before] & ~ends[uses.start]
    return np.asarray((qualifies | is_source | stands_alone) & ~is_location)


def _uses_of(section: str, uses: Spans, forms: pl.Series) -> Mask:
    return np.asarray(forms.is_in(dictionary_forms(section).implode()).to_numpy()[uses.phrase])


@cache
def _weights() -> pl.DataFrame:
    source = files("overheard") / "data" / "senses.tsv"
    return pl.read_csv(source.read_bytes(), separator="\t", comment_prefix="#")
