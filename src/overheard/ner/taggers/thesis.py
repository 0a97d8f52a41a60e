"""The recogniser of Porcaro 2018: linguistic and gazetteer features of each token, and an SVM.

spaCy's tagger and noun chunks stand in for twitter_nlp, and scikit-learn for Weka.
"""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import spacy
from numpy.typing import NDArray
from spacy.language import Language
from spacy.tokens import Doc

from overheard.errors import InputError, UnavailableError
from overheard.ner.taggers.arrays import Arrays, Floats, Keys, hashed
from overheard.ner.taggers.crf import LABELS, Spans
from overheard.records import Mention
from overheard.sources import ReadOptions, read_terms
from overheard.sources.labelled import LabelledPost
from overheard.text.tokens import Ints, Tokens, plain, tokenise

CLASSES = (*LABELS, "Other")

#: The thesis's eight gazetteers, and the files that hold them in its author's repository.
GAZETTEERS = {
    "isfirstname": ["firstnames.txt"],
    "islastname": ["lastnames.txt"],
    "isvoicetype": ["contributortypes.txt"],
    "isworktype": ["worktypes.txt"],
    "isinstrument": ["instrumenttypes.txt"],
    "isopus": ["opustypes.txt"],
    "isnumber": ["numbertypes.txt"],
    "iskey": ["notesnames.txt", "modestypes.txt"],
}

# The Penn Treebank's tags, as spaCy has them. Any other, and a post's edge, sets no feature.
_POS_TAGS = """$ '' , -LRB- -RRB- . : ADD AFX CC CD DT EX FW HYPH IN JJ JJR JJS LS MD NFP NN NNP
NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB XX ``"""
_POS = {tag: number for number, tag in enumerate(_POS_TAGS.split())}
_OUTSIDE, _BEGINS_CHUNK, _IN_CHUNK = range(3)
_POSTS_AT_ONCE = 4096

Gazetteers = dict[str, Keys]


def read_gazetteers(folder: Path) -> Gazetteers:
    """Read the word lists of github.com/LPorcaro/musicner, or your own under the same names."""
    gazetteers = {}
    for name, files in GAZETTEERS.items():
        entries = [read_terms(folder / file, ReadOptions()).rows.to_series() for file in files]
        gazetteers[name] = _keys(entry for listed in entries for entry in listed)
    return gazetteers


def with_schedule(gazetteers: Gazetteers, contributors: Iterable[str]) -> Gazetteers:
    """Add the first and last names of a schedule's contributors, as the thesis does."""
    names = [words for name in contributors if (words := name.split())]
    firsts = _keys(words[0] for words in names if len(words) > 1)
    lasts = _keys(words[-1] for words in names)
    return gazetteers | {
        "isfirstname": np.union1d(gazetteers["isfirstname"], firsts),
        "islastname": np.union1d(gazetteers["islastname"], lasts),
    }


def attributes(tokens: Tokens, gazetteers: Gazetteers) -> dict[str, NDArray[Any]]:
    """Every feature of section 3.2, for each token: tags as numbers, flags, and the position."""
    words = [form.lstrip() for form in tokens.forms]
    place = np.arange(len(tokens.form)) - tokens.firsts[tokens.window]
    length = tokens.lengths[tokens.window]

    def neighbour(values: NDArray[Any], distance: int, edge: int) -> NDArray[Any]:
        exists = (place + distance >= 0) & (place + distance < length)
        return np.where(exists, np.roll(values, -distance), edge).astype(values.dtype)

    pos, chunk = _parse(tokens)
    is_digit = np.array([word.isdigit() for word in words], bool)[tokens.form]
    keys = hashed(tokens.plain)
    return {
        "POStag": pos,
        "chunktag": chunk,
        "position": place / np.maximum(length - 1, 1),
        "iscapital": np.array([word[0].isupper() for word in words], bool)[tokens.form],
        "isdigit": is_digit,
        **{name: np.isin(keys, gazetteers[name])[tokens.form] for name in GAZETTEERS},
        **{f"POStag{away:+}": neighbour(pos, away, -1) for away in (-2, -1, 1, 2)},
        **{f"chunktag{away:+}": neighbour(chunk, away, -1) for away in (-2, -1, 1, 2)},
        **{f"isdigit{away:+}": neighbour(is_digit, away, False) for away in (-1, 1)},
    }


def as_matrix(columns: dict[str, NDArray[Any]]) -> Floats:
    """One row for each token, with a column for each value of a tag."""
    blocks = [
        values[:, None] == np.arange(len(_POS) if name.startswith("POS") else 3)
        if values.dtype.kind == "i"
        else values[:, None]
        for name, values in columns.items()
    ]
    return np.hstack(blocks, dtype=np.float32)


def classes(posts: Sequence[LabelledPost], tokens: Tokens) -> Ints:
    """Each token's place in ``CLASSES``."""
    tags = Spans.of(posts, tokens).tags(len(tokens.form))
    return np.where(tags > 0, (tags - 1) // 4, len(LABELS))


def fit_svm(features: Floats, answers: Ints) -> Any:
    """A linear SVM with the hinge loss and C = 1, as in Weka, and classes weighted by rarity.

    Unweighted, the best hinge loss on lower-case text comes from never answering Work.
    """
    from scipy.sparse import csr_matrix
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    with warnings.catch_warnings():
        # Tokens with equal features and different labels keep the solver from ever settling.
        warnings.simplefilter("ignore", ConvergenceWarning)
        svm = LinearSVC(loss="hinge", class_weight="balanced", random_state=0)
        return svm.fit(csr_matrix(features), answers)


@dataclass(frozen=True)
class ThesisModel:
    gazetteers: Gazetteers
    weights: Floats  # a row for each feature and then the intercepts; a column for each class
    sharpness: float  # turns the SVM's margins into probabilities

    @classmethod
    def fit(cls, posts: Sequence[LabelledPost], gazetteers: Gazetteers) -> Self:
        from scipy.optimize import minimize_scalar

        tokens = tokenise([post.text for post in posts])
        features = as_matrix(attributes(tokens, gazetteers))[tokens.owned]
        answers = classes(posts, tokens)[tokens.owned]
        if len(set(answers)) < 2:
            raise InputError("Every word has the same label. An SVM needs at least two.")
        svm = fit_svm(features, answers)
        fitted = np.vstack([svm.coef_.T, svm.intercept_])
        weights = np.zeros((len(fitted), len(CLASSES)), np.float32)
        weights[-1] = -1e4  # for a class that never occurs
        weights[:, svm.classes_] = fitted if len(svm.classes_) > 2 else fitted * [-1, 1]
        margins = features @ weights[:-1] + weights[-1]

        def loss(sharpness: float) -> float:
            return -float(np.log(_softmax(sharpness * margins)[range(len(answers)), answers]).sum())

        return cls(gazetteers, weights, minimize_scalar(loss, bounds=(0.1, 5)).x)

    def tag(self, texts: Sequence[str]) -> list[list[Mention]]:
        """The thesis classes single tokens; here a run of tokens of one class is one mention."""
        found: list[list[Mention]] = [[] for _ in texts]
        for offset in range(0, len(texts), _POSTS_AT_ONCE):
            tokens = tokenise(texts[offset : offset + _POSTS_AT_ONCE])
            features = as_matrix(attributes(tokens, self.gazetteers))[tokens.owned]
            chances = _softmax(self.sharpness * (features @ self.weights[:-1] + self.weights[-1]))
            post, start, end = (
                column[tokens.owned] for column in (tokens.post, tokens.start, tokens.end)
            )
            label, line = chances.argmax(1), tokens.line[tokens.owned]
            firsts = np.flatnonzero(np.diff(label, prepend=-1) | np.diff(line, prepend=-1))
            for first, stop in pairwise([*firsts.tolist(), len(label)]):
                if label[first] < len(LABELS):
                    at, span = offset + post[first], slice(int(start[first]), int(end[stop - 1]))
                    score = round(float(chances[first:stop].max(1).min()), 3)
                    mention = Mention(
                        span.start, span.stop, texts[at][span], LABELS[label[first]], score
                    )
                    found[at].append(mention)
        return found

    def to_arrays(self) -> Arrays:
        return {**self.gazetteers, "weights": self.weights, "sharpness": np.array(self.sharpness)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        _english()
        gazetteers = {name: arrays[name] for name in GAZETTEERS}
        return cls(gazetteers, arrays["weights"], float(arrays["sharpness"]))


def _softmax(margins: Floats) -> Floats:
    weights: Floats = np.exp(np.maximum(margins - margins.max(1, keepdims=True), -50))
    weights /= weights.sum(1, keepdims=True)
    return weights


def _keys(entries: Iterable[str]) -> Keys:
    return np.unique(hashed(plain(list(entries))))


@cache
def _english() -> Language:
    try:
        return spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer", "senter"])
    except OSError:
        raise UnavailableError(
            "The thesis model needs spaCy's English model. "
            "Run: python -m spacy download en_core_web_sm"
        ) from None


def _parse(tokens: Tokens) -> tuple[Ints, Ints]:
    """Each token's part of speech, and its place in a noun chunk."""
    english = _english()
    words = [form.lstrip().encode(errors="replace").decode() for form in tokens.forms]
    spaced = np.array([form[0].isspace() for form in tokens.forms], bool)[np.roll(tokens.form, -1)]
    windows = list(map(slice, tokens.firsts, tokens.firsts + tokens.lengths))
    docs = (
        Doc(english.vocab, [words[form] for form in tokens.form[window]], spaced[window].tolist())
        for window in windows
    )
    pos, chunk = np.full((2, len(tokens.form)), _OUTSIDE)
    for window, doc in zip(windows, english.pipe(docs), strict=True):
        pos[window] = [_POS.get(token.tag_, -1) for token in doc]
        for phrase in doc.noun_chunks:
            chunk[window][phrase.start : phrase.end] = _IN_CHUNK
            chunk[window][phrase.start] = _BEGINS_CHUNK
    return pos, chunk
