"""How many titles are found in real posts, and how many off-topic tweets are given one.

python -m benchmarks.works [--mistakes] [--no-catalogue]

``data/pop-titles.csv`` places the titles in 420 of ``fan-comments/reddit-pop``. It is
model-labelled. Its even rows were used to choose settings, and its odd ones are the test. A
doubtful title, such as a tour named after an album, counts neither way.
"""

import argparse
import tempfile
from pathlib import Path

import polars as pl

import overheard
from overheard.catalogue.phrases import title_phrases
from overheard.text.analysis import analyse

DATA = Path(__file__).resolve().parents[2] / "shared/data"
CHARTS = DATA / "charts/charts.csv.gz"
_SAID = pl.col("text").str.slice("start", pl.col("end") - pl.col("start"))


def found_in(texts: pl.Series, catalogue: list[Path]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The titles that a collection of these texts places in each ``row``, and its works."""
    with tempfile.TemporaryDirectory() as folder, overheard.open(folder) as collection:
        posts = pl.select(id=pl.int_range(len(texts)).cast(pl.String), text=texts)
        collection.ingest(posts, catalogue=catalogue)
        row = pl.col("post_id").cast(pl.Int64).alias("row")
        works = collection.opinions(of="works").select(row, "work", "artist", "text")
        spans = collection.entities().filter(label="Work").select(row, "start", "end", work="name")
        return spans.join(works, on=["row", "work"]), works


def fan_posts(catalogue: list[Path], show_mistakes: bool) -> None:
    texts = pl.read_ndjson(DATA / "fan-comments/reddit-pop.jsonl.gz")["text"].head(4_000)
    labels = pl.read_csv(Path(__file__).parent / "data/pop-titles.csv")
    found = found_in(texts, catalogue)[0].join(labels, on="row", how="semi")
    true = labels.drop_nulls().with_columns(text=texts.gather(labels.drop_nulls()["row"]))
    charted = title_phrases(pl.read_csv(CHARTS, infer_schema=False)["title"]).filter(rarer=0)
    said = analyse(true.select(_SAID).to_series())
    true = true.with_columns(is_charted=said.is_in(charted["phrase"].implode()))
    pairs = true.join(found, on="row").filter(
        pl.col("start") < pl.col("end_right"), pl.col("end") > pl.col("start_right")
    )
    true = true.join(
        pairs.select("row", "start", is_found=True).unique(), on=["row", "start"], how="left"
    ).with_columns(pl.col("is_found").fill_null(False))
    true = true.remove("is_doubtful")
    works = found.unique(["row", "work"])
    wrong = works.join(pairs, on=["row", "work"], how="anti")
    for split, remainder in ("development", 0), ("test", 1):
        is_own = pl.col("row") % 2 == remainder
        own = true.filter(is_own)
        print(
            f"{split}: {own.height} titles, recall {own['is_found'].mean():.3f}, of those in the "
            f"charts {own.filter('is_charted')['is_found'].mean():.3f}, precision "
            f"{1 - wrong.filter(is_own).height / works.filter(is_own).height:.3f}"
        )
    if show_mistakes:
        is_even = pl.col("row") % 2 == 0
        print(
            true.filter(is_even, ~pl.col("is_found")).select(missed=_SAID, text="text").write_csv()
        )
        print(wrong.filter(is_even).select("work", "artist", "text").write_csv())


def off_topic(catalogue: list[Path], show_mistakes: bool) -> None:
    """Tweets on anything, in four languages. A few are about music, and count as mistakes here."""
    files = ["vader-tweets/tweets.jsonl"]
    files += [f"tweets-multilingual/{name}.jsonl" for name in ("spanish", "german", "french")]
    texts = pl.concat(pl.read_ndjson(DATA / file)["text"].head(2_000) for file in files)
    works = found_in(texts, catalogue)[1]
    print(f"off topic: {works['row'].n_unique() / len(texts):.2%} of {len(texts):,} have a work")
    if show_mistakes:
        print(works.drop("row").write_csv())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mistakes", action="store_true")
    parser.add_argument("--no-catalogue", action="store_true")
    options = parser.parse_args()
    for run in (fan_posts, off_topic):
        run([] if options.no_catalogue else [CHARTS], options.mistakes)


if __name__ == "__main__":
    main()
