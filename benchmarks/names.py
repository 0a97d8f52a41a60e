"""How often formal names are right, on real mentions.

python -m benchmarks.names [--mistakes]
"""

import argparse
from pathlib import Path

import polars as pl

from overheard.eval.names import evaluate_names, page_title

DATA = Path(__file__).resolve().parents[2] / "shared/data"
CATALOGUES = [DATA / "openopus/works.csv", DATA / "nyphil/people.csv"]
FOLDS = [DATA / f"musicreconer/fold{fold}/ground-truth_linked.csv" for fold in (1, 2, 3, 4)]


def reddit_sample() -> pl.DataFrame:
    """Our model-labelled names, joined to the posts and spans that they were written for."""
    spans = (
        pl.read_ndjson(DATA / "reddit-entities/dev.jsonl").explode("entities").unnest("entities")
    )
    mention = pl.col("text").str.slice("start", pl.col("end") - pl.col("start"))
    names = pl.read_csv(Path(__file__).parent / "data/reddit-names.csv")
    return names.join(spans, on=["id", "start"]).select("text", "label", "name", mention=mention)


def linked_artists() -> pl.DataFrame:
    """A catalogue of every artist that MusicRecoNER links to."""
    rows = pl.concat(pl.read_csv(fold, infer_schema=False) for fold in FOLDS).filter(type="Artist")
    pages = rows["wiki_name"].drop_nulls().unique().sort()
    return pl.DataFrame({"contributor": [page_title(page) for page in pages]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mistakes", action="store_true")
    show_mistakes = parser.parse_args().mistakes
    runs = {
        "Reddit sample, built-in catalogue": ([reddit_sample()], []),
        "Reddit sample, with Open Opus and the New York Phil": ([reddit_sample()], CATALOGUES),
        "MusicRecoNER folds 2-4, built-in catalogue": (FOLDS[1:], []),
        "MusicRecoNER folds 2-4, with its artists": (FOLDS[1:], [linked_artists()]),
    }
    for title, (labelled, catalogues) in runs.items():
        report = evaluate_names(labelled, catalogues)
        print(title, report.tables["scores"].write_csv(float_precision=3), sep="\n")
        if show_mistakes:
            print(report.details["mistakes"].drop("text").write_csv())


if __name__ == "__main__":
    main()
