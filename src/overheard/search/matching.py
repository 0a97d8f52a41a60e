"""How well every artist fits one term of a description, by its posts, tags and neighbours."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from overheard.indexer.snapshot import Snapshot
from overheard.indexer.term_sets import DICTIONARY
from overheard.records import ALL_TERMS
from overheard.search.concepts import Concept, Concepts
from overheard.search.description import Term
from overheard.search.literal import Reasons
from overheard.search.scopes import Scope, Scores, Whole
from overheard.text.everyday import FUNCTION_WORDS, is_everyday

#: What an artist's own posts count for beside its neighbours'.
_OWN_SHARE = 0.11
#: Neighbours alone make a match only where this much of them agree: three at the least.
_AGREEING = 0.11
#: Mentions are counted as a share of this many more posts, and this root of the share is taken.
_SPARE_POSTS, _ROOT = 10, 0.4
#: What these count for beside the term itself: another form of the word, its words apart, a
#: broader tag, the styles that have a mood, and a known tag.
_OTHER_FORM, _WORDS_APART, _BROADER, _TYPICAL, _KNOWN = 0.5, 0.3, 0.3, 0.6, 0.5
#: An everyday word that is no musical term may be meant as part of a title, so it counts a little
#: for an artist that has it only there.
_IN_NAMES = 0.3
#: What one standard deviation of the embeddings' cosine counts for, times the root of the mean
#: belief: embeddings tell broad styles and moods apart, and blur narrow ones.
_EMBEDDED = 0.25
#: A term is embedded in these frames, less half of what they mean when empty.
_FRAMES = ("{} music", "a {} band or artist")
#: How much of a match it is to have only a broader tag, or only some words of a phrase.
PARTLY = 0.5
_PHRASES_SHOWN = 2


class Fit(NamedTuple):
    """For each row of a scope."""

    belief: Scores  # from 0 to 1
    match: Scores  # 1, ``PARTLY`` or 0
    is_said: Scores  # 1 where the match rests on its own posts or known tags, and 0 if inferred
    own: Scores  # what its own posts say, which is what it passes on to its neighbours


class Matcher:
    """Fits terms to the rows of a scope. Known tags and embeddings speak only for whole artists."""

    def __init__(self, snapshot: Snapshot, scope: Scope, neural: bool) -> None:
        self._snapshot, self._scope, self._concepts = snapshot, scope, Concepts(snapshot)
        self._is_whole = isinstance(scope, Whole)
        # A slice is a filter, so there a match in part is no match.
        self._partly = PARTLY if self._is_whole else 0
        self._neural = neural and self._is_whole

    def fit(self, term: Term) -> Fit:
        if term.is_literal:
            own = self._scope.literal(term.phrases)
            return self._with_artist(Fit(scaled(own), np.sign(own), np.sign(own), own), term)
        if term.concept:
            fit = self._described(term, term.concept)
        else:
            own = self._plain(term.phrases) + _OTHER_FORM * self._plain(term.other_forms)
            fit = Fit(self._smoothed(own), self._matches(own), np.sign(own), own)
        return self._with_artist(self._with_embeddings(fit, term) if self._neural else fit, term)

    def reasons(self, term: Term, fit: Fit, rows: list[int]) -> Iterator[Reasons]:
        """Why each of some rows matches a term, if it does."""
        held = {phrase: self._holders(term, phrase) for phrase in term.written}
        kin = cache(partial(self._kindred_forms, term, rows))
        known = cache(partial(self._known, term.concept.named if term.concept else {}))
        for place, row in enumerate(rows):
            if matched := [phrase for phrase in held if held[phrase][row]][:_PHRASES_SHOWN]:
                yield Reasons(matched, [])
            elif term.is_literal or not fit.match[row] or self._is_own_name(term, row):
                yield Reasons([], [])
            elif known()[row]:
                yield Reasons([], [f"{term.phrases[0]}: known tag"])
            else:
                yield (
                    Reasons(forms, [])
                    if (forms := kin()[place])
                    else self._inferred(term, fit, row)
                )

    def _is_own_name(self, term: Term, row: int) -> bool:
        return term.artist == self._snapshot.artists[int(self._scope.artists[row])]

    def _kindred_forms(self, term: Term, rows: list[int]) -> list[list[str]]:
        """For each row, how its posts write the term that does most to stand for a concept."""
        found: list[list[str]] = [[] for _ in rows]
        concept, said = term.concept, self._scope.said
        for keys in (concept.typical | concept.broader, concept.named) if concept else ():
            if not (weights := self._concepts.terms_of(keys)):
                continue
            posts = np.array([said(DICTIONARY, dict([each]))[rows] for each in weights.items()])
            for place in np.flatnonzero(posts.any(axis=0)).tolist():
                forms = self._concepts.written_forms([*weights][posts[:, place].argmax()])
                words = [form for form in forms if said(ALL_TERMS, {form: 1})[rows[place]]]
                found[place] = words[:_PHRASES_SHOWN] or forms[:1]
        return found

    def _inferred(self, term: Term, fit: Fit, row: int) -> Reasons:
        label, scope = term.phrases[0], self._scope
        if isinstance(scope, Whole) and scope.share_of_neighbours(row, fit.own) >= _AGREEING:
            neighbour = self._snapshot.artists[scope.strongest_neighbour(row, fit.own)]
            return Reasons([], [f"{label}: via {neighbour}"])
        if words := [word for word in _content_words(term) if self._holders(term, word)[row]]:
            return Reasons(words, [])
        return Reasons([], [f"{label}: posts of like meaning"])

    def _holders(self, term: Term, phrase: str) -> Scores:
        """The posts with a phrase. A style or a mood counts only outside names and titles."""
        if term.concept and " " not in phrase:
            return self._scope.said(ALL_TERMS, {phrase: 1})
        if term.concept and (listed := self._concepts.term_written(phrase)):
            return self._scope.said(DICTIONARY, {listed: 1})
        return self._scope.literal([phrase])

    def _plain(self, phrases: list[str]) -> Scores:
        scores = self._scope.literal(phrases)
        if not (phrases and is_everyday(phrases[0])):
            return scores
        is_said = self._scope.said(ALL_TERMS, dict.fromkeys(phrases, 1)) > 0
        return np.where(is_said, scores, _IN_NAMES * scores)

    def _described(self, term: Term, concept: Concept) -> Fit:
        named, known = self._said(concept.named), self._known(concept.named)
        own = self._said(concept.hints | concept.named)
        own = np.maximum(own, known * (own.max(initial=0) or 1))
        belief = self._smoothed(own) + _KNOWN * known
        match = self._matches(named + known)

        if len(words := _content_words(term)) > 1:
            apart = [self._holders(term, word) for word in words]
        else:
            forms = dict.fromkeys(term.other_forms, _OTHER_FORM) | dict.fromkeys(term.phrases, 1.0)
            apart = [np.sum([w * self._holders(term, form) for form, w in forms.items()], axis=0)]
        beliefs = [self._smoothed(self._share(posts)) for posts in apart]
        belief += _WORDS_APART * np.prod(beliefs, axis=0) ** (1 / len(apart))
        has_words = np.mean(np.greater(apart, 0), axis=0)
        match = np.maximum(match, np.where(has_words == 1, 1, self._partly * (has_words > 0)))
        kin = (concept.broader, _BROADER, self._partly), (concept.typical, _TYPICAL, 1)
        for keys, weight, worth in kin:
            if keys:
                kindred = self._said(keys)
                belief += weight * self._smoothed(kindred)
                match = np.maximum(match, worth * self._matches(kindred))
                own = own + weight * kindred
        return Fit(scaled(belief), match, 1.0 * ((named + known > 0) | (has_words == 1)), own)

    def _with_artist(self, fit: Fit, term: Term) -> Fit:
        """An artist matches its own name, even if no post spells it."""
        if not (term.artist and self._is_whole):
            return fit
        is_named = self._scope.artists == self._snapshot.rows[term.artist]
        return Fit(*np.maximum(fit, is_named))

    def _with_embeddings(self, fit: Fit, term: Term) -> Fit:
        from overheard.artists.embeddings import embed, mean_embeddings
        from overheard.artists.support import distinct_posts, trust

        texts = [frame.format(words) for words in (term.phrases[0], "") for frame in _FRAMES]
        filled, empty = np.split(embed(texts), 2)
        cosines = mean_embeddings(self._snapshot) @ (filled - empty / 2).mean(axis=0)
        sureness = trust(distinct_posts(self._snapshot))
        cosines = (cosines - cosines.mean()) * sureness
        cosines = _OWN_SHARE * cosines + self._scope.from_neighbours(cosines)
        spread = cosines / (cosines.std() or 1)
        breadth = np.average(fit.belief, weights=sureness**2) + 0.01
        belief = scaled(np.maximum(fit.belief + _EMBEDDED * np.sqrt(breadth) * spread, 0))
        return fit._replace(belief=belief, match=np.maximum(fit.match, spread >= 1))

    def _smoothed(self, own: Scores) -> Scores:
        return scaled(_OWN_SHARE * own + self._scope.from_neighbours(own))

    def _matches(self, own: Scores) -> Scores:
        agreeing = self._scope.from_neighbours(np.sign(own)) >= _AGREEING
        return np.asarray((own > 0) | agreeing, dtype=float)

    def _said(self, keys: Mapping[str, float]) -> Scores:
        return self._share(self._scope.said(DICTIONARY, self._concepts.terms_of(keys)))

    def _share(self, posts: Scores) -> Scores:
        return np.asarray((posts / (self._scope.posts + _SPARE_POSTS)) ** _ROOT)

    def _known(self, keys: Mapping[str, float]) -> Scores:
        known = np.zeros(len(self._scope.artists))
        for key, weight in keys.items() if self._is_whole else ():
            if (tagged := self._concepts.tagged(key)) is not None:
                rows, sureness = tagged["row"].to_numpy(), tagged["weight"].to_numpy()
                known[rows] = np.maximum(known[rows], sureness * weight**_ROOT)
        return known


def phrases_needed(snapshot: Snapshot, term: Term) -> Iterator[str]:
    """A post that holds none of these has no bearing on whether an artist matches ``term``."""
    yield from term.written
    if concept := term.concept:
        yield from _content_words(term)
        concepts = Concepts(snapshot)
        for listed in concepts.terms_of(concept.named | concept.typical):
            yield from concepts.written_forms(listed)


def _content_words(term: Term) -> list[str]:
    return [word for word in term.phrases[0].split(" ") if word not in FUNCTION_WORDS]


def scaled(values: Scores) -> Scores:
    """The same with the greatest at 1."""
    return values / (values.max(initial=0) or 1)
