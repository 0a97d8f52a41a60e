"""Rebuild a shipped tagger: python -m training fast|neural|thesis [--data DIR] [--folds]

A stage whose result is already in the work folder is not run again.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np

from overheard.cli.output import print_rows, progress_bars, say
from overheard.eval.entities import span_counts, span_scores
from overheard.ner.taggers.tagger import KINDS, SHIPPED, load_tagger
from training.corpus import Corpus
from training.recipe import Recipe

_STAGES = {
    "fast": ["teacher", "label", "fast"],
    "neural": ["teacher", "label", "neural"],
    "thesis": [],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the data sets")
    parser.add_argument("--work", type=Path, default=Path("build/training"), help="for each stage")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folds", action="store_true", help="also score all four folds")
    arguments = parser.parse_args()
    corpus, kind, work = Corpus(arguments.data), arguments.kind, arguments.work

    def recipe() -> Recipe:
        """A fresh one for each stage, so that a stage's draws do not depend on those before."""
        return Recipe(corpus, work, arguments.seed)

    with progress_bars():
        for stage in _STAGES[kind]:
            if not (work / stage).exists():
                say(f"Stage: {stage}")
                getattr(recipe(), stage)()
        finished = recipe().thesis() if kind == "thesis" else recipe().finish(kind, 1)
        shutil.copytree(finished, SHIPPED / kind, dirs_exist_ok=True)
        say(f"Wrote {SHIPPED / kind}")
        if not arguments.folds:
            return
        counts = []
        for fold in (1, 2, 3, 4):
            if fold > 1 or kind == "thesis":
                finished = (
                    recipe().thesis(fold) if kind == "thesis" else recipe().finish(kind, fold)
                )
            test = corpus.musicreconer(fold, "test")
            counts.append(span_counts(test, load_tagger(finished).tag([p.text for p in test])))
            print_rows(span_scores(counts[-1]), "table", title=f"MusicRecoNER, fold {fold}")
    print_rows(span_scores(np.concatenate(counts)), "table", title="All four folds")


if __name__ == "__main__":
    main()
