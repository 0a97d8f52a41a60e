"""What the random answers say of a slice: each value's precision, and its corrected count."""

from dataclasses import dataclass

import polars as pl

from overheard._version import __version__
from overheard.indexer.reviews import QUESTION, answers_to, every_answer, true_subjects
from overheard.indexer.snapshot import Snapshot
from overheard.messages import counted
from overheard.review.estimates import corrected_count
from overheard.review.questions import NAMED, choices, questions
from overheard.review.samples import Frame, drawn_at_random
from overheard.storage.interface import PostFilter
from overheard.text.names import name_key

#: No count is corrected by fewer random answers than this.
FEWEST_ANSWERS = 30

_ROW = pl.Schema(
    {
        "value": pl.String(),
        "found": pl.Int64(),
        "reviewed": pl.Int64(),
        "precision": pl.Float64(),
        **dict.fromkeys(["estimate", "low", "high", "total", "needed"], pl.Int64()),
    }
)
_UNITS = {
    "artists": "pairs of a post and an artist, and posts with none",
    "works": "pairs of a post and a work, and posts with none",
    "opinions": "opinions",
    "links": "pairs of a post and a play, and posts with none",
    "requests": "posts",
}


@dataclass(frozen=True)
class Status:
    """``rows`` has one for each choice of answer, then for each name that was checked or given."""

    what: str
    rows: pl.DataFrame
    answerers: dict[str | None, int]  # how many answers each model gave; a person is None

    @property
    def needed(self) -> int:
        """How many more random answers it takes to correct the counts."""
        return int(self.rows["needed"][0])

    @property
    def shares(self) -> dict[str, tuple[str, str]]:
        """Once there are enough answers, each choice's share as found and as corrected."""
        rows = self.rows.head(len(choices(self.what))).drop_nulls("estimate")
        percents = rows.select(pl.col("found", "estimate", "low", "high") * 100 / pl.col("total"))
        digits = int(percents["estimate"].is_between(0, 2, "none").any())
        spelt = ([f"{each:.{digits}f}" for each in row] for row in percents.rows())
        return {
            value: (f"{found}%", f"{estimate}% ({low} to {high})")
            for value, (found, estimate, low, high) in zip(rows["value"], spelt, strict=True)
        }

    @property
    def basis(self) -> str:
        """Whose answers the corrected counts rest on."""
        return " and ".join(
            f"{counted(n, 'answer')} by {f'the language model {model}' if model else 'people'}"
            for model, n in self.answerers.items()
        )

    @property
    def method(self) -> str:
        """A paragraph for a paper, or else what is still missing."""
        if self.needed:
            return (
                f"Corrected counts need {counted(self.needed, 'more answer')} from a random sample"
                f" of these posts: overheard review {self.what} --sample random -n {self.needed}"
            )
        if not self.answerers:
            return f"These posts have no {self.what} to review."
        shares = ", ".join(f"{value} {corrected}" for value, (_, corrected) in self.shares.items())
        return (
            f"Overheard {__version__} labelled {self.rows['total'][0]:,} {_UNITS[self.what]}. "
            f"We checked a simple random sample of them, with {self.basis}, and corrected the "
            "counts by post-stratification on the predicted label. Where the answers also "
            "refitted the model, each answered row was predicted by a fit that left it out. "
            "Intervals are 95% Wilson intervals with a finite population correction, combined "
            "over the strata by the method of variance estimates recovery, or taken over the whole "
            "sample where that is narrower. They treat the answers as right. "
            f"The corrected shares are: {shares}."
        )


def status(
    snapshot: Snapshot, what: str, where: PostFilter, among: pl.DataFrame | None = None
) -> Status:
    """Of a slice's questions, or of those that are also ``among`` these."""
    rows, now = questions(snapshot, what, where)
    if among is not None:
        rows, now = (each.join(among, QUESTION, "semi") for each in (rows, now))
    drawn = drawn_at_random(every_answer(snapshot, what), Frame.of(where, rows.height))
    answers = answers_to(snapshot, what).join(drawn, QUESTION, "semi", nulls_equal=True)
    answers = answers.select(*QUESTION, "answer", "model")
    rows = rows.drop("text").join(answers, QUESTION, "left", nulls_equal=True)
    sample, answer = rows.drop_nulls("answer"), pl.col("answer")
    needed = max(min(FEWEST_ANSWERS, rows.height) - sample.height, 0)

    # A name for an answer means that there is something to find, though perhaps not the subject.
    is_name = ~answer.is_in(choices(what))
    truth = pl.when(is_name).then(pl.lit("yes")).otherwise(answer)
    is_right = (truth == pl.col("guess")) & ~(is_name & pl.col("subject").is_not_null())
    counts = []
    for value in choices(what):
        strata = rows.group_by("guess").agg(
            size=pl.len(), sampled=answer.count(), hits=(truth == value).sum(), right=is_right.sum()
        )
        found = now.filter(shown=value).height
        counts.append(_row(value, found, strata.sort("guess"), needed))
    if what in NAMED:
        counts += _of_names(rows, now, sample, needed)
    answerers = dict(sample["model"].value_counts().sort("model").rows())
    return Status(what, pl.DataFrame(counts, _ROW, orient="row"), answerers)


def _of_names(
    rows: pl.DataFrame, now: pl.DataFrame, sample: pl.DataFrame, needed: int
) -> list[tuple[object, ...]]:
    """A row for each name that was checked or given, by two strata: found, and all the rest."""
    subjects, truth = rows["subject"].drop_nulls().unique().sort(), true_subjects(sample)
    spelt = dict(zip(name_key(subjects), subjects, strict=True))
    named = name_key(truth["name"]).replace_strict(spelt, default=None, return_dtype=pl.String)
    truth = truth.with_columns(name=named.fill_null(truth["name"]))

    def tally(names: pl.Series) -> dict[str, int]:
        return dict(names.drop_nulls().value_counts().rows())

    sizes, checked = (tally(each.filter(guess="yes")["subject"]) for each in (rows, sample))
    shown, hits = tally(now.filter(shown="yes")["subject"]), tally(truth["name"])
    right = tally(truth.filter(guess="yes", name=pl.col("subject"))["name"])
    counts = []
    for name in sorted({*checked, *hits}, key=lambda name: (-shown.get(name, 0), name)):
        size, sampled, hit, kept = (each.get(name, 0) for each in (sizes, checked, hits, right))
        strata = pl.DataFrame(
            [
                (name, size, sampled, kept),
                (None, rows.height - size, sample.height - sampled, hit - kept),
            ],
            ["guess", "size", "sampled", "hits"],
            orient="row",
        )
        counts.append(_row(name, shown.get(name, 0), strata.with_columns(right="hits"), needed))
    return counts


def _row(value: str, found: int, strata: pl.DataFrame, needed: int) -> tuple[object, ...]:
    reviewed, right = strata.filter(guess=value)["sampled", "right"].sum().row(0)
    sizes, sampled, hits = strata["size", "sampled", "hits"].to_numpy().T.astype(float)
    is_enough = sampled.any() and not needed
    count = map(round, corrected_count(sizes, sampled, hits)) if is_enough else [None] * 3
    precision = round(right / reviewed, 3) if reviewed else None
    return value, found, reviewed, precision, *count, int(sizes.sum()), needed
