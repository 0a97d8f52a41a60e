"""Search posts, and artists through their virtual documents."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from overheard.indexer.engines.interface import Hit, PostFilter, Query, best_first
from overheard.indexer.term_sets import ALL_TERMS, dictionary
from overheard.indexer.view import View
from overheard.records import IDENTITY, TIME
from overheard.search.query import Spellings, parse
from overheard.text.highlight import Span, find_spans, snippet
from overheard.text.phrases import Phrases

_FOUND_ARTIST = pl.Schema({"artist": pl.String(), "score": pl.Float64(), "snippet": pl.String()})


def _parse(view: View, text: str, term_set: str = ALL_TERMS) -> Query:
    """Read a query; in a phrase set, only the forms of that set's terms are left in it."""
    if term_set == ALL_TERMS:
        known = view.memo(
            "spellings",
            lambda: Spellings(Phrases([*dictionary(), *view.vocabulary.roster.artist_of])),
        )
        return parse(text, known)

    phrases = view.vocabulary.phrase_sets[term_set]
    query = parse(text, view.memo(("spellings", term_set), lambda: Spellings(phrases)))
    clauses = [[form for form in clause if form in phrases.term_of] for clause in query.clauses]
    return Query(clauses, [form for form in query.excluded if form in phrases.term_of])


def _hits(view: View, query: Query, where: PostFilter, limit: int | None) -> list[Hit]:
    if limit == 0 or not query.clauses or not all(query.clauses):
        return []
    return sorted(view.reader.search_posts(query, where, limit), key=best_first)[:limit]


def find_posts(view: View, text: str, term_set: str, where: PostFilter, n: int) -> pl.DataFrame:
    """The best ``n`` posts: ``id``, ``text``, ``created_at``, ``score`` and ``source``."""
    hits = _hits(view, _parse(view, text, term_set), where, n)
    ids, texts, times, scores, sources = zip(*hits, strict=True) if hits else [()] * 5
    return pl.DataFrame(
        [
            pl.Series("id", ids, pl.String),
            pl.Series("text", texts, pl.String),
            pl.Series("created_at", times, pl.Int64).cast(TIME),
            pl.Series("score", scores, pl.Float64),
            pl.Series("source", sources, pl.String),
        ]
    )


def find_artists(view: View, text: str, term_set: str, where: PostFilter, n: int) -> pl.DataFrame:
    """The best ``n`` artists: ``artist``, ``score`` and a ``snippet`` of their best post.

    The words may come from different posts. With a time range, only the posts in it count.
    """
    query = _parse(view, text, term_set)
    score = _by_posts(view, where) if where.since or where.until else _by_documents(view, term_set)
    matches = [score(clause) for clause in query.clauses]
    artists = set.intersection(*map(set, matches)) if matches else set()
    if where.artists is not None:
        artists &= set(where.artists)
    if artists and query.excluded:
        artists -= score(query.excluded).keys()
    totals = {artist: sum(match[artist] for match in matches) for artist in artists}
    best = sorted(totals, key=lambda artist: (-totals[artist], artist))[:n]

    phrases = list(dict.fromkeys(phrase for clause in query.clauses for phrase in clause))
    posts = [_hits(view, Query([phrases]), replace(where, artists=[name]), 1) for name in best]
    texts = [hits[0].text if hits else "" for hits in posts]
    snippets = list(map(snippet, texts, find_spans(texts, phrases)))
    return pl.DataFrame(
        [best, [totals[name] for name in best], snippets], _FOUND_ARTIST, orient="col"
    )


def highlights(view: View, text: str, texts: Sequence[str], term_set: str) -> list[list[Span]]:
    """Where in each of ``texts`` the words of the query are."""
    clauses = _parse(view, text, view.term_set(term_set)).clauses
    return find_spans(texts, {phrase for clause in clauses for phrase in clause})


_Scorer = Callable[[Sequence[str]], dict[str, float]]


def _by_documents(view: View, term_set: str) -> _Scorer:
    """Clauses are matched one by one, since a large document's parts are separate documents."""

    def score(phrases: Sequence[str]) -> dict[str, float]:
        if term_set != ALL_TERMS:
            term_of = view.vocabulary.phrase_sets[term_set].term_of
            phrases = sorted({term_of[phrase].replace(" ", "_") for phrase in phrases})
        total: dict[str, float] = {}
        for phrase in phrases:
            for artist, part in view.reader.match_documents(term_set, phrase).items():
                total[artist] = total.get(artist, 0) + part
        return total

    return score


def _by_posts(view: View, where: PostFilter) -> _Scorer:
    """The paper's weight, with an artist's matching posts in the range as the term frequency."""

    def score(phrases: Sequence[str]) -> dict[str, float]:
        hits = _hits(view, Query([phrases]), replace(where, artists=None), None)
        identities = pl.DataFrame(
            [(hit.source, hit.id) for hit in hits], dict.fromkeys(IDENTITY, pl.String), orient="row"
        )
        tf = Counter(view.reader.find_posts(identities)["artists"].explode().drop_nulls())
        return {
            artist: math.log1p(posts) * math.log1p(len(view.artists) / len(tf))
            for artist, posts in tf.items()
        }

    return score
