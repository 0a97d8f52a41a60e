"""Rebuild the list of words that listeners write in lower case, commonest first.

python -m training.everyday_words POSTS.jsonl.gz > src/overheard/data/lower-case-words.txt
"""

import sys

import polars as pl

from overheard.text.analysis import URL

MIN_USES = 4
MIN_LOWER_CASE_SHARE = 0.7


def lower_case_words(texts: pl.Series) -> pl.Series:
    # A writer who uses no capitals, or one on every word, says nothing about which words are names.
    capitals = texts.str.count_matches(r"\b[A-Z][a-z]") / texts.str.count_matches(r"\S+")
    prose = texts.filter((capitals > 0.03) & (capitals < 0.4)).str.replace_all(URL, " ")
    words = prose.str.extract_all(r" [A-Za-z]{3,}\b").explode().drop_nulls().str.strip_chars()
    return (
        pl.DataFrame({"word": words.str.to_lowercase(), "lower": words.str.contains("^[a-z]+$")})
        .group_by("word")
        .agg(uses=pl.col("lower").sum(), share=pl.col("lower").mean())
        .filter(pl.col("uses") >= MIN_USES, pl.col("share") >= MIN_LOWER_CASE_SHARE)
        .sort("uses", "word", descending=[True, False])["word"]
    )


if __name__ == "__main__":
    print("# Counted in public-domain (PDDL) Reddit posts by training/everyday_words.py.")
    words = lower_case_words(pl.read_ndjson(sys.argv[1])["text"]).to_list()
    for start in range(0, len(words), 12):
        print(*words[start : start + 12])
