"""What answers teach, and how often the corrected counts' intervals hold the truth.

    python -m benchmarks.review [--data ../shared/data] [--plot docs/review.svg]

Each set was labelled by people, whose labels stand in for the answers. The reader saw none of them.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from overheard.cli.output import print_rows
from overheard.indexer.reviews import QUESTION
from overheard.ner.reader import load_reader, opinions_of, unpack
from overheard.ner.refitting import Refit, refit, refitted_verdicts
from overheard.records import OPINIONS
from overheard.review.estimates import corrected_count
from overheard.review.samples import doubtful_sample, random_sample

SETS = {
    "Coachella": "fan-comments/coachella.jsonl",
    **{
        language.title(): f"tweets-multilingual/{language}.jsonl"
        for language in ("spanish", "german", "french", "portuguese")
    },
}
ANSWERS = (100, 200, 400, 600)
HELD_OUT = 1_000


def labelled(path: Path) -> pl.DataFrame:
    """Distinct posts, each with its ``answer`` and the reader's ``guess`` on the whole post."""
    posts = pl.read_ndjson(path).filter(pl.col("label").is_in(OPINIONS))
    posts = posts.unique("text", keep="first", maintain_order=True).select("text", answer="label")
    number, nowhere = pl.int_range(posts.height, eager=True), pl.lit(None, pl.Int64)
    spans = load_reader().read(posts["text"])
    read = opinions_of(unpack(spans), pl.select(post=number, start=nowhere, end=nowhere))
    posts = posts.with_columns(reading=spans, id=number.cast(pl.String), source=pl.lit("file"))
    posts = posts.with_columns(post_id="id", subject=pl.lit(""), is_correction=False)
    return posts.hstack(read.rename({"opinion": "guess"}))


def taught(answered: pl.DataFrame) -> Refit | None:
    return refit(answered, answered.select(OPINIONS), balance=True)


def mean_recall(posts: pl.DataFrame, fitted: Refit | None) -> float:
    is_right = refitted_verdicts(fitted, posts, posts)["opinion"].eq_missing(posts["answer"])
    recalls = posts.select("answer", recall=is_right).group_by("answer").mean()["recall"]
    return float(recalls.to_numpy().mean())


def learning(posts: pl.DataFrame, seeds: int) -> pl.DataFrame:
    """The gain in mean recall on posts that neither kind of sample could draw."""
    rows = []
    for seed in range(seeds):
        shuffled = posts.sample(fraction=1, shuffle=True, seed=seed)
        test, pool = shuffled.head(HELD_OUT), shuffled.slice(HELD_OUT)
        before = mean_recall(test, None)
        for sample, draw in (("doubtful", doubtful_sample), ("random", random_sample)):
            drawn = draw(pool, pool.select(QUESTION).clear(), max(ANSWERS), seed)
            gains = (mean_recall(test, taught(drawn.head(n))) - before for n in ANSWERS)
            rows += [(sample, n, before, gain) for n, gain in zip(ANSWERS, gains, strict=True)]
    runs = pl.DataFrame(rows, ["sample", "answers", "before", "gain"], orient="row")
    by_size = runs.group_by("sample", "answers", maintain_order=True)
    return by_size.agg(pl.mean("before", "gain"), worst=pl.min("gain"))


def coverage(posts: pl.DataFrame, n: int, draws: int, teach: bool) -> dict[str, float]:
    """Over all three opinions: the intervals that hold the truth, and their width in proportion."""
    truth = np.equal.outer(posts["answer"].to_list(), OPINIONS).astype(float)
    covered, widths, rng = [], [], np.random.default_rng(0)
    strata = posts["guess"].to_dummies().to_numpy().astype(float)
    for _ in range(draws):
        rows = rng.choice(posts.height, n, replace=False)
        if teach:
            guess = refitted_verdicts(taught(posts[rows]), posts, posts)["opinion"]
            strata = guess.to_dummies().to_numpy().astype(float)
        for has in truth.T:
            counts = np.array([strata.sum(0), strata[rows].sum(0), has[rows] @ strata[rows]])
            _, low, high = corrected_count(*counts)
            alone = corrected_count(*counts.sum(1, keepdims=True))
            covered.append(low <= has.sum() <= high)
            widths.append((high - low) / (alone.high - alone.low))
    return {"covered": float(np.mean(covered)), "width": float(np.mean(widths))}


def plot(curves: pl.DataFrame, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure((9, 2.4), layout="constrained")
    panels = figure.subplots(1, len(SETS), sharey=True)
    for panel, name in zip(panels, SETS, strict=True):
        for sample in ("doubtful", "random"):
            curve = curves.filter(set=name, sample=sample)
            panel.plot([0, *curve["answers"]], [0, *curve["gain"]], marker=".", label=sample)
        panel.set(title=name, xlabel="Answers")
    panels[0].set_ylabel("Gain in mean recall")
    panels[0].legend(frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "overheard"}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--draws", type=int, default=1_000, help="a twentieth as many if taught")
    given = parser.parse_args()
    sets = {name: labelled(given.data / file) for name, file in SETS.items()}
    curves = pl.concat(
        learning(posts, given.seeds).select(pl.lit(name).alias("set"), pl.all())
        for name, posts in sets.items()
    )
    print_rows(curves, "table", title="Mean recall")
    if given.plot:
        plot(curves, given.plot)
    runs = [(n, given.draws, False) for n in (30, 100, 300, 600)] + [(300, given.draws // 20, True)]
    rows = [
        {"set": name, "answers": n, "taught": teach, **coverage(posts, n, draws, teach)}
        for n, draws, teach in runs
        for name, posts in sets.items()
    ]
    print_rows(pl.DataFrame(rows), "table", title="95% intervals")


if __name__ == "__main__":
    main()
