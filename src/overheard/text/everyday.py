"""Which words are everyday ones, and so no proof by themselves that a post names an artist."""

from functools import cache
from importlib.resources import files

import polars as pl

from overheard.text.frequency import LEAST_ZIPF, vocabulary

#: Words that start or glue together sentences, whatever these are about.
FUNCTION_WORDS = frozenset(
    """
    a about after again ah all also am an and any are as at be because been before both but by can
    could did do does dont down each even ever every for from had has have he hello her here hey hi
    him his how i if in into is it its just let maybe me more most my never no nope not now of off
    oh ok okay on once one only or our out over please she should so some sorry still such sure than
    thanks that the their them then there these they this those to too up us very was we well were
    what when where which while who why will with would wow yeah yep yes yet you your
    """.split()  # noqa: SIM905
)

#: Words this common meet by chance, so that two of them side by side prove nothing.
_COMMON = 4.7


def listed_words(name: str, separator: str | None = None) -> list[str]:
    """The entries of one of the shipped lists."""
    lines = (files("overheard") / "data" / name).read_text(encoding="utf-8").splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split(separator)]


@cache
def everyday_words(language: str = "en", least_zipf: float = LEAST_ZIPF) -> frozenset[str]:
    """The folded words that are written once in a million words or more, and are not names."""
    is_word = ~pl.col("is_name") & pl.col("phrase").str.contains(r"^\p{L}+$")
    return frozenset(vocabulary(language).filter(is_word, pl.col("zipf") >= least_zipf)["phrase"])


def common_words(language: str = "en") -> frozenset[str]:
    """The two thousand or so of those that nearly every conversation uses."""
    return everyday_words(language, _COMMON)


def is_everyday(terms: str) -> bool:
    """Whether these terms could well occur in a sentence that is about no artist."""
    words = terms.split()
    content = [word for word in words if word not in FUNCTION_WORDS]
    if len(content) > 2 or len(words) > 4:
        return False
    vocabulary = common_words() if len(content) == 2 else everyday_words()
    return all(
        word in vocabulary
        or word.isdigit()
        or (word.isalpha() and len(word) <= 2)
        or not any(map(str.isalnum, word))
        for word in content
    )
