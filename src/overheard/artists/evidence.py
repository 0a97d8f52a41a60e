"""How many posts call each artist what: the evidence behind tags and the search for artists.

A post counts once for a term, however often it says it or was copied, and is shared among the
artists that it is about. Words inside a name do not count, and those inside a title count apart.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from overheard.artists.by_artist import by_artist
from overheard.artists.graph import rows_of
from overheard.artists.repeats import body, gist
from overheard.indexer.term_sets import DICTIONARY
from overheard.indexer.view import Job, View
from overheard.progress import report
from overheard.storage.interface import PostFilter
from overheard.text.analysis import analyse
from overheard.text.numbering import encode
from overheard.text.phrases import POST_BREAK, padded

#: The term that a surplus of "she" and "her" counts as.
SHE = "female vocalists"
_PRONOUNS = {"she": 1, "her": 1, "he": -2, "his": -2, "him": -2, "they": -2, "their": -2}
#: Some posts about anyone say "she", of a lyric or a friend: this many, and this share.
_STRAY_SHE, _STRAY_SHARE = 1.5, 0.02

_CAPITALISED = r"\p{Lu}[\w'’]*"
#: What follows the dash of a credit, or stands in quotes.
_TITLE = (
    r"\s[-–—~]{1,2}\s[^\[({\n,.:!?|/-]+"
    r"""|"[^"\n]{1,60}"|“[^”\n]{1,60}”|\s'\p{Lu}[^'\n]{0,60}'"""
)
#: Capitalised words in a row are a name or a title too, unless they are all terms: Post Rock.
_CAPITALS = rf"{_CAPITALISED}(?:(?: (?:a|in|of|on|the|to))* {_CAPITALISED})+"
#: A post on a cover or a remix mostly describes someone else's music, so it is shared more widely.
_REWORKED, _REWORKERS = r"(?i)\b(?:cover(?:s|ed|ing)?|remix(?:ed)?|mash ?ups?)\b", 5
#: A post is this many parts, so that sums are exact and the same in any order.
_PARTS = 840

NO_EVIDENCE = pl.DataFrame(
    schema={"term": pl.String, "said": pl.Int64, "titled": pl.Int64, "artist": pl.String}
)


@dataclass(frozen=True, eq=False)
class Evidence:
    """``said`` and ``titled`` count posts: a row for each artist, a column for each term."""

    terms: pl.Series
    said: sparse.csr_array
    titled: sparse.csr_array
    posts: NDArray[np.float64]  # each artist's shares of distinct posts

    @classmethod
    def of(cls, view: View, cells: pl.DataFrame) -> "Evidence":
        """From ``count_evidence``, perhaps in an earlier state."""
        cells = cells.with_columns(rows_of(view, cells["artist"])).drop_nulls("row")
        totals, cells = cells.filter(pl.col("term").is_null()), cells.drop_nulls("term")
        terms, columns = encode(cells["term"])
        count = len(view.artists)

        def matrix(name: str) -> sparse.csr_array:
            layout = (cells[name].to_numpy() / _PARTS, (cells["row"].to_numpy(), columns))
            values = sparse.csr_array(layout, shape=(count, len(terms)))
            values.eliminate_zeros()
            return values

        posts = np.bincount(totals["row"], totals["said"], count) / _PARTS
        return cls(terms, matrix("said"), matrix("titled"), posts)


def evidence_job(term_set: str = DICTIONARY) -> Job:
    """Counts everyone's evidence in the terms of one set."""
    return Job(f"evidence by name {term_set}", partial(_everyones, term_set))


def _everyones(term_set: str, view: View) -> pl.DataFrame:
    stamp, count = _reader(view, term_set).digest, partial(count_evidence, view, term_set)
    return by_artist(view, f"evidence {term_set}", stamp, count)


def _reader(view: View, term_set: str) -> "_TermReader":
    return view.memo(("term reader", term_set), lambda: _TermReader(view, term_set))


def forms_of(view: View, term: str) -> list[str]:
    """The phrases in posts that count as one of the dictionary's terms."""

    def listed() -> dict[str, list[str]]:
        forms = pl.concat([view.vocabulary.phrase_sets[DICTIONARY].forms, _cues()])
        forms = forms.with_columns(pl.col("term").replace(["she", "her"], SHE))
        return dict(forms.group_by("term").agg("terms").iter_rows())

    return view.memo("forms of terms", listed)[term]


def count_evidence(view: View, term_set: str, artists: Sequence[str] | None = None) -> pl.DataFrame:
    """``artist``, ``term``, ``said`` and ``titled``. A null term stands for any post."""
    reader = _reader(view, term_set)
    names = pl.Series("artist", view.artists if artists is None else artists, pl.String)
    rows = names.to_frame().with_row_index("row")

    def uses(batch: pl.DataFrame) -> pl.DataFrame:
        report("Reading descriptions", 0)
        posts = batch.with_columns(sharers=pl.col("artists").list.len().cast(pl.Int64))
        posts = posts.filter(pl.col("sharers") > 0).with_row_index("post")
        is_reworked = pl.col("text").str.contains(_REWORKED)
        posts = posts.with_columns(pl.col("sharers") * (1 + is_reworked * (_REWORKERS - 1)))
        about = posts.select(
            "post", "sharers", artist="artists", gist=gist(body(pl.col("text"))).hash()
        )
        about = about.explode("artist").join(rows, on="artist")
        every_post = posts.select("post", term=pl.lit(None, pl.String), is_said=pl.lit(True))
        found = pl.concat([reader.read(posts["text"]), every_post]).join(about, on="post")
        is_own_name = pl.col("term").eq_missing(pl.col("artist").str.to_lowercase())
        return found.filter(~is_own_name).drop("post", "artist")

    nothing = pl.DataFrame(schema={"text": pl.String, "artists": pl.List(pl.String)})
    batches = view.reader.posts(PostFilter(artists), nothing.columns)
    found = pl.concat([uses(nothing), *map(uses, batches)])
    share, is_said = _PARTS // pl.col("sharers"), pl.col("is_said")
    cells = (
        found.group_by("row", "term", "gist")
        .agg(pl.min("sharers"), is_said.any())
        .group_by("row", "term")
        .agg(said=(share * is_said).sum(), titled=(share * ~is_said).sum())
    )
    cells = (_with_pronouns_weighed(cells) if term_set == DICTIONARY else cells).sort("row", "term")
    return cells.with_columns(names.gather(cells["row"])).drop("row")


class _TermReader:
    """Finds the terms of a set in texts, outside the names of known artists."""

    def __init__(self, view: View, term_set: str) -> None:
        forms = view.vocabulary.phrase_sets[term_set].forms
        self._words = forms["terms"].str.split(" ").explode().unique().implode()
        if term_set == DICTIONARY:
            forms = pl.concat([forms, _cues()]).unique("terms", keep="first")
        self._forms = forms.select("term", form=padded(pl.col("terms")))
        self._patterns = self._forms["form"].to_list()
        # A band called Death Metal does not own the style.
        named = view.vocabulary.roster.forms.filter(~self._is_all_terms(pl.col("terms")))
        names = named.select(padded(pl.col("terms")).unique().sort()).to_series()
        names = names.filter(names.str.contains_any(self._patterns))
        self._blanks = dict.fromkeys(names, f" {POST_BREAK} ")
        #: Changes whenever a text could be read otherwise.
        self.digest = hashlib.blake2b(
            repr([sorted(self._forms.rows()), *names]).encode()
        ).hexdigest()

    def read(self, texts: pl.Series) -> pl.DataFrame:
        """``post`` (a place in ``texts``), ``term``, and whether it ``is_said`` outside titles."""
        posts = texts.to_frame("text").with_row_index("post")
        found = self._uses(posts.with_columns(terms=analyse(texts)))
        posts = posts.join(found, on="post", how="semi")
        text = pl.col("text").str
        titles = self._spans(posts, text.extract_all(_TITLE))
        capitals = self._spans(posts, text.replace_all(_TITLE, ". ").str.extract_all(_CAPITALS))
        capitals = capitals.filter(~self._is_all_terms(pl.col("terms")))
        titled = self._uses(pl.concat([titles, capitals]))
        return found.join(titled, on=["post", "term"], how="left").select(
            "post", "term", is_said=pl.col("len") > pl.col("len_right").fill_null(0)
        )

    def _is_all_terms(self, terms: pl.Expr) -> pl.Expr:
        return terms.str.split(" ").list.eval(pl.element().is_in(self._words)).list.all()

    @staticmethod
    def _spans(posts: pl.DataFrame, spans: pl.Expr) -> pl.DataFrame:
        found = posts.select("post", span=spans).explode("span").drop_nulls()
        return found.select("post", terms=analyse(found["span"]))

    def _uses(self, texts: pl.DataFrame) -> pl.DataFrame:
        """How often (``len``) each ``post`` holds each ``term``."""
        terms = padded(pl.col("terms"))
        for _ in range(2 if self._blanks else 0):  # names side by side share a space
            terms = terms.str.replace_many(self._blanks, leftmost=True)
        forms = texts.select("post", form=terms.str.extract_many(self._patterns, overlapping=True))
        return forms.explode("form").join(self._forms, on="form").group_by("post", "term").len()


def _cues() -> pl.DataFrame:
    """Forms (``terms``) that count beside the dictionary's: years, for decades, and pronouns."""
    years = [(str(year), f"{year // 10 % 10}0s") for year in range(1950, 2000)]
    pronouns = zip(_PRONOUNS, _PRONOUNS, strict=True)
    return pl.DataFrame([*years, *pronouns], ["terms", "term"], orient="row")


def _with_pronouns_weighed(cells: pl.DataFrame) -> pl.DataFrame:
    """Put ``SHE`` in the place of the pronouns, for the artists mostly spoken of as a woman."""
    term, said = pl.col("term"), pl.col("said")
    stray = _STRAY_SHE * _PARTS + _STRAY_SHARE * said.filter(term.is_null()).sum()
    surplus = (said * term.replace_strict(_PRONOUNS, default=0)).sum() - stray
    women = cells.group_by("row").agg(said=surplus.cast(pl.Int64)).filter(said > 0)
    rest = cells.filter(~term.is_in(list(_PRONOUNS)).fill_null(False))
    women = women.with_columns(term=pl.lit(SHE))
    return pl.concat([rest, women], how="diagonal").fill_null(0).group_by("row", "term").sum()
