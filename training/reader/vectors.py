"""Word vectors: the teacher's reading of each common word alone, in each language."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from overheard.ner.opinion.wording import kinds
from overheard.ner.reader.heads import OPINION
from overheard.ner.taggers.arrays import Floats
from overheard.ner.taggers.network import WIDTH
from overheard.text.tokens import Ints, plain, tokenise_with_emoji

if TYPE_CHECKING:
    from overheard.ner.reader.teacher import Teacher

#: How many words of each language, by wordfreq's codes.
_WORDS = {
    "en": 26,
    "es": 15,
    "de": 16,
    "fr": 13,
    "pt": 14,
    "it": 10,
    "nl": 8,
    "sv": 5,
    "da": 4,
    "nb": 4,
    "pl": 7,
    "tr": 7,
    "id": 4,
    "ru": 9,
}

#: The kinds of listed word, on VADER's scale from -4 to 4.
_VALENCES = {"adore": 3, "praise": 3, "like": 1.8, "loathe": -3, "scorn": -3, "dislike": -2}


class Word(NamedTuple):
    share: float
    spelling: str
    language: str


def common_words() -> dict[str, Word]:
    """Each folded word, with the language and the spelling in which it is commonest."""
    import wordfreq

    best: dict[str, Word] = {}
    for language, thousands in _WORDS.items():
        shares = wordfreq.get_frequency_dict(language)
        spellings = [word for word in list(shares)[: 1000 * thousands] if word.isalpha()]
        for spelling, folded in zip(spellings, plain(spellings), strict=True):
            word = Word(shares[spelling] * (3 if language == "en" else 1), spelling, language)
            best[folded] = max(word, best.get(folded, word))
    return best


def word_states(teacher: "Teacher", spellings: list[str]) -> Floats:
    """The teacher's state for the first token of each spelling."""
    import torch

    teacher.low_rank.merge()
    tokens = tokenise_with_emoji(spellings)
    by_form = teacher.pieces(tokens)
    pieces = [by_form[form] for form in tokens.form[tokens.post.searchsorted(range(tokens.posts))]]
    order = np.argsort(list(map(len, pieces)), kind="stable")
    states = np.empty((len(pieces), teacher.head.in_features), np.float16)
    with torch.no_grad():
        for rows in np.array_split(order, len(order) // 200 + 1):
            states[rows] = teacher([pieces[row] for row in rows], np.ones_like(rows)).numpy()
    return states


def word_vectors(words: list[str], states: Floats, head: Floats) -> Floats:
    """Narrow vectors: a word's valence, what the teacher's ``head`` reads in it, and its gist."""
    states = states.astype(np.float32)
    states -= states.mean(0)
    opinion = _components(states @ head[OPINION].T, 2)
    verdicts = np.hstack([opinion, _components(_without(states @ head.T, opinion), 6)])
    gist = _components(_without(states, verdicts), WIDTH - 2 - verdicts.shape[1])
    return np.hstack([_valences(words, states), 0.4 * opinion, 0.2 * verdicts[:, 2:], 0.17 * gist])


def nearest(states: Floats, among: Floats, count: int) -> tuple[Ints, Floats]:
    """For each state, the rows of the most similar ones ``among`` others, and their cosines."""
    mean = among.mean(0, dtype=np.float32)
    states, among = (normalize(each - mean) for each in (states, among))
    rows, cosines = [], []
    for part in np.array_split(states, len(states) // 2000 + 1):
        similar = part @ among.T
        best = (
            similar.argmax(1)[:, None]
            if count == 1
            else np.argpartition(-similar, count)[:, :count]
        )
        rows.append(best)
        cosines.append(np.take_along_axis(similar, best, 1))
    return np.vstack(rows), np.vstack(cosines)


def _valences(words: list[str], states: Floats) -> Floats:
    """How negative and how positive each word is: as the lists say, or else as its like are."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    listed = SentimentIntensityAnalyzer().lexicon
    listed |= {word: _VALENCES[kind] for word, kind in kinds().items() if kind in _VALENCES}
    known = np.array([listed.get(word, 0) for word in words], np.float32)
    sides = np.maximum(known[:, None] * [-1, 1], 0)
    # The commonest English words come first. Those that the lists leave out are neutral.
    is_example = (known != 0) | (np.arange(len(words)) < 8000)
    guessed = Ridge(300).fit(states[is_example], sides[is_example]).predict(states)
    return np.where(is_example[:, None], 0.8 * sides + 0.2 * guessed, guessed).astype(np.float32)


def _components(values: Floats, count: int) -> Floats:
    """The main components of centred ``values``, each with unit variance."""
    components = values @ np.linalg.eigh(values.T @ values).eigenvectors[:, -count:]
    return components / components.std(0)


def _without(values: Floats, components: Floats) -> Floats:
    return values - components @ (components.T @ values) / len(values)
