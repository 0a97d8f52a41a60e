"""How well models tell a post's opinion of an artist."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from overheard.errors import InputError
from overheard.eval import bootstrap
from overheard.eval.report import Report
from overheard.ner.opinion import judge, load_opinion_model
from overheard.ner.opinion.targets import named_targets
from overheard.ner.opinion.training import one_hot
from overheard.records import OPINIONS

BASELINE = "always neutral"

_CAPTIONS = {
    "scores": "mean_recall is the mean of the recall of each opinion, as in SemEval; low and high "
    "bound its 95% bootstrap interval over posts. reversed is the share of all posts that were "
    "called positive when negative, or negative when positive.",
    "confusion": "For the posts with each label, how many were given each opinion.",
    "mistakes": "Each post that a model got wrong.",
}


def evaluate_opinions(labelled: pl.DataFrame, models: Sequence[str | Path] = ()) -> Report:
    """Score opinion models by mean recall and the share of opinions that they reverse.

    Args:
        labelled: ``text``, ``artist`` and ``opinion``, as ``read_opinions`` gives them.
        models: Names or folders; by default ``fast``.

    >>> labelled = pl.DataFrame({"text": ["I love Blur"], "artist": "Blur", "opinion": "positive"})
    >>> "fast" in evaluate_opinions(labelled).table("scores")["model"]
    True
    """
    if labelled.is_empty():
        raise InputError("There is nothing to score: no post has both a text and an opinion.")
    loaded = {str(model): load_opinion_model(model) for model in models or ["fast"]}
    targets = named_targets(labelled)
    answers = {name: judge(targets, model)["opinion"] for name, model in loaded.items()}
    given = pl.concat(
        labelled.select(model=pl.lit(name), labelled="opinion", given=opinions).hstack(
            labelled.select("artist", "text")
        )
        for name, opinions in answers.items()
    )
    answers[BASELINE] = pl.repeat("neutral", labelled.height, eager=True)

    report = Report(f"Opinions in {labelled.height:,} labelled posts", captions=_CAPTIONS)
    report.tables["scores"] = pl.DataFrame(
        [
            {"model": name, **opinion_scores(labelled["opinion"], each)}
            for name, each in answers.items()
        ]
    )
    report.tables["confusion"] = (
        given.group_by("model", "labelled")
        .agg(
            (pl.col("given") == opinion).sum().cast(pl.Int64).alias(opinion) for opinion in OPINIONS
        )
        .sort("model", "labelled")
    )
    report.details["mistakes"] = given.filter(pl.col("labelled").ne_missing(pl.col("given")))
    return report


def opinion_scores(reference: pl.Series, estimated: pl.Series) -> dict[str, float | None]:
    """Mean recall with its interval, the share reversed, accuracy, and each opinion's recall.

    An opinion that no post is labelled with has no recall, and is left out of the mean. A post
    with no estimate, being in a language beyond the model, counts as a mistake.
    """
    wanted, given = one_hot(reference), one_hot(estimated)
    counts = np.stack([wanted * given, (1 - wanted) * given, wanted * (1 - given)], axis=2)
    occurs = wanted.sum(axis=0) > 0
    mean = bootstrap.interval(counts[:, occurs], lambda each: bootstrap.recall(each).mean(axis=-1))
    recalls = bootstrap.recall(counts.sum(axis=0))
    return {
        "mean_recall": mean.value,
        "low": mean.low,
        "high": mean.high,
        "reversed": float((wanted * given[:, ::-1])[:, [0, 2]].sum() / len(wanted)),
        "accuracy": float((wanted * given).sum() / len(wanted)),
        **{name: float(recalls[n]) if occurs[n] else None for n, name in enumerate(OPINIONS)},
    }
