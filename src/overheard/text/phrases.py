"""Find listed phrases, however they are spelt, in analysed text."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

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

    def __init__(self, listed: Sequence[str]) -> None:
        self.listed = listed

    @cached_property
    def forms(self) -> pl.DataFrame:
        """Each analysed form (``terms``) with the entry that it counts as (``term``)."""
        labels = (
            pl.Series("term", self.listed, pl.String)
            .str.to_lowercase()
            .str.replace_all(r"[\s_\p{Cc}]+", " ")
            .str.strip_chars()
            .unique()
        )
        # The spelling with most words, then fewest hyphens, speaks for the others.
        labels = labels.to_frame().sort(
            analyse(labels).str.count_matches(" ").cast(pl.Int64) * -1,
            labels.str.count_matches("-"),
            "term",
        )["term"]
        forms = (
            spellings(labels)
            .with_columns(leader=pl.col("phrase").min().over("terms"))
            .with_columns(pl.col("leader").first().over("phrase"))
            .sort("leader", maintain_order=True)
            .unique("terms", keep="first", maintain_order=True)
        )
        return pl.DataFrame([forms["terms"], labels.gather(forms["leader"])])

    @cached_property
    def term_of(self) -> dict[str, str]:
        """The entry that an analysed form counts as."""
        return dict(self.forms.iter_rows())

    def differences(self, other: "Phrases") -> list[str]:
        """The forms that the two lists do not count alike."""
        if self.listed == other.listed:
            return []
        return pl.concat([self.forms, other.forms]).unique(keep="none")["terms"].to_list()
