"""Find listed phrases, however they are spelt, in analysed text."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import polars as pl

from overheard.text.analysis import UNSPACED, analyse
from overheard.text.folding import fold

#: Stands between posts in a virtual document. It is never a term, so no phrase runs across it.
POST_BREAK = "|"
BETWEEN_POSTS = f" {POST_BREAK} "

_AND = r"\s*&(?:amp;)?\s*|\s\+\s|[\s-](?:and|n'?|'n'?)[\s-]|'n'"


def spellings(phrases: pl.Series) -> pl.DataFrame:
    """The analysed forms that each phrase is written in, its own form first.

    Returns ``phrase`` (the position in ``phrases``), ``terms``, and ``joined``, which marks a form
    run together as in a hashtag: ``Drum & Bass`` is also ``drum and bass`` and ``drumnbass``.
    """
    written = pl.DataFrame({"terms": fold(phrases)}).with_row_index("phrase")
    text = pl.col("terms")
    rewrites = [
        *((_AND, joiner) for joiner in (" and ", " n ", " ", "&")),
        (r"'s\b", "s"),
        (r"\$", "s"),
    ]
    variants = (
        written.filter(text.str.contains(old)).with_columns(text.str.replace_all(old, new))
        for old, new in rewrites
    )
    spaced = pl.concat([written, *variants])
    spaced = spaced.with_columns(analyse(spaced["terms"]), joined=pl.lit(False))
    joined = spaced.filter(
        # Two initials run together are some other word: "r b" is not "rb".
        ~text.str.contains(f"^[^ ] [^ ]$|[{UNSPACED}]")
    ).with_columns(text.str.replace_all(" ", "", literal=True), joined=pl.lit(True))
    return (
        pl.concat([spaced, joined])
        .filter(text != "")
        .unique(["phrase", "terms"], keep="first", maintain_order=True)
    )


def padded(terms: pl.Expr) -> pl.Expr:
    """Put a space at each end, so that a substring search matches whole terms only."""
    return pl.concat_str(pl.lit(" "), terms, pl.lit(" "))


def without_posts(terms: str, posts: Counter[str]) -> list[str]:
    """The posts of a document, less those that ``posts`` counts, which are taken off the count."""
    kept = []
    for post in terms.split(BETWEEN_POSTS):
        if posts[post] > 0:
            posts[post] -= 1
        else:
            kept.append(post)
    return kept


class Phrases:
    """A word list. Entries that are spellings of each other (``hip-hop``, ``hiphop``) are one."""

    def __init__(self, listed: Sequence[str] | pl.Series) -> None:
        self.listed = pl.Series("entry", listed, pl.String)
        self._differences = WeakKeyDictionary[Phrases, list[str]]()

    @cached_property
    def forms(self) -> pl.DataFrame:
        """Each analysed form (``terms``) with the entry that it counts as (``term``)."""
        return _led(self._spelt)

    @cached_property
    def term_of(self) -> dict[str, str]:
        """The entry that an analysed form counts as."""
        return dict(zip(self.forms["terms"].to_list(), self.forms["term"].to_list(), strict=True))

    def spellings_of(self, form: str) -> Sequence[str]:
        """Every form of the entry that has this one; none if no entry has it."""
        return self._forms_of[self.term_of[form]] if form in self.term_of else ()

    def starting_with(self, words: pl.Series) -> pl.DataFrame:
        """The ``forms`` whose first word is one of these."""
        return self.forms.filter(self._first_words.is_in(words.implode()))

    def differences(self, other: "Phrases") -> list[str]:
        """The forms that the two lists do not count alike."""
        if self is other:
            return []
        if other in self._differences:
            return self._differences[other]
        return _differing(self.forms, other.forms)

    def revised(self, listed: Sequence[str] | pl.Series) -> "Phrases":
        """Another list, in which only the entries that differ from this one's are spelt out."""
        other = Phrases(listed)
        if other.listed.equals(self.listed):
            return self
        if "forms" not in vars(self):
            return other
        is_kept = self._spelt["entry"].is_in(other.listed.implode())
        new = _spelt(other.listed.filter(~other.listed.is_in(self.listed.implode())))
        other._spelt = pl.concat([self._spelt.filter(is_kept), new])

        # An entry's forms can change hands only among the entries that are linked to it by forms.
        forms, count = pl.concat([new, self._spelt.filter(~is_kept)])["terms"].unique(), -1
        linked = other._spelt.clear()
        while linked.height > count:
            count = linked.height
            entries = other._spelt.filter(pl.col("terms").is_in(forms.implode()))["entry"]
            linked = other._spelt.filter(pl.col("entry").is_in(entries.implode()))
            forms = pl.concat([forms, linked["terms"]]).unique()
        patch = Phrases([])
        patch.forms, is_stale = _led(linked), self.forms["terms"].is_in(forms.implode())
        other.forms = pl.concat([self.forms.filter(~is_stale), patch.forms])
        other._first_words = pl.concat([self._first_words.filter(~is_stale), patch._first_words])
        other._differences[self] = _differing(self.forms.filter(is_stale), patch.forms)
        if "_forms_of" in vars(self):
            other.term_of, other._forms_of = self.term_of.copy(), self._forms_of.copy()
            for form, term in self.forms.filter(is_stale).iter_rows():
                del other.term_of[form]
                other._forms_of.pop(term, None)
            other.term_of |= patch.term_of
            other._forms_of |= patch._forms_of
        return other

    @cached_property
    def _spelt(self) -> pl.DataFrame:
        return _spelt(self.listed)

    @cached_property
    def _first_words(self) -> pl.Series:
        return self.forms["terms"].str.splitn(" ", 2).struct[0]

    @cached_property
    def _forms_of(self) -> dict[str, list[str]]:
        forms_of: dict[str, list[str]] = {}
        for form, term in self.term_of.items():
            forms_of.setdefault(term, []).append(form)
        return forms_of


_latest: dict[str, Phrases] = {}


def kept_phrases(name: str, listed: Sequence[str] | pl.Series) -> Phrases:
    """A list that changes little between calls, such as that of all names, is spelt out once."""
    _latest[name] = phrases = _latest.get(name, Phrases([])).revised(listed)
    return phrases


def _differing(*forms: pl.DataFrame) -> list[str]:
    return pl.concat(forms).unique(keep="none")["terms"].to_list()


def _spelt(entries: pl.Series) -> pl.DataFrame:
    """A row for each form (``terms``) of each ``entry``, its own first, with its tidy ``term``."""
    entries = entries.unique()
    labels = (
        entries.rename("term")
        .str.to_lowercase()
        .str.replace_all(r"[\s_\p{Cc}]+", " ")
        .str.strip_chars()
    )
    words = analyse(labels).str.count_matches(" ").rename("words")
    forms = spellings(labels).sort("phrase", maintain_order=True)
    return pl.DataFrame([entries, labels, words])[forms["phrase"]].with_columns(forms["terms"])


def _led(spelt: pl.DataFrame) -> pl.DataFrame:
    """The spelling with most words, then fewest hyphens, speaks for the others."""
    ranked = spelt.sort(
        "words",
        pl.col("term").str.count_matches("-"),
        "term",
        descending=[True, False, False],
        maintain_order=True,
    )
    return (
        ranked.with_columns(leader=pl.int_range(pl.len()), label=pl.col("term").rle_id())
        .with_columns(pl.col("leader").first().over("label"))
        .with_columns(pl.col("leader").min().over("terms"))
        .with_columns(pl.col("leader").first().over("label"))
        .sort("leader", maintain_order=True)
        .unique("terms", keep="first", maintain_order=True)
        .select("terms", term=pl.lit(ranked["term"]).gather("leader"))
    )
