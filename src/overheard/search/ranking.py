"""The default ranking of artists: those that fit all of a description first, the surest on top."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from overheard.artists.rows import in_rows
from overheard.indexer.snapshot import Snapshot
from overheard.search.concepts import Concepts
from overheard.search.description import Description, Term
from overheard.search.literal import Reasons
from overheard.search.matching import PARTLY, Fit, Matcher, scaled
from overheard.search.prominence import prominence
from overheard.search.scopes import Scope, Scores

#: The belief in a clause that an artist does not match at all, so that its others still order it.
_LEAST_BELIEF = 0.02
#: What having the opposite quality counts against an artist, beside having the one asked for.
_OPPOSITE = 0.6
#: What likeness weighs beside a quality. It has already chosen the artists who may be listed.
_LIKENESS = 0.5


class DescribedRanking:
    """``likeness`` says how like the artists of a "like X" each artist of the snapshot is."""

    def __init__(
        self,
        snapshot: Snapshot,
        scope: Scope,
        described: Description,
        likeness: Scores | None,
        neural: bool,
    ) -> None:
        self._snapshot, self.scope, self._described = snapshot, scope, described
        self._like = None if likeness is None else likeness[scope.artists]
        self._matcher = Matcher(snapshot, scope, neural)
        self._fits = [list(map(self._matcher.fit, clause)) for clause in described.wanted]
        self.phrases = [each for clause in described.wanted for t in clause for each in t.written]

    def scores(self) -> Scores:
        """From 0, for no match, to 1. Matching more clauses always scores higher."""
        snapshot, scope, described = self._snapshot, self.scope, self._described
        clauses = list(zip(described.wanted, self._fits, strict=True))
        fits = [Fit(*np.max(list(map(self._compared, *clause)), axis=0)) for clause in clauses]
        weights = list(map(_weight, described.wanted, fits))
        is_allowed = scope.literal(described.excluded) == 0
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
        if (like := self._like) is not None:
            fits.append(Fit(scaled(like), np.sign(like), np.sign(like), like))
            weights.append(_LIKENESS)
            is_allowed &= like > 0
        if not (fits and is_allowed.any()):
            return np.zeros(len(scope.artists))

        logs = [np.log(fit.belief + _LEAST_BELIEF) for fit in fits]
        belief = np.exp(np.average(logs, axis=0, weights=weights))
        belief *= prominence(snapshot)[scope.artists]
        for term in described.unwanted:
            belief *= 1 + _LEAST_BELIEF - self._compared(term, self._matcher.fit(term)).belief
        belief = scaled(belief * is_allowed)
        matched = np.sum([fit.match for fit in fits], axis=0)
        if named := {t.artist: 1 for clause in described.wanted for t in clause if t.artist}:
            belief = (belief + in_rows(snapshot, named)[scope.artists]) / 2
        # Matches come in halves, and the belief orders the artists within a half.
        return np.asarray((matched - 0.5 + belief / 2) / len(fits) * (is_allowed & (matched > 0)))

    def reasons(self, rows: NDArray[np.intp]) -> list[Reasons]:
        found = [Reasons([], [f"like {name}" for name in self._described.like]) for _ in rows]
        for clause, fits in zip(self._described.wanted, self._fits, strict=True):
            for term, fit in zip(clause, fits, strict=True):
                each = self._matcher.reasons(term, fit, rows.tolist())
                for total, reasons in zip(found, each, strict=True):
                    total.matched.extend(reasons.matched)
                    total.inferred.extend(reasons.inferred)
        return [Reasons(*(list(dict.fromkeys(part)) for part in reasons)) for reasons in found]

    def _compared(self, term: Term, fit: Fit) -> Fit:
        """After "like X", a quality counts by its rank among X's neighbours, less its opposite.

        Nearly all of Metallica's neighbours are heavy and someone has called each of them soft,
        so "but softer" and "but heavier" would otherwise both follow the likeness alone.
        """
        if self._like is None or term.concept is None or not self._like.any():
            return fit
        is_near = self._like > 0

        def degree(fit: Fit) -> Scores:
            # Neighbours have much the same neighbours, so their own posts count for more here.
            return scaled(fit.belief * is_near) + scaled(fit.own * is_near)

        contrast = degree(fit)
        if opposite := term.concept.opposite:
            concept = Concepts(self._snapshot).described_by(opposite)
            contrast -= _OPPOSITE * degree(self._matcher.fit(Term([opposite], concept=concept)))
        ranks = np.zeros(len(contrast))
        ranks[is_near] = pl.Series(contrast[is_near].round(9)).rank().to_numpy() / is_near.sum()
        return fit._replace(belief=ranks**4, match=fit.match * (ranks > 0.5))


def _weight(clause: Sequence[Term], fit: Fit) -> float:
    """A word that most artists' posts hold, such as "songs", hardly orders them."""
    if any(term.concept or term.artist for term in clause) or not len(fit.own):
        return 1
    return float(max(1 - 2 * np.mean(fit.own > 0), 0.2))
