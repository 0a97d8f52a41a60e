"""Rebuild a shipped tagger: python -m training fast|neural|thesis [--data DIR] [--folds]

A stage whose result is already in the work folder is not run again.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np

from overheard.cli.output import print_rows, progress_bars, say
from overheard.eval.entities import span_counts, span_scores
from overheard.ner.taggers.tagger import KINDS, SHIPPED, read_tagger
from overheard.ner.taggers.training import REPLAY_POSTS
from training.corpus import Corpus
from training.languages import FullRecipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the data sets")
    parser.add_argument("--work", type=Path, default=Path("build/training"), help="for each stage")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folds", action="store_true", help="also score MusicRecoNER's four folds")
    arguments = parser.parse_args()
    corpus, kind, work = Corpus(arguments.data), arguments.kind, arguments.work

    def built(stage: str, *fold: int) -> Path:
        result: Path = work / (f"{stage}-fold{fold[0]}" if fold else stage)
        if not result.exists():
            say(f"Building {result}")
            # A fresh recipe, so that a stage's draws do not depend on those before.
            getattr(FullRecipe(corpus, work, arguments.seed), stage)(*fold)
        return result

    def finished(fold: int) -> Path:
        if kind == "thesis":
            return built(kind, fold)
        for stage in ("draft", "teacher", "label", "student"):
            built(stage)
        for each in dict.fromkeys(["fast", kind]):
            for stage in (each, f"{each}_off_topic", f"{each}_languages"):
                model = built(stage, fold)
        return model

    with progress_bars():
        shipped = built("thesis") if kind == "thesis" else finished(1)
        shutil.copytree(shipped, SHIPPED / kind, dirs_exist_ok=True)
        if kind == "fast":
            shutil.copy(built("replay"), REPLAY_POSTS)
        say(f"Wrote {SHIPPED / kind}")
        if not arguments.folds:
            return
        counts = []
        for fold in (1, 2, 3, 4):
            tagger, test = read_tagger(finished(fold)), corpus.musicreconer(fold, "test")
            counts.append(span_counts(test, tagger.tag([post.text for post in test])))
            print_rows(span_scores(counts[-1]), "table", title=f"MusicRecoNER, fold {fold}")
    print_rows(span_scores(np.concatenate(counts)), "table", title="All four folds")


if __name__ == "__main__":
    main()
