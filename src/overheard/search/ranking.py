"""The default ranking of artists: those that fit all of a description first, the surest on top."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.answers import KeptRanking
from overheard.artists.fusion import Fusion, Recipe
from overheard.artists.graph import rows_of
from overheard.artists.support import distinct_posts, named_by, post_counts
from overheard.catalogue.builtin import built_in
from overheard.indexer.view import PROVISIONAL, Job, View
from overheard.records import ALL_TERMS
from overheard.search.description import Term, describe
from overheard.search.literal import Grounds, Scores, in_rows, is_sliced, scorer
from overheard.search.matching import PARTLY, ArtistMatcher, Fit, scaled
from overheard.storage.interface import PostFilter

#: The belief in a clause that an artist does not match at all, so that its others still order it.
_LEAST_BELIEF = 0.02
#: How many of an artist's neighbours "like" starts from.
_LIKE_DEPTH = 100
_PHRASES_SHOWN = 2
#: Prominence is an artist's posts plus, this many times over, the artists whose posts name it. It
#: stops paying at about the second figure, so that a star does not answer every query.
_NAMED, _PROMINENT, _PROMINENCE_ROOT = 4, 300, 0.5
#: A name such as Yes is in everyone's posts, so no more than this many count for each post.
_MOST_NAMED = 2
#: The gain of an artist that is famous enough to be in the built-in catalogue.
_FAMOUS = 0.2


class DescribedRanking:
    """In a slice only the posts in it count, so neither tags nor neighbours have a say."""

    def __init__(self, view: View, text: str, where: PostFilter, neural: bool) -> None:
        self._view, self._described = view, describe(view, text)
        self._neural, self._is_sliced = neural, is_sliced(where)
        self._score = scorer(view, ALL_TERMS, where)
        self._fits = [list(map(self._fit, clause)) for clause in self._described.wanted]
        terms = [term for clause in self._described.wanted for term in clause]
        self.phrases = [phrase for term in terms for phrase in (*term.phrases, *term.other_forms)]

    @cached_property
    def _matcher(self) -> ArtistMatcher:
        """Slow to make, and not needed for a name, a quoted phrase or a slice."""
        return ArtistMatcher(self._view, self._neural)

    def scores(self) -> Scores:
        """From 0, for no match, to 1. Matching more clauses always scores higher."""
        view, described = self._view, self._described
        fits = [Fit(*np.max(alternatives, axis=0)) for alternatives in self._fits]
        weights = list(map(_weight, described.wanted, fits))
        is_allowed = self._score(described.excluded) == 0
        for clause, fit in zip(described.wanted, fits, strict=True):
            if all(term.is_quoted for term in clause):
                is_allowed &= fit.match > 0
        if len(fits) > 1:
            # Whoever is called all of these things comes before whoever probably is.
            fits = [f._replace(match=np.minimum(f.match, PARTLY + f.is_said)) for f in fits]
        elif fits:
            # With one thing asked for, a near miss by a sure artist can beat a stray mention.
            belief, match, *rest = fits[0]
            fits = [Fit(belief * np.sqrt(match), np.sign(match), *rest)]
        if described.like:
            fits.append(self._like(described.like))
            weights.append(1)
            is_allowed &= fits[-1].match > 0
        if not fits:
            return np.zeros(len(view.artists))

        logs = [np.log(fit.belief + _LEAST_BELIEF) for fit in fits]
        belief = np.exp(np.average(logs, axis=0, weights=weights))
        belief *= _prominence(view)
        for term in described.unwanted:
            belief *= 1 + _LEAST_BELIEF - self._fit(term).belief
        belief = scaled(belief * is_allowed)
        if named := {t.artist: 1 for clause in described.wanted for t in clause if t.artist}:
            belief = (belief + in_rows(view, named)) / 2
        # Matches come in halves, and the belief orders the artists within a half.
        matched = np.sum([fit.match for fit in fits], axis=0)
        return np.asarray((matched - 0.5 + belief / 2) / len(fits) * (is_allowed & (matched > 0)))

    def grounds(self, rows: NDArray[np.intp]) -> list[Grounds]:
        found = [Grounds([], [f"like {name}" for name in self._described.like]) for _ in rows]
        for clause, fits in zip(self._described.wanted, self._fits, strict=True):
            for term, fit in zip(clause, fits, strict=True):
                written = [*term.phrases, *term.other_forms]
                held = {phrase: self._score([phrase]) for phrase in written if len(rows)}
                for row, grounds in zip(rows.tolist(), found, strict=True):
                    matched = [phrase for phrase in held if held[phrase][row]][:_PHRASES_SHOWN]
                    if fit.match[row] and not matched and not self._is_sliced:
                        matched, inferred = self._matcher.grounds(term, fit, row)
                        grounds.inferred.extend(inferred)
                    grounds.matched.extend(matched)
        return [Grounds(*(list(dict.fromkeys(part)) for part in grounds)) for grounds in found]

    def _fit(self, term: Term) -> Fit:
        if self._is_sliced:
            own = self._score([*term.phrases, *term.other_forms])
        elif term.is_quoted or term.artist:
            own = self._score(term.phrases)
            if term.artist:
                own[self._view.rows[term.artist]] = own.max() or 1
        else:
            return self._matcher.fit(term)
        return Fit(scaled(own), np.sign(own), np.sign(own), own)

    def _like(self, artists: Sequence[str]) -> Fit:
        view, recipe = self._view, Recipe(neural=self._neural)
        answers, count = KeptRanking(f"reached {recipe}", recipe, _reached, 0), len(view.artists)
        rows, belief = sorted({view.rows[artist] for artist in artists}), np.zeros(count)
        for row in rows:
            near = answers.of(view, row, _LIKE_DEPTH)
            belief += in_rows(view, dict(near.select("similar", "score").iter_rows()))
        belief[rows] = 0
        return Fit(scaled(belief), np.sign(belief), np.sign(belief), np.zeros(count))


def _weight(clause: Sequence[Term], fit: Fit) -> float:
    """A word that most artists' posts hold, such as "songs", hardly orders them."""
    if any(term.concept or term.artist for term in clause):
        return 1
    return float(max(1 - 2 * np.mean(fit.own > 0), 0.2))


def _reached(fusion: Fusion, rows: NDArray[np.int64], n: int) -> pl.DataFrame:
    near, artists = fusion.reached(rows, n), pl.Series(fusion.view.artists, dtype=pl.String)
    names = {"artist": artists[near.rows], "similar": artists[near.columns]}
    return pl.DataFrame({**names, "rank": near.ranks, "score": near.scores})


def _prominence(view: View) -> Scores:
    """An artist who is not in the result at hand goes by its number of posts."""
    if (result := view.at_hand(Job("prominence", _work_out_prominence))) is None:
        view.as_of.add(PROVISIONAL)

    def fitted() -> Scores:
        prominence = _levelled(post_counts(view))
        if result:
            rows = result.rows.with_columns(rows_of(view, result.rows["artist"])).drop_nulls()
            prominence[rows["row"].to_numpy()] = rows["prominence"].to_numpy()
        return prominence

    return view.memo(("prominence", result and result.revision), fitted)


def _work_out_prominence(view: View) -> pl.DataFrame:
    posts = distinct_posts(view)
    heard = posts + _NAMED * np.minimum(named_by(view), _MOST_NAMED * posts)
    famous = view.vocabulary.roster.resolve(built_in().rows["contributor"].unique()).drop_nulls()
    gain = 1 + in_rows(view, dict.fromkeys(famous, _FAMOUS))
    artists = pl.Series(view.artists, dtype=pl.String)
    return pl.DataFrame({"artist": artists, "prominence": gain * _levelled(heard)})


def _levelled(heard: NDArray[np.int64]) -> Scores:
    return np.asarray((heard / (heard + _PROMINENT)) ** _PROMINENCE_ROOT)
