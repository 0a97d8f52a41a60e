"""Teach an opinion model a user's labelled posts."""

from pathlib import Path

import numpy as np
import polars as pl

from overheard.errors import InputError
from overheard.ner.opinion.model import OpinionModel, load_opinion_model
from overheard.ner.opinion.probe import Probe, encode
from overheard.ner.opinion.regression import Floats, balanced
from overheard.ner.opinion.targets import masked, named_targets
from overheard.records import OPINIONS


def train_opinions(
    labelled: pl.DataFrame, folder: str | Path, model: str | Path = "fast", *, scratch: bool = False
) -> OpinionModel:
    """Teach a copy of ``model``, save it in ``folder`` and return it.

    ``labelled`` has ``text``, ``artist`` and ``opinion``, as ``read_opinions`` gives them. The
    weights are held near the model's own, so a few posts mend it without undoing it. With
    ``scratch`` they start from nothing.

    >>> rows = pl.DataFrame({"text": ["Blur are wick"], "artist": "Blur", "opinion": "positive"})
    >>> _ = train_opinions(rows, "my-model")
    >>> collection.opinions(rows["text", "artist"], "my-model")["opinion"].item()
    'positive'
    """
    start = load_opinion_model(model)
    missing = [opinion for opinion in OPINIONS if opinion not in labelled["opinion"]]
    if labelled.is_empty() or (scratch and missing):
        raise InputError(f"There is too little to learn from: no post is {' or '.join(missing)}.")
    texts, labels = masked(named_targets(labelled)), balanced(one_hot(labelled["opinion"]))
    vectors = None
    if start.probe or (scratch and start.reader == "neural"):
        vectors = encode(texts)
    if scratch:
        start = OpinionModel(None, probe=None if vectors is None else Probe.blank(vectors))
    words = start.words.fitted(texts, labels, np.nan_to_num(start.readers_logits(texts)))
    probe = start.probe.fitted(vectors, labels) if start.probe and vectors is not None else None
    folder = Path(folder).expanduser()
    OpinionModel(start.reader, words, probe).save(folder)
    return load_opinion_model(folder)


def one_hot(opinions: pl.Series) -> Floats:
    """A row for each opinion, with 1 in its column."""
    return np.column_stack([opinions.eq_missing(each) for each in OPINIONS]).astype(np.float64)
