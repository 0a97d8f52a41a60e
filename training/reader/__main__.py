"""Rebuild the reader's teacher and classifier: python -m training.reader [--data DIR]

It takes about 40 minutes on a core with bfloat16. A stage whose result is in the work folder is
not run again.
"""

import argparse
from pathlib import Path

from overheard.cli.output import progress_bars, say
from overheard.ner.reader.reader import SHIPPED
from training.corpus import Corpus
from training.reader.recipe import STAGES, Recipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the data sets")
    parser.add_argument("--work", type=Path, default=Path("build/reader"), help="for each stage")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    corpus, work = Corpus(arguments.data), arguments.work
    with progress_bars():
        for stage in STAGES:
            if not (work / f"{stage}.npz").exists():
                say(f"Building {work / stage}.npz")
                # A fresh recipe, so that a stage's draws do not depend on those before.
                getattr(Recipe(corpus, work, arguments.seed), stage)()
    Recipe(corpus, work).ship()
    say(f"Wrote {SHIPPED}")


if __name__ == "__main__":
    main()
