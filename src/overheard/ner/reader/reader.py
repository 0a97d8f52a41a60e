"""The costly step, which depends on a post's text alone and so is done once.

The tagger marks the names, and the classifier then judges the same tokens with the names masked.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
import polars as pl

from overheard.errors import NotFoundError
from overheard.ner.reader import heads
from overheard.ner.reader.classifier import LANGUAGES, Classifier, name_chances
from overheard.ner.reader.readings import pack
from overheard.ner.taggers import crf, load_tagger
from overheard.ner.taggers.arrays import Floats, saved_arrays
from overheard.ner.taggers.fast import FastModel
from overheard.text.language import UNDETERMINED, detect_languages
from overheard.text.tokens import Tokens, tokenise_with_emoji
from overheard.threads import in_threads

if TYPE_CHECKING:
    from overheard.ner.reader.teacher import Teacher
    from overheard.ner.taggers.neural import NeuralModel

READERS = ("fast", "neural")
SHIPPED = Path(__file__).parent / "shipped"

_FAINTEST = 0.03
_CHARACTERS_AT_ONCE = 1_500_000
_TEACHERS_SAY = np.float32(0.65)  # the two err differently, so their mean is better than either


@dataclass(frozen=True)
class Reader:
    tagger: "FastModel | NeuralModel"
    classifier: Classifier
    teacher: "Teacher | None" = None

    def read(self, texts: pl.Series, task: str | None = None) -> pl.Series:
        """The ``reading`` of each text, to store or to ``unpack``. A repeated one is read once.

        >>> from overheard.ner.reader import unpack
        >>> posts, _ = unpack(load_reader().read(pl.Series(["quel son, j'adore"])))
        >>> posts.select("language", pl.col("positive", "reaction") > 0.5).row(0)
        ('fr', True, True)
        """
        if texts.is_empty():
            return pl.Series("reading", [], pl.String)
        texts = texts.fill_null("")
        distinct = texts.unique(maintain_order=True).to_frame("text")
        chunk = pl.col("text").str.len_chars().cast(pl.Int64).cum_sum() // _CHARACTERS_AT_ONCE
        chunks = distinct.group_by(chunk.alias("chunk"), maintain_order=True)
        readings = pl.concat(in_threads(self._read_chunk, [c["text"] for _, c in chunks], task))
        every = texts.replace_strict(distinct["text"], readings, return_dtype=pl.String)
        return every.rename("reading")

    def _read_chunk(self, texts: pl.Series) -> pl.Series:
        tokens = tokenise_with_emoji(texts.to_list())
        spans = find_spans(self.tagger, tokens)
        post = tokens.post[spans.first]
        scores = self.classifier.scores(tokens, name_chances(tokens, spans))
        posts, opinions = _pooled(scores, tokens, spans)
        language = detect_languages(tokens)
        understood = language.is_in(LANGUAGES).fill_null(True)
        if self.teacher:
            taught = _pooled(self.teacher.scores(tokens), tokens, spans)
            say = np.where(understood, _TEACHERS_SAY, 1)[:, None]
            posts += say * (taught.posts - posts)
            opinions += say[post] * (taught.spans - opinions)
            understood = language.ne_missing(UNDETERMINED)
        posts, opinions = heads.probabilities(heads.Logits(posts, opinions))
        places = np.column_stack([tokens.start[spans.first], tokens.end[spans.last], spans.label])
        chances = np.column_stack([spans.score, opinions])
        return pack(language, understood, posts, post, places, chances)


@cache
def load_reader(model: str = "fast") -> Reader:
    """The shipped reader of that name: ``fast`` or ``neural``."""
    if model not in READERS:
        raise NotFoundError(f"No reader {model!r}. Choose {' or '.join(READERS)}.")
    tagger = cast("FastModel | NeuralModel", load_tagger(model).model)
    with saved_arrays(SHIPPED / "classifier.npz") as (arrays, _):
        classifier = Classifier.from_arrays(arrays)
    if model == "fast":
        return Reader(tagger, classifier)
    from overheard.ner.reader.teacher import Teacher

    with saved_arrays(SHIPPED / "teacher.npz") as (arrays, _):
        return Reader(tagger, classifier, Teacher.from_arrays(arrays))


def find_spans(tagger: "FastModel | NeuralModel", tokens: Tokens) -> crf.Candidates:
    """Every span that has a chance, among tokens that include emoji."""
    words = tokens.without_emoji()
    spans = crf.candidates(tagger.scores(words), words, _FAINTEST)
    numbers = np.flatnonzero(~tokens.is_emoji[tokens.form])
    return spans._replace(first=numbers[spans.first], last=numbers[spans.last])


def _pooled(scores: Floats, tokens: Tokens, spans: crf.Candidates) -> heads.Logits:
    """A post is judged on all its lines, but a span on its own. A blank post says nothing."""
    lengths, nothing = np.bincount(tokens.post, minlength=tokens.posts), spans.first[:0]
    posts = np.tile(heads.BLANK, (tokens.posts, 1))
    posts[lengths > 0] = heads.Pooling(scores, lengths[lengths > 0], nothing, nothing).logits.posts
    by_window = heads.Pooling(scores, tokens.lengths, spans.first, spans.last)
    return heads.Logits(posts, by_window.logits.spans)
