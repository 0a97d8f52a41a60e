"""Search artists, and show why each was found."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.support import post_counts
from overheard.indexer.view import View
from overheard.records import ALL_TERMS, NAMES
from overheard.search.literal import Grounds, LiteralRanking, Scores, in_rows
from overheard.search.posts import best_hits, exact_query
from overheard.search.ranking import DescribedRanking
from overheard.storage.interface import PostFilter, Query
from overheard.text.highlight import snippets

_ARTISTS_AT_ONCE = 200
_FOUND = pl.Schema(
    {
        "artist": pl.String(),
        "score": pl.Float64(),
        "snippet": pl.String(),
        "posts": pl.Int64(),
        "matched": NAMES,
        "because": NAMES,
    }
)


def rank_artists(
    view: View, text: str, method: str, term_set: str, where: PostFilter
) -> LiteralRanking | DescribedRanking:
    """A term set holds only listed phrases, so within one there is nothing to interpret."""
    if method == "bm25" or term_set != ALL_TERMS or not view.artists:
        return LiteralRanking(view, exact_query(view, text, term_set), term_set, where)
    return DescribedRanking(view, text, where, neural=method == "neural")


def best_rows(scores: Scores, n: int) -> NDArray[np.intp]:
    """The rows of the best ``n`` matches. Ties go in alphabetical order."""
    rows = np.flatnonzero(scores > 0)
    if 0 < n < len(rows):
        rows = rows[scores[rows] >= np.partition(scores[rows], -n)[-n] - 1e-12]
    return rows[np.argsort(-scores[rows].round(12), kind="stable")[:n]]


def find_artists(
    view: View, text: str, method: str, term_set: str, where: PostFilter, n: int
) -> pl.DataFrame:
    """The best ``n`` artists, each with a ``snippet`` of its best post and its grounds."""
    ranking = rank_artists(view, text, method, term_set, where)
    scores = ranking.scores()
    if where.artists is not None:
        scores = scores * in_rows(view, dict.fromkeys(where.artists, 1))
    rows = best_rows(scores, n)
    artists, grounds = [view.artists[row] for row in rows.tolist()], ranking.grounds(rows)
    shown = _snippets(view, where, ranking.phrases, artists, grounds)
    lists = zip(*grounds, strict=True)
    columns = (artists, scores[rows].tolist(), shown, post_counts(view)[rows].tolist(), *lists)
    # Row by row, Polars makes the lists without a Series for each.
    return pl.DataFrame(list(zip(*columns, strict=True)), _FOUND, orient="row")


def _snippets(
    view: View, where: PostFilter, typed: list[str], artists: list[str], grounds: list[Grounds]
) -> list[str]:
    """Each rests on what was typed and on its artist's own grounds, whoever else was found."""
    groups = defaultdict(list)
    for artist, each in zip(artists, grounds, strict=True):
        if each.matched:
            groups[tuple(dict.fromkeys([*typed, *each.matched]))].append(artist)
    shown: dict[str, str] = {}
    for phrases, asked in groups.items():
        texts = _best_texts(view, Query([phrases]), where, asked)
        shown.update(zip(texts, snippets(list(texts.values()), phrases), strict=True))
    return [shown.get(artist, "") for artist in artists]


def _best_texts(
    view: View, query: Query, where: PostFilter, artists: Sequence[str]
) -> dict[str, str]:
    """Each artist's best post. One search serves most artists, and is repeated for the rest."""
    texts: dict[str, str] = {}
    while lacking := [artist for artist in artists if artist not in texts]:
        asked = lacking[:_ARTISTS_AT_ONCE]
        limit = 2 * len(asked) - 1
        hits = best_hits(view, query, replace(where, artists=asked), limit)
        for hit in hits:
            for artist in set(hit.artists).intersection(asked):
                texts.setdefault(artist, hit.text)
        if len(hits) < limit:
            texts = dict.fromkeys(asked, "") | texts
    return texts
