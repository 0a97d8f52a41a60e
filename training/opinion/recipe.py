"""Fit the probe to the labelled posts, and the fast model to those and to what the probe says."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from overheard.ner.opinion.fast import FastOpinions
from overheard.ner.opinion.model import OpinionModel, blend
from overheard.ner.opinion.neural import Probe, encode
from overheard.ner.opinion.regression import balanced, log_softmax
from overheard.ner.opinion.targets import artist_targets, masked, named_targets, with_mentions
from overheard.ner.opinion.training import one_hot
from overheard.ner.opinion.wording import CAPITAL, kinds, words_of
from overheard.records import OPINIONS
from training.opinion import corpus

_PENALTY = 6.0
_EMOTIONS_SAY = 0.6  # a feeling in a comment is not always an opinion of whoever it names
_NEUTRAL_SURPLUS = 0.2  # in log odds, since most unlabelled and cheap posts are neutral
_TEACHERS_SAY = 0.3  # the weight of an unlabelled or a ``cheap`` post


@dataclass(frozen=True)
class Recipe:
    """Frames of ``masked`` posts. The labelled and the unlabelled have the encoder's ``vector``.

    The ``cheap`` ones are labelled by rule, or are too alike to count in full.
    """

    labelled: pl.DataFrame
    emotions: pl.DataFrame
    unlabelled: pl.DataFrame
    cheap: pl.DataFrame

    @classmethod
    def of(cls, data: Path) -> "Recipe":
        real = corpus.labelled(data, "train")
        real = real.with_columns(masked=pl.Series(masked(named_targets(real))))
        emotions = corpus.emotions(data).join(real, on="id", how="anti")
        posts = corpus.unlabelled(data)
        comments = emotions.filter(pl.col("masked").str.len_chars() < 80).sample(9000, seed=0)
        texts = pl.Series(
            "masked", [*_on_first_artist(posts.filter("is_prose")), *comments["masked"]]
        )
        credits = _credits(posts.filter(~pl.col("is_prose")))
        return cls(
            _encoded(pl.concat([real, corpus.made_up()], how="diagonal")),
            emotions,
            _encoded(texts.unique(maintain_order=True).to_frame()),
            pl.concat([corpus.contrasts(1500), corpus.reactions(), credits]),
        )

    def model(self, labelled: pl.DataFrame) -> OpinionModel:
        """The neural model, with the fast one inside it, from some or all of the labelled posts."""
        texts, vectors = labelled["masked"].to_list(), labelled["vector"].to_numpy()
        labels = balanced(one_hot(labelled["opinion"]))
        probe = Probe.blank(vectors).fitted(vectors, labels)

        feelings = balanced(one_hot(self.emotions["opinion"]))
        start = FastOpinions().fitted(self.emotions["masked"].to_list(), feelings, 3.0, rarest=4)
        start = FastOpinions(start.columns, _EMOTIONS_SAY * start.weights)
        draft = start.fitted(texts, labels, _PENALTY, rarest=2)

        others = self.unlabelled["masked"].to_list()
        said = blend(draft.logits(others), probe.logits(self.unlabelled["vector"].to_numpy()))
        lesser = np.vstack([np.exp(log_softmax(said)), one_hot(self.cheap["opinion"])])
        every = [*texts, *others, *self.cheap["masked"]]
        labels = np.vstack([labels, _TEACHERS_SAY * lesser])
        fast = start.fitted(every, labels, _PENALTY, rarest=3)
        fast.weights[fast.columns["bias"], OPINIONS.index("neutral")] -= _NEUTRAL_SURPLUS
        return OpinionModel(fast, probe)


def _on_first_artist(posts: pl.DataFrame) -> list[str]:
    field = pl.element().struct.field
    first = field("text").filter(field("label") == "Contributor").head(1)
    named = with_mentions(posts).with_columns(artists=pl.col("mentions").list.eval(first))
    return masked(artist_targets(named))


def _credits(posts: pl.DataFrame) -> pl.DataFrame:
    """Posts that are "Artist - Title", with no word of opinion beside, are neutral."""
    credits = posts.filter(pl.col("text").str.contains("[-–—] | [-–—]")).sample(12_000, seed=0)
    texts = list(dict.fromkeys(_on_first_artist(credits)))
    plain = [
        text
        for text, words in zip(texts, words_of(texts), strict=True)
        if kinds().keys().isdisjoint(word.lstrip(CAPITAL) for word in words)
    ]
    return pl.DataFrame({"masked": plain, "opinion": "neutral"})


def _encoded(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.with_columns(vector=encode(posts["masked"].to_list()))
