"""What reposts and copy-paste spam add to the virtual documents."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import polars as pl
from scipy import sparse

from overheard.artists.by_artist import by_artist
from overheard.indexer.counting import count_terms
from overheard.indexer.term_sets import ARTIST_NAMES, DICTIONARY
from overheard.indexer.view import View
from overheard.progress import report
from overheard.records import ALL_TERMS
from overheard.storage.interface import PostFilter
from overheard.storage.matrix import TermMatrix
from overheard.text.analysis import URL, analyse

_REPOST_MARK = r"^(?:rt @[\w.@-]+:?\s*)+"
#: What spam varies from copy to copy: whom it is sent to, or a counter.
_VARIATION = r"@[\w.@-]+|(?-u:\b)[0-9]+(?-u:\b)"
_EXTRA = pl.Schema({"artist": pl.String, "text": pl.String, "times": pl.Int64, "repeats": pl.Int64})
_TEXTS_AT_ONCE = 100_000


def body(text: pl.Expr) -> pl.Expr:
    """What exact copies share. They may differ in case, links and a leading "RT @name:"."""
    unmarked = text.str.to_lowercase().str.replace(_REPOST_MARK, "")
    return unmarked.str.replace_all(URL, "").str.strip_chars()


def gist(body: pl.Expr) -> pl.Expr:
    """What the bodies of near copies share."""
    words = body.str.replace_all(_VARIATION, " ").str.replace_all(r"[ \n][ \n]+|\n", " ")
    return words.str.strip_chars(" .,:;!?#()[]-")


def distinct_matrix(view: View, term_set: str) -> TermMatrix:
    """A term set's counts with each of an artist's texts counted once, however often posted."""
    name = view.term_set(term_set)
    return view.memo(
        ("distinct", name), lambda: without(view.matrix(name), _surplus(view, name)[name])
    )


def repeated_posts(view: View) -> pl.DataFrame:
    """How many ``repeats`` there are among the posts of each ``artist`` that has any."""
    return _extra_texts(view).group_by("artist").agg(pl.sum("repeats"))


def _surplus(view: View, term_set: str) -> dict[str, list[TermMatrix]]:
    """For some term sets, negative counts that leave one copy of each of an artist's texts."""
    # One count serves the three sets that the default methods use.
    usual = (ARTIST_NAMES, DICTIONARY)
    listed = usual if term_set in (ALL_TERMS, *usual) else (term_set,)

    def count() -> dict[str, list[TermMatrix]]:
        sets = {name: view.vocabulary.phrase_sets[name] for name in listed}
        surplus: dict[str, list[TermMatrix]] = {name: [] for name in (ALL_TERMS, *sets)}
        for extra in _extra_texts(view).iter_slices(_TEXTS_AT_ONCE):
            times = extra["times"].cast(pl.Int32).to_numpy()[:, None]
            counted = count_terms(extra.with_columns(terms=analyse(extra["text"])), sets)
            for name, matrix in counted.items():
                negative = TermMatrix(
                    (matrix.counts * -times).tocsr(), matrix.artists, matrix.terms
                )
                surplus[name].append(TermMatrix.add_up([negative]))
        return surplus

    return view.memo(("surplus", listed), count)


def _extra_texts(view: View) -> pl.DataFrame:
    return view.memo("copies", lambda: by_artist(view, "copies", "", partial(_find_extra, view)))


def _find_extra(view: View, artists: Sequence[str] | None) -> pl.DataFrame:
    """Each ``text`` that an ``artist`` has some ``times`` too many, and in how many ``repeats``.

    An exact copy is taken out whole, and a near copy loses what it shares with the others, so the
    result does not depend on which came first.
    """
    bodies, gists, found = _Seen(), _Seen(), [_EXTRA.to_frame()]

    def sift(posts: pl.DataFrame) -> None:
        posts = posts.select("text", artist="artists").explode("artist").drop_nulls("artist")
        posts = posts if artists is None else posts.filter(pl.col("artist").is_in(artists))
        reposts = posts.filter(pl.col("text").str.contains("(?i)^rt @"))
        marks = reposts.with_columns(pl.col("text").str.extract(f"(?i){_REPOST_MARK}", 0))
        new, exact = bodies.split(posts.with_columns(body(pl.col("text"))))
        _, near = gists.split(new.with_columns(gist(pl.col("text"))))
        copies = pl.concat([exact, near]).with_columns(repeats=1)
        extra = pl.concat([marks.drop_nulls().with_columns(repeats=0), copies])
        found.append(
            extra.group_by("artist", "text")
            .agg(pl.len().alias("times"), pl.sum("repeats"))
            .cast(_EXTRA)
        )

    # Each batch is sifted while the next is read.
    with ThreadPoolExecutor(1) as pool:
        sifting, done = pool.submit(lambda: None), 0
        for posts in view.reader.posts(PostFilter(artists), ["text", "artists"]):
            sifting.result()
            sifting = pool.submit(sift, posts)
            report("Looking for copies", done := done + posts.height)
        sifting.result()
    return pl.concat(found)


def without(matrix: TermMatrix, surplus: list[TermMatrix]) -> TermMatrix:
    """``matrix`` less its surplus."""
    if not surplus:
        return matrix
    # The surplus is small, so it alone is fitted to the other's rows and columns.
    taken = TermMatrix.add_up(surplus, matrix.artists)
    is_held = taken.terms.is_in(matrix.terms.implode())
    cells = taken.counts[:, is_held.arg_true().to_numpy()]
    columns = matrix.terms.search_sorted(taken.terms.filter(is_held)).to_numpy()
    layout = (cells.data, columns.astype(cells.indices.dtype)[cells.indices], cells.indptr)
    counts = matrix.counts + sparse.csr_array(layout, shape=matrix.counts.shape)
    counts.data.clip(0, out=counts.data)
    counts.eliminate_zeros()
    return TermMatrix(counts, matrix.artists, matrix.terms).without_unused_terms()


class _Seen:
    """The hashes of the rows met so far."""

    def __init__(self) -> None:
        self._hashes = pl.Series(dtype=pl.UInt64)

    def split(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rows that are new, and the repeats."""
        hashes = rows.hash_rows()
        met = self._hashes.filter(self._hashes.is_in(hashes.implode()))
        is_new = hashes.is_first_distinct() & ~hashes.is_in(met.implode())
        self._hashes.append(hashes.filter(is_new))
        return rows.filter(is_new), rows.filter(~is_new)
