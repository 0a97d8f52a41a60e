"""Fit the model that tells "deep house" from "my house".

python -m training.senses [DATA] > src/overheard/data/senses.tsv

A logistic regression tells the uses of the dictionary's terms in posts on music from those in
other posts, by the term and the words beside it. With both sides weighted to the same number of
words, its log-odds say how much commoner a use is where music is the subject.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from overheard.artists.masking import in_titles
from overheard.artists.senses import dictionary_forms, features
from overheard.artists.tokens import Tokens
from overheard.text.numbering import encode

#: A term with fewer uses outside music has no everyday sense, and a rarer feature is dropped.
_FEWEST_USES = 4
_LEAST_WEIGHT = 0.1


def uses_in(tokens: Tokens) -> pl.DataFrame:
    """The features of each use of a term outside titles and longer terms."""
    forms = dictionary_forms(r"\w")
    terms = tokens.find(forms)
    masked = in_titles(tokens, np.zeros(len(tokens), bool), terms, forms)
    names, columns = features(tokens, terms, forms, masked)
    in_phrase = terms.where(terms.end - terms.start > 1).mask(len(tokens))
    kept = terms.marked(masked | in_phrase) == 0
    uses = pl.DataFrame([names.gather(row[kept]).alias(str(n)) for n, row in enumerate(columns)])
    return uses.filter(~pl.col("0").is_in(dictionary_forms("moods|places").implode()))


def fit(music: Tokens, others: Tokens) -> pl.DataFrame:
    """Each ``feature`` with its ``weight``."""
    inside, outside = uses_in(music), uses_in(others)
    doubtful = outside.filter(pl.len().over("0") >= _FEWEST_USES)["0"].unique()
    uses = pl.concat([inside.with_columns(music=True), outside.with_columns(music=False)])
    uses = uses.filter(pl.col("0").is_in(doubtful.implode()))
    labels = uses.drop_in_place("music").to_numpy()
    names, columns = encode(pl.concat(uses.get_columns()).rename("feature"))
    rows = np.tile(np.arange(uses.height), uses.width)
    is_common = np.bincount(columns) >= _FEWEST_USES
    table = sparse.csr_array((np.ones(len(rows)), (rows, columns)))[:, is_common]
    model = LogisticRegression(C=1.0, max_iter=1_000)
    model.fit(table, labels, np.where(labels, len(others) / len(music), 1))

    weights = pl.DataFrame({"feature": names.filter(is_common), "weight": model.coef_[0]})
    is_term, weight = pl.col("feature").is_in(doubtful.implode()), pl.col("weight")
    weights = weights.filter(is_term | (weight.abs() >= _LEAST_WEIGHT))
    return weights.with_columns(weight + is_term * float(model.intercept_[0]))


if __name__ == "__main__":
    data = Path(sys.argv[1] if sys.argv[1:] else "../shared/data")
    music, titles = (
        pl.read_ndjson(data / name / "posts.jsonl.gz")["text"]
        for name in ("reddit-unlabelled", "reddit-offtopic")
    )
    comments = pl.read_csv(
        data / "goemotions/train.tsv", separator="\t", has_header=False, quote_char=None
    ).to_series(0)
    print("# Fitted by training/senses.py on Reddit posts (PDDL) and GoEmotions (Apache 2.0).")
    weights = fit(Tokens(music), Tokens(pl.concat([titles, comments])))
    print(weights.write_csv(separator="\t", float_precision=2), end="")
