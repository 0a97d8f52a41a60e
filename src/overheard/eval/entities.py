"""How well taggers find labelled Contributors and Works."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from overheard.errors import InputError, UnavailableError
from overheard.eval import bootstrap
from overheard.eval.report import Figure, Report
from overheard.ner.taggers import load_tagger
from overheard.ner.taggers.crf import LABELS
from overheard.ner.taggers.training import thesis_gazetteers
from overheard.records import Label, Mention
from overheard.sources.labelled import LabelledPost

if TYPE_CHECKING:
    import matplotlib.figure

_CAPTIONS = {
    "scores": "Strict span scores: a mention is right only if its start, end and label all are. "
    "low and high bound F1's 95% bootstrap interval over posts. trained_on counts the posts "
    "here that the model was trained on.",
    "differences": "Macro F1 less that of the first model, on the same resampled posts.",
    "mistakes": "Each labelled mention that a model missed, and each that it found wrongly.",
    "table-5": "Porcaro 2018, table 5: token scores, cross-validated on these posts.",
    "table-6": "Porcaro 2018, table 6: how the tokens of each label were classified.",
    "table-7": "Porcaro 2018, table 7: the attributes that say most about a token's label.",
    "attributes": "Table 7 in full.",
}
_MISTAKE = pl.Schema(
    {
        "model": pl.String(),
        "mistake": pl.String(),
        "label": pl.String(),
        "mention": pl.String(),
        "start": pl.Int64(),
        "post": pl.String(),
    }
)


def span_counts(
    posts: Sequence[LabelledPost], found: Sequence[Sequence[Mention]]
) -> bootstrap.Floats:
    """True positives, false positives and false negatives, by post and label."""
    counts = np.zeros((len(posts), len(LABELS), 3))
    for row, post, mentions in zip(counts, posts, found, strict=True):
        wanted, given = _spans(post.mentions), _spans(mentions)
        for column, spans in enumerate((wanted & given, given - wanted, wanted - given)):
            for *_, label in spans:
                row[LABELS.index(label), column] += 1
    return counts


def span_scores(counts: bootstrap.Floats) -> pl.DataFrame:
    """Precision, recall and F1 for each label, and their means over the labels that occur."""
    totals = counts.sum(0)
    rows = []
    groups = {label: [number] for number, label in enumerate(LABELS)}
    for label, numbers in (groups | {"macro": _occurring(counts)}).items():
        f1 = bootstrap.interval(counts[:, numbers], bootstrap.macro_f1)
        rows.append(
            {
                "label": label,
                "precision": float(bootstrap.precision(totals[numbers]).mean()),
                "recall": float(bootstrap.recall(totals[numbers]).mean()),
                "f1": f1.value,
                "low": f1.low,
                "high": f1.high,
                "mentions": int(totals[numbers][:, [0, 2]].sum()),
            }
        )
    return pl.DataFrame(rows)


def evaluate_entities(
    posts: Sequence[LabelledPost],
    models: Sequence[str | Path] = (),
    *,
    folds: int = 10,
    gazetteers: str | Path | None = None,
    schedule: Iterable[str] = (),
) -> Report:
    r"""Score ``models`` on ``posts``: by default ``fast``, and ``thesis`` if it is installed.

    A thesis model also brings the thesis's tables 5 to 7, by cross-validation in ``folds`` parts;
    ``gazetteers`` and ``schedule`` change their word lists as they do for ``train_tagger``.

    >>> from overheard.sources.labelled import read_labelled
    >>> _ = Path("labels.bio").write_text("more O\nRavel B-Contributor\n")
    >>> evaluate_entities(read_labelled("labels.bio").posts, ["fast"]).table("mistakes").height
    0
    """
    if not any(post.mentions for post in posts):
        raise InputError("There is nothing to score: no post has a Contributor or a Work.")
    report = Report(f"Entities in {len(posts):,} labelled posts", captions=_CAPTIONS)
    taggers = {str(model): load_tagger(model) for model in models or ["fast"]}
    if not models:
        try:
            taggers["thesis"] = load_tagger("thesis")
        except UnavailableError as error:
            report.notes.append(f"The thesis's tables are left out. {error}")

    texts = [post.text for post in posts]
    counts, scores, mistakes = {}, [], []
    for name, tagger in taggers.items():
        found = tagger.tag(texts)
        counts[name] = span_counts(posts, found)
        seen = int(tagger.was_trained_on(texts).sum())
        if seen > 0.01 * len(posts):
            report.notes.append(
                f"{name} was trained on {seen:,} of these posts, which flatters its scores."
            )
        table = span_scores(counts[name])
        scores.append(table.select(pl.lit(name).alias("model"), pl.all(), trained_on=seen))
        mistakes += [(name, *mistake) for mistake in _mistakes(posts, found)]
    report.tables["scores"] = pl.concat(scores)
    report.details["mistakes"] = pl.DataFrame(mistakes, _MISTAKE, orient="row")
    draw = partial(_draw, report.tables["scores"])
    report.figures.append(Figure("f1", "Strict span F1, with 95% intervals.", draw))
    if len(counts) > 1:
        report.tables["differences"] = _differences(counts)

    if thesis := next((name for name, each in taggers.items() if each.kind == "thesis"), None):
        from overheard.eval.thesis_tables import thesis_tables

        lists = thesis_gazetteers(thesis, gazetteers, schedule)
        try:
            report.tables |= thesis_tables(posts, lists, folds)
        except InputError as error:
            report.notes.append(f"The thesis's tables are left out. {error}")
        else:
            report.details["attributes"] = report.tables["table-7"]
            report.tables["table-7"] = report.tables["table-7"].head(5)
    return report


def _spans(mentions: Iterable[Mention]) -> set[tuple[int, int, Label]]:
    return {(mention.start, mention.end, mention.label) for mention in mentions}


def _occurring(counts: bootstrap.Floats) -> list[int]:
    return [number for number in range(len(LABELS)) if counts[:, number, [0, 2]].any()]


def _mistakes(
    posts: Sequence[LabelledPost], found: Sequence[Sequence[Mention]]
) -> Iterable[tuple[str, str, str, int, str]]:
    for post, mentions in zip(posts, found, strict=True):
        wanted = _spans(post.mentions)
        for span in sorted(wanted ^ _spans(mentions)):
            start, end, label = span
            mistake = "missed" if span in wanted else "wrong"
            yield mistake, label, post.text[start:end], start, post.text


def _differences(counts: dict[str, bootstrap.Floats]) -> pl.DataFrame:
    (first, baseline), *others = counts.items()
    labels = _occurring(baseline)
    rows = []
    for name, results in others:
        gap = bootstrap.paired_interval(results[:, labels], baseline[:, labels], bootstrap.macro_f1)
        rows.append((name, first, gap.value, gap.low, gap.high))
    return pl.DataFrame(rows, ["model", "against", "difference", "low", "high"], orient="row")


def _draw(scores: pl.DataFrame, figure: matplotlib.figure.Figure) -> None:
    axes = figure.subplots()
    models = scores.partition_by("model", maintain_order=True)
    width = 0.8 / len(models)
    for number, rows in enumerate(models):
        places = np.arange(rows.height) + (number + 0.5) * width - 0.4
        axes.bar(places, rows["f1"], width, label=rows["model"][0])
        axes.vlines(places, rows["low"], rows["high"], color="black")
    axes.set_xticks(range(models[0].height), models[0]["label"])
    axes.set(ylim=(0, 1), ylabel="F1")
    figure.legend(loc="outside upper center", ncols=len(models))
